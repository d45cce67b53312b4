"""The check gives the right answers on what release 0.1.0 stored. record_release.py saved it."""

import base64
import json
import tarfile
from pathlib import Path

from confluent_kafka import Producer
from confluent_kafka.admin import NewTopic

from tests.stored.record_release import PARTITIONS
from tests.support.calls import NOW, retell
from tests.support.servers import Aftercall

HERE = Path(__file__).parent
SETTINGS = {"region": "GB", "transcript_retention_days": 36_500}
ANSWERS = {
    "+14155550101": ["opted_out"],
    "+14155550102": ["wrong_number"],
    "+14155550103": ["not_interested"],
    "+14155550104": ["too_many_attempts"],
    "+14155550105": [],
}


def has_been_upgraded(served):
    asked = {"phones": [*ANSWERS, "+442079460123"], "at": NOW.isoformat()}
    *results, national = served.http.post("/api/numbers/check", json=asked).json()["results"]
    assert {result["phone"]: result["reasons"] for result in results} == ANSWERS
    assert "opted_out" in national["reasons"]

    # This needs an index that 0.1.0 did not keep.
    unanswered = {"disconnection_reason": "dial_no_answer", "metadata": {"lead_id": "lead-2"}}
    served.post(retell(call_id="new", to_number="+14155550102", **unanswered))
    assert served.record("new")["next_action"] == "stop"

    lifted = served.http.post("/api/dnc/+14155550101/lift", json={"reason": "Signed up again."})
    assert lifted.json()["opt_outs"][0]["words"] == ["Take me off your list."]
    assert [served.record(f"old_{n}", revision=2)["next_action"] for n in (0, 1)] == ["retry"] * 2


def test_a_data_folder(tmp_path):
    with tarfile.open(HERE / "0.1.0.data.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    with Aftercall(tmp_path, **SETTINGS) as served:
        has_been_upgraded(served)


def test_topics_and_their_redis(kafka, redis_server, on_kafka, tmp_path):
    stored, prefix = json.loads((HERE / "0.1.0.kafka.json").read_text()), on_kafka["prefix"]
    topic, admin = prefix + "calls.state", kafka.admin()
    compacted = NewTopic(topic, PARTITIONS, 1, config={"cleanup.policy": "compact"})
    admin.create_topics([compacted])[topic].result()
    producer = Producer({"bootstrap.servers": kafka.address, "enable.idempotence": True})
    for partition, key, value in stored["calls.state"]:
        producer.produce(topic, value, key, partition)
    assert producer.flush(30) == 0
    client = redis_server.client()
    for key, held in stored["redis"].items():
        if "ZADD" in held:
            client.zadd(prefix + key, held["ZADD"])
        else:
            fields = {name: base64.b64decode(value) for name, value in held["HSET"].items()}
            client.hset(prefix + key, mapping=fields)

    with Aftercall(tmp_path, **on_kafka | SETTINGS | {"partitions": PARTITIONS}) as served:
        has_been_upgraded(served)
