"""One real broker that stands in for the managed services: their limits and ways to sign in."""

from pathlib import Path

import trustme
from confluent_kafka.admin import NewTopic
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)

from tests.support.kafka import ApacheKafka

PASSWORD = "a-kafka-password"
_MODULES = "org.apache.kafka.common.security"
_SASL = "listener.name.sasl_ssl"


def write_certificates(folder):
    def key_of(issued, encryption):
        key = load_pem_private_key(issued.private_key_pem.bytes(), None)
        return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, encryption)

    authority = trustme.CA()
    server, client = authority.issue_cert("127.0.0.1"), authority.issue_cert("ana.example")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    chain = server.cert_chain_pems[0].bytes()
    (folder / "server.pem").write_bytes(key_of(server, NoEncryption()) + chain)
    client.cert_chain_pems[0].write_to_path(folder / "client.pem")
    (folder / "client.key").write_bytes(key_of(client, BestAvailableEncryption(b"a-key-password")))


def managed_broker(folder, certificates, token_server):
    keys = folder / "jwks.json"
    keys.write_text(token_server.key_set())
    return ApacheKafka(
        folder,
        listeners={"SSL": "SSL", "SASL_SSL": "SASL_SSL"},
        plugin=Path(__file__).with_name("ManagedPolicy.java"),
        java_options=[f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={keys.as_uri()}"],
        properties={
            "message.max.bytes": 1_000_000,
            "create.topic.policy.class.name": "ManagedPolicy",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": certificates / "server.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": certificates / "ca.pem",
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
            f"{_SASL}.plain.sasl.jaas.config": (
                f'{_MODULES}.plain.PlainLoginModule required user_ana="{PASSWORD}";'
            ),
            **{
                f"{_SASL}.scram-sha-{bits}.sasl.jaas.config": (
                    f"{_MODULES}.scram.ScramLoginModule required;"
                )
                for bits in (256, 512)
            },
            f"{_SASL}.oauthbearer.sasl.jaas.config": (
                f"{_MODULES}.oauthbearer.OAuthBearerLoginModule required;"
            ),
            f"{_SASL}.oauthbearer.sasl.server.callback.handler.class": (
                f"{_MODULES}.oauthbearer.OAuthBearerValidatorCallbackHandler"
            ),
            # This release's default validator does not check a token's signature.
            "sasl.oauthbearer.jwt.validator.class": f"{_MODULES}.oauthbearer.BrokerJwtValidator",
            "sasl.oauthbearer.jwks.endpoint.url": keys.as_uri(),
            "sasl.oauthbearer.expected.audience": "kafka",
        },
        format_options=[
            f"--add-scram=SCRAM-SHA-{bits}=[name=ana,password={PASSWORD}]" for bits in (256, 512)
        ],
    )


def make_topic(broker, name, **config):
    admin = broker.admin()
    config = {key.replace("_", "."): value for key, value in config.items()}
    admin.create_topics([NewTopic(name, 1, 1, config=config)])[name].result()
