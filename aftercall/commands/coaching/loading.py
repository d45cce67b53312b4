"""The comparison of won and lost calls, and the playbook that is written from it."""

from collections import Counter
from typing import get_args

from aftercall.commands.coaching.sources import call_in_row, call_in_store, calls_in_files
from aftercall.files import JsonRecords
from agents.markers.comparison import compare
from agents.markers.features import MarkedCall
from agents.markers.phrasing import phrase
from agents.markers.playbook import Playbook
from agents.reports.rows import Row
from schemas.call import Mode
from schemas.comparison import Comparison, Filters
from schemas.disposition import HEADLINES
from streams.modes import open_backend
from streams.settings import PipelineSettings
from streams.state import indexes
from streams.state.filling import fill_indexes
from streams.state.report_rows import Span, row_pages
from streams.state.tables import Tables
from streams.steps import open_model


async def load_comparison(
    tables: Tables, settings: PipelineSettings, filters: Filters
) -> Comparison:
    """Reads the report rows of the days asked for, and unpacks only the calls that have markers."""
    span = Span.of_days(filters.since, filters.until)
    calls: dict[str, MarkedCall] = {}
    async for page in row_pages(tables, span):
        for call_id, row in page.items():
            calls[call_id.decode()] = call_in_row(call_id.decode(), Row.decoded(row))
    unread = {mode: await _decided(tables, mode) for mode in get_args(Mode)}
    unread["real"] -= len(calls)

    # Imported markers whose call has none of its own score zero, whatever their date.
    marked = await tables.members(indexes.WITH_MARKERS, low=span.low, high=span.high)
    marked += await tables.members(indexes.WITH_MARKERS, low=0, high=0)
    async for state in tables.each(list(dict(marked))):
        if state.current and state.resolved and state.call_id not in calls:
            unread[state.resolved.call.mode] -= 1
        if call := call_in_store(state):
            calls[state.call_id] = call

    comparison = compare(calls.values(), won=settings.won, lost=settings.lost, filters=filters)
    left_out = Counter(comparison.left_out)
    left_out.update({"filtered": unread["real"], "rehearsal": unread["rehearsal"]})
    return comparison.model_copy(update={"left_out": dict(+left_out)})


async def _decided(tables: Tables, mode: Mode) -> int:
    return sum(await tables.counts([indexes.by_headline(mode, name) for name in HEADLINES]))


async def compare_calls(
    files: JsonRecords | None, settings: PipelineSettings, filters: Filters
) -> Comparison:
    """Compares the calls in the files, or those in the store if there are no files."""
    if files:
        return compare(calls_in_files(files), won=settings.won, lost=settings.lost, filters=filters)
    async with open_backend(settings) as backend:
        await backend.catch_up()
        await fill_indexes(backend.tables.store)
        return await load_comparison(backend.tables, settings, filters)


async def worded_by_model(playbook: Playbook, settings: PipelineSettings) -> Playbook:
    async with open_model(settings) as model:
        return await phrase(playbook, model) if model else playbook
