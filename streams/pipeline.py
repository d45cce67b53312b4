"""The agents of one `serve` process, on Kafka or embedded."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import AbstractAsyncContextManager, suppress
from typing import Protocol

from agents.model import Model
from streams.backend import Backend
from streams.clock import Clock, utc_now
from streams.errors import Unavailable
from streams.metrics import Metrics, Stage
from streams.settings import PipelineSettings


class Pipeline(Protocol):
    @property
    def backend(self) -> Backend: ...

    @property
    def model(self) -> Model | None:
        """The model as its agents use it: counted, and under the daily cap."""

    @property
    def stuck_for_s(self) -> float: ...

    @property
    def working(self) -> bool:
        """False while starting, rebalancing or catching up."""

    async def run(self) -> None:
        """Until cancelled. If it raises, the process must end."""

    async def drain(self) -> None:
        """Take no more calls, and finish those in hand."""


def open_pipeline(
    settings: PipelineSettings,
    stages: Collection[Stage],
    model: Model | None,
    metrics: Metrics,
    clock: Clock = utc_now,
) -> AbstractAsyncContextManager[Pipeline]:
    if settings.kafka_brokers:
        from streams.kafka.pipeline import open_kafka_pipeline

        return open_kafka_pipeline(settings, stages, model, metrics, clock)

    from streams.embedded.pipeline import open_embedded_pipeline

    return open_embedded_pipeline(settings, model, metrics, clock)


async def every(seconds: float, chore: Callable[[], Awaitable[object]]) -> None:
    """Do a chore for ever. During an outage it is simply missed."""
    while True:
        with suppress(Unavailable):
            await chore()
        await asyncio.sleep(seconds)
