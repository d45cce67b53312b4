"""From a webhook's due time to its event being read from the outbox, under a steady load."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from statistics import quantiles

import aiohttp
import uvloop
from confluent_kafka import TopicPartition

from aftercall.web.signatures import sign
from benchmarks.bench import OUTBOX, calls, median_and_each
from benchmarks.throughput import CALLS
from tests.support.kafka import spans
from tests.support.servers import SECRET

WARM_UP_S, MEASURED_S = 15, 20
ROLES = ("web", "redaction,extraction,resolution,aggregation")


def latency(bench):
    """At a third of what one worker can do, with the web role in a process of its own."""
    rounds = []
    for _ in range(bench.rounds):
        rate = round(bench.through_aftercall(CALLS).calls_a_second / 3)
        delays = quantiles(_delays_ms(bench, rate), n=100)
        rounds.append((rate, delays[49], delays[98]))
    rates, p50s, p99s = zip(*rounds, strict=True)
    yield median_and_each(rates, "webhooks/s")
    yield median_and_each(p50s, "ms at p50")
    yield median_and_each(p99s, "ms at p99")


def _delays_ms(bench, rate):
    messages = list(calls(rate * (WARM_UP_S + MEASURED_S)))
    with bench.fresh_prefix() as prefix, ExitStack() as stack:
        web, _ = [stack.enter_context(bench.worker(prefix, "--only", roles)) for roles in ROLES]
        pool = stack.enter_context(ThreadPoolExecutor(1))
        reading = pool.submit(_read_times, bench, prefix + OUTBOX, len(messages))
        due = uvloop.run(_post(web.url, messages, rate))
        read = reading.result()
    return [1000 * (read[call_id] - due[call_id]) for call_id, _ in messages[rate * WARM_UP_S :]]


async def _post(url, messages, rate):
    """Each is timed from when it was due, so that a slow reply cannot hide a queue behind it."""
    due, began = {}, time.perf_counter() + 1

    async def post(body):
        headers = sign("retell", SECRET, body, datetime.now(UTC))
        async with http.post(f"{url}/webhooks/retell", data=body, headers=headers) as reply:
            reply.raise_for_status()
            await reply.read()

    async with aiohttp.ClientSession() as http, asyncio.TaskGroup() as tasks:
        for n, (call_id, body) in enumerate(messages):
            due[call_id] = began + n / rate
            await asyncio.sleep(max(0, due[call_id] - time.perf_counter()))
            tasks.create_task(post(body))
    return due


def _read_times(bench, topic, count):
    read, deadline = {}, time.monotonic() + 300
    with closing(bench.kafka.reader(wait_ms=500)) as reader:
        reader.assign([TopicPartition(topic, n, 0) for n in spans(reader, topic)])
        while len(read) < count and time.monotonic() < deadline:
            if (message := reader.poll(0.1)) and not message.error():
                read.setdefault(message.key().decode(), time.perf_counter())
    return read
