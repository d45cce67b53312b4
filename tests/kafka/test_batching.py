"""faust_runtime/batching.py overrides Faust's internals. These fail when they change."""

import asyncio
import hashlib
import inspect
from contextlib import asynccontextmanager, closing

import aiokafka
import faust
import pytest
from confluent_kafka import TopicPartition
from faust.contrib.asgi import faust_app_running
from faust.tables import recovery
from faust.transport import consumer
from faust.transport.drivers import aiokafka as driver

from streams.kafka import topics
from streams.kafka.connection import open_admin, open_reader
from streams.kafka.faust_runtime import batching
from streams.kafka.faust_runtime.app import StageApp
from streams.kafka.topic_setup import create_missing
from streams.metrics import Metrics
from tests.support.calls import settings

LEANED_ON = [
    faust.App._new_transport,
    faust.App._on_partitions_revoked,
    consumer.Consumer.getmany,
    consumer.Consumer.force_commit,
    consumer.Consumer.on_partitions_revoked,
    consumer.Consumer._commit_livelock_detector.fun,
    consumer.Consumer._commit_tps,
    consumer.Consumer._drain_messages,
    consumer.ThreadDelegateConsumer.__init__,
    consumer.ThreadDelegateConsumer._getmany,
    consumer.ThreadDelegateConsumer.threadsafe_partitions_revoked,
    recovery.Recovery._resume_streams,
    driver.AIOKafkaConsumerThread._create_consumer,
    driver.AIOKafkaConsumerThread.getmany,
    driver.AIOKafkaConsumerThread._fetch_records,
]


def test_faust_is_as_it_was_when_the_overrides_were_written():
    source = "".join(map(inspect.getsource, LEANED_ON))
    digest = hashlib.sha256(source.encode()).hexdigest()[:16]
    assert digest == "a965b907b85c499b", (
        "read the changes, run the long fault drills, then update this"
    )


@pytest.fixture
async def shared(on_kafka):
    async with open_admin(shared := settings(**on_kafka | {"partitions": 2})) as admin:
        await create_missing(admin, shared)
    return shared


@asynccontextmanager
async def running(shared, handle):
    app = StageApp("redaction", shared, Metrics())

    @app.agent(app.source(topics.ENDED))
    async def agent(stream):
        await app.deliver(stream, handle)

    async with faust_app_running(app):
        yield app.delivery


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.05)


async def test_a_poll_that_faust_drops_still_reaches_the_agent_once(kafka, shared, monkeypatch):
    fetch, dropped, handled = batching._Consumer._getmany, [], []

    async def fetch_as_a_rebalance_begins(self, *arguments, **named):
        fetched = await fetch(self, *arguments, **named)
        if fetched and not dropped:
            dropped.append(fetched)
            self.stop_flow()
            asyncio.get_running_loop().call_later(0.5, self.resume_flow)
        return fetched

    async def handle(records):
        handled.extend(record.offset for record in records)

    monkeypatch.setattr(batching._Consumer, "_getmany", fetch_as_a_rebalance_begins)
    kafka.produce(shared.prefix + topics.ENDED, [("one-partition", "{}")] * 5)
    async with running(shared, handle):
        await until(lambda: len(handled) >= 5)
    assert dropped and handled == [0, 1, 2, 3, 4]


async def test_a_slow_batch_holds_back_the_commit_of_its_own_partitions_only(kafka, shared):
    topic, where, go_on = shared.prefix + topics.ENDED, {}, asyncio.Event()

    async def handle(records):
        where.update({record.value: record.partition for record in records})
        if records[0].value == b"slow":
            await go_on.wait()

    def committed(value):
        with closing(kafka.reader(f"{shared.prefix}aftercall-redaction")) as reader:
            return reader.committed([TopicPartition(topic, where[value])], 30)[0].offset

    async with running(shared, handle):
        for key, value in [("a", b"slow"), ("a", b"behind it"), ("d", b"elsewhere")]:
            kafka.produce(topic, [(key, value)])
            await until(lambda value=value: value in where)
        await until(lambda: committed(b"elsewhere") == 1)
        assert committed(b"slow") == 0
        go_on.set()
        await until(lambda: committed(b"slow") == 2)


async def test_the_first_stage_asks_the_broker_to_let_calls_gather(shared):
    async with running(shared, print) as delivery:
        fetcher = delivery.app.consumer._thread._consumer._fetcher
        assert (fetcher._fetch_max_wait_ms, fetcher._fetch_min_bytes) == (80, 256 * 1024)


async def test_a_spare_worker_with_no_partition_stays_in_its_group(shared):
    async with running(shared, print) as delivery:
        coordinator = delivery.app.consumer._thread._consumer._coordinator
        assert coordinator._max_poll_interval > 365 * 24 * 3600


async def test_a_batch_that_is_cancelled_by_accident_ends_the_worker(kafka, shared):
    async def handle(records):
        raise asyncio.CancelledError

    kafka.produce(shared.prefix + topics.ENDED, [("a", "{}")])
    async with running(shared, handle) as delivery:
        await until(lambda: delivery.failure)
    assert str(delivery.failure) == "a batch in redaction was cancelled"


async def test_a_reader_closes_while_it_waits_to_fetch_again(shared):
    failed = []

    async def broker_away(*arguments, **named):
        failed.append(True)
        raise aiokafka.errors.NodeNotReadyError

    async def read():
        async with open_reader(shared) as reader:
            reader.assign([partition := aiokafka.TopicPartition(shared.prefix + topics.ENDED, 0)])
            await reader.end_offsets([partition])
            reader._client.send = broker_away
            reader.seek(partition, 0)
            await until(lambda: failed)
        return "closed"

    assert await asyncio.gather(read(), return_exceptions=True) == ["closed"]
