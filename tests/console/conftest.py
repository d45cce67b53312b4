import uuid

import pytest

from streams.state.store import Store
from tests.console.client import Console


@pytest.fixture
async def store(redis_server):
    store = Store(redis_server.url, f"{uuid.uuid4().hex}.")
    yield store
    await store.close()


@pytest.fixture
def console(store):
    return Console(store)


@pytest.fixture
def local(console):
    return console.client()
