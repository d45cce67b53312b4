"""What each agent does with a batch. Each returns once the broker has confirmed its results."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import TypeVar, cast, get_args

from aiokafka import ConsumerRecord
from pydantic import TypeAdapter

from agents.aggregation import Update
from agents.redaction import redact_text
from schemas.call import Call, Provider, RedactedCall
from schemas.messages import Change, Extraction, Redacted
from schemas.providers import read_body
from schemas.review import Review
from streams.clock import Clock
from streams.errors import Refusal, retry_while_unavailable
from streams.extractor import Extractor, Question
from streams.kafka import topics
from streams.kafka.backend import PROVIDER_HEADER, KafkaBackend, keyed
from streams.kafka.dead_letters import dead_letter, sent_at
from streams.kafka.publisher import Outgoing
from streams.kafka.shuttle import Shuttle
from streams.kafka.tray import Tray
from streams.metrics import Metrics, Stage
from streams.state.writer import Plan
from streams.steps import Steps

_REDACTED = TypeAdapter(Redacted)
_EXTRACTION: TypeAdapter[Extraction] = TypeAdapter(Extraction)
_CHANGE: TypeAdapter[Change] = TypeAdapter(Change)
_CLOUD_EVENT = (("content-type", b"application/cloudevents+json"),)
# How long these may wait for company on their way to resolution: a call that skipped extraction,
# for those that came in with it; and an answer from the model, for the next few.
_SILENT_WAIT_S = 0.06
_ANSWER_WAIT_S = 0.2

T = TypeVar("T")
Records = Sequence[ConsumerRecord]


class Stages:
    def __init__(
        self,
        backend: KafkaBackend,
        steps: Steps,
        extractor: Extractor,
        metrics: Metrics,
        clock: Clock,
    ) -> None:
        self._backend = backend
        self._steps = steps
        self._extractor = extractor
        self._metrics = metrics
        self._clock = clock
        self._computing = asyncio.Lock()
        self._shuttle = Shuttle(self._send)
        self._writing = asyncio.Lock()
        self._unwritten: list[ConsumerRecord] = []
        self._next_write: asyncio.Task[None] | None = None
        # Called as each answer comes, since a batch can wait minutes for its last.
        self.on_answer: Callable[[], None] = lambda: None

    async def redact(self, records: Records) -> None:
        raw = await self._tray("redaction", records).each(_read_ended)
        redacted = await raw.each(lambda arrived: self._steps.redact(*arrived))
        out = _outgoing(await redacted.each(self._after_redaction))
        spoken = [message for message in out if message.topic == topics.REDACTED]
        rest = [message for message in out if message.topic != topics.REDACTED]
        await asyncio.gather(
            self._send(spoken),
            self._shuttle.carry(rest, leave_within_s=_SILENT_WAIT_S if spoken else 0),
        )

    async def extract(self, records: Records) -> None:
        calls = await self._tray("extraction", records).each(_reader(_REDACTED))
        read = await calls.each(self._extractor.read)
        settled = await read.each(
            lambda one: None if isinstance(one, Question) else keyed(topics.EXTRACTED, one)
        )
        answers = [self._answer(r, one) for r, one in read.items if isinstance(one, Question)]
        sending = self._shuttle.carry(_outgoing(settled), leave_within_s=0)
        # A drain cancels the questions not yet asked; the others' answers must still go on.
        for result in await asyncio.gather(sending, *answers, return_exceptions=True):
            if result is not None:
                raise result

    async def resolve(self, records: Records) -> None:
        read = await self._tray("resolution", records).each(_reader(_EXTRACTION))
        changes = await read.each(self._steps.resolve_or_pass)
        await self._send(_outgoing(await changes.each(partial(keyed, topics.RESOLVED))))

    async def admit_reviews(self, records: Records) -> None:
        """Reviews join the other changes, so that a call has one writer."""
        await self._send(_outgoing(await self._tray("aggregation", records).each(_admit_review)))

    async def aggregate(self, records: Records) -> None:
        """There is one write at a time. Batches that arrive during it share the next."""
        self._unwritten += records
        self._next_write = self._next_write or asyncio.create_task(self._write_next())
        await self._next_write

    async def _write_next(self) -> None:
        async with self._writing:
            records, self._unwritten, self._next_write = self._unwritten, [], None
            await self._aggregate(records)

    async def _aggregate(self, records: Records) -> None:
        """1. `calls.state`. 2. Redis. 3. The outbox. Only then is a batch finished."""
        changes = await self._tray("aggregation", records).each(_reader(_CHANGE))
        plan = await retry_while_unavailable(partial(self._store, changes.items))
        self._metrics.stored(plan.updates, self._clock())

        out = [_announcement(update) for update in plan.updates if update.announce]
        out += changes.dead_letters
        out += [
            self._set_aside("aggregation", record, plan.failures[change.call_id])
            for record, change in changes.items
            if change.call_id in plan.failures
        ]
        recheck = partial(self._backend.states.writer.rechecks, plan.states)
        _, rechecks = await asyncio.gather(self._send(out), retry_while_unavailable(recheck))
        await self._send([keyed(topics.RESOLVED, order) for order in rechecks])

    async def _store(self, read: Sequence[tuple[ConsumerRecord, Change]]) -> Plan:
        states = self._backend.states
        changes = [change for _, change in read]
        partitions = {change.call_id: record.partition for record, change in read}
        while True:
            plan = await states.writer.plan(changes, self._clock())
            if await states.commit(plan, partitions):
                return plan

    async def _answer(self, record: ConsumerRecord, question: Question) -> None:
        try:
            message = keyed(topics.EXTRACTED, await self._extractor.answer(question))
        except Exception as error:
            message = self._set_aside("extraction", record, error)
        await self._shuttle.carry([message], leave_within_s=_ANSWER_WAIT_S)
        self.on_answer()

    def _after_redaction(self, call: RedactedCall) -> Outgoing:
        self._metrics.redacted(call)
        if call.callee_spoke:
            return keyed(topics.REDACTED, Redacted(call=call))
        # With no words to read, it need not queue behind the model.
        read = self._extractor.read(Redacted(call=call))
        assert not isinstance(read, Question)
        return keyed(topics.EXTRACTED, read)

    def _tray(self, stage: Stage, records: Records) -> Tray[ConsumerRecord]:
        items = [(record, record) for record in records]
        return Tray(items, partial(self._set_aside, stage), self._computing)

    async def _send(self, out: Sequence[Outgoing]) -> None:
        if out:
            await retry_while_unavailable(partial(self._backend.publisher.publish, out))

    def _set_aside(self, stage: Stage, record: ConsumerRecord, error: Exception) -> Outgoing:
        """A refusal is no fault of the record's, and ends the process instead."""
        if isinstance(error, Refusal):
            raise error
        self._metrics.dead_letters.labels(stage).inc()
        return dead_letter(record, error, self._steps.settings.prefix)


def _outgoing(tray: Tray[Outgoing]) -> list[Outgoing]:
    return [message for _, message in tray.items] + tray.dead_letters


def _read_ended(record: ConsumerRecord) -> tuple[Call, datetime] | None:
    named = (dict(record.headers).get(PROVIDER_HEADER) or b"").decode(errors="replace")
    provider = cast(Provider, named) if named in get_args(Provider) else None
    call = read_body(record.value or b"", provider)
    return (call, sent_at(record)) if call else None


def _reader(contract: TypeAdapter[T]) -> Callable[[ConsumerRecord], T]:
    return lambda record: contract.validate_json(record.value)


def _admit_review(record: ConsumerRecord) -> Outgoing:
    review = Review.model_validate_json(record.value)
    note = review.note and redact_text(review.note)
    return keyed(topics.RESOLVED, review.model_copy(update={"note": note}))


def _announcement(update: Update) -> Outgoing:
    state = update.after
    assert state and state.event and state.resolved
    topic = topics.OUTBOX if state.resolved.call.mode == "real" else topics.REHEARSAL_OUTBOX
    return Outgoing(topic, state.call_id, state.event.encode(), headers=_CLOUD_EVENT)
