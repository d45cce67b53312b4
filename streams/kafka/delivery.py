"""At-least-once delivery on Faust, whose defaults lose messages.

Left alone, Faust acknowledges an event when its agent raises, and commits past unfinished events
when acknowledgements come out of order. So:

1. Agents read with `noack`, and each batch runs in a task of its own.
2. A handler returns only once its results are confirmed. If it raises, the process ends.
3. Only the finished prefix of a partition is acknowledged, in offset order.
4. A rebalance waits briefly for work in hand and commits it. What finishes later is not
   acknowledged, since the partition may be another's by then; it will be delivered again.
"""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

from aiokafka import ConsumerRecord
from faust import EventT, Stream
from faust.types import TP

from streams.kafka.batching import BatchingApp, BatchMessage
from streams.metrics import Metrics, Stage

Handler = Callable[[Sequence[ConsumerRecord]], Awaitable[None]]

# What a stage holds unfinished, give or take one poll. These bound a worker's memory.
MAX_UNFINISHED = 2048
MAX_UNFINISHED_BYTES = 16 * 1024 * 1024
_SETTLE_S = 5


@dataclass(slots=True)
class _Batch:
    event: EventT[Any]
    sent_at: float  # Of its oldest record, in epoch seconds.
    finished: bool = False


class Delivery:
    def __init__(self, app: BatchingApp, stage: Stage, metrics: Metrics) -> None:
        self.app = app
        self.stage = stage
        self.failure: BaseException | None = None
        self._seconds = metrics.stage_seconds.labels(stage)
        self._unacknowledged: dict[TP, deque[_Batch]] = defaultdict(deque)
        self._tasks: set[asyncio.Task[None]] = set()
        self._records = self._bytes = 0
        self._room = asyncio.Event()
        self._room.set()
        self._stopping = False
        self._progress_at = time.monotonic()
        app.wait_for_room = self._wait_for_room
        app.on_partitions_revoked.connect(self._on_revoked)

    async def consume(self, stream: Stream[Any], handle: Handler) -> None:
        async for event in stream.noack().events():
            message = cast(BatchMessage, event.message)
            current = message.generation_id == self.app.consumer_generation_id
            if current and not self._stopping:
                self._start(event, message, handle)

    @property
    def stuck_for_s(self) -> float:
        """How long there has been work, or a rebalance, without any of it finishing."""
        if not (self._tasks or self.app.rebalancing):
            self.progress()
        return time.monotonic() - self._progress_at

    @property
    def oldest_age_s(self) -> float:
        oldest = [batches[0].sent_at for batches in self._unacknowledged.values() if batches]
        return time.time() - min(oldest) if oldest else 0

    def progress(self) -> None:
        self._progress_at = time.monotonic()

    def stop_taking(self) -> None:
        self._stopping = True

    async def settle(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_SETTLE_S)

    def abandon(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _start(self, event: EventT[Any], message: BatchMessage, handle: Handler) -> None:
        if not self._tasks:
            self.progress()
        records, message.records = message.records, []
        batch = _Batch(event, records[0].timestamp / 1000)
        self._unacknowledged[message.tp].append(batch)
        size = sum(len(record.value or b"") for record in records)
        self._hold(len(records), size)
        task = asyncio.create_task(self._run(batch, records, size, handle))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _run(
        self, batch: _Batch, records: Sequence[ConsumerRecord], size: int, handle: Handler
    ) -> None:
        try:
            with self._seconds.time():
                await handle(records)
        except Exception as error:
            self.failure = error
            return
        batch.finished = True
        self.progress()
        self._hold(-len(records), -size)
        # After a rebalance the queue is a new one, in which this batch has no place.
        queue = self._unacknowledged[batch.event.message.tp]
        while queue and queue[0].finished:
            queue.popleft().event.ack()

    def _hold(self, records: int, size: int) -> None:
        self._records += records
        self._bytes += size
        if self._records < MAX_UNFINISHED and self._bytes < MAX_UNFINISHED_BYTES:
            self._room.set()
        else:
            self._room.clear()

    async def _wait_for_room(self, timeout_s: float) -> bool:
        if self._stopping:
            await asyncio.sleep(timeout_s)
        elif not self._room.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._room.wait(), timeout_s)
        return self._room.is_set() and not self._stopping

    async def _on_revoked(self, *_: object, **__: object) -> None:
        await self.settle()
        self._unacknowledged.clear()
        await self.app.consumer.commit()
