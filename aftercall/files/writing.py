"""Rows out as JSON Lines, or as CSV that a spreadsheet reads as text."""

import csv
import re
from collections.abc import AsyncIterable, AsyncIterator, Callable, Collection, Mapping, Sequence
from io import StringIO
from typing import TextIO

import orjson

# What a spreadsheet would run as a formula, or read as a number and so lose digits of.
_NOT_LEFT_AS_TEXT = re.compile(r"\s*[=+\-@]|[\t\r\n]|(?:0\d+|\d{12,}|[\d.]+[eE][+-]?\d+)$")
_CHUNK_CHARS = 64 * 1024


async def write_rows(
    rows: AsyncIterable[Mapping[str, object]],
    out: TextIO,
    csv_columns: Sequence[str] | None,
    *,
    dialled: Collection[str] = (),
) -> int:
    """CSV if columns are given, and JSON Lines if not. Returns the number of rows.

    A dialer loads the columns in `dialled`, so a number in one is written bare: it is no formula.
    """
    write, written = _row_writer(out, csv_columns, dialled), 0
    async for row in rows:
        write(row)
        written += 1
    return written


async def row_chunks(
    rows: AsyncIterator[Mapping[str, object]],
    csv_columns: Sequence[str] | None,
    *,
    dialled: Collection[str] = (),
) -> AsyncIterator[str]:
    """What `write_rows` would write, in pieces, for an HTTP reply."""
    out = StringIO()
    write = _row_writer(out, csv_columns, dialled)
    async for row in rows:
        write(row)
        if out.tell() > _CHUNK_CHARS:
            yield out.getvalue()
            out.truncate(out.seek(0))
    yield out.getvalue()


def _row_writer(
    out: TextIO, csv_columns: Sequence[str] | None, dialled: Collection[str]
) -> Callable[[Mapping[str, object]], object]:
    """The header is written at once."""
    if not csv_columns:
        return lambda row: out.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE).decode())
    table = csv.writer(out)
    table.writerow(csv_columns)
    return lambda row: table.writerow(
        (_number_cell if name in dialled else csv_cell)(row.get(name)) for name in csv_columns
    )


def _number_cell(value: object) -> object:
    return value if re.fullmatch(r"\+?[0-9]+", str(value)) else csv_cell(value)


def csv_cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and _NOT_LEFT_AS_TEXT.match(value) else value
