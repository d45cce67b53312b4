"""Runs the embedded worker, and the chores that go with it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import get_args

from agents.model import Model
from schemas.call import Mode
from streams.clock import Clock
from streams.embedded.backend import EmbeddedBackend, open_embedded
from streams.embedded.valkey import ensure_running, sole_server
from streams.embedded.worker import EmbeddedWorker
from streams.extractor import Extractor
from streams.metrics import Metrics
from streams.model.spending import metered
from streams.pipeline import every
from streams.settings import PipelineSettings
from streams.state.upkeep import Upkeep
from streams.steps import Steps


class EmbeddedPipeline:
    working = True

    def __init__(
        self,
        backend: EmbeddedBackend,
        settings: PipelineSettings,
        model: Model | None,
        metrics: Metrics,
        clock: Clock,
    ) -> None:
        self.backend = backend
        self.model = metered(model, backend.tables.store, settings, metrics, clock)
        self._settings = settings
        self._clock = clock
        steps = Steps(settings, self.model)
        self._extractor = Extractor(steps, backend.tables, metrics)
        self._worker = EmbeddedWorker(backend, steps, self._extractor, metrics, clock)

    @property
    def stuck_for_s(self) -> float:
        return self._worker.stuck_for_s

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._worker.run())
            tasks.create_task(Upkeep(self.backend, self._settings, self._clock).run())
            tasks.create_task(every(1, self._look_over))

    async def drain(self) -> None:
        await self._worker.drain()

    async def _look_over(self) -> None:
        await ensure_running(self._settings.data_dir, self.backend.tables.store)
        self._extractor.answers.forget_old()
        await self._worker.measure()
        await self.backend.recheck()  # Finds work only after a kill.
        expired = self._clock() - timedelta(days=self._settings.outbox_retention_days)
        for mode in get_args(Mode):
            await self.backend.outbox.trim(expired, mode)


@asynccontextmanager
async def open_embedded_pipeline(
    settings: PipelineSettings, model: Model | None, metrics: Metrics, clock: Clock
) -> AsyncIterator[EmbeddedPipeline]:
    with sole_server(settings.data_dir):
        async with open_embedded(settings, metrics, clock) as backend:
            yield EmbeddedPipeline(backend, settings, model, metrics, clock)
