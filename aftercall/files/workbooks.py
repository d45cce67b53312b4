"""The sheets of an .xlsx workbook, with each cell as the text that a CSV of it should hold."""

import re
import warnings
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from io import BufferedReader, BytesIO
from typing import Any
from zipfile import ZipFile

from aftercall.files.sources import Fault
from schemas.base import BadRecord

# A row's number, and its cells.
Cells = tuple[int, list[str]]

# A workbook and its shared strings are held in memory; its rows are not.
MAX_WORKBOOK_BYTES = 200 * 1024**2
MAX_UNPACKED_BYTES = 1024**3

_ZIP, _OLD_OR_LOCKED = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_TOO_LARGE = "the workbook is over the limit of 200 MB, or 1 GB unpacked; save it as CSV"
_DAMAGED = "not an .xlsx workbook, or a damaged one"
# A spreadsheet keeps fifteen digits of a number.
_ROUNDED_FROM = 10**15


def is_workbook(stream: BufferedReader) -> bool:
    return stream.peek(4).startswith((_ZIP, _OLD_OR_LOCKED))


def read_sheets(stream: BufferedReader) -> Iterator[tuple[str | None, Iterator[Cells | Fault]]]:
    """Each sheet's rows, with its name if there are several. Raises `BadRecord`."""
    from openpyxl import load_workbook  # type: ignore[import-untyped]

    content = stream.read(MAX_WORKBOOK_BYTES + 1)
    if content.startswith(_OLD_OR_LOCKED):
        raise BadRecord("an old .xls workbook, or one with a password; save it as a plain .xlsx")
    if len(content) > MAX_WORKBOOK_BYTES:
        raise BadRecord(_TOO_LARGE)
    try:
        fits = (
            sum(part.file_size for part in ZipFile(BytesIO(content)).filelist) <= MAX_UNPACKED_BYTES
        )
        # It warns of styles and extensions that it does not know, none of which is a value.
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(BytesIO(content), read_only=True, data_only=True) if fits else None
    except Exception:  # It raises whatever its parsers do, and their text can quote the file.
        raise BadRecord(_DAMAGED) from None
    if book is None:
        raise BadRecord(_TOO_LARGE)
    for sheet in book.worksheets:
        name = sheet.title if len(book.worksheets) > 1 else None
        yield name, _rows(sheet, name)


def _rows(sheet: Any, name: str | None) -> Iterator[Cells | Fault]:
    # Some programs declare a smaller sheet than they write, and its last rows would be lost.
    sheet.reset_dimensions()
    line = width = 0
    try:
        for line, row in enumerate(sheet.iter_rows(), 1):
            cells = [_text(cell.value, cell.number_format or "") for cell in row]
            # A workbook leaves out the empty cells at the end of a row.
            width = max(width, len(cells))
            yield line, cells + [""] * (width - len(cells)) if cells else []
    except Exception:
        yield Fault(line + 1, "the sheet is damaged from here on", name)


def _text(value: object, number_format: str) -> str:
    match value:
        case None:
            return ""
        case str():
            # How Excel writes a carriage return and other control characters.
            return re.sub(r"_x(00[01][0-9A-F])_", lambda code: chr(int(code[1], 16)), value)
        case bool():
            return str(value).upper()
        case int() | float() if abs(value) >= _ROUNDED_FROM:
            return f"{value:.14E}"
        case int() | float() if value == int(value):
            # A format such as 00000 is how a ZIP code or a phone number keeps its leading zero.
            return str(int(value)).zfill(len(number_format) if set(number_format) == {"0"} else 0)
        case datetime():
            return value.isoformat(" ")
        case time():
            since_midnight = timedelta(hours=value.hour, minutes=value.minute, seconds=value.second)
            return _clock(since_midnight, number_format)
        case timedelta():
            return _clock(value, number_format)
    return str(value)


def _clock(span: timedelta, number_format: str) -> str:
    """As the cell shows it: a spreadsheet takes a duration of "1:35" for hours and minutes."""
    minutes, seconds = divmod(round(span.total_seconds()), 60)
    shown = f"{minutes // 60}:{minutes % 60:02}"
    return f"{shown}:{seconds:02}" if seconds or "s" in number_format.lower() else shown
