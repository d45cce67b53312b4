"""Pages of the outbox topics. A cursor is `k` and the next offset in each partition: `k12.0.7`."""

import asyncio
import heapq
import math
import re
from collections.abc import Iterable
from contextlib import AsyncExitStack
from itertools import islice, zip_longest

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from schemas.call import Mode
from streams.clock import utc_now
from streams.kafka import topics
from streams.kafka.connection import broker_faults, open_reader
from streams.outbox import NOW, OLDEST, BadCursor, EventPage, embedded_cursor
from streams.settings import PipelineSettings

_CURSOR = re.compile(r"k[0-9]{1,18}(\.[0-9]{1,18})*")
_TOPICS: dict[Mode, str] = {"real": topics.OUTBOX, "rehearsal": topics.REHEARSAL_OUTBOX}
_TIMEOUT_S = 10
# Each page seeks afresh, so whatever is fetched beyond it is thrown away.
_FETCH_BYTES = 64 * 1024


class KafkaOutbox:
    def __init__(
        self, settings: PipelineSettings, partition_counts: dict[str, int], stack: AsyncExitStack
    ) -> None:
        """The reader is opened on first use, and `stack` closes it."""
        self._settings = settings
        self._stack = stack
        self._partitions = {
            mode: [
                TopicPartition(settings.prefix + topic, n) for n in range(partition_counts[topic])
            ]
            for mode, topic in _TOPICS.items()
        }
        self._reader: AIOKafkaConsumer | None = None
        self._reading = asyncio.Lock()

    async def page(self, after: str, mode: Mode, limit: int) -> EventPage:
        if not (after in (OLDEST, NOW) or embedded_cursor(after) is not None or _offsets(after)):
            raise BadCursor
        with broker_faults():
            async with asyncio.timeout(_TIMEOUT_S), self._reading:
                return await self._page(await self._open(), after, self._partitions[mode], limit)

    async def _page(
        self, reader: AIOKafkaConsumer, after: str, partitions: list[TopicPartition], limit: int
    ) -> EventPage:
        oldest = await reader.beginning_offsets(partitions)
        ends = await reader.end_offsets(partitions)
        if after == NOW:
            asked = ends
        elif after == OLDEST or embedded_cursor(after) == 0:
            asked = oldest
        else:
            # A poller that comes from the embedded mode has read nothing of these topics.
            given = _offsets(after)[: len(partitions)]
            asked = dict(zip_longest(partitions, given, fillvalue=0))
        # An offset past the end is from a topic that has since been deleted and made again.
        at = {p: asked[p] if oldest[p] <= asked[p] <= ends[p] else oldest[p] for p in partitions}
        expired = at != asked or self._predates_retention(after)

        unread = {p: ends[p] - at[p] for p in partitions if at[p] < ends[p]}
        total = sum(unread.values())
        # Each partition gets its share of the page, so that none falls behind the others.
        shares = {p: min(count, math.ceil(limit * count / total)) for p, count in unread.items()}
        fetched = await _fetch(reader, at, shares)
        records = list(islice(heapq.merge(*fetched, key=lambda record: record.timestamp), limit))
        events, cursors = [], []
        for record in records:
            partition = partitions[record.partition]
            expired |= record.offset > at[partition]  # Retention ran during the fetch.
            at[partition] = record.offset + 1
            if record.value:
                events.append(record.value)
                cursors.append(_cursor(at.values()))
        return EventPage(
            events=events,
            cursors=cursors,
            next=_cursor(at.values()),
            cursor_expired=expired,
            remaining=sum(max(0, ends[p] - at[p]) for p in partitions),
        )

    def _predates_retention(self, after: str) -> bool:
        if not (microseconds := embedded_cursor(after)):
            return False
        age_days = (utc_now().timestamp() - microseconds / 1e6) / 86400
        return age_days > self._settings.outbox_retention_days

    async def _open(self) -> AIOKafkaConsumer:
        if self._reader is None:
            opening = open_reader(
                self._settings, max_partition_fetch_bytes=_FETCH_BYTES, fetch_max_wait_ms=10
            )
            self._reader = await self._stack.enter_async_context(opening)
            self._reader.assign([p for of_mode in self._partitions.values() for p in of_mode])
            self._reader.pause(*self._reader.assignment())
        return self._reader


def _cursor(offsets: Iterable[int]) -> str:
    return "k" + ".".join(map(str, offsets))


def _offsets(cursor: str) -> list[int]:
    return list(map(int, cursor[1:].split("."))) if _CURSOR.fullmatch(cursor) else []


async def _fetch(
    reader: AIOKafkaConsumer, starts: dict[TopicPartition, int], counts: dict[TopicPartition, int]
) -> list[list[ConsumerRecord]]:
    """So many records of each partition, all of which the broker is known to have."""
    found: dict[TopicPartition, list[ConsumerRecord]] = {p: [] for p in counts}
    try:
        for partition in counts:
            reader.seek(partition, starts[partition])
        reader.resume(*counts)
        for partition, records in found.items():
            while missing := counts[partition] - len(records):
                fetched = await reader.getmany(partition, timeout_ms=200, max_records=missing)
                records += fetched.get(partition, [])
            reader.pause(partition)
    finally:
        reader.pause(*counts)
        for partition in counts:
            # Seeking drops what was fetched ahead, which would delay the reader's next fetch.
            reader.seek(partition, starts[partition])
    return list(found.values())
