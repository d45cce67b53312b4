"""`aftercall run`, `redact`, and the Python API."""

import json
import subprocess
import sys
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path

import pytest
from typer.testing import CliRunner

import aftercall
from aftercall.cli import app
from tests.support.calls import NOW, OPT_OUT, REFUSAL, UNCLEAR, WRONG_NUMBER, retell
from tests.support.servers import run_aftercall

EXAMPLES = Path(__file__).parents[2] / "examples" / "calls"


def run(tmp_path, *lines, command=("run", "--json")):
    text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    (tmp_path / "calls.jsonl").write_text(text)
    return run_aftercall(*command, "calls.jsonl", cwd=tmp_path)


def records(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_the_examples_show_who_answered_the_headline_and_the_quote(tmp_path):
    done = run_aftercall("run", EXAMPLES, cwd=tmp_path)
    [wrong] = [line for line in done.stdout.splitlines() if "WRONG_PERSON" in line]
    assert (done.returncode, "wrong_number" in wrong, 'wrong number"' in wrong) == (0, True, True)
    assert "1 for review (8.3%)" in done.stdout
    assert list(tmp_path.iterdir()) == []


def test_a_malformed_record_is_named_and_the_calls_around_it_go_through(tmp_path):
    done = run(tmp_path, retell(*REFUSAL), '{"event": "call_', retell(*OPT_OUT, call_id="call_2"))
    assert [record["call_id"] for record in records(done)] == ["call_1", "call_2"]
    assert (done.returncode, "calls.jsonl:2: " in done.stderr) == (1, True)


def test_events_of_one_call_are_merged_in_either_order(tmp_path):
    ended = retell(*UNCLEAR, event="call_ended")
    analysed = retell(*UNCLEAR, analysis={"call_successful": True})
    [one], [other] = (
        records(run(tmp_path, ended, analysed)),
        records(run(tmp_path, analysed, ended, ended)),
    )
    assert (one["headline"], one["revision"], one) == ("success", 1, other)


def test_an_opt_out_in_an_earlier_telling_stands(tmp_path):
    [record] = records(run(tmp_path, retell(*OPT_OUT, event="call_ended"), retell(*REFUSAL)))
    assert record["next_action"] == "suppress"


def test_an_opt_out_reaches_a_later_call_that_stands_before_it_in_the_file(tmp_path):
    later = retell(
        *REFUSAL, call_id="later", ended=NOW + timedelta(days=1), to_number="+14155550122"
    )
    done = run(tmp_path, later, retell(*OPT_OUT, to_number="(415) 555-0122"))
    assert [record["next_action"] for record in records(done)] == ["suppress", "suppress"]


def test_a_calls_own_text_cannot_drive_the_terminal(tmp_path):
    done = run(
        tmp_path, retell("A: Hi.", "U: Wrong \x1b]0;x\x07 number, wrong number."), command=["run"]
    )
    assert (done.returncode, "\x1b" in done.stdout, "\x07" in done.stdout) == (0, False, False)


def test_redact_prints_turn_for_turn(tmp_path):
    call = retell(
        "A: Your number?", "U: ", "U: It's 415 555 0122.", analysis={"call_summary": "Hm."}
    )
    turns = [("agent", "Your number?"), ("user", ""), ("user", "It's [PHONE_1].")]
    assert records(run(tmp_path, call, command=["redact"])) == [
        {
            "call_id": "call_1",
            "turns": [{"speaker": s, "text": t} for s, t in turns],
            "summary": "Hm.",
        }
    ]


def test_help_loads_none_of_the_slow_libraries():
    program = "import sys, aftercall.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert "typer" in loaded.split()
    assert not {"pydantic", "openai", "fastapi", "scipy", "faust", "redis"} & set(loaded.split())


async def test_the_python_api(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert aftercall.__all__ == ["BadRecord", "CallRecord", "DispositionEvent", "decide"]
    [record] = await aftercall.decide([retell(*WRONG_NUMBER), retell(event="call_started")])
    assert (type(record), record.headline) == (aftercall.CallRecord, "wrong_number")
    with pytest.raises(aftercall.BadRecord, match="call_id"):
        await aftercall.decide([{"event": "call_ended", "call": {}}])


@pytest.mark.parametrize("payloads", [[None], [7], ["text"], [[]], [[1, 2]], None, "text", {}])
async def test_what_is_not_a_list_of_calls_is_a_bad_record(payloads):
    with pytest.raises(aftercall.BadRecord):
        await aftercall.decide(payloads)


def test_the_version_is_printed():
    result = CliRunner().invoke(app, ["--version"])
    assert (result.exit_code, result.stdout) == (0, f"aftercall {version('aftercall')}\n")
