"""The comparison of won and lost calls, and the playbook that is written from it."""

from aftercall.commands.coaching.sources import call_in_store, calls_in_files
from aftercall.files import JsonRecords
from agents.markers.comparison import compare
from agents.markers.phrasing import phrase
from agents.markers.playbook import Playbook
from schemas.comparison import Comparison, Filters
from streams.modes import open_backend
from streams.settings import PipelineSettings
from streams.state.tables import Tables
from streams.steps import open_model


async def load_comparison(
    tables: Tables, settings: PipelineSettings, filters: Filters
) -> Comparison:
    """Reads every stored call, and keeps only its figures."""
    # By id, since a scan can give a call twice.
    calls = {
        state.call_id: call async for state in tables.states() if (call := call_in_store(state))
    }
    return compare(calls.values(), won=settings.won, lost=settings.lost, filters=filters)


async def compare_calls(
    files: JsonRecords | None, settings: PipelineSettings, filters: Filters
) -> Comparison:
    """Compares the calls in the files, or those in the store if there are no files."""
    if files:
        return compare(calls_in_files(files), won=settings.won, lost=settings.lost, filters=filters)
    async with open_backend(settings) as backend:
        return await load_comparison(backend.tables, settings, filters)


async def worded_by_model(playbook: Playbook, settings: PipelineSettings) -> Playbook:
    async with open_model(settings) as model:
        return await phrase(playbook, model) if model else playbook
