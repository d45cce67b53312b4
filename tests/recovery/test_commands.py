"""replay, rebuild and erase, against a running `serve`."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from schemas.rules import Rule
from streams.modes import open_backend
from streams.state.packing import unpack
from tests.support import openai_server
from tests.support.calls import NOW, OPT_OUT, REFUSAL, UNCLEAR, retell, settings
from tests.support.openai_server import OpenAIServer, answer
from tests.support.servers import Aftercall

PHONE = "+14155550122"
XYLOPHONES = ("A: What do you sell?", "U: We sell xylophones, and I am not interested.")
OURS = """
version = "ours-1"
[cues.refuses]
say = ["the weather has been odd"]
"""


@pytest.fixture(params=["embedded", "kafka"])
def where(request):
    return request.getfixturevalue("on_kafka") if request.param == "kafka" else {}


def lines(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


async def save_live_rule(served):
    stores = {k: v for k, v in served.settings.items() if not k.startswith("openai")}
    async with open_backend(settings(**stores), create=True) as backend:
        rule = Rule(rule_id="r1", campaign=None, text="Small talk is a no.", created_at=NOW)
        await backend.save_rule(rule.model_copy(update={"status": "live"}))


async def test_replay_asks_again_after_a_failure_and_after_a_change_of_rules(where, tmp_path):
    def by_the_rules(body):
        ruled = "Small talk is a no." in json.dumps(body["messages"])
        return answer(interest="NOT_INTERESTED" if ruled else "INTERESTED", quote="the weather")

    with OpenAIServer(lambda body: openai_server.unknown_model()) as model:
        key = {"openai_api_key": "k", "openai_base_url": model.base_url}
        with Aftercall(tmp_path, **where, **key) as served:
            served.post(retell(*UNCLEAR))
            assert served.record("call_1")["extraction"]["status"] == "failed"

            model.respond = by_the_rules
            [change] = lines(served.command("replay", "--failed"))
            assert change["headline"] == ["needs_review", "interested"]
            assert served.record("call_1", revision=2)["extraction"]["status"] == "ok"
            assert (lines(served.command("replay", "--rules")), len(model.requests)) == ([], 2)

            await save_live_rule(served)
            [change] = lines(served.command("replay", "--rules"))
            assert change["headline"] == ["interested", "not_interested"]
            assert served.record("call_1", revision=3)["extraction"]["rules_version"]


def test_a_new_dictionary_redecides_stored_calls_but_undoes_no_review(tmp_path):
    (tmp_path / "ours.toml").write_text(OURS)
    with Aftercall(tmp_path) as served:
        for call_id, said in (("open", UNCLEAR), ("reviewed", UNCLEAR), ("other", REFUSAL)):
            served.post(retell(*said, call_id=call_id))
            served.record(call_id)
        served.http.post(
            "/api/calls/reviewed/review", json={"corrections": {"d3Interest": "INTERESTED"}}
        )

        [change] = lines(
            served.command("replay", "--redecide", "--dry-run", dictionary="ours.toml")
        )
        assert (change["call_id"], change["headline"]) == (
            "open",
            ["needs_review", "not_interested"],
        )
        assert served.record("open")["revision"] == 1

        assert lines(served.command("replay", "--redecide", dictionary="ours.toml")) == [change]
        headlines = [served.record(call_id)["headline"] for call_id in ("open", "reviewed")]
        assert (headlines, served.record("other")["revision"]) == (
            ["not_interested", "interested"],
            1,
        )


def test_a_new_conduct_line_reaches_a_stored_call_whose_verdict_stays(tmp_path):
    (tmp_path / "ours.toml").write_text(
        'version = "ours-1"\n[conduct.asked_trade]\nnever_say = ["what do you sell"]'
    )
    with Aftercall(tmp_path) as served:
        served.post(retell(*XYLOPHONES))
        before = served.record("call_1")
        [change] = lines(served.command("replay", "--redecide", dictionary="ours.toml"))
        after = served.record("call_1", revision=2)
    assert change.keys() == {"call_id", "conduct"}
    assert after["headline"] == before["headline"]
    assert "asked_trade" in [fault["name"] for fault in after["conduct"]]


def test_erasure_is_for_good_and_the_opt_out_outlives_it(where, tmp_path):
    sold = retell(*XYLOPHONES, call_id="sold", to_number=PHONE, ended=NOW - timedelta(days=1))
    with Aftercall(tmp_path, **where) as served:
        served.post(sold)
        served.post(retell(*XYLOPHONES, call_id="parked", event="call_ended", to_number=PHONE))
        served.post(retell(*OPT_OUT, call_id="opted", to_number=PHONE))
        served.post(retell(*REFUSAL, call_id="other", to_number="+14155550199"))
        for call_id in ("sold", "opted", "other"):
            served.record(call_id)
        served.http.post("/api/calls/sold/review", json={"note": "They sell xylophones."})

        assert "1 to 200" in served.command("erase", "").stderr
        done = served.command("erase", "early", "--phone", "(415) 555-0122")
        assert done.stdout.splitlines() == [
            "early: not stored; refused if it arrives",
            "opted: erased", "parked: erased", "sold: erased",
        ]  # fmt: skip
        served.post(sold)
        served.post(retell(*XYLOPHONES, call_id="early"))
        served.post(
            retell(*REFUSAL, call_id="later", to_number=PHONE, ended=NOW + timedelta(days=1))
        )
        assert served.record("later")["next_action"] == "suppress"
        served.command("replay", "--redecide")
        if where:
            assert served.command("rebuild").returncode == 0

        record = served.record("sold")
        assert (record["text"], record["turns"], record["phone"]) == ("erased", [], None)
        assert served.record("other")["turns"]
        assert served.http.get("/api/calls/early").status_code == 404
        assert "xylophones" not in served.command("export").stdout
        assert PHONE in served.command("export", "--suppressions").stdout


def test_erasure_takes_the_text_out_of_the_embedded_stores_files(tmp_path):
    def files_hold_it():
        files = [path for path in (tmp_path / "data").rglob("*") if path.is_file()]
        return any(b"xylophones" in path.read_bytes() for path in files)

    with Aftercall(tmp_path) as served:
        served.post(retell(*XYLOPHONES, analysis={"call_summary": "They sell xylophones."}))
        served.record("call_1")
    waiting = json.dumps(retell(*XYLOPHONES, call_id="waiting", to_number=PHONE))
    served.command("send", "-", stdin=waiting)
    assert files_hold_it()
    assert (
        served.command("erase", "call_1", "--phone", PHONE).stdout
        == "call_1: erased\nwaiting: erased\n"
    )
    assert not files_hold_it()


async def test_rebuild_restores_revisions_reviews_and_rules_and_emits_nothing(
    kafka, on_kafka, redis_server, tmp_path
):
    client, prefix = redis_server.client(), on_kafka["prefix"]

    def everything():
        read = {
            b"hash": client.hgetall,
            b"string": client.get,
            b"zset": lambda key: client.zrange(key, 0, -1, withscores=True),
        }
        # A worker's heartbeat expires by itself, and is in no log.
        keys = [key for key in client.keys(f"{prefix}*") if b":worker:" not in key]
        return {key: read[client.type(key)](key) for key in keys}

    with Aftercall(tmp_path, **on_kafka) as served:
        served.post(retell(*UNCLEAR, ended=datetime.now(UTC), metadata={"campaign_id": "spring"}))
        served.post(retell(*OPT_OUT, call_id="opted", to_number=PHONE))
        served.record("call_1"), served.record("opted")
        served.http.post(
            "/api/calls/call_1/review", json={"corrections": {"d2Party": "GATEKEEPER"}}
        )
        await save_live_rule(served)
    before, events = everything(), len(kafka.read(prefix + "dispositions.outbox"))
    assert unpack(before[f"{prefix}aftercall:v1:calls".encode()][b"call_1"]).current.number == 2

    client.delete(f"{prefix}aftercall:v1:calls", f"{prefix}aftercall:v1:rules:live")
    client.zadd(f"{prefix}aftercall:v1:party:real:GATEKEEPER", {"a ghost": 1})
    assert served.command("rebuild").returncode == 0
    assert (everything(), len(kafka.read(prefix + "dispositions.outbox"))) == (before, events)

    client.hset(f"{prefix}aftercall:v1:positions", "0", 999)
    refused = served.command("rebuild")
    assert (refused.returncode, "--force" in refused.stderr) == (1, True)
