"""The rows of a CSV file or a workbook, as lists of cells. The caller says what they mean."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BufferedReader, TextIOWrapper
from itertools import islice

from aftercall.files.sources import Fault
from aftercall.files.workbooks import Cells, is_workbook, read_sheets
from schemas.base import BadRecord
from schemas.providers.limits import MAX_BODY_BYTES, TOO_LARGE

NOT_UTF8 = 'not UTF-8 text; save the file as "CSV UTF-8"'
# Bytes that are not UTF-8 are kept as these marks, so that they cost their own row and no other.
UNDECODED = re.compile("[\0\udc80-\udcff]")

_DELIMITERS = ",;\t|"
_TITLE_LINES = 50  # How far down a table may start.


@dataclass(frozen=True, slots=True)
class Table:
    # What stands above the table.
    titles: list[Cells]
    # The row that starts it, which is usually its header.
    first: Cells
    # Read these before asking for the next table.
    rows: Iterator[Cells | Fault]
    delimiter: str = ","
    # None in a CSV file, and in a workbook of one sheet.
    sheet: str | None = None


def read_tables(
    stream: BufferedReader,
    starts_table: Callable[[list[str]], bool],
    missing: str,
    raw_lines: list[str] | None = None,
) -> Iterator[Table | Fault]:
    """One table for a CSV file, and one for each sheet of a workbook.

    `missing` is the cause to give where no row `starts_table`. Each line of a CSV file is also
    appended to `raw_lines` as it is read, with its own line ending.
    """
    if is_workbook(stream):
        yield from _sheets(stream, starts_table, missing)
        return
    newline = None if raw_lines is None else ""
    text = TextIOWrapper(stream, encoding="utf-8", errors="surrogateescape", newline=newline)

    def next_line() -> str:
        line = text.readline(MAX_BODY_BYTES + 1)
        if raw_lines is not None:
            raw_lines.append(line)
        return line

    try:
        yield _csv(iter(next_line, ""), starts_table, missing)
    finally:
        text.detach()


def _sheets(
    stream: BufferedReader, starts_table: Callable[[list[str]], bool], missing: str
) -> Iterator[Table | Fault]:
    found, others = False, []
    try:
        for sheet, rows in read_sheets(stream):
            titles: list[Cells] = []
            for row in islice(rows, _TITLE_LINES):
                if isinstance(row, Fault):
                    yield row
                elif starts_table(row[1]):
                    found = True
                    yield Table(titles, row, rows, sheet=sheet)
                    break
                else:
                    titles.append(row)
            else:
                others += [sheet] if any(any(cells) for _, cells in titles) else []
    except BadRecord as error:
        yield Fault(1, str(error))
        return
    if not found:
        yield Fault(1, missing)
    for sheet in others if found else ():
        yield Fault(1, "this sheet has no such table, and was not read", sheet, is_note=True)


def _csv(
    lines: Iterator[str], starts_table: Callable[[list[str]], bool], missing: str
) -> Table | Fault:
    csv.field_size_limit(MAX_BODY_BYTES)
    above: list[str] = []
    for line in islice(lines, _TITLE_LINES):
        splits = [(_split(line, mark), mark) for mark in _DELIMITERS if "\0" not in line]
        if starts := [split for split in splits if starts_table(split[0])]:
            cells, mark = max(starts, key=lambda split: len(split[0]))
            titles = [(n, _split(title, mark)) for n, title in enumerate(above, 1)]
            at = len(above) + 1
            return Table(titles, (at, cells), _csv_rows(lines, mark, at), mark)
        above.append(line[:100_000])
    return Fault(1, NOT_UTF8 if any(map(UNDECODED.search, above)) else missing)


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])


def _csv_rows(lines: Iterator[str], delimiter: str, above: int) -> Iterator[Cells | Fault]:
    # Strict, or a quote left open would swallow the rows after it in silence.
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        start = above + rows.line_num + 1
        try:
            cells = next(rows, None)
        except csv.Error as error:
            if "limit" in str(error):
                yield Fault(start, f"{TOO_LARGE}; the rest of the file was not read")
                return
            end = above + rows.line_num
            yield Fault(start, f"a quote is left open or not doubled, between here and line {end}")
            continue
        if cells is None:
            return
        yield start, cells
