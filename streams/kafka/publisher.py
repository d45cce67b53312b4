"""Sending to Kafka. Faust's own `send` returns once a message is queued; this, once it is safe."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, KafkaTimeoutError
from aiokafka.partitioner import murmur2

from streams.errors import Refusal, Unavailable
from streams.kafka.connection import broker_faults, client_options
from streams.kafka.size_limit import MOST_BYTES, SizeLimit
from streams.settings import PipelineSettings

_CLOSE_TIMEOUT_S = 3


@dataclass(frozen=True, slots=True)
class Outgoing:
    topic: str  # Without the prefix.
    key: str | None
    value: bytes | None
    # None: by the key.
    partition: int | None = None
    headers: tuple[tuple[str, bytes], ...] = ()
    # None: now.
    timestamp_ms: int | None = None


class Publisher:
    def __init__(self, producer: AIOKafkaProducer, prefix: str, limit: SizeLimit) -> None:
        # Callers keep to it, since the broker's refusal of a message ends the process.
        self.limit = limit
        self._producer = producer
        self._prefix = prefix
        # An idempotent producer does not recover from a refusal. The process must start again.
        self.broken: Refusal | None = None

    async def publish(self, messages: Iterable[Outgoing]) -> list[int]:
        """Each message's offset, once every in-sync replica has it. An outage makes this wait."""
        counts: dict[str, int] = {}
        confirmations = []
        try:
            for message in messages:
                topic, partition = self._prefix + message.topic, message.partition
                key = message.key.encode() if message.key else None
                if partition is None:
                    # aiokafka would list the topic's partitions twice for every message.
                    if topic not in counts:
                        counts[topic] = len(await self._producer.partitions_for(topic))
                    partition = _hashed(key) % counts[topic]
                sending = self._producer.send(
                    topic, message.value, key, partition, message.timestamp_ms, [*message.headers]
                )
                confirmations.append(await sending)
            return [(await confirmed).offset for confirmed in confirmations]
        except KafkaError as error:
            name = type(error.__cause__ or error).__name__
            if error.retriable or isinstance(error, KafkaTimeoutError):
                raise Unavailable(f"Kafka: {name}") from None
            self.broken = Refusal(f"Kafka refused a message: {name}")
            raise self.broken from None

    async def partition_count(self, topic: str) -> int:
        with broker_faults():
            return len(await self._producer.partitions_for(self._prefix + topic))


@lru_cache(maxsize=1 << 14)
def _hashed(key: bytes | None) -> int:
    """Kafka's own choice of partition. Its hash is slow in Python, and each hop needs the same."""
    return int(murmur2(key or b"")) & 0x7FFFFFFF


@asynccontextmanager
async def open_publisher(settings: PipelineSettings, limit: SizeLimit) -> AsyncIterator[Publisher]:
    compression = settings.kafka_compression
    producer = AIOKafkaProducer(
        enable_idempotence=True,
        compression_type=None if compression == "none" else compression,
        # The broker's limit is on a batch. A message that is larger than this goes alone.
        max_batch_size=min(512 * 1024, limit.max_bytes // 2),
        # aiokafka compares this with a message's size before compression.
        max_request_size=2 * MOST_BYTES,
        **client_options(settings),
    )
    try:
        with broker_faults():
            await producer.start()
        yield Publisher(producer, settings.prefix, limit)
    finally:
        # Whatever is still unsent was never confirmed to anyone.
        with suppress(TimeoutError, KafkaError):
            async with asyncio.timeout(_CLOSE_TIMEOUT_S):
                await producer.stop()
