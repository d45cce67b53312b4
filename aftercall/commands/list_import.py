"""Imports a file of numbers into the do-not-call list."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from io import BufferedReader

from aftercall.commands.do_not_call import import_numbers, remove_earlier_imports
from aftercall.commands.numbers import readable_number
from aftercall.files.number_lists import NumberTable, number_tables
from aftercall.files.sources import Fault
from schemas.base import BadRecord
from schemas.numbers import ListEntry
from streams.backend import Backend

_UNREADABLE = "no whole phone number"


@dataclass(slots=True)
class Imported:
    numbers: int = 0
    unreadable: int = 0
    replaced: bool = False
    # Why the list's earlier numbers were left on it, though they were to be replaced.
    not_replaced: str | None = None


@dataclass(frozen=True, slots=True)
class Unreadable:
    """One row that holds no number. A `Fault`, by contrast, may have cost many rows."""

    line: int
    sheet: str | None = None
    cause: str = _UNREADABLE


Row = str | Unreadable | Fault


def rows_of_file(stream: BufferedReader, region: str, column: str | None) -> Iterator[Row]:
    read_number = partial(readable_number, region=region)
    for found in number_tables(stream, read_number, column):
        yield from [found] if isinstance(found, Fault) else _rows(found, read_number)


def _rows(found: NumberTable, read_number: Callable[[str], str | None]) -> Iterator[Row]:
    header, sheet = found.header, found.table.sheet
    if header and found.passed_over:
        note = f"read only {header[1][found.phone_at]}, and not {', '.join(found.passed_over)}"
        yield Fault(header[0], note, sheet, is_note=True)
    for row in found.rows():
        if isinstance(row, Fault):
            yield row
        # A header comes again where two exports were joined.
        elif any(map(str.strip, row[1])) and not (header and row[1] == header[1]):
            yield read_number(found.phone(row[1])) or Unreadable(row[0], sheet)


def rows_of_texts(texts: Iterable[str], region: str) -> Iterator[Row]:
    for place, text in enumerate(texts, 1):
        yield readable_number(text, region) or Unreadable(place)


async def import_rows(
    backend: Backend,
    entry: ListEntry,
    rows: Iterable[Row],
    report: Callable[[Unreadable | Fault], None],
    *,
    replace: bool = False,
) -> Imported:
    """Every readable number is listed. A list is replaced only by a file that looks whole, since
    replacing it makes numbers callable."""
    if replace and not entry.list_name:
        raise BadRecord("only a named list can be replaced")
    result, damaged = Imported(), False

    def phones() -> Iterator[str]:
        nonlocal damaged
        for row in rows:
            if isinstance(row, str):
                yield row
                continue
            report(row)
            if isinstance(row, Unreadable) or not row.is_note:
                result.unreadable += 1
                damaged = damaged or isinstance(row, Fault)

    result.numbers = await import_numbers(backend, entry, phones())
    if replace and damaged:
        result.not_replaced = "part of the file could not be read"
    elif replace and result.numbers <= result.unreadable:
        result.not_replaced = "too few of the rows hold a number"
    elif replace:
        await remove_earlier_imports(backend, entry)
        result.replaced = True
    return result
