"""What is the same on Kafka, embedded and in `run`: identity, speed, and what an error does."""

import json
import os
import threading
from datetime import timedelta

import pytest

from tests.support.calls import NOW, OPT_OUT, REFUSAL, UNCLEAR, retell
from tests.support.openai_server import OpenAIServer, answer
from tests.support.servers import Aftercall, run_aftercall, wait_for

ANA, BEN, CAM, DEE = (f"+1415555011{n}" for n in range(4))
CALLBACK = ("A: Is this the owner?", "U: Yes. Call me back Friday morning.")
REHEARSED = {"metadata": {"rehearsal": True}}
# Put on the path of `serve`, this makes the redactor raise for one call, while a file exists.
BROKEN_REDACTOR = """
import os, agents.redaction as redaction
real = redaction.redact_call
def redact_call(call, **named):
    if call.call_id == "unredactable" and os.path.exists("broken"):
        raise KeyError(call.turns[-1].text)
    return real(call, **named)
redaction.redact_call = redact_call
"""


@pytest.fixture(params=["embedded", "kafka"])
def where(request):
    return request.getfixturevalue("on_kafka") if request.param == "kafka" else {}


def summary(records):
    return sorted(
        (
            r["provider_call_id"],
            r["call_id"] == r["provider_call_id"],
            r["mode"],
            r["phone"],
            r["next_action"],
            r["after_opt_out"],
        )
        for r in records
    )


def test_calls_that_share_an_id_stay_apart_and_an_opt_out_reaches_earlier_calls(where, tmp_path):
    bodies = [
        retell(*CALLBACK, call_id="earlier", to_number=ANA, ended=NOW - timedelta(days=1)),
        retell(*OPT_OUT, call_id="1", to_number=ANA),
        retell(*REFUSAL, call_id="1", to_number=BEN),
        retell(*REFUSAL, call_id="1", to_number=BEN),
        retell(*OPT_OUT, call_id="2", to_number=CAM, **REHEARSED),
        retell(*REFUSAL, call_id="2", to_number=CAM),
        retell(*OPT_OUT, call_id="3", to_number=DEE),
        retell(*REFUSAL, call_id="3", to_number=DEE, **REHEARSED),
    ]
    expected = [
        ("1", False, "real", BEN, "stop", False),
        ("1", True, "real", ANA, "suppress", False),
        ("2", False, "rehearsal", CAM, "suppress", False),
        ("2", True, "real", CAM, "stop", False),
        ("3", False, "rehearsal", DEE, "stop", False),
        ("3", True, "real", DEE, "suppress", False),
        ("earlier", True, "real", ANA, "suppress", False),
    ]
    ran = run_aftercall(
        "run", "--json", "-", cwd=tmp_path, stdin="\n".join(map(json.dumps, bodies))
    )
    records = [json.loads(line) for line in ran.stdout.splitlines()]
    assert summary(records) == expected
    assert "3 calls came under another call's id" in ran.stderr

    with Aftercall(tmp_path, **where) as served:
        for body in bodies:
            served.post(body)
            served.record(body["call"]["call_id"])
        wait_for(lambda: summary(served.record(r["call_id"]) for r in records) == expected, 30)
        assert served.metric("aftercall_reused_call_ids_total") == 3
        assert "different calls share this id" in served.logs


def test_an_opt_out_waits_for_no_model_and_its_markers_follow(where, tmp_path):
    may_answer = threading.Event()
    with OpenAIServer(lambda body: may_answer.wait(100) and answer()) as model:
        key = {"openai_api_key": "k", "openai_base_url": model.base_url, "model_timeout_s": 600}

        with Aftercall(tmp_path, **where, **key, model_concurrency=1) as served:
            for n in range(3):
                served.post(retell(*UNCLEAR, call_id=f"waiting_{n}"))
            wait_for(lambda: model.requests)
            served.post(retell(*OPT_OUT, to_number=ANA))
            first = served.record("call_1")
            assert (first["next_action"], first["extraction"]["pending"]) == ("suppress", True)
            missed = retell(call_id="next", disconnection_reason="dial_no_answer", to_number=ANA)
            served.post(missed)
            assert served.record("next")["next_action"] == "suppress"
            assert served.metric("aftercall_model_queue_calls") == 4
            assert served.http.get("/api/calls/waiting_0").status_code == 404

            may_answer.set()
            assert served.record("call_1", revision=2)["extraction"]["status"] == "ok"
            assert [served.record(f"waiting_{n}")["revision"] for n in range(3)] == [1, 1, 1]
        assert len(model.requests) == 4


def test_a_call_that_cannot_be_redacted_is_kept_for_a_replay(where, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(BROKEN_REDACTOR)
    (tmp_path / "broken").touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    body = {
        "call_id": "unredactable",
        "turns": [{"speaker": "user", "text": "Take me off your list."}],
    }
    with Aftercall(tmp_path, **where, generic_secret="a-webhook-secret") as served:
        assert served.post(body, "generic").status_code == 200
        wait_for(lambda: served.metric("aftercall_dead_letters_total", stage="redaction"))
        [letter] = map(json.loads, served.command("replay").stdout.splitlines())
        assert (letter["topic"], letter["provider"]) == ("calls.ended", "generic")
        assert (letter["cause"], "your list" in served.logs) == ("internal error: KeyError", False)

        ran = served.command("run", "-", stdin=json.dumps(body))
        assert (ran.returncode, "'unredactable': internal error" in ran.stderr) == (1, True)

        (tmp_path / "broken").unlink()
        assert served.command("replay", "--dead-letters").returncode == 0
        assert served.record("unredactable")["headline"] == "do_not_call"


@pytest.mark.parametrize("command", [["erase", "call_1"], ["export", "--suppressions"]])
def test_a_command_that_only_reads_or_removes_makes_no_store(where, tmp_path, command):
    done = run_aftercall(*command, cwd=tmp_path, **where)
    assert (done.returncode, done.stdout, "no store is there" in done.stderr) == (1, "", True)
    assert list(tmp_path.iterdir()) == []
