"""`aftercall scrub`: a lead list comes back with the check's answer on each row, in flat memory."""

import csv
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from io import BufferedReader
from itertools import islice
from typing import NamedTuple, TextIO

from aftercall.files.number_lists import NumberTable, ReadNumber, cell, number_tables
from aftercall.files.sources import Fault
from agents.dialing.zones import named_zone
from schemas.numbers import Dial, NumberCheck, Reason

ADDED = ("allowed", "reasons", "not_before")
_PAGE = 1000
_ZONE_COLUMNS = ("timezone", "time_zone", "tz")
# A workbook keeps such a cell as text, and a spreadsheet would run it once it is in a CSV file.
_FORMULA = re.compile(r"\s*(?:[=@]|[+\-](?![\d ().\-]*$))")


@dataclass(slots=True)
class Totals:
    rows: int = 0
    allowed: int = 0
    reasons: Counter[Reason] = field(default_factory=Counter)


@dataclass(frozen=True, slots=True)
class Scrub:
    check: Callable[[Sequence[Dial]], Awaitable[list[NumberCheck]]]
    read_number: ReadNumber
    report: Callable[[Fault], None]
    column: str | None = None
    # For rows that name none.
    campaign_id: str | None = None
    timezone: str | None = None
    only_allowed: bool = False


class _Row(NamedTuple):
    cells: list[str]
    # As it stands in a CSV file, with its line ending. Empty for a workbook's row.
    text: str
    # None for a blank row.
    dial: Dial | None = None


async def scrub(stream: BufferedReader, out: TextIO, job: Scrub) -> Totals:
    """`out` must pass line endings and surrogates through as they are."""
    totals, done = Totals(), False
    raw_lines: list[str] = []
    for found in number_tables(stream, job.read_number, job.column, raw_lines):
        if isinstance(found, Fault):
            job.report(found)
        elif done:
            job.report(Fault(1, "only the first sheet of leads is scrubbed", found.table.sheet))
        else:
            await _scrub_table(found, _Lines(raw_lines), out, job, totals)
            done = True
    return totals


class _Lines:
    """Hands out the lines that the reader has read, so that a row can be written as it came."""

    def __init__(self, read: list[str]) -> None:
        self._read = read
        self._first = 1

    def take(self, start: int, *, single: bool) -> str:
        """From line `start`: that one line, or all that have been read since."""
        skipped = start - self._first
        taken = self._read[skipped : skipped + 1 if single else None]
        del self._read[: skipped + len(taken)]
        self._first = start + len(taken)
        return "".join(taken)


async def _scrub_table(
    found: NumberTable, lines: _Lines, out: TextIO, job: Scrub, totals: Totals
) -> None:
    writer = _Writer(found, out)
    for line, cells in found.table.titles:
        writer.copy(_Row(cells, lines.take(line, single=True)))
    if header := found.header:
        writer.extend(_Row(header[1], lines.take(header[0], single=True)), ADDED)
        if found.passed_over:
            note = f"checked {header[1][found.phone_at]}, and not {', '.join(found.passed_over)}"
            job.report(Fault(header[0], note, found.table.sheet, is_note=True))

    rows = _rows(found, lines, job)
    while page := list(islice(rows, _PAGE)):
        answers = iter(await job.check([row.dial for row in page if row.dial]))
        for row in page:
            if row.dial is None:
                writer.copy(row)
                continue
            answer = next(answers)
            totals.rows += 1
            totals.allowed += answer.allowed
            totals.reasons.update(answer.reasons)
            if answer.allowed or not job.only_allowed:
                when = answer.not_before.isoformat() if answer.not_before else ""
                writer.extend(row, (str(answer.allowed).lower(), " ".join(answer.reasons), when))


def _rows(found: NumberTable, lines: _Lines, job: Scrub) -> Iterator[_Row]:
    at = {name: n for n, name in reversed(list(enumerate(found.names)))}
    zone_at = next((at[name] for name in _ZONE_COLUMNS if name in at), None)
    for row in found.rows():
        if isinstance(row, Fault):
            job.report(row)
            continue
        line, cells = row
        text = lines.take(line, single=line <= found.found_at)
        if not any(map(str.strip, cells)):
            yield _Row(cells, text)
            continue
        zone = cell(cells, zone_at) or job.timezone
        if zone and not named_zone(zone):
            note = "unknown time zone; the number's own zones were used"
            job.report(Fault(line, note, found.table.sheet, is_note=True))
        dial = Dial.model_construct(
            phone=found.phone(cells),
            lead_id=cell(cells, at.get("lead_id")),
            campaign_id=cell(cells, at.get("campaign_id")) or job.campaign_id,
            timezone=zone,
        )
        yield _Row(cells, text, dial)


class _Writer:
    """Writes a CSV file's rows back character for character, wherever the new columns allow it."""

    def __init__(self, found: NumberTable, out: TextIO) -> None:
        self._out = out
        self._delimiter = found.table.delimiter
        self._width = len((found.header or found.table.first)[1])
        self._ending = "\r\n"
        names = found.names
        # A list that was scrubbed before has its old answers overwritten.
        self._again = [names.index(name) for name in ADDED] if set(ADDED) <= set(names) else None

    def copy(self, row: _Row) -> None:
        if row.text:
            self._out.write(row.text)
        else:
            self._write(row, row.cells)

    def extend(self, row: _Row, added: Sequence[str]) -> None:
        body = row.text.rstrip("\r\n")
        self._ending = row.text[len(body) :] or self._ending
        padding = [""] * (self._width - len(row.cells))
        cells = [*row.cells, *padding]
        if self._again:
            for at, value in zip(self._again, added, strict=True):
                cells[at] = value
            self._write(row, cells)
        elif row.text and len(cells) == self._width:
            self._out.write(self._delimiter.join([body, *padding, *added]) + self._ending)
        else:
            self._write(row, [*cells[: self._width], *added, *cells[self._width :]])

    def _write(self, row: _Row, cells: list[str]) -> None:
        if not row.text:
            cells = [f"'{text}" if _FORMULA.match(text) else text for text in cells]
        csv.writer(self._out, delimiter=self._delimiter, lineterminator=self._ending).writerow(
            cells
        )
