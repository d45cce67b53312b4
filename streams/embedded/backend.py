"""The embedded backend. A call is redacted as it is accepted, and then waits in a table."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, TypeVar

from agents.aggregation import derived_id
from schemas.call import Call, CallFacts, Mode
from schemas.messages import RAW_TOPIC, Change, DeadLetter, Order, Parked, Redacted
from schemas.numbers import ListBatch
from schemas.providers.phones import spellings
from schemas.rules import Rule
from streams.backend import Arrival
from streams.batches import Batch, Failure
from streams.clock import Clock, utc_now
from streams.embedded.backlog import Backlog, Entry
from streams.embedded.outbox import Outbox, microseconds
from streams.embedded.unstored import Unstored, call_in, find_unstored, raw_call_in
from streams.embedded.valkey import open_store, rewrite_file
from streams.erased import without_erased
from streams.errors import Refusal, cause_of
from streams.large_calls import is_large
from streams.metrics import Metrics
from streams.outbox import EventPage
from streams.settings import PipelineSettings
from streams.stages import Stages, aggregate
from streams.state.deliveries import Deliveries
from streams.state.do_not_call import DoNotCallTable, StoredEntry
from streams.state.filling import fill_indexes
from streams.state.store import Store
from streams.state.tables import WAITING, Tables
from streams.state.writer import CallStateWriter, Plan, TextCommand
from streams.steps import Steps

S = TypeVar("S")

# Calls whose number's other calls have yet to be looked at.
_UNCHECKED = "unchecked"
# Calls that may be erased from the tables and not yet from the file.
_ERASING = "erasing"
_LOG = "embedded"
_NO_WORDS: dict[str, object] = {"turns": [], "summary": None}
_MEASURE_EVERY = timedelta(seconds=1)


class EmbeddedBackend:
    searches_backlog = True

    def __init__(
        self, store: Store, settings: PipelineSettings, metrics: Metrics, clock: Clock = utc_now
    ) -> None:
        self.tables = Tables(store)
        self.outbox = Outbox(store)
        self.backlog = Backlog(self.tables)
        self._store = store
        self._settings = settings
        self._metrics = metrics
        self._clock = clock
        self._writer = CallStateWriter(self.tables, settings.policy)
        self.deliveries = Deliveries(store, self._writer)
        self._writing = asyncio.Lock()
        self._list = DoNotCallTable(store)
        self._unread: tuple[datetime, datetime | None] = datetime.fromtimestamp(0, UTC), None

    @cached_property
    def stages(self) -> Stages:
        """Made on first use, since most commands never read a call."""
        return Stages(Steps(self._settings), self._metrics)

    async def accept(self, arrivals: Sequence[Arrival], at: datetime | None = None) -> None:
        at = at or self._clock()
        with self._metrics.stage_seconds.labels("redaction").time():
            large = any(is_large(arrival.call) for arrival in arrivals)
            batch = self.stages.batch("redaction", arrivals, large=large)
            redacted = await self.stages.redact(await batch.map(lambda one: (one.call, at)))
        for failure in redacted.failures:
            body, call = failure.source.body, failure.source.call
            where = {"topic": RAW_TOPIC, "position": uuid.uuid4().hex, "provider": call.provider}
            await self._set_aside(failure, body.decode(errors="replace"), call.call_id, at, **where)
        # An erased call's text must not get back into the file, even for a moment.
        passed, opt_outs = await without_erased(redacted.values, self.tables, self.stages.steps)
        await self.release(passed)
        if opt_outs:
            await self.submit(opt_outs)

    def check_size(self, call: Call) -> None:
        """There is no limit here but the readers' own."""

    async def release(self, calls: Sequence[Redacted]) -> None:
        await self.backlog.add((message.model_dump_json(), message.call) for message in calls)

    async def submit(self, changes: Sequence[Change]) -> None:
        batch = Batch("aggregation", [(change, change) for change in changes])
        await self._write(batch)
        if batch.failures:
            raise batch.failures[0].error

    async def finish(self, changes: Batch[Entry, Change]) -> None:
        """One script stores the states, adds the events, and takes the calls out of the table."""
        await self._write(changes, self.backlog.remove)
        for failure in changes.failures:
            entry, call = failure.source, call_in(failure.source.message)
            where = {"topic": WAITING, "position": str(entry.place)}
            call_id = call.call_id if call else None
            await self._set_aside(failure, entry.message, call_id, self._clock(), **where)
            await self._store.run_all(self.backlog.remove(entry))

    async def erase(self, call_ids: Collection[str]) -> None:
        erasing = self._store.key(_ERASING)
        await self._store.run_all(("SADD", erasing, call_id) for call_id in call_ids)
        unstored = await self._unstored(
            lambda call: call.call_id in call_ids or derived_id(call) in call_ids
        )
        doomed = [one for one in unstored if one.call.call_id in call_ids]
        # Once the erased call's number has gone, nothing would show that these are other calls.
        spared = [one for one in unstored if one not in doomed and not one.is_dead_letter]
        await self.release([Redacted(call=one.call) for one in spared if one.call.provider_call_id])
        # Parking a real call makes a rehearsal give up the id, so that the right one is erased.
        await self.submit(
            [
                Parked(call=one.call.model_copy(update=_NO_WORDS), until=self._clock())
                for one in doomed
            ]
            + [Order(kind="erase", call_id=call_id) for call_id in call_ids]
        )
        if repeats := [Redacted(call=one.call) for one in doomed]:
            _, opt_outs = await without_erased(repeats, self.tables, self.stages.steps)
            await self.submit(opt_outs)
        gone = doomed + [one for one in spared if one.call.provider_call_id]
        await self._store.run_all(command for one in gone for command in one.removal)
        await rewrite_file(self._settings.data_dir, self._store)
        await self._store.run_all(("SREM", erasing, call_id) for call_id in call_ids)

    async def unfinished_erasures(self) -> set[str]:
        found = await self._store.run("SMEMBERS", self._store.key(_ERASING))
        return {call_id.decode() for call_id in found}

    async def calls_to(self, phone: str) -> set[str]:
        # The backlog is read first, so that a call that is stored meanwhile is not missed.
        phones = spellings(phone, self._settings.region)
        unstored = await self._unstored(lambda call: call.phone in phones)
        found = {one.call.call_id for one in unstored if one.call.phone in phones}
        return found | await self.tables.calls_to(phones)

    async def events(self, after: str, mode: Mode, limit: int) -> EventPage:
        return await self.outbox.page(after, mode, limit)

    async def save_rule(self, rule: Rule) -> None:
        await self.tables.put_rule(rule)

    async def dead_letters(self, *, rerun: bool = False) -> AsyncIterator[DeadLetter]:
        for letter in await self.backlog.letters():
            if rerun:
                if letter.topic == WAITING:
                    await self.backlog.add([(letter.payload, call_in(letter.payload))])
                elif call := raw_call_in(letter, self._settings):
                    await self.accept([Arrival(letter.payload.encode(), call)], letter.received_at)
                await self._store.run(*self.backlog.remove_letter(letter))
            yield letter

    async def expire_raw_letters(self) -> None:
        limit = self._clock() - timedelta(hours=self._settings.raw_retention_hours)
        letters = await self.backlog.letters()
        if old := [one for one in letters if one.topic == RAW_TOPIC and one.received_at < limit]:
            await self._store.run_all(map(self.backlog.remove_letter, old))
            await rewrite_file(self._settings.data_dir, self._store)

    async def add_to_list(self, batches: Iterable[ListBatch]) -> None:
        for batch in batches:
            await self._list.add(batch)

    async def remove_from_list(self, entries: Sequence[StoredEntry]) -> None:
        for stored in entries:
            await self._list.remove(stored.entry.entry_id)
        await self._list.sweep()

    async def oldest_unread(self, now: datetime) -> datetime | None:
        measured_at, oldest = self._unread
        if not timedelta() <= now - measured_at < _MEASURE_EVERY:
            self._unread = now, (oldest := await self.backlog.oldest_live())
        return oldest

    async def catch_up(self) -> None:
        await fill_indexes(self._store)

    async def rebuild(self, *, force: bool) -> int:
        raise Refusal("rebuild needs Kafka; embedded, the data folder is the only copy")

    async def check(self) -> None:
        await self._store.check_writable()

    async def recheck(self, just_stored: Sequence[str] = ()) -> None:
        """Revise the calls that an opt-out or a wrong number has made wrong. Without `just_stored`,
        it finishes what a killed process left undone."""
        key = self._store.key(_UNCHECKED)
        call_ids = just_stored or [one.decode() for one in await self._store.run("SMEMBERS", key)]
        if call_ids:
            stored = list(filter(None, await self.tables.get(call_ids)))
            if orders := await self._writer.rechecks(stored):
                await self.submit(orders)
            await self._store.run("SREM", key, *call_ids)

    async def _write(
        self, batch: Batch[S, Change], removal: Callable[[S], list[TextCommand]] | None = None
    ) -> None:
        async def commit(plan: Plan) -> bool:
            if forwarded := _newly_forwarded(plan, batch):
                batch.items.extend(forwarded)  # There are no partitions, so they join this batch.
                return False
            first = max(plan.positions.get(_LOG, 0) + 1, microseconds(self._clock()))
            also = [*self.outbox.entries(plan.updates, first)]
            also += [("SADD", self._store.key(_UNCHECKED), one) for one in plan.on_marked_numbers]
            if removal:
                failed = [s for s, change in batch.items if change.call_id in plan.failures]
                also += [c for s, _ in batch.items if s not in failed for c in removal(s)]
            return await self._writer.write(plan, {_LOG: first + len(plan.updates)}, also)

        # The lock orders this process's writes. The position orders those of other processes.
        async with self._writing:
            plan = await aggregate(batch, self._writer, commit, self._metrics, self._clock)
        if plan.on_marked_numbers:
            await self.recheck(plan.on_marked_numbers)

    async def _set_aside(
        self, failure: Failure[Any], payload: str, call_id: str | None, at: datetime, **where: Any
    ) -> None:
        cause = cause_of(failure.error)
        letter = DeadLetter(call_id=call_id, cause=cause, received_at=at, payload=payload, **where)
        await self._store.run(*self.backlog.keep_letter(letter))
        failure.report(letter, self._metrics)

    async def _unstored(self, wanted: Callable[[CallFacts], bool]) -> list[Unstored]:
        return await find_unstored(self.backlog, self.tables, self._settings, wanted)


def _newly_forwarded(plan: Plan, batch: Batch[S, Change]) -> list[tuple[S, Change]]:
    sources = {change.call_id: source for source, change in batch.items}
    return [
        (sources[call_id], change)
        for call_id, changes in plan.forwarded.items()
        for change in changes
        if change not in batch.values
    ]


@asynccontextmanager
async def open_embedded(
    settings: PipelineSettings,
    metrics: Metrics | None = None,
    clock: Clock = utc_now,
    *,
    create: bool = False,
) -> AsyncIterator[EmbeddedBackend]:
    async with open_store(settings.data_dir, settings.prefix, create=create) as store:
        yield EmbeddedBackend(store, settings, metrics or Metrics(), clock)
