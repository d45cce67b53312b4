"""The one place that overrides Faust's internals: an event is a whole poll, not one record.

Faust spends more on carrying a message to an agent than our agents spend on the call. So a poll's
records travel as one event, and `offsets.py`, not Faust, says what may be committed.
tests/kafka/test_batching.py fails when Faust changes any of the code that this leans on.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import faust
import uvloop
from aiokafka import AIOKafkaConsumer
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, ConsumerMessage

from streams.kafka.faust_runtime.offsets import Batch, Generation

_PLENTY_BYTES = 256 * 1024


class BatchMessage(ConsumerMessage):
    batch: Batch


class BatchingApp(faust.App):
    # Awaited before each poll, for up to a poll's timeout. False: there is no room, so do not poll.
    wait_for_room: Callable[[float], Awaitable[bool]]

    # How long the broker holds a fetch back for more records, unless it has plenty.
    gather_ms = 0

    def _new_transport(self) -> "_Transport":
        return _Transport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        """They are for Faust's own tables, and we have none."""


class _Thread(driver.AIOKafkaConsumerThread):
    consumer: "_Consumer"

    def _create_worker_consumer(self, transport: driver.Transport) -> AIOKafkaConsumer:
        """Faust has no setting for these two of aiokafka's."""
        consumer = super()._create_worker_consumer(transport)
        if gather_ms := self.consumer.app.gather_ms:
            consumer._fetch_max_wait_ms, consumer._fetch_min_bytes = gather_ms, _PLENTY_BYTES
        return consumer

    async def _fetch_records(self, *args: Any, **kwargs: Any) -> Any:
        """A poll can wait through a rebalance, and only this thread knows which side it fell on."""
        polled = await super()._fetch_records(*args, **kwargs)
        return self.consumer.generation, polled


class _Consumer(driver.Consumer):
    app: BatchingApp

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.generation = Generation()
        super().__init__(*args, **kwargs)

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(
            self, loop=self.loop, thread_loop=uvloop.new_event_loop(), beacon=self.beacon
        )

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        await super().on_partitions_revoked(revoked)
        self.generation.over = True
        self.generation = Generation()

    async def _getmany(self, active_partitions: set[TP] | None, timeout: float) -> Any:
        """Around a rebalance Faust drops events. So a batch is offered until an agent takes it."""
        await self._let_agents_take(timeout)
        if not await self.app.wait_for_room(timeout):
            return {}
        if not any(self.generation.untaken()):
            fetched: Any = await super()._getmany(active_partitions, timeout)
            generation, polled = fetched
            generation.admit({TP(*partition): records for partition, records in polled.items()})
        # Faust routes an event by its partition, and any of a batch's will do.
        return {min(batch.first_offsets): [batch] for batch in self.generation.untaken()}

    async def _let_agents_take(self, timeout_s: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                for batch in list(self.generation.untaken()):
                    await batch.taken.wait()

    def _to_message(self, tp: TP, record: Batch) -> BatchMessage:
        message = BatchMessage(
            tp.topic,
            tp.partition,
            offset=0,  # Faust skips an event whose offset is below the last.
            timestamp=0,
            timestamp_type=0,
            headers=None,
            key=None,
            value=b"",
            checksum=None,
            tp=tp,
            generation_id=self.app.consumer_generation_id,
        )
        message.batch = record
        return message

    def _filter_committable_offsets(self, tps: object) -> dict[TP, int]:
        return self.generation.take_offsets()

    async def perform_seek(self) -> None:
        """Faust would go back for the events that it dropped. They are offered again instead."""

    async def verify_all_partitions_active(self) -> None:
        """Faust would report a partition as stalled because no event bears its number."""


class _Transport(driver.Transport):
    Consumer = _Consumer
