"""The Faust agents on a real broker."""

import json
import signal
import uuid
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from confluent_kafka.admin import ConfigResource

from aftercall.commands.rehearsal import rehearsal_calls
from tests.support.calls import REFUSAL, UNCLEAR, WRONG_NUMBER, long_call, retell
from tests.support.kafka import MockKafka
from tests.support.openai_server import OpenAIServer, answer
from tests.support.servers import Aftercall, RedisServer, wait_for

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_signed_webhook_reaches_kafkas_own_console_consumer_and_the_gauge(
    kafka, on_kafka, tmp_path
):
    with Aftercall(tmp_path, **on_kafka) as served:
        assert served.post(retell(*WRONG_NUMBER, ended=datetime.now(UTC))).status_code == 200
        printed = kafka.tool(
            "org.apache.kafka.tools.consumer.ConsoleConsumer",
            *("--bootstrap-server", kafka.address, "--from-beginning", "--max-messages", 1),
            *("--topic", on_kafka["prefix"] + "dispositions.outbox", "--timeout-ms", 60_000),
        )
        event = json.loads(printed)
        assert (event["type"], event["subject"]) == ("aftercall.disposition.v1", "call_1")
        assert (event["data"]["headline"], "turns" in event["data"]) == ("wrong_number", False)
        assert served.metric("aftercall_d2_calls", party="WRONG_PERSON", mode="real") == 1

        review = {"corrections": {"d2Party": "GATEKEEPER"}, "base_revision": 1}
        assert served.http.post("/api/calls/call_1/review", json=review).json()["revision"] == 2
        assert served.metric("aftercall_d2_calls", party="GATEKEEPER", mode="real") == 1

        served.post(long_call("long"))
        assert len(served.record("long")["turns"]) == 2400
        served.post(retell(*REFUSAL, call_id="rehearsed", metadata={"rehearsal": True}))
        served.record("rehearsed")

    def calls_in(topic):
        return sorted(message.key().decode() for message in kafka.read(on_kafka["prefix"] + topic))

    for hop in ("ended", "redacted", "extracted"):
        assert calls_in(f"calls.{hop}") == ["call_1", "long", "rehearsed"]
    assert calls_in("calls.reviewed") == ["call_1"]
    assert calls_in("dispositions.outbox") == ["call_1", "call_1", "long"]
    assert calls_in("dispositions.outbox.rehearsal") == ["rehearsed"]
    assert kafka.backlog(on_kafka["prefix"]) == 0  # The drain committed everything.

    admin = kafka.admin()
    state = ConfigResource("topic", on_kafka["prefix"] + "calls.state")
    assert admin.describe_configs([state])[state].result()["cleanup.policy"].value == "compact"


def test_the_pipeline_runs_on_the_mock_cluster_which_needs_no_java(redis_server, tmp_path):
    broker, prefix = MockKafka(), f"m{uuid.uuid4().hex[:8]}."
    settings = {"kafka_brokers": broker.address, "redis_url": redis_server.url, "prefix": prefix}
    with Aftercall(tmp_path, **settings) as served:
        served.post(retell(*WRONG_NUMBER))
        [message] = wait_for(lambda: broker.read(f"{prefix}dispositions.outbox"))
    assert json.loads(message.value())["data"]["headline"] == "wrong_number"


def test_the_same_calls_give_the_same_records_in_all_three_ways_to_run(on_kafka, tmp_path):
    generated = rehearsal_calls(150, seed=3, now=datetime.now(UTC), rehearsal=False)
    (tmp_path / "calls.jsonl").write_text("\n".join(map(json.dumps, generated)))
    files = [tmp_path / "calls.jsonl", EXAMPLES / "calls", EXAMPLES / "labelled/who-answered.jsonl"]

    with OpenAIServer(lambda body: answer(interest="INTERESTED", quote="the")) as server:
        model = {"openai_api_key": "k", "openai_base_url": server.base_url, "analysis_wait_s": 1}
        embedded, faust = Aftercall(tmp_path, **model), Aftercall(tmp_path, **model, **on_kafka)
        ran = embedded.command("run", "--json", *files)
        expected = [json.loads(line) for line in ran.stdout.splitlines()]
        assert len(expected) > 350 and server.requests

        for served in (embedded, faust):
            with served:
                assert served.command("send", *files).returncode == 0
                for record in expected:
                    wait_for(partial(agrees, served, record), 20)


def agrees(served, record):
    """The first to arrive of a call's two events may have had a revision of its own."""
    return served.record(record["call_id"]) | {"revision": 1} == record


def test_a_malformed_message_is_set_aside_with_its_cause_and_can_be_run_again(
    kafka, on_kafka, tmp_path
):
    prefix = on_kafka["prefix"]
    bodies = [retell(*REFUSAL), {"event": "call_ended", "call": {"transcript": "User: zebra"}}]
    bodies.append(retell(*REFUSAL, call_id="call_2"))
    with Aftercall(tmp_path, **on_kafka) as served:
        kafka.produce(prefix + "calls.ended", [("one-partition", json.dumps(b)) for b in bodies])
        served.record("call_1"), served.record("call_2")
        [letter] = [json.loads(m.value()) for m in kafka.read(prefix + "calls.dead-letter")]
        assert ("call_id" in letter["cause"], json.loads(letter["payload"])) == (True, bodies[1])
        assert served.metric("aftercall_dead_letters_total") == 1

        # One that an earlier release could not read, and this one can.
        mended = letter | {"payload": json.dumps(retell(*REFUSAL, call_id="call_3"))}
        kafka.produce(prefix + "calls.dead-letter", [(None, json.dumps(mended))])
        listed = served.command("replay")
        assert (len(listed.stdout.splitlines()), "zebra" in listed.stdout + served.logs) == (
            2,
            False,
        )
        assert served.command("replay", "--dead-letters").stderr == "2 dead letters sent again\n"
        served.record("call_3")
        wait_for(lambda: served.command("replay").stderr == "1 dead letter\n")


def test_roles_run_apart_and_a_silent_model_holds_up_no_call_without_it(on_kafka, tmp_path):
    with OpenAIServer(delay_s=600) as server:
        model = {"openai_api_key": "k", "openai_base_url": server.base_url, "model_timeout_s": 600}
        rest = Aftercall(tmp_path, "--only", "web,redaction,resolution,aggregation", **on_kafka)
        extraction = Aftercall(tmp_path, "--only", "extraction", **on_kafka, **model)
        with rest:
            rest.post(retell(*UNCLEAR, call_id="asked"))
            rest.post(retell(*WRONG_NUMBER, call_id="wrong"))
            rest.post(retell(call_id="busy", disconnection_reason="dial_busy"))
            rest.record("busy")
            wait_for(
                lambda: rest.metric("aftercall_consumer_lag_messages", stage="extraction") == 2
            )
            with extraction:
                rest.record("wrong")
                assert rest.http.get("/api/calls/asked").status_code == 404
                assert extraction.post(retell()).status_code == 404
                server.__exit__()


def test_webhooks_outlast_redis_and_get_503_without_the_broker(kafka, on_kafka, tmp_path):
    redis = RedisServer(tmp_path / "redis")
    with (
        redis,
        Aftercall(tmp_path, **on_kafka | {"redis_url": redis.url, "webhook_hold_s": 3}) as served,
    ):
        redis.stop()
        assert served.post(retell(*REFUSAL)).status_code == 200
        assert served.http.get("/readyz").json()["tables"] is False
        assert served.http.get("/readyz?for=webhooks").status_code == 200
        assert (served.metric("aftercall_store_up"), served.metric("aftercall_d2_calls")) == (
            0,
            None,
        )
        redis.start()
        served.record("call_1")

        kafka.process.send_signal(signal.SIGSTOP)
        try:
            unconfirmed = served.post(retell(*REFUSAL, call_id="call_2"))
            assert unconfirmed.status_code == 503
            assert "could not be confirmed" in unconfirmed.json()["detail"]
            assert served.http.get("/readyz?for=webhooks").status_code == 503
        finally:
            kafka.process.send_signal(signal.SIGCONT)
        wait_for(served.ready)
