"""A record that could not be processed, as a message from which it can be run again."""

import time
from datetime import UTC, datetime
from typing import cast, get_args

from aiokafka import ConsumerRecord

from schemas.call import Provider
from schemas.messages import DeadLetter
from schemas.providers.limits import MAX_BODY_BYTES
from streams.batches import Failure
from streams.errors import cause_of
from streams.kafka import topics
from streams.kafka.publisher import Outgoing
from streams.kafka.size_limit import SizeLimit
from streams.metrics import Metrics

# On `calls.ended`: whose webhook it was. Without it, the body's shape tells.
_PROVIDER_HEADER = "provider"
_START_CHARS = 4_000


def dead_letter(
    failure: Failure[ConsumerRecord], prefix: str, limit: SizeLimit, metrics: Metrics
) -> Outgoing:
    record = failure.source
    letter = DeadLetter(
        topic=record.topic.removeprefix(prefix),
        position=f"{record.partition}:{record.offset}",
        call_id=record.key[:_START_CHARS].decode(errors="replace") if record.key else None,
        cause=cause_of(failure.error),
        received_at=sent_at(record),
        payload=(record.value or b"")[:MAX_BODY_BYTES].decode(errors="backslashreplace"),
        provider=provider_of(record),
    )
    value = letter.model_dump_json().encode()
    if not limit.fits(value):
        cause = f"{letter.cause} (only its start is kept here; the topic has the whole)"
        cut = {"cause": cause, "payload": letter.payload[:_START_CHARS]}
        letter = letter.model_copy(update=cut)
        value = letter.model_dump_json().encode()
    failure.report(letter, metrics)
    return Outgoing(topics.DEAD_LETTER, None, value, partition=0)


def sent_again(letter: DeadLetter) -> Outgoing:
    return Outgoing(
        letter.topic,
        letter.call_id,
        letter.payload.encode(),
        headers=provider_header(letter.provider),
        timestamp_ms=int(letter.received_at.timestamp() * 1000),
    )


def provider_header(provider: Provider | None) -> tuple[tuple[str, bytes], ...]:
    return ((_PROVIDER_HEADER, provider.encode()),) if provider else ()


def provider_of(record: ConsumerRecord) -> Provider | None:
    named = (dict(record.headers).get(_PROVIDER_HEADER) or b"").decode(errors="replace")
    return cast(Provider, named) if named in get_args(Provider) else None


def sent_at(record: ConsumerRecord) -> datetime:
    """Another producer's timestamp may be in the wrong unit, or missing."""
    return datetime.fromtimestamp(
        min(record.timestamp / 1000, time.time()) if record.timestamp > 0 else time.time(), UTC
    )
