"""Kafka over TLS, SASL and OAuth, and Redis over TLS with a password, against the real servers."""

import shutil
import uuid

import pytest
from aiokafka.errors import KafkaConnectionError

from streams.errors import Refusal, Unavailable
from streams.kafka import oauth
from streams.kafka.connection import broker_faults, open_admin
from streams.kafka.topic_setup import create_missing
from tests.kafka.managed_broker import PASSWORD
from tests.support.calls import REFUSAL, retell, settings
from tests.support.oauth_server import OAuthServer
from tests.support.servers import Aftercall, RedisServer, free_port, run_aftercall


@pytest.fixture(scope="module")
def redis_url(tmp_path_factory, certificates):
    binary = shutil.which("redis-server") or pytest.skip("Redis over TLS needs redis-server")
    port, pem = free_port(), str(certificates / "server.pem")
    options = ["--tls-port", str(port), "--tls-cert-file", pem, "--tls-key-file", pem]
    options += ["--tls-auth-clients", "no", "--requirepass", "a-redis-password"]
    with RedisServer(tmp_path_factory.mktemp("redis"), *options, binary=binary):
        yield f"rediss://:a-redis-password@127.0.0.1:{port}/0?ssl_ca_certs={certificates}/ca.pem"


@pytest.fixture
def secured(managed, redis_url, certificates):
    return {
        "kafka_brokers": f"127.0.0.1:{managed.ports['SASL_SSL']}",
        "kafka_security_protocol": "SASL_SSL",
        "kafka_username": "ana",
        "kafka_password": PASSWORD,
        "kafka_ca_file": certificates / "ca.pem",
        "redis_url": redis_url,
        "prefix": f"s{uuid.uuid4().hex[:8]}.",
        "partitions": 1,
    }


@pytest.fixture
def ways(managed, certificates, token_server, tmp_path):
    """What each way of signing in changes in `secured`."""
    (tmp_path / "token").write_text(token_server.token() + "\n")
    bearer = {"kafka_sasl_mechanism": "OAUTHBEARER"}
    return {
        **{m: {"kafka_sasl_mechanism": m} for m in ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")},
        "token server": bearer
        | {"kafka_oauth_token_url": token_server.url, "kafka_oauth_extensions": "pool=one"},
        "token file": bearer | {"kafka_oauth_token_file": tmp_path / "token", "kafka_password": ""},
        "certificate": {
            "kafka_brokers": f"127.0.0.1:{managed.ports['SSL']}",
            "kafka_security_protocol": "SSL",
            "kafka_cert_file": certificates / "client.pem",
            "kafka_key_file": certificates / "client.key",
            "kafka_key_password": "a-key-password",
        },
    }


@pytest.mark.parametrize("way", ["certificate", "SCRAM-SHA-512", "token server"])
def test_a_call_goes_through(secured, ways, way, tmp_path):
    """One for each kind of credential that Faust has."""
    with Aftercall(tmp_path, **secured | ways[way]) as served:
        served.post(retell(*REFUSAL))
        assert served.record("call_1")["headline"] == "not_interested"
    assert "-password" not in served.logs


@pytest.mark.parametrize("way", ["PLAIN", "SCRAM-SHA-256", "token file"])
async def test_the_broker_lets_us_in(secured, ways, way):
    async with open_admin(settings(**secured | ways[way])) as admin:
        assert (await admin.describe_cluster())["brokers"]


@pytest.mark.parametrize(
    ("way", "wrong", "cause"),
    [
        ("certificate", {"kafka_cert_file": None, "kafka_key_file": None}, "Kafka: "),
        ("certificate", {"kafka_key_password": None}, "AFTERCALL_KAFKA_KEY_PASSWORD"),
        ("token server", {"kafka_password": "wrong-password"}, "the OAuth server answered 401"),
        ("token file", {}, "Kafka: "),
    ],
)
async def test_it_keeps_others_out_and_we_name_the_cause(
    secured, ways, way, wrong, cause, tmp_path
):
    with OAuthServer("ana", PASSWORD) as stranger:
        (tmp_path / "token").write_text(stranger.token())
    with pytest.raises((Refusal, Unavailable), match=cause):
        async with open_admin(settings(**secured | ways[way] | wrong)) as admin:
            with broker_faults():
                await admin.describe_cluster()


async def test_a_token_is_shared_then_renewed_and_used_until_it_expires_if_it_cannot_be(
    monkeypatch,
):
    now = 0
    monkeypatch.setattr(oauth, "monotonic", lambda: now)
    with OAuthServer("ana", PASSWORD) as server:
        signing_in = settings(
            kafka_security_protocol="SASL_SSL",
            kafka_sasl_mechanism="OAUTHBEARER",
            kafka_username="ana",
            kafka_password=PASSWORD,
            kafka_oauth_token_url=server.url,
            kafka_oauth_scope="kafka",
        )

        async def token():
            return await oauth.token_provider(signing_in).token()

        first = await token()
        assert await token() == first
        assert server.granted == [{"grant_type": "client_credentials", "scope": "kafka"}]
        now, server.down = 3000, True
        assert await token() == first
        now = 3600
        with pytest.raises(KafkaConnectionError, match="answered 503"):
            await token()
        server.down = False
        assert await token() != first


@pytest.mark.parametrize("wrong", ["password", "authority", "redis password", "redis authority"])
async def test_wrong_credentials_are_refused_and_not_repeated(secured, wrong, tmp_path):
    async with open_admin(right := settings(**secured)) as admin:
        await create_missing(admin, right)
    url = secured["redis_url"]
    secured |= {
        "password": {"kafka_password": "wrong-password"},
        "authority": {"kafka_ca_file": ""},
        "redis password": {"redis_url": url.replace("a-redis-password", "wrong-password")},
        "redis authority": {"redis_url": url.partition("?")[0]},
    }[wrong]
    done = run_aftercall("export", cwd=tmp_path, **secured)
    server = "Redis" if "redis" in wrong else "Kafka"
    assert (done.returncode, f"aftercall: {server}" in done.stderr) == (1, True), done.stderr
    assert "-password" not in done.stderr
