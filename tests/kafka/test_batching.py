"""streams/kafka/batching.py overrides Faust's internals. This fails when they change."""

import asyncio
import hashlib
import inspect

import faust
from faust.contrib.asgi import faust_app_running
from faust.transport import consumer

from streams.kafka import batching, topics, topology
from streams.metrics import Metrics
from tests.support.calls import settings

LEANED_ON = [
    faust.App._new_transport,
    faust.App._on_partitions_revoked,
    consumer.Consumer.getmany,
    consumer.Consumer.ack,
    consumer.Consumer.perform_seek,
    consumer.Consumer.on_partitions_revoked,
    consumer.Consumer._new_offset,
    consumer.Consumer._drain_messages,
    consumer.Consumer._filter_committable_offsets,
    consumer.ThreadDelegateConsumer._getmany,
]


def test_faust_is_as_it_was_when_the_overrides_were_written():
    source = "".join(map(inspect.getsource, LEANED_ON))
    digest = hashlib.sha256(source.encode()).hexdigest()[:16]
    assert digest == "0bd5ea71c54127f4", (
        "read the changes, run the long fault drills, then update this"
    )


async def test_records_that_faust_drops_before_the_first_commit_are_fetched_again(
    kafka, on_kafka, monkeypatch
):
    shared, fetch, dropped, handled = settings(**on_kafka), batching._Consumer._getmany, [], set()

    async def fetch_as_a_rebalance_begins(self, *arguments, **named):
        fetched = await fetch(self, *arguments, **named)
        if fetched and not dropped:
            dropped.append(fetched)
            self.stop_flow()
            asyncio.get_running_loop().call_later(0.5, self.resume_flow)
        return fetched

    async def handle(records):
        handled.update(record.offset for record in records)

    monkeypatch.setattr(batching._Consumer, "_getmany", fetch_as_a_rebalance_begins)
    await topics.create_missing(shared)
    kafka.produce(shared.prefix + topics.ENDED, [("one-partition", "{}")] * 5)
    delivery = topology.build("redaction", {topics.ENDED: handle}, shared, Metrics())
    async with faust_app_running(delivery.app), asyncio.timeout(60):
        while len(handled) < 5:
            await asyncio.sleep(0.05)
    assert dropped and handled == set(range(5))
