"""The Kafka backend: whatever is accepted goes to a topic, and Redis only shows the result."""

from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime
from itertools import chain

from aiokafka import TopicPartition

from schemas.call import Call, Mode
from schemas.messages import CallMessage, Change, DeadLetter, Order, Redacted
from schemas.numbers import ListBatch
from schemas.providers.phones import spellings
from schemas.review import Review
from schemas.rules import Rule
from streams.backend import Arrival
from streams.errors import Refusal
from streams.kafka import list_log, raw_calls, topic_setup, topics
from streams.kafka.connection import broker_faults, open_admin, open_reader
from streams.kafka.dead_letters import provider_header, sent_again
from streams.kafka.deliveries import KafkaDeliveries
from streams.kafka.outbox import KafkaOutbox
from streams.kafka.publisher import Outgoing, Publisher, open_publisher
from streams.kafka.state_log import StateLog, pages
from streams.kafka.topic_checks import size_limit, topic_problems
from streams.kafka.unread import UnreadCalls
from streams.outbox import EventPage
from streams.problems import heed
from streams.settings import PipelineSettings
from streams.state.deliveries import Deliveries
from streams.state.do_not_call import StoredEntry
from streams.state.filling import fill_indexes
from streams.state.store import Store
from streams.state.tables import Tables


def keyed(topic: str, message: Change | CallMessage) -> Outgoing:
    return Outgoing(topic, message.call_id, message.__pydantic_serializer__.to_json(message))


class KafkaBackend:
    searches_backlog = False

    def __init__(
        self,
        settings: PipelineSettings,
        tables: Tables,
        publisher: Publisher,
        states: StateLog,
        outbox: KafkaOutbox,
        deliveries: Deliveries,
    ) -> None:
        self.tables = tables
        self.publisher = publisher
        self.states = states
        self.deliveries = deliveries
        self.unread = UnreadCalls(settings)
        self._outbox = outbox
        self._settings = settings

    async def accept(self, arrivals: Sequence[Arrival]) -> None:
        messages = []
        for call in (arrival.call for arrival in arrivals):
            self.publisher.limit.admit(value := raw_calls.encode(call))
            headers = provider_header(call.provider)
            messages.append(Outgoing(topics.ENDED, call.call_id, value, headers=headers))
        await self.publisher.publish(messages)

    def check_size(self, call: Call) -> None:
        self.publisher.limit.admit(raw_calls.encode(call))

    async def release(self, calls: Sequence[Redacted]) -> None:
        await self.publisher.publish(keyed(topics.REDACTED, call) for call in calls)

    async def submit(self, changes: Sequence[Change]) -> None:
        await self.publisher.publish(
            keyed(topics.REVIEWED if isinstance(change, Review) else topics.RESOLVED, change)
            for change in changes
        )

    async def erase(self, call_ids: Collection[str]) -> None:
        await self.submit([Order(kind="erase", call_id=call_id) for call_id in call_ids])

    async def unfinished_erasures(self) -> set[str]:
        return set()  # An order that is in Kafka is carried out without being given again.

    async def calls_to(self, phone: str) -> set[str]:
        await self.catch_up()  # A Redis that is behind would hide some.
        return await self.tables.calls_to(spellings(phone, self._settings.region))

    async def events(self, after: str, mode: Mode, limit: int) -> EventPage:
        return await self._outbox.page(after, mode, limit)

    async def save_rule(self, rule: Rule) -> None:
        await self.states.save_rule(rule)

    async def dead_letters(self, *, rerun: bool = False) -> AsyncIterator[DeadLetter]:
        """A consumer group's offset remembers which have been run again."""
        prefix = self._settings.prefix
        partition = TopicPartition(prefix + topics.DEAD_LETTER, 0)
        async with open_reader(self._settings, f"{prefix}aftercall-replay") as reader:
            reader.assign([partition])
            with broker_faults():
                start = await reader.position(partition)
                end = (await reader.end_offsets([partition]))[partition]
            async for records, position in pages(reader, partition, start, end):
                # One that fails again comes back past `end`, and waits for the next replay.
                letters = [
                    DeadLetter.model_validate_json(r.value) for r in records if r.offset < end
                ]
                if rerun:
                    await self.publisher.publish(map(sent_again, letters))
                    with broker_faults():
                        await reader.commit({partition: min(position, end)})
                for letter in letters:
                    yield letter

    async def add_to_list(self, batches: Iterable[ListBatch]) -> None:
        await self.states.change_list(map(list_log.batch_message, batches))

    async def remove_from_list(self, entries: Sequence[StoredEntry]) -> None:
        await self.states.change_list(chain.from_iterable(map(list_log.tombstones, entries)))

    async def oldest_unread(self, now: datetime) -> datetime | None:
        return await self.unread.oldest(now)

    async def catch_up(self) -> None:
        await self.states.catch_up()
        await fill_indexes(self.tables.store)

    async def rebuild(self, *, force: bool) -> int:
        """Workers may go on running: they wait, then help."""
        if not force and await self.states.redis_is_ahead():
            raise Refusal(
                "Redis holds calls that Kafka does not, and a rebuild would lose them. "
                "Check the brokers and the prefix, or pass --force"
            )
        await self.states.writer.wipe()
        return await self.states.catch_up()

    async def check(self) -> None:
        await self.states.ends()


@asynccontextmanager
async def open_kafka(
    settings: PipelineSettings, *, create: bool = False
) -> AsyncIterator[KafkaBackend]:
    assert settings.redis_url is not None
    async with open_admin(settings) as admin:
        await topic_setup.create_missing(admin, settings, first_use=create)
        facts = await topic_setup.describe_when_known(admin, settings)
    if create:  # Other commands go on, since they are how data is got out of a bad set-up.
        heed(topic_problems(facts, settings))
    async with AsyncExitStack() as stack:
        store = Store(settings.redis_url.get_secret_value(), settings.prefix)
        stack.push_async_callback(store.close)
        tables = Tables(store, from_log=True)
        limit = size_limit(facts, settings)
        publisher = await stack.enter_async_context(open_publisher(settings, limit))
        counts = {name: await publisher.partition_count(name) for name in topics.layouts(settings)}
        reader = await stack.enter_async_context(open_reader(settings))
        states = StateLog(settings, tables, publisher, reader, counts[topics.STATE])
        outbox = KafkaOutbox(settings, counts, stack)
        deliveries = KafkaDeliveries(settings, store, states.writer, publisher, stack)
        backend = KafkaBackend(settings, tables, publisher, states, outbox, deliveries)
        stack.push_async_callback(backend.unread.close)
        yield backend
