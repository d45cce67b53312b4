"""The topics, and how long each keeps what."""

from dataclasses import dataclass

from schemas.messages import RAW_TOPIC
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
WEBHOOKS = "webhooks.state"
DO_NOT_CALL = "do-not-call.state"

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

    @property
    def compacted(self) -> bool:
        return self.config.get("cleanup.policy") == "compact"


def group(settings: PipelineSettings, stage: str) -> str:
    return f"{settings.prefix}aftercall-{stage}"


def layouts(settings: PipelineSettings) -> dict[str, Layout]:
    def kept(ms: float) -> dict[str, object]:
        # Kafka deletes whole segments, so a quiet topic must still close them.
        segment_ms = int(min(ms, 6 * _HOUR_MS))
        return {"cleanup.policy": "delete", "retention.ms": int(ms), "segment.ms": segment_ms}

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
        WEBHOOKS: Layout(1, _COMPACTED),
        DO_NOT_CALL: Layout(1, _COMPACTED),
        OUTBOX: outbox,
        REHEARSAL_OUTBOX: outbox,
    }
