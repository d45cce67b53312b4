"""On a broker whose largest message is 1 MB, and which refuses most topic settings."""

import json
import random
from base64 import b64encode

import pytest

from schemas.providers import read_call
from streams.backend import Arrival
from streams.errors import Refusal, TooLarge
from streams.kafka.backend import open_kafka
from tests.kafka.managed_broker import make_topic
from tests.support.calls import OPT_OUT, REFUSAL, long_call, retell, settings
from tests.support.servers import Aftercall, wait_for


def noise(chars):
    """Text that hardly compresses."""
    return b64encode(random.Random(1).randbytes(chars * 3 // 4)).decode()


def test_a_two_hour_call_fits_and_one_that_cannot_is_refused_with_the_cause(
    managed, on_managed, tmp_path
):
    prefix, two_hours = on_managed["prefix"], long_call("long")
    too_large = retell(f"U: {noise(700_000)}", call_id="too_large")
    assert len(json.dumps(two_hours)) > 3_400_000
    with Aftercall(tmp_path, **on_managed, kafka_compression="none") as served:
        assert served.post(two_hours).status_code == 200
        turns = served.record("long")["turns"]
        assert (len(turns), turns[-1]["time"]) == (2400, 7197)

        refused = served.post(too_large)
        assert refused.status_code == 413
        assert "largest message is 1,048,576 bytes" in refused.json()["detail"]

        lines = [json.dumps(too_large), json.dumps(retell(*REFUSAL, call_id="after"))]
        sent = served.command("send", "-", stdin="\n".join(lines))
        assert (sent.returncode, sent.stderr.splitlines()[-1]) == (1, "sent 1 call")
        assert "too_large: the call is too large" in sent.stderr
        served.record("after")

        # Other producers compress for themselves, and write providers' bodies as they are.
        wordy = retell(*["U: we went over the fees again and again and again"] * 14_000)
        wordy["call"]["transcript"] = "x" * 1_000_000
        bodies = [long_call("theirs"), wordy, retell(*REFUSAL, call_id="last")]
        managed.produce(prefix + "calls.ended", [("k", json.dumps(body)) for body in bodies])
        assert len(served.record("theirs")["turns"]) == 2400
        served.record("last")
        [letter] = wait_for(lambda: managed.read(prefix + "calls.dead-letter"))
        cause = json.loads(letter.value())["cause"]
        assert "too large for this Kafka" in cause and "only its start is kept" in cause
    assert "the broker refused some topic settings" in served.logs


@pytest.mark.parametrize("compression", ["gzip", "snappy", "lz4", "zstd"])
async def test_the_limit_is_on_the_compressed_size(managed, on_managed, compression):
    plain = read_call(retell(*["U: we went over the fees once again, all of them"] * 19_000))
    async with open_kafka(settings(**on_managed, kafka_compression=compression), create=True) as k:
        await k.accept([Arrival(b"", plain)])
        with pytest.raises(TooLarge):
            await k.accept([Arrival(b"", read_call(retell(f"U: {noise(900_000)}")))])
    [message] = managed.read(on_managed["prefix"] + "calls.ended")
    assert len(message.value()) > 1024 * 1024


async def test_the_smallest_limit_of_hand_made_topics_is_learnt(managed, on_managed):
    make_topic(managed, on_managed["prefix"] + "calls.extracted", max_message_bytes=300_000)
    async with open_kafka(settings(**on_managed), create=True) as kafka:
        assert kafka.publisher.limit.max_bytes == 300_000


async def test_a_state_topic_that_is_not_compacted_stops_writers_but_not_readers(
    managed, on_managed
):
    make_topic(managed, on_managed["prefix"] + "calls.state")
    with pytest.raises(Refusal, match=r"calls\.state: .* set cleanup\.policy=compact"):
        async with open_kafka(settings(**on_managed), create=True):
            pass
    async with open_kafka(settings(**on_managed)) as kafka:
        await kafka.catch_up()


async def test_a_refused_retention_is_not_given_up(on_managed):
    with pytest.raises(Refusal, match=r"dispositions\.outbox.*retention\.ms=\d+ is not allowed"):
        async with open_kafka(settings(**on_managed, outbox_retention_days=30), create=True):
            pass


def test_a_repeat_of_an_erased_call_stops_at_the_first_stage(managed, on_managed, tmp_path):
    lead = {"to_number": "+14155550122", "metadata": {"lead_id": "lead-zebra"}}
    later = ("redacted", "extracted", "resolved", "state")

    def mentions(text):
        topics = (f"{on_managed['prefix']}calls.{topic}" for topic in later)
        return [sum(text in m.value() for m in managed.read(topic)) for topic in topics]

    with Aftercall(tmp_path, **on_managed) as served:
        served.post(retell(*REFUSAL, **lead))
        served.record("call_1")
        assert served.command("erase", "call_1").returncode == 0
        numbers, leads = mentions(b"4155550122"), mentions(b"lead-zebra")
        assert all(numbers + leads)

        served.post(retell(*REFUSAL, **lead))
        served.post(retell(*REFUSAL, call_id="next"))
        served.record("next")
        assert (mentions(b"4155550122"), mentions(b"lead-zebra")) == (numbers, leads)

        served.post(retell(*OPT_OUT, **lead))
        record = served.record("call_1", revision=2)
        assert (record["headline"], record["phone"]) == ("do_not_call", "+14155550122")
        assert (mentions(b"lead-zebra"), mentions(b"off your list")) == (leads, [0, 0, 0, 0])
