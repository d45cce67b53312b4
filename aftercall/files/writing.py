"""Rows out as JSON Lines, or as CSV that a spreadsheet reads as text."""

import csv
import re
from collections.abc import AsyncIterable, Collection, Mapping, Sequence
from typing import TextIO

import orjson

# What a spreadsheet would run as a formula, or read as a number and so lose digits of.
_NOT_LEFT_AS_TEXT = re.compile(r"\s*[=+\-@]|[\t\r\n]|(?:0\d+|\d{12,}|[\d.]+[eE][+-]?\d+)$")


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
    table, written = csv.writer(out), 0
    if csv_columns:
        table.writerow(csv_columns)
    async for row in rows:
        if csv_columns:
            table.writerow(
                (_number_cell if name in dialled else csv_cell)(row.get(name))
                for name in csv_columns
            )
        else:
            out.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE).decode())
        written += 1
    return written


def _number_cell(value: object) -> object:
    return value if re.fullmatch(r"\+?[0-9]+", str(value)) else csv_cell(value)


def csv_cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and _NOT_LEFT_AS_TEXT.match(value) else value
