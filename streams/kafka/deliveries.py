"""Webhook deliveries on Kafka: a record goes to a compacted topic, and Redis is filled from it."""

import asyncio
import uuid
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AsyncExitStack

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from schemas.webhooks import DeliveryRecord
from streams.errors import Refusal
from streams.kafka import topics
from streams.kafka.connection import broker_faults, open_reader
from streams.kafka.publisher import Outgoing, Publisher
from streams.kafka.state_log import pages
from streams.settings import PipelineSettings
from streams.state.deliveries import LOG, RECORD, Deliveries, Records
from streams.state.store import Store
from streams.state.writer import CallStateWriter, Plan

# How long a catch-up may go without progress.
_STALLED_S = 10


class KafkaDeliveries(Deliveries):
    def __init__(
        self,
        settings: PipelineSettings,
        store: Store,
        writer: CallStateWriter,
        publisher: Publisher,
        stack: AsyncExitStack,
    ) -> None:
        """The reader is opened on first use, and `stack` closes it."""
        super().__init__(store, writer)
        self.worker_id = uuid.uuid4().hex
        self._settings = settings
        self._publisher = publisher
        self._stack = stack
        self._partition = TopicPartition(settings.prefix + topics.WEBHOOKS, 0)
        self._reader: AIOKafkaConsumer | None = None
        self._reading = asyncio.Lock()

    async def save(self, endpoint: str, records: Records) -> None:
        await self._publisher.publish(
            Outgoing(
                topics.WEBHOOKS, f"{endpoint}/{name}", RECORD.dump_json(one) if one else None, 0
            )
            for name, one in records.items()
        )
        await self.catch_up()

    async def catch_up(self) -> int:
        with broker_faults():
            async with asyncio.timeout(_STALLED_S) as stall, self._reading:
                if self._reader is None:
                    opening = open_reader(self._settings, fetch_max_wait_ms=10)
                    self._reader = await self._stack.enter_async_context(opening)
                try:
                    return await self._replay(self._reader, stall)
                finally:
                    self._reader.pause(*self._reader.assignment())

    async def _replay(self, reader: AIOKafkaConsumer, stall: asyncio.Timeout) -> int:
        # Redis is read first, so that it can be past the log's end only if the log has lost data.
        start = await self._reached()
        end: int = (await reader.end_offsets([self._partition]))[self._partition]
        if start > end:
            raise Refusal(f"Redis is ahead of {topics.WEBHOOKS}; run `aftercall rebuild`")
        while start < end:
            async for records, position in pages(reader, self._partition, start, end):
                if position > start:
                    stall.reschedule(asyncio.get_running_loop().time() + _STALLED_S)
                if not await self._apply(records, start, position):
                    break
                start = position
            start = await self._reached()  # Another worker may have moved Redis, either way.
        return end

    async def _apply(self, records: Sequence[ConsumerRecord], start: int, position: int) -> bool:
        latest: dict[str, dict[str, DeliveryRecord | None]] = defaultdict(dict)
        for key, value in {record.key: record.value for record in records}.items():
            endpoint, _, name = key.decode().partition("/")
            latest[endpoint][name] = RECORD.validate_json(value) if value else None
        commands = [c for endpoint in latest for c in self._commands(endpoint, latest[endpoint])]
        return await self._writer.write(Plan({LOG: start}), {LOG: position}, commands)

    async def _reached(self) -> int:
        return (await self._writer.positions()).get(LOG, 0)
