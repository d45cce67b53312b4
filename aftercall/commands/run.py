"""Files through the agents in one process, with nothing stored: `aftercall run`.

Calls are spooled, redacted, to a temporary SQLite file. That keeps memory flat while the events of
one call are merged, and while an opt-out reaches calls that stand before it in the file.
"""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import closing
from datetime import datetime
from functools import reduce

from agents.aggregation import (
    apply_changes,
    conclude,
    ended_at,
    fingerprint,
    merge,
    merge_calls,
    number_of,
    opts_out,
)
from schemas.call import Call, RedactedCall
from schemas.messages import Resolved
from schemas.record import CallRecord
from schemas.state import CallState
from streams.clock import Clock
from streams.steps import Steps

_TABLES = """
CREATE TABLE tellings (
  place INTEGER PRIMARY KEY, call_id TEXT, mark TEXT, call TEXT, UNIQUE (call_id, mark)
);
CREATE TABLE decided (place INTEGER PRIMARY KEY, resolved TEXT);
CREATE TABLE opt_outs (mode TEXT, phone TEXT, ended REAL, PRIMARY KEY (mode, phone));
"""


async def decide_all(
    calls: Iterable[Call], steps: Steps, clock: Clock
) -> AsyncIterator[CallRecord]:
    """One record a call, in the order in which the calls first appear."""
    # With no name, SQLite makes a private file that is gone when it closes, or when we are killed.
    with closing(sqlite3.connect("")) as spool:
        spool.executescript(_TABLES)
        spool.executemany(
            "INSERT OR IGNORE INTO tellings (call_id, mark, call) VALUES (?, ?, ?)",
            (
                (call.call_id, fingerprint(call), call.model_dump_json())
                for call in (steps.redact(raw, clock()) for raw in calls)
            ),
        )

        pending = spool.execute("SELECT min(place), call_id FROM tellings GROUP BY call_id")
        askers = steps.settings.model_concurrency if steps.model else 1
        await asyncio.gather(*(_decide(spool, pending, steps) for _ in range(askers)))

        for (resolved,) in spool.execute("SELECT resolved FROM decided ORDER BY place"):
            yield _record(spool, Resolved.model_validate_json(resolved), steps, clock())


async def _decide(
    spool: sqlite3.Connection, pending: Iterator[tuple[int, str]], steps: Steps
) -> None:
    for place, call_id in pending:
        told = spool.execute(
            "SELECT call FROM tellings WHERE call_id = ? ORDER BY place", [call_id]
        )
        tellings = [RedactedCall.model_validate_json(call) for (call,) in told]
        resolved = await steps.decide(reduce(merge_calls, tellings))
        for telling in tellings:
            if telling.turns != resolved.call.turns:  # It could hold the only opt-out.
                resolved = merge(resolved, steps.decide_unasked(telling), steps.policy)
        spool.execute("INSERT INTO decided VALUES (?, ?)", [place, resolved.model_dump_json()])
        state = _state(resolved, steps)
        if (number := number_of(state)) and opts_out(state):
            spool.execute(
                "INSERT INTO opt_outs VALUES (?, ?, ?)"
                " ON CONFLICT DO UPDATE SET ended = min(ended, excluded.ended)",
                [*number, ended_at(state).timestamp()],
            )


def _record(
    spool: sqlite3.Connection, resolved: Resolved, steps: Steps, now: datetime
) -> CallRecord:
    state = _state(resolved, steps)
    opt_outs = {}
    if number := number_of(state):
        found = spool.execute("SELECT ended FROM opt_outs WHERE mode = ? AND phone = ?", number)
        if row := found.fetchone():
            opt_outs[number] = row[0]
    after = conclude(None, state, [resolved], opt_outs, steps.policy, now).after
    record = after.record() if after else None
    assert record is not None
    return record


def _state(resolved: Resolved, steps: Steps) -> CallState:
    return apply_changes(CallState(call_id=resolved.call_id), [resolved], steps.policy)
