"""A record that could not be processed, as a message from which it can be run again."""

import time
from datetime import UTC, datetime

import structlog
from aiokafka import ConsumerRecord

from schemas.messages import DeadLetter
from schemas.providers.limits import MAX_BODY_BYTES
from streams.errors import cause_of
from streams.kafka import topics
from streams.kafka.publisher import Outgoing

log = structlog.get_logger()


def dead_letter(record: ConsumerRecord, error: Exception, prefix: str) -> Outgoing:
    topic = record.topic.removeprefix(prefix)
    letter = DeadLetter(
        topic=topic,
        position=f"{record.partition}:{record.offset}",
        call_id=record.key.decode(errors="replace") if record.key else None,
        cause=cause_of(error),
        received_at=sent_at(record),
        payload=(record.value or b"")[:MAX_BODY_BYTES].decode(errors="backslashreplace"),
    )
    if len(value := letter.model_dump_json().encode()) > topics.MAX_MESSAGE_BYTES // 4 * 3:
        # Only binary junk swells so much when written as JSON.
        cut = letter.model_copy(update={"payload": letter.payload[:1_000_000]})
        value = cut.model_dump_json().encode()
    # Another producer's key on `calls.ended` could be anything, a phone number included.
    call_id = None if topic == topics.ENDED else letter.call_id
    where = f"{topic}:{letter.position}"
    log.error("set aside", call_id=call_id, at=where, cause=letter.cause, error=error)
    return Outgoing(topics.DEAD_LETTER, None, value, partition=0)


def sent_again(letter: DeadLetter) -> Outgoing:
    received_ms = int(letter.received_at.timestamp() * 1000)
    return Outgoing(letter.topic, letter.call_id, letter.payload.encode(), timestamp_ms=received_ms)


def sent_at(record: ConsumerRecord) -> datetime:
    """Another producer's timestamp may be in the wrong unit, or missing."""
    return datetime.fromtimestamp(
        min(record.timestamp / 1000, time.time()) if record.timestamp > 0 else time.time(), UTC
    )
