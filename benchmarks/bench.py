"""The broker, the calls, and the stopwatch that every measurement shares."""

import time
import uuid
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import cycle, islice

import orjson
import psutil
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewTopic, OffsetSpec

from aftercall.rehearsal import rehearsal_calls
from tests.support.kafka import spans
from tests.support.servers import Aftercall, wait_for

PARTITIONS = 12
FIRST_HOP, OUTBOX = "calls.redacted", "dispositions.outbox"


def unanswered(call):
    return not call["transcript_object"]


def answered(call):
    """A conversation, about 200 words on average; not a mailbox's greeting."""
    return (
        not unanswered(call)
        and not call["call_analysis"]["in_voicemail"]
        and "reached" not in call["disconnection_reason"]
    )


def calls(count, only=None):
    """Pairs of id and body: three in five unanswered and the rest answered, or `only` one kind."""

    def of_kind(kind, seed):
        made = rehearsal_calls(count * 20, seed=seed, now=datetime.now(UTC), rehearsal=False)
        return (body for body in made if kind(body["call"]))

    silent, spoken = of_kind(only or unanswered, 1), of_kind(only or answered, 2)
    for source in islice(cycle([silent, spoken, silent, spoken, silent]), count):
        body = next(source)
        yield body["call"]["call_id"], orjson.dumps(body)


@dataclass
class Run:
    calls_a_second: float
    # After the first tenth. Right only where a late stage, such as the model, sets the pace.
    steady_calls_a_second: float
    cpu_ms_a_call: float
    seconds: float
    peak_mb: float


@dataclass
class Bench:
    kafka: object
    redis: object
    folder: object
    rounds: int

    def backlog(self, messages, topics=("calls.ended", FIRST_HOP, OUTBOX), partitions=PARTITIONS):
        """A fresh prefix, with `messages` waiting in the first of its topics."""
        prefix, admin = f"b{uuid.uuid4().hex[:8]}.", self.kafka.admin()
        made = admin.create_topics([NewTopic(prefix + topic, partitions, 1) for topic in topics])
        for future in made.values():
            future.result()
        self.kafka.produce(prefix + topics[0], messages)
        return prefix

    def clear(self, prefix):
        admin = self.kafka.admin()
        ours = [name for name in admin.list_topics(timeout=30).topics if name.startswith(prefix)]
        for future in admin.delete_topics(ours).values():
            future.result()
        self.redis.client().flushall()

    def worker(self, prefix, *arguments, **settings):
        stores = {"kafka_brokers": self.kafka.address, "redis_url": self.redis.url}
        return Aftercall(self.folder, *arguments, prefix=prefix, **stores, **settings)

    def through_aftercall(self, count, only=None, **settings):
        prefix = self.backlog(calls(count, only))
        with ExitStack() as stack:
            stack.callback(self.clear, prefix)
            worker = self.worker(prefix, **settings).spawn()
            stack.callback(worker.stop)
            return self.time(prefix, count, [worker.process])

    def time(self, prefix, count, processes):
        """From the first hop's first output to the outbox's last, so that all the work is in it."""
        watched = [psutil.Process(process.pid) for process in processes]
        admin, peak = self.kafka.admin(), 0

        def reach(topic, target):
            ends = {
                TopicPartition(prefix + topic, n): OffsetSpec.latest() for n in range(PARTITIONS)
            }
            with closing(self.kafka.reader()) as reader:
                spans(reader, prefix + topic)

            def arrived():
                nonlocal peak
                peak = max(peak, *(process.memory_info().rss for process in watched))
                total = sum(future.result().offset for future in admin.list_offsets(ends).values())
                return total if total >= target else None

            seen = wait_for(arrived, 900, 0.1)
            return seen, time.perf_counter(), sum(sum(p.cpu_times()[:2]) for p in watched)

        _, began, cpu_before = reach(FIRST_HOP, 1)
        filled, filled_at, _ = reach(OUTBOX, count // 10)
        _, ended, cpu_after = reach(OUTBOX, count)
        return Run(
            calls_a_second=count / (ended - began),
            steady_calls_a_second=(count - filled) / (ended - filled_at),
            cpu_ms_a_call=1000 * (cpu_after - cpu_before) / count,
            seconds=ended - began,
            peak_mb=peak / 1e6,
        )
