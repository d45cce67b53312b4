"""The Faust agents. Each stage is an app with its own consumer group, so that it scales alone and
a slow one stalls no other."""

from typing import Any, cast

import faust
from faust.app.base import BootStrategy
from faust.types.auth import CredentialsT

from streams.kafka import topics
from streams.kafka.connection import tls_context
from streams.kafka.faust_runtime.batching import BatchingApp
from streams.kafka.faust_runtime.delivery import Delivery, Handler
from streams.kafka.stages import Stages
from streams.metrics import Metrics, Stage
from streams.settings import PipelineSettings

# A trip through the stages costs as much as ten calls do. So the first lets calls gather at the
# broker for this long, and they go through the rest together.
_GATHER_MS = 80


def agents(stages: Stages) -> dict[Stage, dict[str, Handler]]:
    return {
        "redaction": {topics.ENDED: stages.redact},
        "extraction": {topics.REDACTED: stages.extract},
        "resolution": {topics.EXTRACTED: stages.resolve},
        "aggregation": {topics.RESOLVED: stages.aggregate, topics.REVIEWED: stages.admit_reviews},
    }


def group_of(settings: PipelineSettings, stage: Stage) -> str:
    return f"{settings.prefix}aftercall-{stage}"


def build(
    stage: Stage, handlers: dict[str, Handler], settings: PipelineSettings, metrics: Metrics
) -> Delivery:
    app = _App(group_of(settings, stage), **app_options(settings))
    if stage == "redaction":
        app.gather_ms = _GATHER_MS
    delivery = Delivery(app, stage, metrics)
    for topic, handle in handlers.items():

        async def agent(stream: faust.StreamT[Any], handle: Handler = handle) -> None:
            await delivery.consume(cast("faust.Stream[Any]", stream), handle)

        source = app.topic(settings.prefix + topic, key_serializer="raw", value_serializer="raw")
        app.agent(source, name=f"{stage}.{topic}")(agent)
    return delivery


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
        # True would have a rebalance wait for every answer that the model owes.
        "stream_wait_empty": False,
        "table_standby_replicas": 0,
        "topic_allow_declare": False,
        "topic_disable_leader": True,
        "web_enabled": False,
    }


class _ConsumeOnly(BootStrategy):
    enable_kafka_producer = False


class _App(BatchingApp):
    BootStrategy = _ConsumeOnly


def _credentials(settings: PipelineSettings) -> CredentialsT | None:
    context = tls_context(settings)
    if settings.kafka_password and settings.kafka_security_protocol.startswith("SASL"):
        return faust.SASLCredentials(
            username=settings.kafka_username,
            password=settings.kafka_password.get_secret_value(),
            mechanism=settings.kafka_sasl_mechanism,
            ssl_context=context,
        )
    return faust.SSLCredentials(context) if context else None
