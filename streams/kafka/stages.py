"""What each agent does with a batch. Each returns once the broker has confirmed its results."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import cast, get_args

import structlog
from aiokafka import ConsumerRecord
from pydantic import TypeAdapter

from agents.aggregation import Update
from agents.redaction import redact_text
from schemas.call import Provider
from schemas.messages import Change, DeadLetter, Extraction, Redacted
from schemas.providers import read_body
from schemas.providers.limits import MAX_BODY_BYTES
from schemas.review import Review
from streams.clock import Clock
from streams.extractor import Extractor, Question
from streams.faults import Refusal, cause_of, patiently
from streams.kafka import topics
from streams.kafka.backend import PROVIDER_HEADER, KafkaBackend, keyed
from streams.kafka.publisher import Outgoing
from streams.ledger import Plan
from streams.metrics import Metrics, Stage
from streams.steps import Steps

log = structlog.get_logger()

_EXTRACTION: TypeAdapter[Extraction] = TypeAdapter(Extraction)
_CHANGE: TypeAdapter[Change] = TypeAdapter(Change)
_CLOUD_EVENT = (("content-type", b"application/cloudevents+json"),)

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
        self._writing = asyncio.Lock()
        self._unwritten: list[ConsumerRecord] = []
        self._next_write: asyncio.Task[None] | None = None
        # Called as each answer comes, since a batch can wait minutes for its last.
        self.on_answer: Callable[[], None] = lambda: None

    async def redact(self, records: Records) -> None:
        out: list[Outgoing] = []
        for record in records:
            with self._or_set_aside("redaction", record, out):
                if not (raw := read_body(record.value or b"", _provider(record))):
                    continue
                message = Redacted(call=self._steps.redact(raw, _sent_at(record)))
                self._metrics.redacted(message.call)
                if message.call.callee_spoke:
                    out.append(keyed(topics.REDACTED, message))
                else:
                    # With no words to read, it need not queue behind the model.
                    read = self._extractor.read(message)
                    assert not isinstance(read, Question)
                    out.append(keyed(topics.EXTRACTED, read))
        await self._send(out)

    async def extract(self, records: Records) -> None:
        out: list[Outgoing] = []
        questions = []
        for record in records:
            with self._or_set_aside("extraction", record, out):
                read = self._extractor.read(Redacted.model_validate_json(record.value))
                if isinstance(read, Question):
                    questions.append(self._answer(record, read))
                else:
                    out.append(keyed(topics.EXTRACTED, read))
        if not questions:
            return await self._send(out)
        # A drain cancels the questions not yet asked; the others' answers must still go on.
        for result in await asyncio.gather(self._send(out), *questions, return_exceptions=True):
            if result is not None:
                raise result
        return None

    async def resolve(self, records: Records) -> None:
        out: list[Outgoing] = []
        for record in records:
            with self._or_set_aside("resolution", record, out):
                change = self._steps.resolve_or_pass(_EXTRACTION.validate_json(record.value))
                out.append(keyed(topics.RESOLVED, change))
        await self._send(out)

    async def admit_reviews(self, records: Records) -> None:
        """Reviews join the other changes, so that a call has one writer."""
        out: list[Outgoing] = []
        for record in records:
            with self._or_set_aside("aggregation", record, out):
                review = Review.model_validate_json(record.value)
                note = review.note and redact_text(review.note)
                out.append(keyed(topics.RESOLVED, review.model_copy(update={"note": note})))
        await self._send(out)

    async def aggregate(self, records: Records) -> None:
        """There is one write at a time. Batches that arrive during it share the next."""
        self._unwritten += records
        self._next_write = self._next_write or asyncio.create_task(self._aggregate())
        await self._next_write

    async def _aggregate(self) -> None:
        """1. `calls.state`. 2. Redis. 3. The outbox. Only then is a batch finished."""
        out: list[Outgoing] = []
        read: list[tuple[ConsumerRecord, Change]] = []
        async with self._writing:
            records, self._unwritten, self._next_write = self._unwritten, [], None
            for record in records:
                with self._or_set_aside("aggregation", record, out):
                    read.append((record, _CHANGE.validate_json(record.value)))
            plan = await patiently(partial(self._store, read))
        self._metrics.stored(plan.updates, self._clock())

        out += [_announcement(update) for update in plan.updates if update.announce]
        out += [
            self._dead_letter("aggregation", record, plan.failures[change.call_id])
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
        out: list[Outgoing] = []
        with self._or_set_aside("extraction", record, out):
            out.append(keyed(topics.EXTRACTED, await self._extractor.answer(question)))
        await self._send(out)
        self.on_answer()

    async def _send(self, out: Sequence[Outgoing]) -> None:
        if out:
            await patiently(partial(self._backend.publisher.publish, out))

    @contextmanager
    def _or_set_aside(
        self, stage: Stage, record: ConsumerRecord, out: list[Outgoing]
    ) -> Iterator[None]:
        """A message that raises would raise again, so it goes aside and the rest go on."""
        try:
            yield
        except Refusal:
            raise
        except Exception as error:
            out.append(self._dead_letter(stage, record, error))

    def _dead_letter(self, stage: Stage, record: ConsumerRecord, error: Exception) -> Outgoing:
        topic = record.topic.removeprefix(self._steps.settings.prefix)
        letter = DeadLetter(
            topic=topic,
            position=f"{record.partition}:{record.offset}",
            call_id=record.key.decode(errors="replace") if record.key else None,
            cause=cause_of(error),
            received_at=_sent_at(record),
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
        self._metrics.dead_letters.labels(stage).inc()
        return Outgoing(topics.DEAD_LETTER, None, value, partition=0)


def _sent_at(record: ConsumerRecord) -> datetime:
    """Another producer's timestamp may be in the wrong unit, or missing."""
    return datetime.fromtimestamp(
        min(record.timestamp / 1000, time.time()) if record.timestamp > 0 else time.time(), UTC
    )


def _provider(record: ConsumerRecord) -> Provider | None:
    named = (dict(record.headers).get(PROVIDER_HEADER) or b"").decode(errors="replace")
    return cast(Provider, named) if named in get_args(Provider) else None


def _announcement(update: Update) -> Outgoing:
    state = update.after
    assert state and state.event and state.resolved
    topic = topics.OUTBOX if state.resolved.call.mode == "real" else topics.REHEARSAL_OUTBOX
    return Outgoing(topic, state.call_id, state.event.encode(), headers=_CLOUD_EVENT)
