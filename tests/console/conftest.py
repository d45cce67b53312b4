import uuid

import pytest

from streams.state.store import Store
from tests.console.client import REVIEWERS, Console
from tests.support.servers import Aftercall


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


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("console")
    with Aftercall(folder, reviewers=REVIEWERS, api_token="a-token", review_sample=0) as server:
        yield server
