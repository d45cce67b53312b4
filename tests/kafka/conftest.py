import uuid

import pytest

from tests.kafka.managed_broker import PASSWORD, managed_broker, write_certificates
from tests.support.kafka import NoKafka
from tests.support.oauth_server import OAuthServer


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    write_certificates(folder := tmp_path_factory.mktemp("tls"))
    return folder


@pytest.fixture(scope="session")
def token_server():
    with OAuthServer("ana", PASSWORD) as server:
        yield server


@pytest.fixture(scope="session")
def managed(tmp_path_factory, certificates, token_server):
    try:
        broker = managed_broker(tmp_path_factory.mktemp("kafka"), certificates, token_server)
    except NoKafka as reason:
        pytest.skip(str(reason))
    with broker:
        yield broker


@pytest.fixture
def on_managed(managed, redis_server):
    return {
        "kafka_brokers": managed.address,
        "redis_url": redis_server.url,
        "prefix": f"m{uuid.uuid4().hex[:8]}.",
        "partitions": 1,
    }
