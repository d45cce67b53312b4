"""Records out of CSV: Retell's dashboard export, and a plain table with an id and a transcript."""

import csv
import re
from collections.abc import Iterator
from io import BufferedReader, TextIOWrapper
from itertools import islice

import orjson

from aftercall.files.columns import Table
from aftercall.files.dates import Dates
from aftercall.files.sources import Fault, Found
from schemas.base import BadRecord
from schemas.providers.limits import MAX_BODY_BYTES, TOO_LARGE

_DELIMITERS = ",;\t|"
_TITLE_LINES = 50  # How far down the header may be.
_NOT_UTF8 = 'not UTF-8 text; save the file as "CSV UTF-8"'
_UNDECODED = re.compile("[\0\udc80-\udcff]")


def read_csv(stream: BufferedReader, dates: Dates) -> Iterator[Found | Fault]:
    # Bytes that are not UTF-8 are kept as marks, so that they cost their own row and no other.
    text = TextIOWrapper(stream, encoding="utf-8", errors="surrogateescape")
    try:
        yield from _rows(iter(lambda: text.readline(MAX_BODY_BYTES + 1), ""), dates)
    finally:
        text.detach()


def _rows(lines: Iterator[str], dates: Dates) -> Iterator[Found | Fault]:
    csv.field_size_limit(MAX_BODY_BYTES)
    undecoded = False
    for above, line in enumerate(islice(lines, _TITLE_LINES)):  # noqa: B007
        undecoded = undecoded or bool(_UNDECODED.search(line))
        if "\0" not in line and (header := _header(line, dates)):
            break
    else:
        cause = "found no JSON, and no CSV header with an id and a transcript column"
        yield Fault(1, _NOT_UTF8 if undecoded else cause)
        return

    table, delimiter = header
    # Strict, or a quote left open would swallow the rows after it in silence.
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        start = above + rows.line_num + 2
        try:
            cells = next(rows, None)
            if cells is None:
                return
            if record := table.record(cells):
                yield Found(start, _checked(record))
        except csv.Error as error:
            if "limit" in str(error):
                yield Fault(start, f"{TOO_LARGE}; the rest of the file was not read")
                return
            end = above + rows.line_num + 1
            yield Fault(start, f"a quote is left open or not doubled, between here and line {end}")
        except BadRecord as error:
            yield Fault(start, str(error))


def _header(line: str, dates: Dates) -> tuple[Table, str] | None:
    for delimiter in _DELIMITERS:
        names = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
        if table := Table.with_header(names, dates):
            return table, delimiter
    return None


def _checked(record: dict[str, object]) -> dict[str, object]:
    try:
        size = len(orjson.dumps(record))
    except orjson.JSONEncodeError:
        raise BadRecord(_NOT_UTF8) from None
    if size > MAX_BODY_BYTES:
        raise BadRecord(TOO_LARGE)
    return record
