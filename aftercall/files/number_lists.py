"""Finds the column of phone numbers in a lead list or a do-not-call list."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from io import BufferedReader
from itertools import chain, takewhile

from aftercall.files.columns import is_phone_column, plain_name
from aftercall.files.sources import Fault
from aftercall.files.tables import Table, read_tables
from aftercall.files.workbooks import Cells

# The number in E.164, if the text holds a whole one.
ReadNumber = Callable[[str], str | None]

_PLAINEST = ("phone", "phone_number", "to_number")
_LOCAL_DIGITS = 7
_LETTER = re.compile(r"[^\W\d_]")
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class NumberTable:
    table: Table
    # None where the numbers start on the first row.
    header: Cells | None
    phone_at: int
    # The line at which the table was recognised. The reader has read no further until then.
    found_at: int
    # Other columns that look like phone numbers, and are not read.
    passed_over: Sequence[str] = ()

    @cached_property
    def names(self) -> list[str]:
        return [plain_name(cell) for cell in self.header[1]] if self.header else []

    def phone(self, cells: Sequence[str]) -> str:
        """Registries give the area code a column of its own."""
        number = cell(cells, self.phone_at)
        if "area_code" in self.names and len(_DIGIT.findall(number)) == _LOCAL_DIGITS:
            return cell(cells, self.names.index("area_code")) + number
        return number

    def rows(self) -> Iterator[Cells | Fault]:
        """Those below the header."""
        table = self.table
        return table.rows if self.header is table.first else chain([table.first], table.rows)


def cell(cells: Sequence[str], at: int | None) -> str:
    return cells[at].strip() if at is not None and at < len(cells) else ""


def number_tables(
    stream: BufferedReader,
    read_number: ReadNumber,
    column: str | None = None,
    raw_lines: list[str] | None = None,
) -> Iterator[NumberTable | Fault]:
    """The column is the one named, else one that is named like a phone number's, else the only one
    that holds a number. `raw_lines` is as for `read_tables`."""

    def named(cells: list[str]) -> list[int]:
        wanted = plain_name(column).__eq__ if column else is_phone_column
        return [at for at, name in enumerate(cells) if wanted(plain_name(name))]

    def filled(cells: list[str]) -> list[int]:
        return [at for at, c in enumerate(cells) if not _LETTER.search(c) and read_number(c)]

    def starts_table(cells: list[str]) -> bool:
        return bool(named(cells) or (not column and filled(cells)))

    missing = f"found no column named {column}" if column else "found no column of phone numbers"
    for table in read_tables(stream, starts_table, missing, raw_lines):
        if isinstance(table, Fault):
            yield table
        elif candidates := named(table.first[1]):
            yield _choose(table, table.first, candidates)
        else:
            yield _unnamed(table, filled(table.first[1]), read_number)


def _choose(table: Table, header: Cells, candidates: list[int]) -> NumberTable | Fault:
    line, cells = header
    plainest = [at for at in candidates if plain_name(cells[at]) in _PLAINEST]
    if len(chosen := plainest or candidates) > 1:
        names = ", ".join(cells[at] for at in candidates)
        return Fault(line, f"several columns may hold the number ({names}); name one", table.sheet)
    others = [cells[at] for at in candidates if at != chosen[0]]
    return NumberTable(table, header, chosen[0], line, others)


def _unnamed(table: Table, candidates: list[int], read_number: ReadNumber) -> NumberTable | Fault:
    """The table was found at its first bare number. Rows above that may be a header, bad numbers,
    or numbers with words beside them, such as "415-555-0122 (cell)"."""
    if len(candidates) > 1:
        cause = "several columns hold numbers; add a header, and name one"
        return Fault(table.first[0], cause, table.sheet)
    [at] = candidates
    titles = list(takewhile(lambda row: not read_number(cell(row[1], at)), table.titles))
    early = table.titles[len(titles) :]
    while titles and not _LETTER.search(cell(titles[-1][1], at)):
        early.insert(0, titles.pop())
    has_header = titles and len(titles[-1][1]) >= len(table.first[1])
    header = titles.pop() if has_header and not _DIGIT.search(cell(titles[-1][1], at)) else None
    first, *others = [*early, table.first]
    rest = replace(table, titles=titles, first=first, rows=chain(others, table.rows))
    return NumberTable(rest, header, at, table.first[0])
