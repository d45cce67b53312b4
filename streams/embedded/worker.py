"""Takes waiting calls through extraction, resolution and aggregation, in this process."""

import asyncio
from contextlib import suppress
from datetime import datetime
from functools import partial
from time import monotonic

from schemas.messages import Extracted, Parked, Redacted
from streams.clock import Clock
from streams.embedded.backend import WAITING, EmbeddedBackend, Finished
from streams.errors import retry_while_unavailable
from streams.extractor import MAX_IN_EXTRACTION, Extractor, Question
from streams.metrics import Metrics, Stage
from streams.steps import Steps

_BATCH = 100
# Another command's `send` cannot wake us.
_POLL_S = 0.25


class EmbeddedWorker:
    def __init__(
        self,
        backend: EmbeddedBackend,
        steps: Steps,
        extractor: Extractor,
        metrics: Metrics,
        clock: Clock,
    ) -> None:
        self._backend = backend
        self._steps = steps
        self._extractor = extractor
        self._metrics = metrics
        self._clock = clock
        # By place, oldest first: each message, and when its call arrived.
        self._unfinished: dict[int, tuple[str, datetime]] = {}
        self._finished: asyncio.Queue[Finished] = asyncio.Queue()
        self._stopping = False
        self._progress_at = monotonic()

    @property
    def stuck_for_s(self) -> float:
        return monotonic() - self._progress_at if self._unfinished else 0

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._store_finished())
            last_place = 0
            while not self._stopping:
                self._backend.arrived.clear()
                room = min(_BATCH, MAX_IN_EXTRACTION - len(self._unfinished))
                page = await retry_while_unavailable(
                    partial(self._backend.waiting, last_place, room)
                )
                if not self._unfinished:
                    self._progress_at = monotonic()
                for last_place, message in page:
                    await self._start(last_place, message, tasks)
                if len(page) < _BATCH:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._backend.arrived.wait(), _POLL_S)

    async def drain(self) -> None:
        """Take no more calls, and finish those in hand. The rest stay in the table."""
        self._stopping = True
        await self._extractor.answers.drain()
        await asyncio.sleep(0.05)
        await self._finished.join()

    async def measure(self) -> None:
        [waiting] = await self._backend.tables.counts([WAITING])
        self._metrics.lag.labels("extraction").set(waiting)
        _, oldest = next(iter(self._unfinished.values()), ("", self._clock()))
        self._metrics.age.labels("extraction").set((self._clock() - oldest).total_seconds())

    async def _start(self, place: int, message: str, tasks: asyncio.TaskGroup) -> None:
        call_id = None
        self._unfinished[place] = message, self._clock()
        try:
            with self._metrics.stage_seconds.labels("extraction").time():
                redacted = Redacted.model_validate_json(message)
                call_id = redacted.call_id
                self._unfinished[place] = message, redacted.call.received_at
                outcome = self._extractor.read(redacted)
            if isinstance(outcome, Question):
                tasks.create_task(self._answer(place, outcome))
            else:
                self._resolve(place, outcome)
        except Exception as error:
            await self._set_aside(place, call_id, "extraction", error)

    async def _answer(self, place: int, question: Question) -> None:
        try:
            self._resolve(place, await self._extractor.answer(question))
        except Exception as error:
            await self._set_aside(place, question.call.call_id, "extraction", error)

    def _resolve(self, place: int, extraction: Extracted | Parked) -> None:
        with self._metrics.stage_seconds.labels("resolution").time():
            change = self._steps.resolve_or_pass(extraction)
        self._finished.put_nowait((place, change))

    async def _store_finished(self) -> None:
        """Whatever finished during one write goes into the next, so that they share its fsync."""
        while True:
            batch = [await self._finished.get()]
            while len(batch) < _BATCH and not self._finished.empty():
                batch.append(self._finished.get_nowait())
            with self._metrics.stage_seconds.labels("aggregation").time():
                failures = await retry_while_unavailable(partial(self._backend.finish, batch))
            for place, change in batch:
                if change.call_id in failures:
                    error = failures[change.call_id]
                    await self._set_aside(place, change.call_id, "aggregation", error)
                self._unfinished.pop(place, None)
                self._finished.task_done()
            self._progress_at = monotonic()
            if len(self._unfinished) + len(batch) >= MAX_IN_EXTRACTION:
                self._backend.arrived.set()

    async def _set_aside(
        self, place: int, call_id: str | None, stage: Stage, error: Exception
    ) -> None:
        message, _ = self._unfinished[place]
        await retry_while_unavailable(
            partial(self._backend.set_aside, place, message, call_id, error)
        )
        self._metrics.dead_letters.labels(stage).inc()
        del self._unfinished[place]
