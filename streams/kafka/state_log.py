"""Writes calls' states to Kafka and then to Redis, and restores to Redis whatever it lacks.

Partition n of `calls.state` is written by whoever holds partition n of `calls.resolved`. For a
moment after a rebalance, or after Redis has lost writes, a writer can be out of date. The log
itself settles that: an entry counts only if its version is above the call's last, and a writer
whose entries do not land exactly where it expected reads the log before it tells anyone anything.
"""

import asyncio
import random
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from time import monotonic

import orjson
import structlog
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from pydantic import ValidationError

from agents.aggregation import Update
from schemas.rules import Rule
from schemas.state import CallState
from streams.errors import Refusal
from streams.kafka import topics
from streams.kafka.connection import broker_faults, open_reader
from streams.kafka.list_log import apply_list_records
from streams.kafka.publisher import Outgoing, Publisher
from streams.settings import PipelineSettings
from streams.state.do_not_call import DoNotCallTable
from streams.state.tables import POSITIONS, WHOLE, Tables
from streams.state.writer import CallStateWriter, Plan, state_json

log = structlog.get_logger()

_RULES = "rules"
_LIST = "do-not-call"
_PAGE = 500
_BROKER_TIMEOUT_S = 4

# The positions are tested again, since Redis may have been flushed during the catch-up.
_MARK_WHOLE = """
if redis.call('HEXISTS', KEYS[1], 'wiping') == 1 then return end
for log, reached in pairs(cjson.decode(ARGV[1])) do
  if tonumber(redis.call('HGET', KEYS[1], log) or 0) < reached then return end
end
redis.call('SET', KEYS[2], 1)
"""


class StateLog:
    def __init__(
        self,
        settings: PipelineSettings,
        tables: Tables,
        publisher: Publisher,
        reader: AIOKafkaConsumer,
        partitions: int,
    ) -> None:
        self.writer = CallStateWriter(tables, settings.policy)
        self._settings = settings
        self._tables = tables
        self._publisher = publisher
        self._reader = reader
        self._logs = {
            str(n): TopicPartition(settings.prefix + topics.STATE, n) for n in range(partitions)
        }
        self._logs[_RULES] = TopicPartition(settings.prefix + topics.RULES, 0)
        self._logs[_LIST] = TopicPartition(settings.prefix + topics.DO_NOT_CALL, 0)
        self._appliers = {_RULES: self._apply_rules, _LIST: self._apply_list}
        # How far Redis is known to have come. It never goes back, unless Redis has lost writes.
        self._reached: dict[str, int] = {}
        self._ends_last_time: dict[str, int] = {}
        self._catching_up = asyncio.Lock()
        self._repaired = False
        self._advanced_at = 0.0

    @property
    def advancing(self) -> bool:
        """Whether a catch-up is under way and getting somewhere."""
        return self._catching_up.locked() and monotonic() - self._advanced_at < _BROKER_TIMEOUT_S

    def _whole(self, positions: dict[str, int]) -> bool:
        """Whether Redis, standing at `positions`, has all that it is known to have had."""
        return all(positions.get(name, 0) >= reached for name, reached in self._reached.items())

    async def commit(self, plan: Plan, partitions: Mapping[str, int]) -> bool:
        """Write a plan to Kafka, then to Redis. False: its view was stale, so plan again.

        `partitions` says where each call belongs.
        """
        if not self._whole(plan.positions):
            # Others write the other partitions, so `plan` may merely be older than what we know.
            if not self._whole(await self.writer.positions()):
                await self._restore()
                return False
            ours = map(str, set(partitions.values()))
            if any(plan.positions.get(name, 0) < self._reached.get(name, 0) for name in ours):
                return False
        if not plan.written:
            return True

        entries = [
            Outgoing(topics.STATE, call_id, written, partitions[call_id])
            for call_id, written in plan.written.items()
        ]
        ends: dict[str, int] = {}
        as_expected = True
        for entry, offset in zip(entries, await self._publisher.publish(entries), strict=True):
            name = str(entry.partition)
            as_expected &= offset == ends.get(name, plan.positions.get(name, 0))
            ends[name] = offset + 1
        if as_expected and await self.writer.write(plan, ends):
            self._reached |= ends
            return True
        await self.catch_up(list(ends))
        return False

    async def save_rule(self, rule: Rule) -> None:
        """Each version has its own key, so that compaction cannot keep an old one over a new."""
        entry = Outgoing(
            topics.RULES, f"{rule.rule_id}:{rule.version}", rule.model_dump_json().encode()
        )
        superseded = Outgoing(topics.RULES, f"{rule.rule_id}:{rule.version - 1}", None)
        await self._publisher.publish([entry, superseded])
        await self.catch_up([_RULES])

    async def change_list(self, messages: Iterable[Outgoing]) -> None:
        """One at a time, so that an import of any size takes little memory."""
        for message in messages:
            await self._publisher.publish([message])
        await self.catch_up([_LIST])

    async def watch(self) -> None:
        """Catch up where Redis is behind the log as it stood at the previous look.

        Being behind its present end is normal: a writer is between its two writes.
        """
        positions = await self.writer.positions()
        # An import runs ahead of Redis for as long as it lasts, and that is no sign of a loss.
        self._note_reached(self._ends_last_time | {_LIST: positions.get(_LIST, 0)})
        self._ends_last_time = await self.ends()
        if not self._whole(positions) and not self._whole(await self.writer.positions()):
            await self._restore()
        elif not await self._tables.store.run("EXISTS", self._tables.store.key(WHOLE)):
            await self.catch_up()
        elif positions.get(_LIST, 0) < self._ends_last_time[_LIST]:
            await self.catch_up([_LIST])

    def _note_reached(self, positions: Mapping[str, int]) -> None:
        for name, position in positions.items():
            self._reached[name] = max(position, self._reached.get(name, 0))

    async def _restore(self) -> None:
        """Redis has lost writes. Every process refuses to answer from it until they are back."""
        await self._tables.store.run("DEL", self._tables.store.key(WHOLE))
        await self.catch_up()

    async def ends(self) -> dict[str, int]:
        with broker_faults():
            async with asyncio.timeout(_BROKER_TIMEOUT_S):
                ends = await self._reader.end_offsets(list(self._logs.values()))
        return {name: ends[partition] for name, partition in self._logs.items()}

    async def redis_is_ahead(self) -> bool:
        flat = await self._tables.store.run("HMGET", self._tables.store.key(POSITIONS), *self._logs)
        return any(
            int(at or 0) > end for at, end in zip(flat, (await self.ends()).values(), strict=True)
        )

    async def catch_up(self, names: Sequence[str] | None = None) -> int:
        """Apply to Redis what it lacks of these logs, or of all. Returns the entries read."""
        # In an order of our own, so that workers who all noticed the same loss share the work.
        order = list(names or random.sample(list(self._logs), len(self._logs)))
        read = 0
        async with self._catching_up:
            while behind := await self._behind(order, ends := await self.ends()):
                async with open_reader(self._settings) as reader:
                    for name, (start, end) in behind.items():
                        read += await self._replay(reader, name, start, end)
                # What was written since belongs to live writers, unless it answers a stale entry.
                if not self._repaired:
                    break
            self._note_reached({name: ends[name] for name in order})
            if not names:
                await self._tables.store.script(_MARK_WHOLE, [POSITIONS, WHOLE], orjson.dumps(ends))
        if read:
            log.info("caught Redis up with Kafka", entries=read)
        return read

    async def _behind(
        self, names: Sequence[str], ends: Mapping[str, int]
    ) -> dict[str, tuple[int, int]]:
        self._repaired = False
        positions = await self.writer.positions()
        # Redis may only have moved on since `ends` were read, so Kafka is asked again.
        if (
            any(positions.get(name, 0) > ends[name] for name in names)
            and await self.redis_is_ahead()
        ):
            raise Refusal(
                "Redis is ahead of Kafka: it belongs to another cluster, or Kafka lost data"
            )
        spans = {name: (positions.get(name, 0), ends[name]) for name in names}
        self._note_reached({name: ends[name] for name in names if name != _LIST})
        return {name: (start, end) for name, (start, end) in spans.items() if start < end}

    async def _replay(self, reader: AIOKafkaConsumer, name: str, start: int, end: int) -> int:
        read = 0
        while start < end:
            async for records, position in pages(reader, self._logs[name], start, end):
                apply = self._appliers.get(name, self._apply_states)
                if not await apply(name, records, start, position):
                    break
                if position > start:
                    self._advanced_at = monotonic()
                start, read = position, read + len(records)
            # Somebody else may have moved Redis, either way.
            start = (await self.writer.positions()).get(name, 0)
        return read

    async def _apply_states(
        self, name: str, records: Sequence[ConsumerRecord], start: int, position: int
    ) -> bool:
        call_ids = list({record.key.decode() for record in records})
        _, stored = await self.writer.read(call_ids)
        before = dict(zip(call_ids, stored, strict=True))
        after, stale = dict(before), set()
        for record in records:
            call_id, entry = record.key.decode(), _read_state(record)
            held = after[call_id]
            if entry is None or held is None or entry.version > held.version:
                after[call_id] = entry
            stale.discard(call_id)
            if after[call_id] != entry:
                stale.add(call_id)

        # Compaction keeps a call's last entry, so a stale one must not stay last. It is answered
        # before Redis moves past it, so that a crash here means meeting it again.
        await self._publisher.publish(
            Outgoing(topics.STATE, call_id, state_json(after[call_id]), int(name))
            for call_id in stale
        )
        self._repaired |= bool(stale)
        plan = Plan({name: start})
        for call_id in call_ids:
            plan.add(Update(call_id, before[call_id], after[call_id], announce=False))
        return await self.writer.write(plan, {name: position})

    async def _apply_rules(
        self, name: str, records: Sequence[ConsumerRecord], start: int, position: int
    ) -> bool:
        for record in records:
            if record.value:
                await self._tables.put_rule(Rule.model_validate_json(record.value))
        return await self.writer.write(Plan({name: start}), {name: position})

    async def _apply_list(
        self, name: str, records: Sequence[ConsumerRecord], start: int, position: int
    ) -> bool:
        applied = await apply_list_records(DoNotCallTable(self._tables.store), name, records, start)
        return applied is not None and await self.writer.write(
            Plan({name: applied}), {name: position}
        )


async def pages(
    reader: AIOKafkaConsumer, partition: TopicPartition, start: int, end: int
) -> AsyncIterator[tuple[list[ConsumerRecord], int]]:
    """Records from `start` to `end` or a little past it, and the offset that follows each page."""
    reader.assign([partition])
    reader.seek(partition, start)
    while start < end:
        with broker_faults():
            fetched = await reader.getmany(partition, timeout_ms=500, max_records=_PAGE)
            start = await reader.position(partition)
        yield fetched.get(partition, []), start


def _read_state(record: ConsumerRecord) -> CallState | None:
    try:
        return CallState.model_validate_json(record.value) if record.value else None
    except ValidationError:
        where = f"{record.topic}:{record.partition}:{record.offset}"
        raise Refusal(f"cannot read the state at {where}; is it from a later release?") from None
