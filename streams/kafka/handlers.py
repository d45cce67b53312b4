"""The stages on Kafka: decode a poll's records, run the stage, and send the results.

Each handler returns once the broker has confirmed all that it sent.
"""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from aiokafka import ConsumerRecord
from pydantic import TypeAdapter

from agents.aggregation import Update
from agents.redaction import redact_text
from schemas.call import Call
from schemas.messages import Change, Extraction, Redacted
from schemas.providers import read_body
from schemas.review import Review
from streams.batches import Batch, BatchSender
from streams.clock import Clock
from streams.errors import retry_while_unavailable
from streams.kafka import topics
from streams.kafka.backend import KafkaBackend, keyed
from streams.kafka.dead_letters import dead_letter, provider_of, sent_at
from streams.kafka.publisher import Outgoing
from streams.metrics import Metrics, Stage
from streams.stages import Stages, aggregate
from streams.state.writer import Plan

_REDACTED = TypeAdapter(Redacted)
_EXTRACTION: TypeAdapter[Extraction] = TypeAdapter(Extraction)
_CHANGE: TypeAdapter[Change] = TypeAdapter(Change)
_REVIEW = TypeAdapter(Review)
_CLOUD_EVENT = (("content-type", b"application/cloudevents+json"),)
# How long calls that skip extraction wait for those that came in with them, to share the next hop.
_SILENT_WAIT_S = 0.06

T = TypeVar("T")
Poll = Sequence[ConsumerRecord]


class Handlers:
    def __init__(
        self, backend: KafkaBackend, stages: Stages, metrics: Metrics, clock: Clock
    ) -> None:
        self._backend = backend
        self._stages = stages
        self._metrics = metrics
        self._clock = clock
        self._to_resolution = BatchSender(self._send)
        # There is one write at a time. Polls that arrive during it share the next.
        self._to_store = BatchSender(self._aggregate)

    async def redact(self, records: Poll, to: str, silent_to: str) -> None:
        calls = await self._stages.batch("redaction", records).map(self._read_ended)
        redacted = await self._stages.redact(calls)
        spoken = await redacted.where(_spoke).map(partial(keyed, to))
        silent = await self._stages.extract(redacted.where(lambda message: not _spoke(message)))
        await asyncio.gather(
            self._send(spoken.values),
            self._to_resolution.send(
                await self._encode(silent, silent_to),
                max_delay_s=_SILENT_WAIT_S if spoken.items else 0,
            ),
        )

    async def extract(self, records: Poll, to: str) -> None:
        extracted = await self._stages.extract(await self._decode("extraction", records, _REDACTED))
        await self._to_resolution.send(await self._encode(extracted, to))

    async def resolve(self, records: Poll, to: str) -> None:
        changes = await self._stages.resolve(await self._decode("resolution", records, _EXTRACTION))
        await self._send(await self._encode(changes, to))

    async def admit_reviews(self, records: Poll, to: str) -> None:
        reviews = await self._decode("aggregation", records, _REVIEW)
        await self._send(await self._encode(await reviews.map(_with_note_redacted), to))

    async def aggregate(self, records: Poll) -> None:
        await self._to_store.send(records)

    async def _aggregate(self, records: Poll) -> None:
        changes = await self._decode("aggregation", records, _CHANGE)
        partitions = {change.call_id: record.partition for record, change in changes.items}
        states = self._backend.states

        async def commit(plan: Plan) -> bool:
            forwarded = chain.from_iterable(plan.forwarded.values())
            await self._send([keyed(topics.RESOLVED, change) for change in forwarded])
            return await states.commit(plan, partitions)

        plan = await retry_while_unavailable(
            partial(aggregate, changes, states.writer, commit, self._metrics, self._clock)
        )
        events = [_announcement(update) for update in plan.updates if update.announce]
        _, rechecks = await asyncio.gather(
            self._send(events + self._dead_letters(changes)),
            retry_while_unavailable(partial(states.writer.rechecks, plan.states)),
        )
        await self._send([keyed(topics.RESOLVED, order) for order in rechecks])

    def _read_ended(self, record: ConsumerRecord) -> tuple[Call, datetime] | None:
        options = self._stages.steps.settings.reader_options
        call = read_body(record.value or b"", provider_of(record), options)
        return (call, sent_at(record)) if call else None

    async def _decode(
        self, stage: Stage, records: Poll, contract: TypeAdapter[T]
    ) -> Batch[ConsumerRecord, T]:
        batch = self._stages.batch(stage, records)
        return await batch.map(lambda record: contract.validate_json(record.value))

    async def _encode(self, batch: Batch[ConsumerRecord, Any], topic: str) -> list[Outgoing]:
        return (await batch.map(partial(keyed, topic))).values + self._dead_letters(batch)

    def _dead_letters(self, batch: Batch[ConsumerRecord, Any]) -> list[Outgoing]:
        prefix = self._stages.steps.settings.prefix
        return [dead_letter(failure, prefix, self._metrics) for failure in batch.failures]

    async def _send(self, messages: Sequence[Outgoing]) -> None:
        if messages:
            await retry_while_unavailable(partial(self._backend.publisher.publish, messages))


def _spoke(message: Redacted) -> bool:
    return message.call.callee_spoke


def _with_note_redacted(review: Review) -> Review:
    return review.model_copy(update={"note": review.note and redact_text(review.note)})


def _announcement(update: Update) -> Outgoing:
    state = update.after
    assert state and state.event and state.resolved
    topic = topics.OUTBOX if state.resolved.call.mode == "real" else topics.REHEARSAL_OUTBOX
    return Outgoing(topic, state.call_id, state.event.encode(), headers=_CLOUD_EVENT)
