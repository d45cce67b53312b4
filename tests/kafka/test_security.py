"""Kafka over TLS and SASL, and Redis over TLS with a password, against the real servers."""

import shutil
import uuid

import pytest
import trustme
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)

from tests.support.calls import REFUSAL, retell
from tests.support.kafka import ApacheKafka, NoKafka
from tests.support.servers import Aftercall, RedisServer, free_port, run_aftercall

PASSWORD = "a-kafka-password"
_MODULES = "org.apache.kafka.common.security"


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    server = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    key = load_pem_private_key(server.private_key_pem.bytes(), None)
    pkcs8 = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (folder / "server.pem").write_bytes(pkcs8 + server.cert_chain_pems[0].bytes())
    return folder


@pytest.fixture(scope="module")
def broker(tmp_path_factory, certificates):
    try:
        secured = ApacheKafka(
            tmp_path_factory.mktemp("kafka"),
            listeners={"SSL": "SSL", "SASL_SSL": "SASL_SSL"},
            properties={
                "ssl.keystore.type": "PEM",
                "ssl.keystore.location": certificates / "server.pem",
                "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
                "listener.name.sasl_ssl.plain.sasl.jaas.config": (
                    f'{_MODULES}.plain.PlainLoginModule required user_ana="{PASSWORD}";'
                ),
                **{
                    f"listener.name.sasl_ssl.scram-sha-{bits}.sasl.jaas.config": (
                        f"{_MODULES}.scram.ScramLoginModule required;"
                    )
                    for bits in (256, 512)
                },
            },
            format_options=[
                f"--add-scram=SCRAM-SHA-{bits}=[name=ana,password={PASSWORD}]"
                for bits in (256, 512)
            ],
        )
    except NoKafka as reason:
        pytest.skip(str(reason))
    with secured:
        yield secured


@pytest.fixture(scope="module")
def redis_url(tmp_path_factory, certificates):
    binary = shutil.which("redis-server") or pytest.skip("Redis over TLS needs redis-server")
    port, pem = free_port(), str(certificates / "server.pem")
    options = ["--tls-port", str(port), "--tls-cert-file", pem, "--tls-key-file", pem]
    options += ["--tls-auth-clients", "no", "--requirepass", "a-redis-password"]
    with RedisServer(tmp_path_factory.mktemp("redis"), *options, binary=binary):
        yield f"rediss://:a-redis-password@127.0.0.1:{port}/0?ssl_ca_certs={certificates}/ca.pem"


@pytest.fixture
def secured(broker, redis_url, certificates):
    return {
        "kafka_brokers": f"127.0.0.1:{broker.ports['SASL_SSL']}",
        "kafka_security_protocol": "SASL_SSL",
        "kafka_username": "ana",
        "kafka_password": PASSWORD,
        "kafka_ca_file": certificates / "ca.pem",
        "redis_url": redis_url,
        "prefix": f"s{uuid.uuid4().hex[:8]}.",
        "partitions": 1,
    }


@pytest.mark.parametrize("mechanism", [None, "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_a_call_goes_through(secured, broker, mechanism, tmp_path):
    tls_alone = {
        "kafka_brokers": f"127.0.0.1:{broker.ports['SSL']}",
        "kafka_security_protocol": "SSL",
    }
    secured |= {"kafka_sasl_mechanism": mechanism} if mechanism else tls_alone
    with Aftercall(tmp_path, **secured) as served:
        served.post(retell(*REFUSAL))
        assert served.record("call_1")["headline"] == "not_interested"
    assert "-password" not in served.logs


@pytest.mark.parametrize("wrong", ["password", "authority", "redis password", "redis authority"])
def test_wrong_credentials_are_refused_and_not_repeated(secured, wrong, tmp_path):
    url = secured["redis_url"]
    secured |= {
        "password": {"kafka_password": "wrong-password"},
        "authority": {"kafka_ca_file": ""},
        "redis password": {"redis_url": url.replace("a-redis-password", "wrong-password")},
        "redis authority": {"redis_url": url.partition("?")[0]},
    }[wrong]
    done = run_aftercall("export", cwd=tmp_path, **secured)
    server = "Redis" if "redis" in wrong else "Kafka"
    assert (done.returncode, f"aftercall: {server}: " in done.stderr) == (1, True), done.stderr
    assert "-password" not in done.stderr
