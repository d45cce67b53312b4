"""A Faust app for one stage: its own consumer group, our delivery, and no producer."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, cast

import faust
from faust.app.base import BootStrategy
from faust.types.auth import CredentialsT

from streams.kafka.connection import tls_context
from streams.kafka.faust_runtime.batching import BatchingApp
from streams.kafka.faust_runtime.delivery import Delivery
from streams.kafka.oauth import token_provider
from streams.kafka.topics import group
from streams.metrics import Metrics, Stage
from streams.settings import PipelineSettings

Records = faust.StreamT[Any]

# A batch costs as much CPU as ten calls do, whatever its size. So the first stage lets calls
# gather at the broker for this long, and they go through the other stages together.
_GATHER_MS = 80


class _ConsumeOnly(BootStrategy):
    enable_kafka_producer = False


class StageApp(BatchingApp):
    BootStrategy = _ConsumeOnly

    def __init__(self, stage: Stage, settings: PipelineSettings, metrics: Metrics) -> None:
        self.group = group(settings, stage)
        super().__init__(self.group, **app_options(settings))
        self.gather_ms = _GATHER_MS if stage == "redaction" else 0
        self.delivery = Delivery(self, stage, metrics)
        self.sources: list[str] = []
        self._prefix = settings.prefix

    def source(self, topic: str) -> faust.TopicT:
        self.sources.append(topic)
        return self.topic(self._prefix + topic, key_serializer="raw", value_serializer="raw")

    async def deliver(
        self, stream: Records, handler: Callable[..., Awaitable[None]], **topics: str
    ) -> None:
        """Call `handler` with each poll's records, and with the topics that it is to write."""
        await self.delivery.consume(cast("faust.Stream[Any]", stream), partial(handler, **topics))


def app_options(settings: PipelineSettings) -> dict[str, Any]:
    return {
        "broker": [f"kafka://{broker}" for broker in settings.kafka_brokers],
        "broker_credentials": _credentials(settings),
        "broker_client_id": "aftercall",
        "broker_commit_interval": 1,
        "broker_max_poll_records": 250,
        # How long a killed worker's partitions stand idle.
        "broker_session_timeout": settings.kafka_session_timeout_s,
        "broker_heartbeat_interval": 1,
        # Faust does not poll with no partition or no room, and aiokafka would leave the group for
        # good. The watchdog ends a worker that is really stuck.
        "broker_max_poll_interval": 10 * 365 * 24 * 3600,
        "broker_rebalance_timeout": 30,
        "broker_request_timeout": 40,
        "stream_recovery_delay": 0,
        # True would deadlock, since we acknowledge nothing to Faust.
        "stream_wait_empty": False,
        "table_standby_replicas": 0,
        "topic_allow_declare": False,
        "topic_disable_leader": True,
        "web_enabled": False,
    }


def _credentials(settings: PipelineSettings) -> CredentialsT | None:
    context = tls_context(settings)
    if tokens := token_provider(settings):
        return faust.OAuthCredentials(oauth_cb=tokens, ssl_context=context)
    if settings.kafka_password and settings.kafka_security_protocol.startswith("SASL"):
        return faust.SASLCredentials(
            username=settings.kafka_username,
            password=settings.kafka_password.get_secret_value(),
            mechanism=settings.kafka_sasl_mechanism,
            ssl_context=context,
        )
    return faust.SSLCredentials(context) if context else None
