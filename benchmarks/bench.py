"""The broker, the calls, and the stopwatch that every measurement shares."""

import time
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import cycle, islice
from statistics import median

import orjson
import psutil
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewTopic, OffsetSpec

from aftercall.commands.rehearsal import rehearsal_calls
from tests.support.calls import WRONG_NUMBER, retell
from tests.support.servers import Aftercall, wait_for

PARTITIONS = 12
ENDED, OUTBOX = "calls.ended", "dispositions.outbox"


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


def median_and_each(figures, unit, form=",.0f"):
    """As in "365 calls/s (356, 376, 365)"."""
    each = ", ".join(format(figure, form) for figure in figures)
    return f"{median(figures):{form}} {unit} ({each})"


@dataclass
class Run:
    calls_a_second: float
    cpu_ms_a_call: float
    seconds: float
    peak_mb: float


@dataclass
class Bench:
    kafka: object
    redis: object
    folder: object
    rounds: int

    @contextmanager
    def fresh_prefix(self, topics=()):
        """With these topics made, for programs that do not make their own."""
        prefix, admin = f"b{uuid.uuid4().hex[:8]}.", self.kafka.admin()
        for topic in topics:
            [made] = admin.create_topics([NewTopic(prefix + topic, PARTITIONS, 1)]).values()
            made.result()
        yield prefix
        ours = [name for name in admin.list_topics(timeout=30).topics if name.startswith(prefix)]
        for deleted in admin.delete_topics(ours).values():
            deleted.result()
        self.redis.client().flushall()

    def worker(self, prefix, *arguments, **settings):
        stores = {"kafka_brokers": self.kafka.address, "redis_url": self.redis.url}
        return Aftercall(self.folder, *arguments, prefix=prefix, **stores, **settings)

    def through_aftercall(self, count, only=None, **settings):
        with self.fresh_prefix() as prefix, self.worker(prefix, **settings) as worker:
            return self.time(prefix, calls(count, only), [worker.process])

    def time(self, prefix, messages, processes):
        """Each program is timed alike, with all of its work and none of its starting up.

        One call goes through, to show that it is ready. It is then paused while the backlog goes
        in, and the clock runs from its waking to the outbox's last event.
        """
        messages, admin, peak = list(messages), self.kafka.admin(), 0
        watched = [psutil.Process(process.pid) for process in processes]
        ends = {TopicPartition(prefix + OUTBOX, n): OffsetSpec.latest() for n in range(PARTITIONS)}

        def announced():
            nonlocal peak
            peak = max(peak, *(process.memory_info().rss for process in watched))
            return sum(future.result().offset for future in admin.list_offsets(ends).values())

        def clocks():
            return time.perf_counter(), sum(sum(p.cpu_times()[:2]) for p in watched)

        self.kafka.produce(prefix + ENDED, [("call_1", orjson.dumps(retell(*WRONG_NUMBER)))])
        wait_for(lambda: self.kafka.read(prefix + OUTBOX), 120, 0.2)
        for process in watched:
            process.suspend()
        self.kafka.produce(prefix + ENDED, messages)
        began, cpu_before = clocks()
        for process in watched:
            process.resume()
        wait_for(lambda: announced() > len(messages), 900, 0.05)
        ended, cpu_after = clocks()
        return Run(
            calls_a_second=len(messages) / (ended - began),
            cpu_ms_a_call=1000 * (cpu_after - cpu_before) / len(messages),
            seconds=ended - began,
            peak_mb=peak / 1e6,
        )
