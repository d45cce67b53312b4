import uuid

import pytest

from streams.state.store import Store
from tests.console.desk import REVIEWERS, Desk
from tests.support.servers import Aftercall


@pytest.fixture
async def store(redis_server):
    store = Store(redis_server.url, f"{uuid.uuid4().hex}.")
    yield store
    await store.close()


@pytest.fixture
def desk(store):
    return Desk(store)


@pytest.fixture
def local(desk):
    return desk.visitor()


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("console")
    with Aftercall(folder, reviewers=REVIEWERS, api_token="a-token", review_sample=0) as server:
        yield server
