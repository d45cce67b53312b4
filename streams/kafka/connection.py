"""How every Kafka client of ours connects, and how its failures come out."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from aiokafka import AIOKafkaConsumer
from aiokafka.errors import KafkaError

from streams.errors import Unavailable
from streams.settings import PipelineSettings

REQUEST_TIMEOUT_MS = 30_000


def tls_context(settings: PipelineSettings) -> ssl.SSLContext | None:
    if settings.kafka_security_protocol.endswith("SSL"):
        return ssl.create_default_context(cafile=settings.kafka_ca_file)
    return None


def client_options(settings: PipelineSettings) -> dict[str, Any]:
    password = settings.kafka_password
    return {
        "bootstrap_servers": list(settings.kafka_brokers),
        "client_id": "aftercall",
        "request_timeout_ms": REQUEST_TIMEOUT_MS,
        "security_protocol": settings.kafka_security_protocol,
        "ssl_context": tls_context(settings),
        "sasl_mechanism": settings.kafka_sasl_mechanism,
        "sasl_plain_username": settings.kafka_username,
        "sasl_plain_password": password.get_secret_value() if password else None,
    }


@contextmanager
def broker_faults() -> Iterator[None]:
    try:
        yield
    except (KafkaError, OSError) as error:  # A timeout is an OSError too.
        raise Unavailable(f"Kafka: {type(error).__name__}") from None


@asynccontextmanager
async def open_reader(
    settings: PipelineSettings, group: str | None = None, **options: Any
) -> AsyncIterator[AIOKafkaConsumer]:
    """A consumer that is told its partitions, and commits only when it is told to."""
    reader = AIOKafkaConsumer(
        group_id=group,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        **client_options(settings),
        **options,
    )
    try:
        with broker_faults():
            await reader.start()
        yield reader
    finally:
        await _stop(reader)


async def _stop(reader: AIOKafkaConsumer) -> None:
    """While it waits to retry a fetch, aiokafka's `stop` raises its own task's cancellation."""
    try:
        await reader.stop()
    except asyncio.CancelledError:
        await reader._client.close()
        if (task := asyncio.current_task()) and task.cancelling():
            raise
