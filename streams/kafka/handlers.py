"""The stages on Kafka: decode a poll's records, run the stage, and send the results.

Each handler returns once the broker has confirmed all that it sent.
"""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

from aiokafka import ConsumerRecord
from pydantic import TypeAdapter

from agents.aggregation import Update
from agents.redaction import redact_text
from schemas.call import Call
from schemas.messages import Change, Extraction, Redacted
from schemas.review import Review
from streams.batches import Batch, BatchSender
from streams.clock import Clock
from streams.erased import without_erased
from streams.errors import TooLarge, retry_while_unavailable
from streams.kafka import raw_calls, topics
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
        self._limit = backend.publisher.limit
        self._to_resolution = BatchSender(self._send)
        # There is one write at a time. Polls that arrive during it share the next.
        self._to_store = BatchSender(self._aggregate)

    async def redact(self, records: Poll, to: str, silent_to: str) -> None:
        async def redact(calls: Batch[ConsumerRecord, tuple[Call, datetime]]) -> None:
            redacted = await self._without_erased(await self._stages.redact(calls))
            spoken = await redacted.where(_spoke).map(partial(self._admitted, to))
            silent = await self._stages.extract(redacted.where(lambda call: not _spoke(call)))
            await asyncio.gather(
                self._send(spoken.values),
                self._to_resolution.send(
                    await self._encode(silent, silent_to),
                    max_delay_s=_SILENT_WAIT_S if spoken.items else 0,
                ),
            )

        calls = await self._stages.batch("redaction", records).map(self._read_ended)
        await asyncio.gather(*map(redact, calls.by_size(itemgetter(0))))

    async def extract(self, records: Poll, to: str) -> None:
        async def extract(calls: Batch[ConsumerRecord, Redacted]) -> None:
            await self._to_resolution.send(
                await self._encode(await self._stages.extract(calls), to)
            )

        calls = await self._decode("extraction", records, _REDACTED)
        await asyncio.gather(*map(extract, calls.by_size(attrgetter("call"))))

    async def resolve(self, records: Poll, to: str) -> None:
        async def resolve(calls: Batch[ConsumerRecord, Extraction]) -> None:
            await self._send(await self._encode(await self._stages.resolve(calls), to))

        calls = await self._decode("resolution", records, _EXTRACTION)
        await asyncio.gather(*map(resolve, calls.by_size(attrgetter("call"))))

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
            if self._set_aside_too_large(plan, changes):
                return False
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
        call = raw_calls.decode(record.value or b"", provider_of(record), options)
        return (call, sent_at(record)) if call else None

    async def _without_erased(
        self, calls: Batch[ConsumerRecord, Redacted]
    ) -> Batch[ConsumerRecord, Redacted]:
        passed, opt_outs = await retry_while_unavailable(
            partial(without_erased, calls.values, self._backend.tables, self._stages.steps)
        )
        await self._send([keyed(topics.RESOLVED, change) for change in opt_outs])
        kept = set(map(id, passed))
        return calls.where(lambda message: id(message) in kept)

    def _admitted(self, topic: str, message: Redacted) -> Outgoing:
        """Other producers' calls have not been measured yet, and redaction can lengthen a call."""
        outgoing = keyed(topic, message)
        self._limit.admit(outgoing.value or b"")
        return outgoing

    def _set_aside_too_large(self, plan: Plan, changes: Batch[ConsumerRecord, Change]) -> bool:
        """Take out the changes that would make a state too large to send. True if there are any."""
        before = len(changes.items)
        for call_id, state in plan.written.items():
            try:
                self._limit.check(state or b"")
            except TooLarge as error:
                for record, _ in (item for item in changes.items if item[1].call_id == call_id):
                    changes.fail(record, error)
                changes.items[:] = [item for item in changes.items if item[1].call_id != call_id]
        return len(changes.items) < before

    async def _decode(
        self, stage: Stage, records: Poll, contract: TypeAdapter[T]
    ) -> Batch[ConsumerRecord, T]:
        batch = self._stages.batch(stage, records)
        return await batch.map(lambda record: contract.validate_json(record.value))

    async def _encode(self, batch: Batch[ConsumerRecord, Any], topic: str) -> list[Outgoing]:
        def encode(message: Any) -> Outgoing:
            outgoing = keyed(topic, message)
            self._limit.check(outgoing.value or b"")
            return outgoing

        return (await batch.map(encode)).values + self._dead_letters(batch)

    def _dead_letters(self, batch: Batch[ConsumerRecord, Any]) -> list[Outgoing]:
        prefix = self._stages.steps.settings.prefix
        return [dead_letter(one, prefix, self._limit, self._metrics) for one in batch.failures]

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
