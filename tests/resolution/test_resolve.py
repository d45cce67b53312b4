"""The waterfall and the reasons for review, on findings given by hand."""

import pytest

from agents.resolution import Policy, next_action, resolve
from agents.resolution.provider import says_wrong_number
from schemas.call import CallFacts, Turn
from schemas.disposition import Evidence, Finding
from schemas.extraction import Heard, Hint, ModelAnswer

SPOKE = [Turn(speaker="user", text="Some words.")]


def decided(*, phrases=(), model=None, hint=None, policy=None, heard=None, answer=None, **facts):
    call = CallFacts(
        **{"call_id": "c", "provider": "retell", "ending": "answered", "turns": SPOKE} | facts
    )
    hints = [Hint(kind=hint, evidence=Evidence(turn=0, quote="Some"))] if hint else []
    by_phrase = [Finding(value=value, confidence=0.9, source="phrase_list") for value in phrases]
    by_model = [
        Finding(value=v, confidence=sure, source="llm") for v, sure in (model or {}).items()
    ]
    return resolve(
        call,
        Heard(dictionary_version="t", findings=by_phrase, hints=hints, **heard or {}),
        ModelAnswer(status="off" if model is None else "ok", findings=by_model, **answer or {}),
        policy or Policy(),
    )


def action(disposition, policy=None):
    return next_action(disposition, policy or Policy(), queued=bool(disposition.review_reasons))


@pytest.mark.parametrize(
    ("ending", "headline", "expected"),
    [
        ("opt_out", "do_not_call", "suppress"),
        ("error", "failed", "retry"),
        ("voicemail", "voicemail", "retry"),
        ("ivr", "ivr", "retry"),
        ("no_answer", "no_answer", "retry"),
        ("busy", "busy", "retry"),
        ("blocked", "blocked", "retry"),
        ("invalid_number", "invalid_number", "stop"),
        ("transferred", "transferred", "follow_up"),
        ("callback", "callback", "callback"),
        ("answered", "hung_up", "retry"),
        ("unknown", "needs_review", "review"),
    ],
)
def test_each_ending_with_nothing_said(ending, headline, expected):
    disposition = decided(ending=ending, turns=[])
    assert (disposition.headline, action(disposition)) == (headline, expected)


def test_each_dimension_gives_way_only_to_those_above_it():
    order = ["DO_NOT_CALL", "VOICEMAIL", "REASSIGNED", "CALLBACK", "INTERESTED"]
    headlines = [decided(phrases=order[n:]).headline for n in range(len(order) + 1)]
    assert headlines == [
        "do_not_call", "voicemail", "wrong_number", "callback", "interested", "needs_review",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("given", "headline"),
    [({"phrases": ["GATEKEEPER"]}, "unavailable"), ({"heard": {"said_little": True}}, "hung_up")],
)
def test_the_commonest_calls_need_no_reviewer(given, headline):
    disposition = decided(**given)
    assert (disposition.headline, disposition.review_reasons) == (headline, [])
    assert disposition.vector.d3Interest.source == "default"


def test_a_long_call_whose_transcript_was_withheld_is_not_a_hang_up():
    withheld = {"turns": [], "transcript_missing": True}
    assert decided(duration_s=200, **withheld).headline == "needs_review"
    assert decided(duration_s=4, **withheld).headline == "hung_up"


@pytest.mark.parametrize(
    ("given", "reasons"),
    [
        ({"phrases": ["WRONG_PERSON"]}, []),
        ({"model": {"INTERESTED": 0.7}}, []),
        ({"model": {"INTERESTED": 0.69}}, ["low_confidence"]),
        ({"phrases": ["INTERESTED"], "model": {"GATEKEEPER": 0.3}}, []),
        ({"phrases": ["INTERESTED"], "model": {"NOT_INTERESTED": 0.9}}, ["steps_disagree"]),
        ({"phrases": ["NOT_INTERESTED"], "successful": True}, ["steps_disagree"]),
        ({"phrases": ["HUMAN"], "ending": "voicemail"}, ["steps_disagree"]),
        ({"phrases": ["IVR"], "ending": "voicemail"}, []),
        ({"phrases": ["REASSIGNED"], "successful": False, "summary": "Wrong number."}, []),
        ({"phrases": ["INTERESTED"], "hint": "opt_out"}, ["possible_opt_out"]),
        ({"phrases": ["INTERESTED"], "hint": "opt_out", "model": {}}, ["possible_opt_out"]),
        ({"model": {"INTERESTED": 1}, "hint": "opt_out", "answer": {"no_opt_out": True}}, []),
        ({"phrases": ["INTERESTED"], "hint": "wrong_number"}, ["possible_wrong_number"]),
        ({"hint": "wrong_number", "model": {"GATEKEEPER": 0.9}}, []),
        ({"hint": "opt_out"}, ["possible_opt_out", "no_headline"]),
    ],
)
def test_a_call_is_queued_only_for_a_doubt_that_matters(given, reasons):
    assert decided(**given).review_reasons == reasons


def test_an_unsure_opt_out_is_queued_and_still_suppressed():
    disposition = decided(model={"DO_NOT_CALL": 0.5}, successful=True)
    assert (disposition.review_reasons, action(disposition)) == (["low_confidence"], "suppress")


def test_success_can_be_made_to_need_a_quoted_commitment():
    wary = Policy(trust_provider_success=False)
    assert decided(successful=True, policy=wary).headline == "needs_review"
    assert decided(successful=True, policy=wary, model={"SUCCESS": 0.9}).headline == "success"


def test_a_mailbox_is_neither_a_success_nor_a_wrong_number():
    for analysis in ({"successful": True}, {"successful": False, "summary": "Wrong number."}):
        assert decided(in_voicemail=True, **analysis).vector.entries().keys() == {"d1Connection"}


@pytest.mark.parametrize(
    "given",
    [
        {"ending": "transferred", "in_voicemail": True},
        {
            "ending": "voicemail",
            "phrases": ["GATEKEEPER"],
            "heard": {"person_before_machine": True},
        },
    ],
)
def test_a_live_call_put_through_to_a_mailbox_reached_a_person(given):
    disposition = decided(**given)
    assert (disposition.vector.value("d1Connection"), disposition.review_reasons) == ("HUMAN", [])


def test_a_business_whose_contact_has_left_is_still_a_lead():
    assert action(decided(phrases=["REASSIGNED"])) == "stop"
    assert action(decided(phrases=["REASSIGNED"], heard={"business_remains": True})) == "follow_up"


def test_actions_can_be_changed():
    assert action(decided(ending="blocked"), Policy(actions={"blocked": "stop"})) == "stop"


@pytest.mark.parametrize(
    ("summary", "says"),
    [
        ("The user said it was the WRONG PERSON.", True),
        ("They were not interested, as it was a wrong number.", True),
        ("The user did not know Dana and said it was the wrong number.", True),
        ("It was not a wrong number.", False),
        ("This wasn\u2019t the wrong person.", False),
        ("No wrong number was reported.", False),
        ("They quoted the wrong numbers for the fees.", False),
    ],
)
def test_a_summary_must_assert_the_wrong_number(summary, says):
    assert says_wrong_number(summary) is says
