"""The embedded backend. Accepted calls wait, already redacted, in a table until they are done."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cached_property

import structlog
from pydantic import ValidationError

from schemas.call import RedactedCall
from schemas.messages import Change, DeadLetter, Redacted
from schemas.rules import Rule
from streams.backend import Arrival
from streams.clock import Clock, utc_now
from streams.embedded.outbox import Outbox, microseconds
from streams.embedded.valkey import open_store, rewrite_file
from streams.errors import cause_of
from streams.metrics import Metrics
from streams.settings import PipelineSettings
from streams.state.store import Store
from streams.state.tables import Tables
from streams.state.writer import CallStateWriter, TextCommand
from streams.steps import Steps

log = structlog.get_logger()

WAITING = "waiting"
_DEAD_LETTERS = "dead-letters"
# Opt-outs whose later calls have yet to be looked at.
_UNCHECKED = "unchecked"
_LOG = "embedded"

_ENQUEUE = """
for _, message in ipairs(ARGV) do
  redis.call('ZADD', KEYS[1], 'NX', redis.call('INCR', KEYS[2]), message)
end
"""

# A call's place in the waiting table, and what has become of it.
Finished = tuple[int, Change]


class EmbeddedBackend:
    def __init__(
        self, store: Store, settings: PipelineSettings, metrics: Metrics, clock: Clock = utc_now
    ) -> None:
        self.tables = Tables(store)
        self.outbox = Outbox(store)
        self.arrived = asyncio.Event()
        self._store = store
        self._settings = settings
        self._metrics = metrics
        self._clock = clock
        self._writer = CallStateWriter(self.tables, settings.policy)
        self._writing = asyncio.Lock()

    @cached_property
    def _steps(self) -> Steps:
        return Steps(self._settings)

    async def accept(self, arrivals: Sequence[Arrival]) -> None:
        with self._metrics.stage_seconds.labels("redaction").time():
            calls = [self._steps.redact(arrival.call, self._clock()) for arrival in arrivals]
        # An erased call's text must not get back into the file, even for a moment.
        stored = await self.tables.get([call.call_id for call in calls])
        erased = {state.call_id for state in stored if state and state.text != "kept"}
        await self.release([Redacted(call=call) for call in calls if call.call_id not in erased])
        if erased:  # Only an opt-out is kept of these.
            await self.submit([self._steps.decide_unasked(c) for c in calls if c.call_id in erased])
        for call in calls:
            self._metrics.redacted(call)

    async def release(self, calls: Sequence[Redacted]) -> None:
        await self._enqueue(call.model_dump_json() for call in calls)

    async def submit(self, changes: Sequence[Change]) -> None:
        if failures := await self._write(changes, {}):
            raise next(iter(failures.values()))

    async def finish(self, finished: Sequence[Finished]) -> dict[str, Exception]:
        """Store the states, add the outbox entries and leave the waiting table, in one script.

        Calls that could not be stored stay in the table, and are returned with their errors.
        """
        places = {place: change.call_id for place, change in finished}
        return await self._write([change for _, change in finished], places)

    async def waiting(self, after: int, limit: int) -> list[tuple[int, str]]:
        found = await self.tables.members(WAITING, low=after + 1, limit=limit)
        return [(int(place), message) for message, place in found]

    async def set_aside(
        self, place: int, message: str, call_id: str | None, error: Exception
    ) -> None:
        log.error("set aside", call_id=call_id, cause=cause_of(error), error=error)
        letter = DeadLetter(
            topic=WAITING,
            position=str(place),
            call_id=call_id,
            cause=cause_of(error),
            received_at=self._clock(),
            payload=message,
        )
        keep = ("HSET", self._store.key(_DEAD_LETTERS), place, letter.model_dump_json())
        await self._store.run_all([keep, self._leave(place)])

    async def dead_letters(self, *, rerun: bool = False) -> AsyncIterator[DeadLetter]:
        key = self._store.key(_DEAD_LETTERS)
        for letter in map(DeadLetter.model_validate_json, await self._store.run("HVALS", key)):
            if rerun:
                await self._enqueue([letter.payload])
                await self._store.run("HDEL", key, letter.position)
            yield letter

    async def unfinished(self) -> AsyncIterator[tuple[TextCommand, RedactedCall]]:
        """Calls that wait or were set aside, each with the command that takes it out."""
        async for place, message in self.all_waiting():
            yield self._leave(place), message.call
        async for letter in self.dead_letters():
            with suppress(ValidationError):
                call = Redacted.model_validate_json(letter.payload).call
                yield ("HDEL", self._store.key(_DEAD_LETTERS), letter.position), call

    async def purge(self, call_ids: set[str]) -> None:
        """Take erased calls out of the waiting table and the dead letters, then out of the file."""
        async for take_out, call in self.unfinished():
            if call.call_id in call_ids:
                await self._write([self._steps.decide_unasked(call)], {})  # It may be an opt-out.
                await self._store.run(*take_out)
        await rewrite_file(self._store)

    async def recheck(self) -> None:
        """Tell the later calls to each number that has opted out, or no longer has."""
        key = self._store.key(_UNCHECKED)
        if call_ids := [call_id.decode() for call_id in await self._store.run("SMEMBERS", key)]:
            opt_outs = list(filter(None, await self.tables.get(call_ids)))
            if orders := await self._writer.rechecks(opt_outs):
                await self._write(orders, {})
            await self._store.run("SREM", key, *call_ids)

    async def all_waiting(self) -> AsyncIterator[tuple[int, Redacted]]:
        place = 0
        while page := await self.waiting(place, 500):
            for place, message in page:
                yield place, Redacted.model_validate_json(message)

    async def save_rule(self, rule: Rule) -> None:
        await self.tables.put_rule(rule)

    async def catch_up(self) -> None:
        """Here the tables are the only copy, and never behind."""

    async def check(self) -> None:
        await self._store.run("DBSIZE")

    async def _enqueue(self, messages: Iterable[str]) -> None:
        await self._store.script(_ENQUEUE, [WAITING, f"{WAITING}:last"], *messages)
        self.arrived.set()

    def _leave(self, place: int) -> TextCommand:
        return "ZREMRANGEBYSCORE", self._store.key(WAITING), str(place), str(place)

    async def _write(
        self, changes: Sequence[Change], places: dict[int, str]
    ) -> dict[str, Exception]:
        # The lock orders this process's writes; the position, those of other commands.
        async with self._writing:
            stored = False
            while not stored:
                now = self._clock()
                plan = await self._writer.plan(changes, now)
                first = max(plan.positions.get(_LOG, 0) + 1, microseconds(now))
                opt_outs = [state.call_id for state in plan.states if state.ever_opted_out]
                also = [
                    *self.outbox.entries(plan.updates, first),
                    *(
                        self._leave(p)
                        for p, call_id in places.items()
                        if call_id not in plan.failures
                    ),
                    *(("SADD", self._store.key(_UNCHECKED), call_id) for call_id in opt_outs),
                ]
                stored = await self._writer.write(plan, {_LOG: first + len(plan.updates)}, also)
        self._metrics.stored(plan.updates, self._clock())
        if opt_outs:
            await self.recheck()
        return plan.failures


@asynccontextmanager
async def open_embedded(
    settings: PipelineSettings, metrics: Metrics | None = None, clock: Clock = utc_now
) -> AsyncIterator[EmbeddedBackend]:
    async with open_store(settings.data_dir, settings.prefix) as store:
        yield EmbeddedBackend(store, settings, metrics or Metrics(), clock)
