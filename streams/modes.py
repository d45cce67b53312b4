"""The one place that chooses between Kafka and the embedded mode.

Each mode is imported only when it is used, since Faust takes a second to load.
"""

from collections.abc import AsyncIterator, Collection
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from agents.model import Model
from streams.backend import Backend
from streams.clock import Clock, utc_now
from streams.errors import Refusal
from streams.metrics import STAGES, Metrics
from streams.model.spending import metered
from streams.pipeline import ROLES, Pipeline
from streams.settings import PipelineSettings
from streams.stages import Stages
from streams.steps import Steps


def open_backend(
    settings: PipelineSettings, *, create: bool = False
) -> AbstractAsyncContextManager[Backend]:
    """Only a command that adds something may `create` the store. Others refuse if there is none."""
    if settings.kafka_brokers:
        from streams.kafka.backend import open_kafka

        return open_kafka(settings, create=create)

    from streams.embedded.backend import open_embedded

    return open_embedded(settings, create=create)


def check_roles(settings: PipelineSettings, roles: Collection[str]) -> None:
    if unknown := set(roles) - set(ROLES):
        raise Refusal(f"no such role: {', '.join(sorted(unknown))}. There are {', '.join(ROLES)}")
    if set(roles) != set(ROLES) and not settings.kafka_brokers:
        raise Refusal("--only needs Kafka; embedded, one process has every role")


@asynccontextmanager
async def open_pipeline(
    settings: PipelineSettings,
    roles: Collection[str],
    model: Model | None,
    metrics: Metrics,
    clock: Clock = utc_now,
) -> AsyncIterator[Pipeline]:
    def steps_on(backend: Backend) -> Steps:
        return Steps(settings, metered(model, backend.tables.store, settings, metrics, clock))

    if settings.kafka_brokers:
        from streams.kafka.backend import open_kafka
        from streams.kafka.driver import KafkaDriver
        from streams.kafka.faust_runtime.app import StageApp
        from streams.kafka.handlers import Handlers
        from streams.topology import add_agents

        async with open_kafka(settings, create=True) as kafka:
            steps = steps_on(kafka)
            apps = {stage: StageApp(stage, settings, metrics) for stage in STAGES}
            add_agents(apps, Handlers(kafka, Stages(steps, metrics), metrics, clock))
            driver = KafkaDriver(kafka, apps, roles, settings, metrics)
            yield Pipeline(kafka, driver, steps, roles, metrics, clock)
    else:
        from streams.embedded.backend import open_embedded
        from streams.embedded.driver import EmbeddedDriver
        from streams.embedded.valkey import sole_server

        with sole_server(settings.data_dir):
            async with open_embedded(settings, metrics, clock, create=True) as embedded:
                steps = steps_on(embedded)
                embedded.stages = Stages(steps, metrics)
                worker = EmbeddedDriver(embedded, settings, metrics, clock)
                yield Pipeline(embedded, worker, steps, roles, metrics, clock)
