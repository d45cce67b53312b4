"""Runs the Faust apps of the chosen stages, and the chores that go with them."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

from faust.contrib.asgi import bind_to_running_loop

from agents.model import Model
from streams.clock import Clock
from streams.errors import Refusal, retry_while_unavailable
from streams.extractor import Extractor
from streams.kafka import topology
from streams.kafka.backend import KafkaBackend, open_kafka
from streams.kafka.lag import open_lag
from streams.kafka.stages import Stages
from streams.metrics import Metrics, Stage
from streams.model.spending import metered
from streams.pipeline import every
from streams.settings import PipelineSettings
from streams.state.upkeep import Upkeep
from streams.steps import Steps

_START_S = 90
_STOP_S = 8


class KafkaPipeline:
    def __init__(
        self,
        backend: KafkaBackend,
        settings: PipelineSettings,
        stages: Collection[Stage],
        model: Model | None,
        metrics: Metrics,
        clock: Clock,
    ) -> None:
        self.backend = backend
        self.model = metered(model, backend.tables.store, settings, metrics, clock)
        self._settings = settings
        self._metrics = metrics
        self._upkeep = Upkeep(backend, settings, clock)
        steps = Steps(settings, self.model)
        self._extractor = Extractor(steps, backend.tables, metrics, backend.states.whole)
        handlers = Stages(backend, steps, self._extractor, metrics, clock)
        self._agents = topology.agents(handlers)
        self._deliveries = {
            stage: topology.build(stage, self._agents[stage], settings, metrics) for stage in stages
        }
        if "extraction" in stages:
            handlers.on_answer = self._deliveries["extraction"].progress
        self._started = False

    @property
    def stuck_for_s(self) -> float:
        if self.backend.states.advancing:  # A long catch-up is not a stall.
            for delivery in self._deliveries.values():
                delivery.progress()
        return max((delivery.stuck_for_s for delivery in self._deliveries.values()), default=0)

    @property
    def working(self) -> bool:
        return self._started and not any(d.app.rebalancing for d in self._deliveries.values())

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(every(0.25, self._look_over))
            tasks.create_task(self._measure_lag())
            if self._deliveries.keys() & {"extraction", "aggregation"}:
                await retry_while_unavailable(self.backend.states.catch_up)
                tasks.create_task(every(2, self.backend.states.watch))
            await self._start_apps()
            if "aggregation" in self._deliveries:
                tasks.create_task(self._upkeep.run())

    async def drain(self) -> None:
        self._started = False
        deliveries = self._deliveries.values()
        for delivery in deliveries:
            delivery.stop_taking()
        await self._extractor.answers.drain()
        await asyncio.gather(*(delivery.settle() for delivery in deliveries))
        for delivery in deliveries:
            delivery.abandon()
        # Stopping commits what was finished. With the broker away it would never return.
        stopping = [asyncio.create_task(delivery.app.stop()) for delivery in deliveries]
        if stopping:
            await asyncio.wait(stopping, timeout=_STOP_S)

    async def _start_apps(self) -> None:
        apps = [delivery.app for delivery in self._deliveries.values()]
        for app in apps:
            bind_to_running_loop(app)
            app.finalize()
        try:
            async with asyncio.timeout(_START_S):
                await asyncio.gather(*(app.maybe_start() for app in apps))
        except TimeoutError:
            raise Refusal(f"the agents did not join their groups in {_START_S} s") from None
        self._started = True

    async def _look_over(self) -> None:
        """A Faust app that crashes inside another's loop would stay up and do nothing."""
        if self.backend.publisher.broken:
            raise self.backend.publisher.broken
        self._extractor.answers.forget_old()
        for stage, delivery in self._deliveries.items():
            self._metrics.age.labels(stage).set(delivery.oldest_age_s)
            if delivery.failure:
                raise delivery.failure
            if delivery.app.crashed:
                raise Refusal(f"Faust crashed in {stage}")

    async def _measure_lag(self) -> None:
        """From the broker's side, so that it shows a stage that has no worker at all."""
        groups = {
            stage: (topology.group_of(self._settings, stage), list(handlers))
            for stage, handlers in self._agents.items()
        }

        async def measure() -> None:
            async with open_lag(self._settings) as lag:
                while True:
                    for stage, (group, sources) in groups.items():
                        self._metrics.lag.labels(stage).set(await lag(group, sources))
                    await asyncio.sleep(5)

        await every(5, measure)


@asynccontextmanager
async def open_kafka_pipeline(
    settings: PipelineSettings,
    stages: Collection[Stage],
    model: Model | None,
    metrics: Metrics,
    clock: Clock,
) -> AsyncIterator[KafkaPipeline]:
    async with open_kafka(settings) as backend:
        yield KafkaPipeline(backend, settings, stages, model, metrics, clock)
