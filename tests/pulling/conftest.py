import uuid

import pytest

from streams.clock import utc_now
from streams.embedded.backend import EmbeddedBackend
from streams.metrics import Metrics
from streams.state.store import Store
from tests.support.calls import settings


@pytest.fixture
async def backend(redis_server):
    store = Store(redis_server.url, f"t{uuid.uuid4().hex[:8]}.")
    yield EmbeddedBackend(store, settings(), Metrics(), utc_now)
    await store.close()


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr("aftercall.pulling.api._FIRST_WAIT_S", 0.002)
    monkeypatch.setattr("aftercall.pulling.api._LONGEST_BACKOFF_S", 0.01)
