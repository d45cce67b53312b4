"""What is kept of a model's reply."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.extraction.impersonation import impersonate
from agents.extraction.prompt import Wanted
from agents.extraction.question import ask_model
from agents.extraction.reply import read_reply
from agents.extraction.transcript import excerpt
from agents.model import ModelUnavailable
from schemas.disposition import Callback, Evidence, Finding
from schemas.extraction import Heard, Hint, ModelAnswer
from schemas.rules import RuleSet
from tests.support.marked_calls import commitment, constraint, strategy
from tests.support.model_calls import SALE, USAGE, Scripted, call, long_call
from tests.support.openai_server import answer

# Every time in these is the model's guess, and wrong.
MARKERS = [
    constraint(999, turn=1),
    strategy(999, turn=2),
    commitment(999, turn=5, time_from_last_constraint=3),
]
FULL = answer(
    connection=("HUMAN", "Speaking"),
    party=("DECISION_MAKER", "Speaking"),
    interest=("INTERESTED", "what would it cost"),
    outcome=("SUCCESS", "book the demo"),
    confidence=0.95,
    callback_when="tuesday after 3",
    markers=MARKERS,
    predicted_outcome="success",
    outcome_confidence=0.85,
    outcome_reasoning="A demo was booked.",
    call_tone="cooperative",
)


async def read(reply, of=None, **options):
    return await ask_model(of or call(*SALE), Scripted(reply), **options)


def values(result):
    return [finding.value for finding in result.findings]


async def test_one_reply_gives_the_dimensions_the_callback_and_the_markers():
    result = await read(FULL, rules=RuleSet(version="r7"))
    assert values(result) == ["HUMAN", "DECISION_MAKER", "INTERESTED", "SUCCESS"]
    said = [Evidence(turn=5, quote="book the demo")]
    assert result.findings[-1] == Finding(
        value="SUCCESS", confidence=0.95, source="llm", evidence=said
    )
    assert result.callback == Callback(when="Tuesday after 3")
    assert (result.status, result.model, result.rules_version) == ("ok", "scripted", "r7")
    assert result.no_opt_out and result.usage == USAGE
    assert result.profile.aggregate.call_tone == "cooperative"
    assert result.profile.outcome_reasoning == "A demo was booked."
    assert ModelAnswer.model_validate_json(result.model_dump_json()) == result


async def test_times_come_from_the_transcript_and_not_from_the_model():
    profile = (await read(FULL)).profile
    assert [marker.time for marker in profile.markers] == [10, 20, 50]
    assert profile.markers[-1].time_from_last_constraint == 40
    assert profile.aggregate.avg_resolution_latency == 10


async def test_without_times_the_order_of_turns_stands_in():
    profile = (await read(answer(markers=MARKERS[::-1]), call(*SALE, timed=False))).profile
    assert [(m.turn, m.time) for m in profile.markers] == [(1, None), (2, None), (5, None)]
    assert profile.aggregate.unresolved_constraint_count == 0
    assert profile.aggregate.avg_resolution_latency is None


@pytest.mark.parametrize(
    "quote",
    [None, "", "...", "I am the owner", "card processing fees", "speak", "how do I this", "isn"],
)
async def test_an_answer_whose_quote_the_callee_never_said_is_dropped(quote):
    result = await read(answer(party=("GATEKEEPER", quote), outcome=("SUCCESS", "book the demo")))
    assert values(result) == ["SUCCESS"]


async def test_an_answer_given_with_no_confidence_fills_nothing():
    assert values(await read(answer(party="REASSIGNED", quote="Speaking", confidence=0))) == []


async def test_evidence_is_the_turns_own_spelling():
    spoken = call("U: Well -- DON\u2019T  call [CONTACT] again!")
    result = await read(answer(opt_out="DO_NOT_CALL", quote="don't call, CONTACT"), spoken)
    assert result.findings[0].evidence == [Evidence(turn=0, quote="DON\u2019T  call [CONTACT]")]


async def test_a_quote_split_over_turns_is_found_in_both():
    spoken = call("U: Please stop", "A: Sorry?", "U: calling me.")
    result = await read(answer(opt_out="DO_NOT_CALL", quote="stop calling me"), spoken)
    assert [(e.turn, e.quote) for e in result.findings[0].evidence] == [
        (0, "stop"),
        (2, "calling me"),
    ]


@pytest.mark.parametrize(("named", "found"), [(2, 2), (0, 0), (99, 0), (None, 0)])
async def test_the_named_turn_settles_which_yes_was_meant(named, found):
    spoken = call("U: Yes?", "A: Are you the owner?", "U: Yes.")
    result = await read(answer(party="DECISION_MAKER", quote="yes", turn=named), spoken)
    assert result.findings[0].evidence[0].turn == found


@pytest.mark.parametrize("value", ["UNKNOWN", "OWNER", "DO_NOT_CALL", "BUSY"])
async def test_only_a_value_of_the_question_asked_fills_it(value):
    reply = json.loads(answer(party="GATEKEEPER", quote="Speaking"))
    reply["party"]["value"] = value
    assert values(await read(json.dumps(reply))) == []


@pytest.mark.parametrize(
    "reply",
    [
        answer(opt_out="UNKNOWN"),
        answer(opt_out="NO", confidence=0.4),
        answer(opt_out="DO_NOT_CALL", quote="never said"),
    ],
)
async def test_only_a_confident_no_rules_out_an_opt_out(reply):
    assert not (await read(reply)).no_opt_out


async def test_a_model_that_read_part_of_a_call_cannot_rule_out_an_opt_out():
    assert not (await read(answer(opt_out="NO"), long_call(60))).no_opt_out


async def test_a_callback_time_or_number_is_never_guessed():
    guess = answer(callback_when="tomorrow at 9", other_number=True)
    assert (await read(guess, call("A: Tomorrow at 9?", "U: Some other day."))).callback is None
    given = await read(guess, call("U: Try her on [PHONE_1]."))
    assert given.callback == Callback(other_number=True)


@pytest.mark.parametrize(("party", "remains"), [("REASSIGNED", True), ("GATEKEEPER", False)])
async def test_the_business_remains_only_where_the_contact_has_left(party, remains):
    reply = answer(party=party, quote="she left", business_remains=True)
    assert (await read(reply, call("U: She left in May."))).business_remains is remains


@pytest.mark.parametrize(
    "bad",
    [
        constraint(0, turn=3, severity=7),
        constraint(0, "price", turn=3),
        constraint(0, turn=3, confidence=0),
        constraint(0, turn=2),
        strategy(0, turn=3),
        constraint(0, turn=60),
        constraint(0, turn=-1),
        constraint(0, turn=True),
        constraint(0, turn=3, type=["customer_constraint"]),
        MARKERS[0],
        "a marker",
    ],
)
async def test_one_bad_marker_does_not_cost_the_others(bad):
    result = await read(answer(markers=[bad, *MARKERS]))
    assert [marker.turn for marker in result.profile.markers] == [1, 2, 5]


async def test_markers_that_are_all_wrong_do_not_pass_for_a_call_without_constraints():
    assert (await read(answer(markers=[constraint(0, turn=60)]))).profile.aggregate is None
    assert (await read(answer(markers=[]))).profile.aggregate.constraints_per_call == 0


async def test_long_text_is_shortened_and_a_bad_metric_costs_only_itself():
    wordy = constraint(0, turn=1, description="long " * 50)
    reply = answer(markers=[wordy], outcome_confidence=85, call_tone="tense")
    profile = (await read(reply)).profile
    assert len(profile.markers[0].description) == 80
    assert (profile.aggregate.outcome_confidence, profile.aggregate.call_tone) == (None, "tense")


async def test_a_reply_cut_anywhere_keeps_what_was_whole_and_invents_nothing():
    whole = await read(FULL)
    kept = 0
    for end in range(len(FULL)):
        part = await read(FULL[:end])
        assert part.usage == USAGE
        assert part.findings == whole.findings[: len(part.findings)]
        assert part.profile.markers == whole.profile.markers[: len(part.profile.markers)]
        assert len(part.findings) + len(part.profile.markers) >= kept
        kept = len(part.findings) + len(part.profile.markers)
    assert kept == 7


async def test_a_fenced_reply_is_read():
    assert await read(f"Here you are:\n```json\n{FULL}\n```") == await read(FULL)


async def test_broken_json_keeps_what_came_before_the_break():
    assert values(await read(FULL.replace('"SUCCESS"', "SUCCESS"))) == values(await read(FULL))[:3]


@pytest.mark.parametrize("text", ["", "Sorry.", "[]", "{}", '{"a":' * 5000, '{"party": "\\ud800"}'])
async def test_a_reply_with_nothing_in_it_is_unreadable(text):
    result = await read(text)
    assert (result.status, result.failure, result.usage) == ("failed", "unreadable", USAGE)


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=3,
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.data(), JUNK)
def test_junk_in_any_one_field_costs_at_most_its_own_part(data, junk):
    reply = json.loads(FULL)
    part = data.draw(st.sampled_from([reply, reply["party"], *reply["markers"]]))
    part[data.draw(st.sampled_from(sorted(part)))] = junk
    sale = call(*SALE)
    result = read_reply(reply, sale, excerpt(sale), Wanted())
    assert len(result.findings) >= 3
    assert part is reply or len(result.profile.markers) >= 2
    assert ModelAnswer.model_validate_json(result.model_dump_json()) == result


async def test_a_model_that_is_away_is_an_answer_and_not_an_exception():
    class Away:
        name = "away"

        async def ask(self, prompt):
            raise ModelUnavailable("timeout")

    result = await ask_model(call(*SALE), Away())
    assert result == ModelAnswer(status="failed", failure="timeout", model="away")


async def test_the_rollback_extracts_signals_and_counts_each_type():
    signal = {"signalType": "blocker_event", "description": "Fears a scam", "confidence": 0.8}
    reply = answer(markers=[signal | {"turn": 1}, signal | {"turn": 3, "signalType": "other"}])
    profile = (await read(reply, wanted=Wanted("v2"))).profile
    assert profile.markers == [signal | {"time": 10}]
    assert profile.aggregate["schemaVersion"] == 2
    assert profile.aggregate["signal_counts"]["blocker_event"] == 1
    assert profile.aggregate["signal_counts"]["stall_event"] == 0


async def test_with_markers_off_none_are_asked_for_or_kept():
    model = Scripted(FULL)
    result = await ask_model(call(*SALE), model, wanted=Wanted("off"))
    assert "marker" not in model.prompts[0].system + json.dumps(model.prompts[0].schema)
    assert (result.profile.markers, result.profile.aggregate) == ([], None)
    assert len(result.findings) == 4


@pytest.mark.parametrize(("version", "markers"), [("v3", 4), ("v2", 4), ("off", 0)])
def test_a_rehearsal_agrees_with_the_phrase_list_and_spends_nothing(version, markers):
    said = [Evidence(turn=1, quote="Speaking")]
    finding = Finding(value="GATEKEEPER", confidence=0.9, source="phrase_list", evidence=said)
    result = impersonate(call(*SALE), Heard(dictionary_version="1", findings=[finding]), version)
    assert (values(result), result.usage.cost_usd) == (["GATEKEEPER"], 0)
    assert len(result.profile.markers) == markers


def test_a_rehearsal_settles_no_hint():
    hint = Hint(kind="opt_out", evidence=Evidence(turn=1, quote="a lot of these"))
    result = impersonate(call(*SALE), Heard(dictionary_version="1", hints=[hint]), "v3")
    assert (result.findings, result.no_opt_out) == ([], False)
