"""Revises the calls to numbers whose opt-out has been lifted, which is how consumers hear of it."""

from datetime import datetime

from agents.resolution import Policy
from streams.backend import Backend
from streams.state.do_not_call import UNANNOUNCED_LIFTS
from streams.state.numbers import PAGE, NumberReader

_LEASE_S = 15


async def announce_lifts(backend: Backend, policy: Policy, now: datetime) -> int:
    """The command that lifts does this at once, and upkeep does it if that command was killed."""
    tables = backend.tables
    lifts = await tables.claim(UNANNOUNCED_LIFTS, due=now.timestamp(), lease_s=_LEASE_S, limit=PAGE)
    if lifts:
        phones = {lift.partition(" ")[0] for lift in lifts}
        if orders := await NumberReader(tables, policy).rechecks_after_lifts(phones):
            await backend.submit(orders)
        await tables.store.run("ZREM", tables.store.key(UNANNOUNCED_LIFTS), *lifts)
    return len(lifts)
