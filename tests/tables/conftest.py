"""The tables on a real server: the embedded Valkey's binary, or the one in TEST_REDIS_SERVER."""

import uuid

import pytest

from streams.embedded.backend import EmbeddedBackend
from streams.metrics import Metrics
from streams.state.store import Store
from tests.support.calls import NOW, settings


class StoppedClock:
    now = NOW

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return StoppedClock()


@pytest.fixture
async def store(redis_server):
    opened = Store(redis_server.url, f"t{uuid.uuid4().hex[:8]}.")
    yield opened
    await opened.close()


@pytest.fixture
def metrics():
    return Metrics()


@pytest.fixture
def backend(store, metrics, clock):
    return EmbeddedBackend(store, settings(), metrics, clock)
