"""The topics, how long each keeps what, and their creation."""

from dataclasses import dataclass

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import TopicAlreadyExistsError, for_code

from schemas.messages import RAW_TOPIC
from streams.errors import Refusal
from streams.kafka.connection import broker_faults, client_options
from streams.settings import PipelineSettings

ENDED = RAW_TOPIC
REDACTED = "calls.redacted"
EXTRACTED = "calls.extracted"
RESOLVED = "calls.resolved"
REVIEWED = "calls.reviewed"
STATE = "calls.state"
DEAD_LETTER = "calls.dead-letter"
OUTBOX = "dispositions.outbox"
REHEARSAL_OUTBOX = "dispositions.outbox.rehearsal"
RULES = "rules.state"

# Above the largest body that a reader takes, and anything that can be made from one.
MAX_MESSAGE_BYTES = 32 * 1024 * 1024

_HOUR_MS = 3600 * 1000
_DAY_MS = 24 * _HOUR_MS

_COMPACTED = {
    "cleanup.policy": "compact",
    # Time for a stale writer's entry to be answered before it could outlive the true one.
    "min.compaction.lag.ms": _HOUR_MS,
    # How long an erased call's earlier states can last.
    "max.compaction.lag.ms": 2 * _DAY_MS,
    "segment.ms": _DAY_MS,
}


@dataclass(frozen=True, slots=True)
class Layout:
    partitions: int
    config: dict[str, object]


def layouts(settings: PipelineSettings) -> dict[str, Layout]:
    def kept(ms: float) -> dict[str, object]:
        # Kafka deletes whole segments, so a quiet topic must still close them.
        return {"retention.ms": int(ms), "segment.ms": int(min(ms, 6 * _HOUR_MS))}

    wide = settings.partitions
    raw = kept(settings.raw_retention_hours * _HOUR_MS)
    between = Layout(wide, kept(7 * _DAY_MS))
    outbox = Layout(wide, kept(settings.outbox_retention_days * _DAY_MS))
    return {
        ENDED: Layout(wide, raw),
        DEAD_LETTER: Layout(1, raw),
        REDACTED: between,
        EXTRACTED: between,
        RESOLVED: between,
        REVIEWED: between,
        STATE: Layout(wide, _COMPACTED),
        RULES: Layout(1, _COMPACTED),
        OUTBOX: outbox,
        REHEARSAL_OUTBOX: outbox,
    }


async def create_missing(settings: PipelineSettings, *, first_use: bool = True) -> None:
    """Without `first_use`, only the topics that a later release has added are made."""
    admin = AIOKafkaAdminClient(**client_options(settings))
    try:
        with broker_faults():
            await admin.start()
            existing = set(await admin.list_topics())
            if not (first_use or settings.prefix + STATE in existing):
                raise Refusal(
                    f"no store is there: the broker has no topic {settings.prefix + STATE}. "
                    "Check AFTERCALL_KAFKA_BROKERS and AFTERCALL_PREFIX"
                )
            missing = {
                settings.prefix + name: layout
                for name, layout in layouts(settings).items()
                if settings.prefix + name not in existing
            }
            if missing:
                await _create(admin, missing, settings.replication_factor)
    finally:
        await admin.close()


async def _create(
    admin: AIOKafkaAdminClient, missing: dict[str, Layout], replicas: int | None
) -> None:
    cluster = await admin.describe_cluster()
    brokers = [broker["node_id"] for broker in cluster["brokers"]]
    if cluster["controller_id"] not in brokers:
        return  # A cluster with no admin API makes each topic when it is first used.
    replicas = replicas or min(3, len(brokers))
    shared = {"max.message.bytes": MAX_MESSAGE_BYTES, "min.insync.replicas": max(1, replicas - 1)}
    topics = [
        NewTopic(
            name,
            layout.partitions,
            replicas,
            topic_configs={key: str(value) for key, value in (shared | layout.config).items()},
        )
        for name, layout in missing.items()
    ]
    for name, code, *_ in (await admin.create_topics(topics)).topic_errors:
        if code not in (0, TopicAlreadyExistsError.errno):
            raise Refusal(f"cannot create the topic {name}: {for_code(code).__name__}")
