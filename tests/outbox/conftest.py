"""One interface to an outbox in each mode, so that the same tests run on both."""

import json
import uuid

import pytest
from confluent_kafka import OFFSET_END, TopicPartition

from streams.clock import utc_now
from streams.embedded.backend import EmbeddedBackend
from streams.kafka.backend import open_kafka
from streams.metrics import Metrics
from streams.state.store import Store
from tests.support.calls import REFUSAL, decide, retell, settings


class Embedded:
    def __init__(self, backend):
        self.backend = backend

    async def announce(self, *call_ids):
        await self.backend.submit([await decide(retell(*REFUSAL, call_id=c)) for c in call_ids])

    async def expire_all(self):
        await self.backend.outbox.trim(utc_now(), "real")


class OnKafka:
    def __init__(self, backend, broker, prefix):
        self.backend, self._broker, self._topic = backend, broker, f"{prefix}dispositions.outbox"

    async def announce(self, *call_ids):
        self._broker.produce(self._topic, [(c, json.dumps({"subject": c})) for c in call_ids])

    async def expire_all(self):
        admin, ends = (
            self._broker.admin(),
            [TopicPartition(self._topic, n, OFFSET_END) for n in range(4)],
        )
        for deleted in admin.delete_records(ends).values():
            deleted.result()


@pytest.fixture
async def embedded(redis_server):
    store = Store(redis_server.url, f"t{uuid.uuid4().hex[:8]}.")
    yield Embedded(EmbeddedBackend(store, settings(), Metrics()))
    await store.close()


@pytest.fixture
async def kafka_outbox(kafka, on_kafka):
    async with open_kafka(settings(**on_kafka), create=True) as backend:
        yield OnKafka(backend, kafka, on_kafka["prefix"])


@pytest.fixture(params=["embedded", "kafka_outbox"])
def outbox(request):
    return request.getfixturevalue(request.param)
