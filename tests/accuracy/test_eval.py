import json
from pathlib import Path

import pytest

from tests.support.calls import OPT_OUT, REFUSAL, UNCLEAR, WRONG_NUMBER, retell
from tests.support.openai_server import OpenAIServer, answer, unknown_model

LABELLED = Path(__file__).parents[2] / "examples" / "labelled"
HELD_OUT = LABELLED / "held-out.jsonl"
TUNED = sorted(set(LABELLED.glob("*.jsonl")) - {HELD_OUT})


def labelled(lines, call_id, tags=(), **expected):
    return retell(*lines, call_id=call_id) | {"expected": expected, "tags": list(tags)}


CALLS = [
    labelled(WRONG_NUMBER, "right", ["plain"], d2="WRONG_PERSON", do_not_call=False),
    labelled(WRONG_NUMBER, "lost", ["hard"], d2="GATEKEEPER"),
    labelled(UNCLEAR, "abstained", ["hard"], d2="DECISION_MAKER", machine=False),
    labelled(REFUSAL, "unknown", d2="UNKNOWN", headline="not_interested"),
    labelled(OPT_OUT, "opted", do_not_call=True),
]


def counts(rate):
    return rate["count"], rate["of"]


@pytest.mark.parametrize("path", TUNED, ids=lambda path: path.name)
def test_the_labelled_calls_meet_the_targets(aftercall, path):
    """The phrase list alone. tests/local_model checks both readers, and the share queued."""
    scores = json.loads(aftercall("eval", path, "--json").stdout)["without_model"]
    assert scores["d2"]["precision"]["rate"] >= 0.98
    assert scores["d2"]["recall"]["rate"] >= 0.85
    assert scores["live_leads_lost"]["count"] == 0
    assert scores["opt_outs_found"]["rate"] == 1
    assert scores["opt_outs_invented"]["count"] == 0
    assert scores["machines_found"]["count"] >= 0.95 * scores["machines_found"]["of"]


def test_each_measure_counts_only_the_calls_labelled_for_it(aftercall):
    report = json.loads(aftercall("eval", "calls.jsonl", "--json", records=CALLS).stdout)
    scores = report["without_model"]
    assert counts(scores["d2"]["precision"]) == (1, 3)
    assert counts(scores["d2"]["recall"]) == (1, 3)
    assert counts(scores["live_leads_lost"]) == (1, 2)
    assert counts(scores["opt_outs_found"]) == (1, 1)
    assert counts(scores["opt_outs_invented"]) == (0, 1)
    assert counts(scores["headlines_right"]) == (1, 1)
    assert counts(scores["queued"]) == (1, 5)
    assert counts(scores["by_tag"]["hard"]["recall"]) == (0, 2)
    assert counts(scores["by_source"]["phrase_list"]["precision"]) == (1, 3)
    assert scores["machines_found"]["rate"] is None
    assert scores["confusion"]["GATEKEEPER"]["WRONG_PERSON"] == 1
    assert [miss["call_id"] for miss in scores["misses"]] == ["lost", "abstained", "unknown"]
    precision = scores["d2"]["precision"]
    assert (precision["low"], precision["high"]) == pytest.approx((0.0615, 0.7923), abs=1e-4)
    assert report["with_model"] is None


def test_the_text_lists_each_miss_with_its_quote(aftercall):
    text = aftercall("eval", "calls.jsonl", records=CALLS).stdout
    assert "33.3% [6.1%, 79.2%] 1/3" in text
    [line] = [line for line in text.splitlines() if line.startswith("  lost")]
    assert line.endswith('got WRONG_PERSON    phrase_list: "wrong number"')


def test_two_events_of_a_call_count_once_and_rehearsals_not_at_all(aftercall):
    ended = retell(*WRONG_NUMBER, call_id="right", event="call_ended")
    rehearsal = retell(*REFUSAL, call_id="r", metadata={"rehearsal": True})
    records = [CALLS[0], ended, rehearsal | {"expected": {"d2": "UNKNOWN"}}, retell(*UNCLEAR)]
    report = json.loads(aftercall("eval", "calls.jsonl", "--json", records=records).stdout)
    assert (report["calls"], report["left_out"]) == (1, 2)


def test_a_bad_label_is_reported_and_the_rest_are_scored(aftercall):
    records = [CALLS[0], labelled(REFUSAL, "bad", d2="OWNER")]
    result = aftercall("eval", "calls.jsonl", "--json", records=records)
    assert result.exit_code == 1
    assert "calls.jsonl:2: expected.d2" in result.stderr
    assert json.loads(result.stdout)["calls"] == 1


def test_a_file_without_labels_is_refused(aftercall):
    result = aftercall("eval", "calls.jsonl", records=[retell(*REFUSAL)])
    assert result.exit_code == 1
    assert "no labelled call" in result.stderr


def with_key(aftercall, server, *options):
    env = {"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": server.base_url, "OPENAI_MODEL": "gpt-4o-mini"}
    return aftercall("eval", "calls.jsonl", *options, records=CALLS[:3], **env).stdout


def test_with_a_key_the_model_step_is_scored_with_its_cost(aftercall):
    with OpenAIServer(lambda _: answer(party=("DECISION_MAKER", "the deliveries"))) as server:
        report = json.loads(with_key(aftercall, server, "--json"))
    assert counts(report["without_model"]["d2"]["recall"]) == (1, 3)
    assert counts(report["with_model"]["d2"]["recall"]) == (2, 3)
    assert counts(report["with_model"]["by_source"]["llm"]["precision"]) == (1, 1)
    assert report["model"]["requests"] == len(server.requests) == 1
    assert report["model"]["cost_usd"] > 0


def test_failed_requests_are_not_passed_off_as_the_models_score(aftercall):
    with OpenAIServer(lambda _: unknown_model()) as server:
        assert "scored without the model: 1 rejected" in with_key(aftercall, server)


def test_no_model_spends_nothing(aftercall):
    with OpenAIServer() as server:
        assert "With the hosted model" not in with_key(aftercall, server, "--no-model")
    assert not server.requests
