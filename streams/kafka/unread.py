"""How long the oldest live call has waited in the topics, as the broker sees it.

It needs no worker's word, so it is right in a process that runs no stage, and when none is running.
"""

import asyncio
from contextlib import AsyncExitStack, suppress
from datetime import datetime, timedelta
from time import monotonic

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from pydantic import TypeAdapter

from schemas.messages import Change, Extraction, Parked, Reading, Redacted
from streams.kafka import raw_calls, topics
from streams.kafka.connection import broker_faults, open_admin, open_reader
from streams.kafka.dead_letters import provider_of, sent_at
from streams.kafka.state_log import pages
from streams.metrics import Stage
from streams.settings import PipelineSettings

_SOURCES: dict[Stage, str] = {
    "redaction": topics.ENDED,
    "extraction": topics.REDACTED,
    "resolution": topics.EXTRACTED,
    "aggregation": topics.RESOLVED,
}
_MESSAGE: TypeAdapter[Extraction | Change] = TypeAdapter(Extraction | Change)
# A server measures every few seconds. If it has not managed to for this long, it does not know.
_TRUSTED_S = 30


class UnreadCalls:
    def __init__(self, settings: PipelineSettings) -> None:
        self._settings = settings
        self._closing = AsyncExitStack()
        self._admin: AIOKafkaAdminClient | None = None
        self._reader: AIOKafkaConsumer | None = None
        # No live call lies before these offsets, so a long backfill is read through only once.
        self._live_from: dict[TopicPartition, int] = {}
        self._oldest: datetime | None = None
        self._measured_at = float("-inf")
        self._measuring = asyncio.Lock()

    async def oldest(self, now: datetime) -> datetime | None:
        if monotonic() - self._measured_at > _TRUSTED_S:
            await self.measure(now, unless_within_s=_TRUSTED_S)
        return self._oldest

    async def measure(self, now: datetime, *, unless_within_s: float = 0) -> None:
        async with self._measuring:
            if monotonic() - self._measured_at < unless_within_s:
                return
            # Younger messages are not fetched, so a pipeline that keeps up costs no reading.
            sent_before = now - timedelta(seconds=self._settings.behind_after_s / 5)
            found = [
                await self._first_live(partition, start, end)
                for stage in _SOURCES
                for partition, start, end in await self._unfinished(stage, sent_before)
            ]
            self._oldest, self._measured_at = min(filter(None, found), default=None), monotonic()

    async def close(self) -> None:
        await self._closing.aclose()

    async def _unfinished(
        self, stage: Stage, sent_before: datetime
    ) -> list[tuple[TopicPartition, int, int]]:
        """The offsets that this stage has not committed, of messages older than `sent_before`."""
        settings, enter = self._settings, self._closing.enter_async_context
        admin = self._admin = self._admin or await enter(open_admin(settings))
        reader = self._reader = self._reader or await enter(open_reader(settings))
        with broker_faults():
            [topic] = await admin.describe_topics([settings.prefix + _SOURCES[stage]])
            all_of = [TopicPartition(topic["topic"], p["partition"]) for p in topic["partitions"]]
            group = topics.group(settings, stage)
            ends = await reader.end_offsets(all_of)
            limit_ms = int(sent_before.timestamp() * 1000)
            younger = await reader.offsets_for_times(dict.fromkeys(all_of, limit_ms))
            committed = await admin.list_consumer_group_offsets(group, partitions=all_of)
        spans = []
        for partition in all_of:
            done = committed[partition].offset if partition in committed else 0
            start = max(done, self._live_from.get(partition, 0))
            end = younger[partition].offset if younger[partition] else ends[partition]
            if start < end:
                spans.append((partition, start, end))
        return spans

    async def _first_live(self, partition: TopicPartition, start: int, end: int) -> datetime | None:
        assert self._reader is not None
        try:
            async for records, position in pages(self._reader, partition, start, end):
                for record in records:
                    with suppress(ValueError):  # It will be set aside, and holds nobody up.
                        if since := self._waiting_since(record):
                            self._live_from[partition] = record.offset
                            return since
                self._live_from[partition] = position
        finally:
            self._reader.unsubscribe()
        return None

    def _waiting_since(self, record: ConsumerRecord) -> datetime | None:
        """None unless the record is a live call that aggregation has yet to hear of."""
        topic, value = record.topic.removeprefix(self._settings.prefix), record.value or b""
        if topic == topics.ENDED:
            call = raw_calls.decode(value, provider_of(record), self._settings.reader_options)
            return sent_at(record) if call and call.is_live else None
        if topic == topics.REDACTED:
            redacted = Redacted.model_validate_json(value)
            return redacted.call.received_at if redacted.is_live else None
        message = _MESSAGE.validate_json(value)
        if not (isinstance(message, Parked | Reading) and message.call.is_live):
            return None
        # A replay, or the hosted model's answer, is about a call that is stored already.
        stored = isinstance(message, Reading) and (
            message.attempt > 0 or message.answer.status in ("ok", "failed")
        )
        return None if stored else sent_at(record)
