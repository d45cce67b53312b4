"""Files through the stages in one process, with nothing stored: `aftercall run`.

Calls are spooled, redacted, to a temporary SQLite file. That keeps memory flat while the events of
one call are merged, and while an opt-out or a wrong number reaches its number's other calls.
"""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import lru_cache, reduce
from itertools import groupby, islice
from operator import itemgetter

from agents.aggregation import (
    apply_changes,
    conclude,
    ended_at,
    fingerprint,
    may_mark_number,
    merge_calls,
    number_of,
    past_call,
    with_own_ids,
)
from agents.dialing.history import History
from agents.dialing.rules import CallingRules
from agents.reports.history import Earlier, is_attempt, largest_cap, with_history
from schemas.call import Call, RedactedCall
from schemas.messages import Redacted
from schemas.record import CallRecord
from schemas.state import CallState
from streams.batches import Batch
from streams.clock import Clock
from streams.metrics import Metrics
from streams.stages import Stages
from streams.steps import Steps

_BATCH = 100
_TABLES = """
CREATE TABLE tellings (
  place INTEGER PRIMARY KEY, call_id TEXT, mark TEXT, call TEXT, UNIQUE (call_id, mark)
);
CREATE TABLE decided (place INTEGER PRIMARY KEY, state TEXT, mode TEXT, phone TEXT);
CREATE INDEX by_number ON decided (mode, phone);
CREATE TABLE marked (mode TEXT, phone TEXT, PRIMARY KEY (mode, phone));
CREATE TABLE attempts (place INTEGER PRIMARY KEY, phone TEXT, ended REAL, call_id TEXT, nth INT);
"""
_NUMBER_ATTEMPTS = """
UPDATE attempts SET nth = ordered.nth FROM (
  SELECT place, row_number() OVER (PARTITION BY phone ORDER BY ended, call_id) AS nth FROM attempts
) AS ordered WHERE ordered.place = attempts.place;
CREATE INDEX by_order ON attempts (phone, nth);
"""
# The calls to a number, if it has an opt-out or a wrong number.
_MARKED = "SELECT state FROM marked JOIN decided USING (mode, phone) WHERE mode = ? AND phone = ?"

# Told the id of a call that a stage could not process, and the error.
OnFailure = Callable[[str, Exception], None]


async def decide_all(
    calls: Iterable[Call], steps: Steps, clock: Clock, on_failure: OnFailure
) -> AsyncIterator[CallRecord]:
    """One record a call, in the order in which the calls first appear."""
    stages, calls = Stages(steps, Metrics()), iter(calls)
    # With no name, SQLite makes a private file that is gone when it closes, or when we are killed.
    with closing(sqlite3.connect("")) as spool:
        spool.executescript(_TABLES)
        while raw := [(call.call_id, (call, clock())) for call in islice(calls, _BATCH)]:
            redacted = await stages.redact(Batch("redaction", raw))
            for failure in redacted.failures:
                on_failure(failure.source, failure.error)
            spool.executemany(
                "INSERT OR IGNORE INTO tellings (call_id, mark, call) VALUES (?, ?, ?)",
                (
                    (m.call_id, fingerprint(m.call), m.call.model_dump_json())
                    for m in redacted.values
                ),
            )

        slots = asyncio.Semaphore(steps.settings.model_concurrency)
        asking: set[asyncio.Task[None]] = set()

        async def finish(place: int, state: CallState) -> None:
            try:
                if state.resolved and state.awaits_model:
                    state = apply_changes(state, [await steps.answer(state.resolved)], steps.policy)
                _keep(spool, place, state)
            except Exception as error:
                on_failure(state.call_id, error)
            finally:
                slots.release()

        async for place, state in _without_the_model(
            _spooled(spool, steps.policy.region), stages, on_failure
        ):
            await slots.acquire()
            asking = {task for task in asking if not task.done() or task.exception()}
            asking.add(asyncio.create_task(finish(place, state)))
        await asyncio.gather(*asking)

        for record in _records(spool, steps, clock):
            yield record


def _spooled(spool: sqlite3.Connection, region: str) -> Iterator[tuple[int, list[RedactedCall]]]:
    """Each call's place in the input, and its events."""
    rows = spool.execute("SELECT call_id, place, call FROM tellings ORDER BY call_id, place")
    for _, group in groupby(rows, itemgetter(0)):
        told = {place: RedactedCall.model_validate_json(call) for _, place, call in group}
        calls: dict[str, tuple[int, list[RedactedCall]]] = {}
        for place, call in with_own_ids(told, region).items():
            calls.setdefault(call.call_id, (place, []))[1].append(call)
        yield from calls.values()


async def _without_the_model(
    calls: Iterator[tuple[int, list[RedactedCall]]], stages: Stages, on_failure: OnFailure
) -> AsyncIterator[tuple[int, CallState]]:
    while page := list(islice(calls, _BATCH)):
        messages = []
        for place, tellings in page:
            merged = reduce(merge_calls, tellings)
            # Another transcript of the call could hold the only opt-out.
            for call in [merged, *(one for one in tellings if one.turns not in (merged.turns, []))]:
                messages.append(((place, call.call_id), Redacted(call=call, released=True)))
        changes = await stages.resolve(await stages.extract(Batch("extraction", messages)))
        for failure in changes.failures:
            on_failure(failure.source[1], failure.error)
        for (place, call_id), its in groupby(changes.items, itemgetter(0)):
            readings = [change for _, change in its]
            yield place, apply_changes(CallState(call_id=call_id), readings, stages.steps.policy)


def _keep(spool: sqlite3.Connection, place: int, state: CallState) -> None:
    number = number_of(state)
    row = [place, state.model_dump_json(), *(number or (None, None))]
    spool.execute("INSERT INTO decided VALUES (?, ?, ?, ?)", row)
    if number and may_mark_number(state):
        spool.execute("INSERT OR IGNORE INTO marked VALUES (?, ?)", number)
    if state.resolved and is_attempt(call := state.resolved.call):
        attempt = place, call.phone, ended_at(state).timestamp(), state.call_id
        spool.execute("INSERT INTO attempts VALUES (?, ?, ?, ?, NULL)", attempt)


def _records(spool: sqlite3.Connection, steps: Steps, clock: Clock) -> Iterator[CallRecord]:
    policy, rules = steps.policy, steps.settings.calling_rules
    spool.executescript(_NUMBER_ATTEMPTS)

    @lru_cache(maxsize=256)
    def history(number: tuple[str, str]) -> History:
        states = (CallState.model_validate_json(row[0]) for row in spool.execute(_MARKED, number))
        return History([past_call(state, policy) for state in states])

    for place, decided in spool.execute("SELECT place, state FROM decided ORDER BY place"):
        state = CallState.model_validate_json(decided)
        histories = {number: history(number)} if (number := number_of(state)) else {}
        after = conclude(None, state, [], histories, policy, clock()).after
        record = with_history(after, _earlier(spool, place, rules), rules) if after else None
        assert record is not None
        yield record


def _earlier(spool: sqlite3.Connection, place: int, rules: CallingRules) -> Earlier | None:
    attempt = spool.execute("SELECT phone, nth FROM attempts WHERE place = ?", [place]).fetchone()
    if attempt is None:
        return None
    phone, nth = attempt
    latest = "SELECT ended FROM attempts WHERE phone = ? AND nth BETWEEN ? AND ?"
    ends = spool.execute(latest, [phone, nth - largest_cap(rules), nth - 1])
    return Earlier(nth - 1, [datetime.fromtimestamp(ended, UTC) for (ended,) in ends])
