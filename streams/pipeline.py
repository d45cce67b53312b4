"""All that one `serve` process runs, in either mode: a driver, and the work beside it."""

import asyncio
from collections.abc import Collection

from streams.backend import Backend, Driver
from streams.clock import Clock, every
from streams.metrics import STAGES, Metrics
from streams.model.local.status import load_and_report
from streams.steps import Steps
from streams.webhooks.worker import EndpointWorker
from streams.workers.learner import Learner
from streams.workers.model_queue import ModelWorker
from streams.workers.upkeep import Upkeep

ROLES = ("web", *STAGES, "learning")


class Pipeline:
    def __init__(
        self,
        backend: Backend,
        driver: Driver,
        steps: Steps,
        roles: Collection[str],
        metrics: Metrics,
        clock: Clock,
    ) -> None:
        self.backend = backend
        self.driver = driver
        self._steps = steps
        self._roles = roles
        self._metrics = metrics
        self._clock = clock
        self._model_worker = ModelWorker(backend, steps, clock)
        self._endpoints = [
            EndpointWorker(name, backend, steps.settings, metrics, clock)
            for name in steps.settings.endpoints
        ]

    @property
    def stuck_for_s(self) -> float:
        return max(self.driver.stuck_for_s, self._model_worker.stuck_for_s)

    async def run(self) -> None:
        """Until cancelled. If it raises, the process must end."""
        async with asyncio.TaskGroup() as tasks:
            if "extraction" in self._roles and (local_model := self._steps.local_model).is_on:
                store = self.backend.tables.store
                tasks.create_task(load_and_report(local_model, store, self._metrics))
            for endpoint in self._endpoints:
                tasks.create_task(endpoint.measure())
                if "aggregation" in self._roles:
                    await endpoint.enrol()
                    tasks.create_task(endpoint.deliver())
            tasks.create_task(self.driver.run())
            tasks.create_task(every(0.25, self._measure_ages))
            while not self.driver.working:
                await asyncio.sleep(0.05)
            if "extraction" in self._roles:
                tasks.create_task(self._model_worker.run())
            if "aggregation" in self._roles:
                upkeep = Upkeep(self.backend, self._steps.settings, self._clock)
                tasks.create_task(every(0.5, upkeep.sweep))
            if "learning" in self._roles and self._steps.model:
                learner = Learner(self.backend, self._steps.model, self._clock)
                tasks.create_task(every(0.5, learner.sweep))

    async def drain(self) -> None:
        """Take no more calls, and finish those in hand."""
        await asyncio.gather(self._model_worker.drain(), *(e.drain() for e in self._endpoints))
        await self.driver.drain()

    async def _measure_ages(self) -> None:
        for stage, age_s in self.driver.ages_s.items():
            waiting_for_model_s = self._model_worker.oldest_age_s if stage == "extraction" else 0
            self._metrics.age.labels(stage).set(max(age_s, waiting_for_model_s))
