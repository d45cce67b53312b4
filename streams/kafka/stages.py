"""What each agent does with a batch. Each returns once the broker has confirmed its results."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from time import monotonic
from typing import cast, get_args

from aiokafka import ConsumerRecord
from pydantic import TypeAdapter

from agents.aggregation import Update
from agents.redaction import redact_text
from schemas.call import Provider
from schemas.messages import Change, Extraction, Redacted
from schemas.providers import read_body
from schemas.review import Review
from streams.clock import Clock
from streams.extractor import Extractor, Question
from streams.faults import Refusal, patiently
from streams.kafka import topics
from streams.kafka.backend import PROVIDER_HEADER, KafkaBackend, keyed
from streams.kafka.dead_letters import dead_letter, sent_at
from streams.kafka.publisher import Outgoing
from streams.ledger import Plan
from streams.metrics import STAGES, Metrics, Stage
from streams.steps import Steps

_EXTRACTION: TypeAdapter[Extraction] = TypeAdapter(Extraction)
_CHANGE: TypeAdapter[Change] = TypeAdapter(Change)
_CLOUD_EVENT = (("content-type", b"application/cloudevents+json"),)
# A webhook or a model request takes a dozen turns of the loop, and each may wait this long a stage.
_SLICE_S = 0.002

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
        self._computing = {stage: asyncio.Lock() for stage in STAGES}
        self._writing = asyncio.Lock()
        self._unwritten: list[ConsumerRecord] = []
        self._next_write: asyncio.Task[None] | None = None
        # Called as each answer comes, since a batch can wait minutes for its last.
        self.on_answer: Callable[[], None] = lambda: None

    async def redact(self, records: Records) -> None:
        def step(record: ConsumerRecord) -> Outgoing | None:
            if not (raw := read_body(record.value or b"", _provider(record))):
                return None
            message = Redacted(call=self._steps.redact(raw, sent_at(record)))
            self._metrics.redacted(message.call)
            if message.call.callee_spoke:
                return keyed(topics.REDACTED, message)
            # With no words to read, it need not queue behind the model.
            read = self._extractor.read(message)
            assert not isinstance(read, Question)
            return keyed(topics.EXTRACTED, read)

        await self._send(await self._work_through("redaction", records, step))

    async def extract(self, records: Records) -> None:
        answers: list[asyncio.Task[None]] = []

        def step(record: ConsumerRecord) -> Outgoing | None:
            read = self._extractor.read(Redacted.model_validate_json(record.value))
            if not isinstance(read, Question):
                return keyed(topics.EXTRACTED, read)
            answers.append(asyncio.create_task(self._answer(record, read)))
            return None

        await self._send(await self._work_through("extraction", records, step))
        # A drain cancels the questions not yet asked; the others' answers must still go on.
        for result in await asyncio.gather(*answers, return_exceptions=True):
            if result is not None:
                raise result

    async def resolve(self, records: Records) -> None:
        def step(record: ConsumerRecord) -> Outgoing:
            extraction = _EXTRACTION.validate_json(record.value)
            return keyed(topics.RESOLVED, self._steps.resolve_or_pass(extraction))

        await self._send(await self._work_through("resolution", records, step))

    async def admit_reviews(self, records: Records) -> None:
        """Reviews join the other changes, so that a call has one writer."""

        def step(record: ConsumerRecord) -> Outgoing:
            review = Review.model_validate_json(record.value)
            note = review.note and redact_text(review.note)
            return keyed(topics.RESOLVED, review.model_copy(update={"note": note}))

        await self._send(await self._work_through("aggregation", records, step))

    async def aggregate(self, records: Records) -> None:
        """There is one write at a time. Batches that arrive during it share the next."""
        self._unwritten += records
        self._next_write = self._next_write or asyncio.create_task(self._aggregate())
        await self._next_write

    async def _aggregate(self) -> None:
        """1. `calls.state`. 2. Redis. 3. The outbox. Only then is a batch finished."""
        read: list[tuple[ConsumerRecord, Change]] = []

        def step(record: ConsumerRecord) -> None:
            read.append((record, _CHANGE.validate_json(record.value)))

        async with self._writing:
            records, self._unwritten, self._next_write = self._unwritten, [], None
            out = await self._work_through("aggregation", records, step)
            plan = await patiently(partial(self._store, read))
        self._metrics.stored(plan.updates, self._clock())

        out += [_announcement(update) for update in plan.updates if update.announce]
        out += [
            self._set_aside("aggregation", record, plan.failures[change.call_id])
            for record, change in read
            if change.call_id in plan.failures
        ]
        recheck = partial(self._backend.states.ledger.rechecks, plan.states)
        _, rechecks = await asyncio.gather(self._send(out), patiently(recheck))
        await self._send([keyed(topics.RESOLVED, order) for order in rechecks])

    async def _store(self, read: Sequence[tuple[ConsumerRecord, Change]]) -> Plan:
        states = self._backend.states
        changes = [change for _, change in read]
        partitions = {change.call_id: record.partition for record, change in read}
        while True:
            plan = await states.ledger.plan(changes, self._clock())
            if await states.commit(plan, partitions):
                return plan

    async def _answer(self, record: ConsumerRecord, question: Question) -> None:
        try:
            message = keyed(topics.EXTRACTED, await self._extractor.answer(question))
        except Exception as error:
            message = self._set_aside("extraction", record, error)
        await self._send([message])
        self.on_answer()

    async def _work_through(
        self, stage: Stage, records: Records, step: Callable[[ConsumerRecord], Outgoing | None]
    ) -> list[Outgoing]:
        """A stage computes one batch at a time, and pauses for whoever else needs the loop."""
        out = []
        async with self._computing[stage]:
            pause_at = monotonic() + _SLICE_S
            for record in records:
                if monotonic() > pause_at:
                    await asyncio.sleep(0)
                    pause_at = monotonic() + _SLICE_S
                try:
                    out.append(step(record))
                except Exception as error:
                    out.append(self._set_aside(stage, record, error))
        return [message for message in out if message]

    async def _send(self, out: Sequence[Outgoing]) -> None:
        if out:
            await patiently(partial(self._backend.publisher.publish, out))

    def _set_aside(self, stage: Stage, record: ConsumerRecord, error: Exception) -> Outgoing:
        """A message that raises would raise again, so it goes aside and the rest go on."""
        if isinstance(error, Refusal):
            raise error
        self._metrics.dead_letters.labels(stage).inc()
        return dead_letter(record, error, self._steps.settings.prefix)


def _provider(record: ConsumerRecord) -> Provider | None:
    named = (dict(record.headers).get(PROVIDER_HEADER) or b"").decode(errors="replace")
    return cast(Provider, named) if named in get_args(Provider) else None


def _announcement(update: Update) -> Outgoing:
    state = update.after
    assert state and state.event and state.resolved
    topic = topics.OUTBOX if state.resolved.call.mode == "real" else topics.REHEARSAL_OUTBOX
    return Outgoing(topic, state.call_id, state.event.encode(), headers=_CLOUD_EVENT)
