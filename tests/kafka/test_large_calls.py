"""A large call is made to hang in one step, and an ordinary call that came after it must finish."""

import asyncio
import json
import threading
import time

import pytest
from aiokafka import ConsumerRecord

from schemas.providers import read_call
from streams.backend import Arrival
from streams.clock import utc_now
from streams.kafka import topics
from streams.kafka.backend import open_kafka
from streams.kafka.handlers import Handlers
from streams.metrics import Metrics
from streams.modes import open_pipeline
from streams.pipeline import ROLES
from streams.stages import Stages
from streams.steps import Steps
from tests.support.calls import REFUSAL, retell, settings

LARGE = retell(*["U: we went over the fees once again, all of them"] * 600, call_id="large")
ORDINARY = retell(*REFUSAL, call_id="ordinary")


@pytest.fixture
def hang(monkeypatch):
    """Makes a step wait on the large call. Gives the events for its start and its release."""
    began, released = threading.Event(), threading.Event()

    def hang_in(name):
        step = getattr(Steps, name)

        def slow(steps, value, *rest):
            if value.call_id == "large":
                assert threading.current_thread() is not threading.main_thread()
                began.set()
                released.wait(30)
            return step(steps, value, *rest)

        monkeypatch.setattr(Steps, name, slow)
        return began, released

    yield hang_in
    released.set()


async def until(condition):
    async with asyncio.timeout(20):
        while not await condition():
            await asyncio.sleep(0.02)


@pytest.mark.parametrize("step", ["redact", "listen", "resolve"])
async def test_embedded(step, hang, tmp_path):
    began, released = hang(step)
    async with open_pipeline(settings(data_dir=tmp_path), ROLES, None, Metrics()) as pipeline:
        backend, running = pipeline.backend, asyncio.create_task(pipeline.run())
        accepting = asyncio.create_task(backend.accept([Arrival(b"", read_call(LARGE))]))
        assert await asyncio.to_thread(began.wait, 20)
        await backend.accept([Arrival(b"", read_call(ORDINARY))])
        await until(lambda: backend.tables.state("ordinary"))
        assert await backend.tables.state("large") is None

        released.set()
        await accepting
        await until(lambda: backend.tables.state("large"))
        running.cancel()
        await asyncio.wait([running])


async def test_on_kafka_even_within_one_poll(managed, on_managed, hang):
    _, released = hang("redact")
    chosen, metrics, now_ms = settings(**on_managed), Metrics(), time.time() * 1000
    poll = [
        ConsumerRecord(
            topics.ENDED, 0, n, now_ms, 0, None, json.dumps(body).encode(), None, 0, 0, ()
        )
        for n, body in enumerate([LARGE, ORDINARY])
    ]

    async def passed_on():
        messages = await asyncio.to_thread(managed.read, chosen.prefix + topics.REDACTED)
        return [message.key() for message in messages]

    async with open_kafka(chosen, create=True) as kafka:
        handlers = Handlers(kafka, Stages(Steps(chosen), metrics), metrics, utc_now)
        handling = asyncio.create_task(handlers.redact(poll, topics.REDACTED, topics.EXTRACTED))
        await until(passed_on)
        assert not handling.done()  # Or the large call's offset could be committed.
        released.set()
        await handling
    assert await passed_on() == [b"ordinary", b"large"]
