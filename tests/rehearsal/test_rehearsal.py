import json
from collections import Counter
from datetime import timedelta
from statistics import mean

import pytest
from retell.types import PhoneCallResponse
from typer.testing import CliRunner

from aftercall.cli import app
from aftercall.commands.rehearsal import rehearsal_calls
from aftercall.commands.rehearsal.pacing import paced
from schemas.providers import read_call
from streams.steps import Steps
from tests.support.calls import NOW, settings


def bodies(count, seed=1, **options):
    return list(rehearsal_calls(count, seed=seed, now=NOW, **options))


@pytest.fixture(scope="module")
def calls():
    return [read_call(body) for body in bodies(1000)]


def test_the_same_seed_gives_the_same_calls_and_another_gives_other_ids():
    assert bodies(20) == bodies(20)
    ids = {body["call"]["call_id"] for seed in range(-5, 5) for body in bodies(20, seed)}
    assert len(ids) == 200


def test_the_calls_have_retells_own_shape():
    for body in bodies(40):
        PhoneCallResponse.model_validate(body["call"])


def test_every_call_has_its_own_555_number_and_a_recent_end(calls):
    assert len({call.phone for call in calls}) == len(calls)
    assert {call.phone[5:8] for call in calls} == {"555"}
    assert all(NOW - timedelta(days=3) <= call.ended_at < call.sent_at < NOW for call in calls)


def test_calls_are_marked_as_rehearsals_unless_asked_otherwise(calls):
    assert {call.mode for call in calls} == {"rehearsal"}
    assert {read_call(body).mode for body in bodies(20, rehearsal=False)} == {"real"}


async def test_the_mix_is_a_dialers(calls):
    steps = Steps(settings())
    decided = [await steps.decide(steps.redact(call, NOW)) for call in calls]
    headlines = Counter(resolved.disposition.headline for resolved in decided)
    nobody = {"no_answer", "busy", "invalid_number", "blocked", "failed", "voicemail", "ivr"}
    people = [r.call for r in decided if r.disposition.headline not in nobody]

    assert 0.35 < len(people) / len(calls) < 0.45
    assert 180 < mean(sum(len(turn.text.split()) for turn in call.turns) for call in people) < 220
    answered = {
        "success",
        "callback",
        "do_not_call",
        "wrong_number",
        "unavailable",
        "not_interested",
    }
    assert headlines.keys() >= nobody | answered


def test_a_rate_spaces_the_calls_evenly():
    slept = []
    records = paced(iter("abcd"), 4, clock=lambda: sum(slept), sleep=slept.append)
    assert [(record, sum(slept)) for record in records] == [
        ("a", 0),
        ("b", 0.25),
        ("c", 0.5),
        ("d", 0.75),
    ]


def test_the_command_writes_json_lines_to_standard_output_or_a_file(tmp_path):
    def ids(text):
        return [json.loads(line)["call"]["call_id"] for line in text.splitlines()]

    command = ["rehearse", "-n", "3", "--seed", "1"]
    printed = CliRunner().invoke(app, command).stdout
    CliRunner().invoke(app, [*command, "--out", str(tmp_path / "calls.jsonl")])
    expected = [body["call"]["call_id"] for body in bodies(3)]
    assert ids(printed) == ids((tmp_path / "calls.jsonl").read_text()) == expected


def test_a_file_that_cannot_be_written_is_named(tmp_path):
    result = CliRunner().invoke(app, ["rehearse", "--out", str(tmp_path / "no" / "calls.jsonl")])
    assert result.exit_code == 1 and "No such file or directory" in result.stderr
