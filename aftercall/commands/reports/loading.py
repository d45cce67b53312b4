"""A report on the store or on files."""

import asyncio
from collections.abc import Iterable, Iterator
from math import inf
from typing import IO

import orjson
from pydantic import ValidationError

from aftercall.commands.database import open_database, open_spool, path_of
from aftercall.commands.reports.counting import Counting
from aftercall.commands.reports.keys import key_named, report_keys
from aftercall.files import JsonRecords
from agents.reports.history import LONGEST_CALL_S
from agents.reports.report import Counts, write_report
from agents.reports.rows import row_of_record
from schemas.base import BadRecord
from schemas.record import CallRecord
from schemas.report import Report, ReportRequest
from streams.errors import Refusal
from streams.settings import PipelineSettings
from streams.state.attempts import attempts_before
from streams.state.report_rows import Span, first_end, row_pages
from streams.state.store import Store
from streams.state.tables import Tables

_NUMBERS_A_SCRIPT = 2000


async def load_report(tables: Tables, settings: PipelineSettings, request: ReportRequest) -> Report:
    """Raises `Refusal` for an unknown key, and `Unavailable` while the tables are incomplete."""
    request = request.model_copy(update={"by": key_named(request.by)})
    rules, span = settings.calling_rules, Span.of_days(request.since, request.until)
    # The span's first calls may be past a cap because of calls before it.
    look_back = max((cap.period.total_seconds() for cap in rules.all_caps), default=0)
    read = Span(span.low - look_back - LONGEST_CALL_S, span.high)
    with open_database() as database:
        counting = Counting(database, request, rules, settings.won)
        with open_spool() as spool:
            async for page in row_pages(tables, read):
                spool.write(_lines(map(bytes.decode, page), page.values()))
            await asyncio.to_thread(counting.load, path_of(spool), read.low)
        if request.by == "attempt" and await first_end(tables.store, Span(-inf, read.low)):
            await _add_older_attempts(tables.store, counting, read.low)
        counts = await asyncio.to_thread(counting.count)
    return await asyncio.to_thread(_report, request, counts, settings)


async def _add_older_attempts(store: Store, counting: Counting, before: float) -> None:
    with open_spool() as spool:
        for phones in counting.phones(_NUMBERS_A_SCRIPT):
            counts = zip(phones, await attempts_before(store, phones, before), strict=True)
            spool.writelines(orjson.dumps({"phone": p, "older": n}) + b"\n" for p, n in counts if n)
        counting.add_older_attempts(path_of(spool))


def report_on_files(
    files: JsonRecords, settings: PipelineSettings, request: ReportRequest
) -> Report:
    """Each call counts once, at its highest revision."""
    request = request.model_copy(update={"by": key_named(request.by)})
    with open_database() as database, open_spool() as spool:
        _spool_records(files, spool)
        counting = Counting(database, request, settings.calling_rules, settings.won)
        counting.load(path_of(spool), -inf, repeats=True)
        return _report(request, counting.count(), settings)


def _spool_records(files: JsonRecords, spool: IO[bytes]) -> None:
    for record in _records(files):
        if record.mode == "real":
            spool.write(
                _lines([record.call_id], [row_of_record(record).encoded()], record.revision)
            )


def _records(files: JsonRecords) -> Iterator[CallRecord]:
    for where, line in files:
        fields = line.get("data") if "specversion" in line else line
        if not (isinstance(fields, dict) and "headline" in fields):
            files.report(where, "no headline; put calls through `aftercall run --json`")
            continue
        try:
            yield CallRecord.model_validate(fields | {"turns": [], "markers": []})
        except ValidationError as error:
            files.report(where, BadRecord.from_validation(error))


def _lines(call_ids: Iterable[str], rows: Iterable[bytes], revision: int = 0) -> bytes:
    line = b'{"id":%%b,"revision":%d,"cells":%%b}\n' % revision
    return b"".join([line % pair for pair in zip(map(orjson.dumps, call_ids), rows, strict=True)])


def _report(request: ReportRequest, counts: Counts, settings: PipelineSettings) -> Report:
    """A key that the settings no longer name still works while some call has it."""
    known = report_keys(settings)
    if request.by not in known and all(tally.group is None for tally in counts.tallies):
        raise Refusal(f"no call has a {request.by!r}; group by one of {', '.join(known)}")
    return write_report(request, counts)
