"""How every Kafka client of ours connects, and how its failures come out."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from aiokafka import AIOKafkaConsumer
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError

from streams.errors import Refusal, Unavailable
from streams.kafka.oauth import token_provider
from streams.settings import PipelineSettings

REQUEST_TIMEOUT_MS = 30_000


def tls_context(settings: PipelineSettings) -> ssl.SSLContext | None:
    if not settings.kafka_security_protocol.endswith("SSL"):
        return None
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
    except OSError:
        raise Refusal("AFTERCALL_KAFKA_CA_FILE holds no certificate in PEM form") from None
    if settings.kafka_cert_file:
        # With no password at all, OpenSSL would wait for one at the terminal.
        secret = settings.kafka_key_password
        password = secret.get_secret_value() if secret else ""
        try:
            context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file, password)
        except OSError:
            raise Refusal(
                "cannot load the client certificate: AFTERCALL_KAFKA_CERT_FILE and "
                "AFTERCALL_KAFKA_KEY_FILE must be a matching pair in PEM form, and an encrypted "
                "key needs AFTERCALL_KAFKA_KEY_PASSWORD"
            ) from None
    return context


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
        "sasl_oauth_token_provider": token_provider(settings),
    }


@contextmanager
def broker_faults() -> Iterator[None]:
    try:
        yield
    except (KafkaError, OSError) as error:  # A timeout is an OSError too.
        raise Unavailable(f"Kafka: {type(error).__name__}") from None


@asynccontextmanager
async def open_admin(settings: PipelineSettings) -> AsyncIterator[AIOKafkaAdminClient]:
    options = client_options(settings)
    if tokens := options["sasl_oauth_token_provider"]:
        await tokens.check()
    admin = AIOKafkaAdminClient(**options)
    try:
        with broker_faults():
            await admin.start()
        yield admin
    finally:
        await admin.close()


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
