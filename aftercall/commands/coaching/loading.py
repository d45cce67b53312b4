"""A comparison of the calls in the store."""

import asyncio

from aftercall.commands.coaching.sources import call_in_store
from agents.markers.comparison import compare
from schemas.comparison import Comparison, Filters
from streams.settings import PipelineSettings
from streams.state.tables import Tables


async def load_comparison(
    tables: Tables, settings: PipelineSettings, filters: Filters
) -> Comparison:
    """Reads every stored call, and keeps only its figures."""
    # By id, since a scan can give a call twice.
    calls = {
        state.call_id: call async for state in tables.states() if (call := call_in_store(state))
    }
    # In a thread, so that a console that asks for this goes on serving webhooks.
    return await asyncio.to_thread(
        compare, calls.values(), won=settings.won, lost=settings.lost, filters=filters
    )
