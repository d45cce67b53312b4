"""The same messages through four hops that do nothing: `python -m benchmarks.baselines ENGINE ...`.

Both acknowledge safely: a message is committed only after the broker has confirmed its copy, and
only with all that came before it.
"""

import asyncio
import sys
from collections import defaultdict, deque
from itertools import pairwise

import uvloop

HOPS = ("calls.ended", "calls.redacted", "calls.extracted", "calls.resolved", "dispositions.outbox")
UNACKNOWLEDGED = 2048


async def stock_faust(broker, prefix):
    import faust
    from faust.contrib.asgi import faust_app_running

    app = faust.App(
        f"{prefix}faust",
        broker=f"kafka://{broker}",
        key_serializer="raw",
        value_serializer="raw",
        broker_commit_interval=0.5,
        broker_max_poll_records=100,
        producer_max_batch_size=262144,
        stream_buffer_maxsize=8192,
        stream_recovery_delay=0,
        stream_wait_empty=False,
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
    )
    for source, target in pairwise(app.topic(prefix + name) for name in HOPS):

        async def hop(stream, target=target):
            room, waiting = asyncio.Semaphore(UNACKNOWLEDGED), defaultdict(deque)

            def acknowledge(queue):
                while queue and queue[0][1].done():
                    event, confirmation = queue.popleft()
                    confirmation.result()
                    event.ack()
                    room.release()

            async for event in stream.noack().events():
                await room.acquire()
                queue = waiting[event.message.tp]
                confirmation = await target.send(key=event.key, value=event.value)
                queue.append((event, confirmation))
                confirmation.add_done_callback(lambda _, queue=queue: acknowledge(queue))

        app.agent(source, name=source.get_topic_name())(hop)

    async with faust_app_running(app):
        await asyncio.Event().wait()


async def bare_aiokafka(broker, prefix):
    from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

    async def hop(source, target):
        options = {"enable_auto_commit": False, "auto_offset_reset": "earliest"}
        async with AIOKafkaConsumer(
            source, bootstrap_servers=broker, group_id=source, **options
        ) as consumer:
            while True:
                if fetched := await consumer.getmany(timeout_ms=1000, max_records=500):
                    records = (record for records in fetched.values() for record in records)
                    await asyncio.gather(
                        *[await producer.send(target, r.value, r.key) for r in records]
                    )
                    await consumer.commit()

    async with AIOKafkaProducer(
        bootstrap_servers=broker,
        enable_idempotence=True,
        compression_type="snappy",
        linger_ms=2,
        max_batch_size=512 * 1024,
    ) as producer:
        await asyncio.gather(*(hop(prefix + a, prefix + b) for a, b in pairwise(HOPS)))


if __name__ == "__main__":
    engine, *arguments = sys.argv[1:]
    uvloop.run({"faust": stock_faust, "aiokafka": bare_aiokafka}[engine](*arguments))
