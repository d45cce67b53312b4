"""Calls out of a table: Retell's dashboard export, or a plain one with an id and a transcript."""

from collections.abc import Iterator
from io import BufferedReader

import orjson

from aftercall.files.columns import Columns
from aftercall.files.dates import Dates
from aftercall.files.sources import Fault, Found
from aftercall.files.tables import NOT_UTF8, read_tables
from schemas.base import BadRecord
from schemas.providers.limits import MAX_BODY_BYTES, TOO_LARGE

_NO_HEADER = "found no JSON, and no CSV header with an id and a transcript column"


def read_call_tables(stream: BufferedReader, dates: Dates) -> Iterator[Found | Fault]:
    for table in read_tables(stream, lambda cells: bool(Columns.named(cells, dates)), _NO_HEADER):
        if isinstance(table, Fault):
            yield table
            continue
        columns = Columns.named(table.first[1], dates)
        assert columns is not None
        for row in table.rows:
            if isinstance(row, Fault):
                yield row
                continue
            line, cells = row
            try:
                if record := columns.record(cells):
                    yield Found(line, _checked(record), sheet=table.sheet)
            except BadRecord as error:
                yield Fault(line, str(error), table.sheet)


def _checked(record: dict[str, object]) -> dict[str, object]:
    try:
        size = len(orjson.dumps(record))
    except orjson.JSONEncodeError:
        raise BadRecord(NOT_UTF8) from None
    if size > MAX_BODY_BYTES:
        raise BadRecord(TOO_LARGE)
    return record
