"""At-least-once delivery on Faust, whose defaults lose messages.

Left alone, Faust acknowledges an event when its agent raises, and commits past unfinished events
when acknowledgements come out of order. So:

1. Agents acknowledge nothing to Faust, and each batch runs in a task of its own.
2. A handler returns only once its results are confirmed. If it raises, the process ends.
3. No commit passes a record that was fetched and is not finished.
4. A rebalance waits briefly for work in hand and tries to commit it. What finishes later counts
   for nothing, since the partition may be another's by then; it will be delivered again.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, cast

from aiokafka import ConsumerRecord
from faust import Stream

from streams.errors import Refusal
from streams.kafka.faust_runtime.batching import BatchingApp, BatchMessage
from streams.kafka.faust_runtime.offsets import Batch
from streams.metrics import Metrics, Stage

Handler = Callable[[Sequence[ConsumerRecord]], Awaitable[None]]

# What a stage holds unfinished, give or take one poll. These bound a worker's memory.
_MAX_UNFINISHED = 500
_MAX_UNFINISHED_BYTES = 16 * 1024 * 1024
_SETTLE_S = 5


class Delivery:
    def __init__(self, app: BatchingApp, stage: Stage, metrics: Metrics) -> None:
        self.app = app
        self.stage = stage
        self.failure: BaseException | None = None
        self._seconds = metrics.stage_seconds.labels(stage)
        # Each with when its oldest record was sent, in epoch milliseconds.
        self._tasks: dict[asyncio.Task[None], int] = {}
        self._records = self._bytes = 0
        self._room = asyncio.Event()
        self._room.set()
        self._stopping = False
        self._progress_at = time.monotonic()
        app.wait_for_room = self._wait_for_room
        app.on_partitions_revoked.connect(self._on_revoked)

    async def consume(self, stream: Stream[Any], handle: Handler) -> None:
        async for event in stream.noack().events():
            batch = cast(BatchMessage, event.message).batch
            if not self._stopping and (records := batch.take()):
                self._start(batch, records, handle)

    @property
    def stuck_for_s(self) -> float:
        """How long there has been work, or a rebalance, without any of it finishing."""
        if not (self._tasks or self.app.rebalancing):
            self.progress()
        return time.monotonic() - self._progress_at

    @property
    def oldest_age_s(self) -> float:
        return time.time() - min(self._tasks.values()) / 1000 if self._tasks else 0

    def progress(self) -> None:
        self._progress_at = time.monotonic()

    def stop_taking(self) -> None:
        self._stopping = True

    async def settle(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks.keys(), timeout=_SETTLE_S)

    def abandon(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _start(self, batch: Batch, records: Sequence[ConsumerRecord], handle: Handler) -> None:
        if not self._tasks:
            self.progress()
        size = sum(len(record.value or b"") for record in records)
        self._hold(len(records), size)
        task = asyncio.create_task(self._run(batch, records, size, handle))
        self._tasks[task] = min(record.timestamp for record in records)
        task.add_done_callback(self._tasks.pop)

    async def _run(
        self, batch: Batch, records: Sequence[ConsumerRecord], size: int, handle: Handler
    ) -> None:
        try:
            with self._seconds.time():
                await handle(records)
        except Exception as error:
            self.failure = error
            return
        except asyncio.CancelledError:
            # Left at that, its partitions would never be committed again.
            if not self._stopping:
                self.failure = Refusal(f"a batch in {self.stage} was cancelled")
            raise
        batch.finish()
        self.progress()
        self._hold(-len(records), -size)

    def _hold(self, records: int, size: int) -> None:
        self._records += records
        self._bytes += size
        if self._records < _MAX_UNFINISHED and self._bytes < _MAX_UNFINISHED_BYTES:
            self._room.set()
        else:
            self._room.clear()

    async def _wait_for_room(self, timeout_s: float) -> bool:
        if self._stopping:
            await asyncio.sleep(timeout_s)
        elif not self._room.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout_s):
                    await self._room.wait()
        return self._room.is_set() and not self._stopping

    async def _on_revoked(self, *_: object, **__: object) -> None:
        await self.settle()
        await self.app.consumer.commit()
