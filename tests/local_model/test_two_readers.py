"""The policy that weighs the readers. Scores are given here, so this does not test the model."""

import pytest

from agents.extraction.dialogue import load_dictionary
from agents.extraction.local.labels import LABELS
from agents.extraction.local.scored import Scored
from agents.extraction.two_readers import read_together, windows_of
from agents.resolution import Policy, next_action, resolve
from schemas.call import CallFacts
from schemas.disposition import Evidence, Finding
from schemas.extraction import ModelAnswer
from tests.support.dialogue import ASK, PITCH, hear, turns

OFF = ModelAnswer(status="off")


def decide(dialogue, *, dictionary=None, answer=OFF, earlier=(), **last):
    """`last` scores the callee's last window, and `earlier` those from the first."""
    said, dictionary = turns(dialogue), dictionary or load_dictionary()
    windows = windows_of(said, dictionary)
    given = [*earlier, *[{"decision_maker": 0.9}] * (len(windows) - len(earlier) - 1), last]
    scored = [
        Scored(window, dict.fromkeys(LABELS, 0.0) | scores)
        for window, scores in zip(windows, given, strict=True)
    ]
    call = CallFacts(call_id="1", provider="generic", ending="answered", turns=said)
    return resolve(call, read_together(said, dictionary, scored, "test"), answer, Policy())


def action(disposition):
    return next_action(disposition, Policy(), queued=bool(disposition.review_reasons))


@pytest.mark.parametrize(
    ("words", "score", "source", "queued"),
    [
        ("Stop calling me.", 0.5, "phrase_list", False),
        ("Stop calling me.", 0.02, None, True),
        ("Stop calling me.", 0.0, None, False),
        ("Spare my phone henceforward.", 0.99, "local_model", False),
        ("Spare my phone henceforward.", 0.5, None, True),
        ("Spare my phone henceforward.", 0.01, None, False),
    ],
)
def test_an_opt_out_takes_agreement_or_one_sure_reader(words, score, source, queued):
    decided = decide(PITCH + words, opt_out=score)
    opt_out = decided.vector.d5Compliance
    assert (opt_out and opt_out.source) == source
    assert ("possible_opt_out" in decided.review_reasons) == queued


def test_the_models_evidence_is_the_turn_that_decided_and_its_confidence_the_score():
    found = decide(PITCH + "Spare my phone henceforward.", opt_out=0.98).vector.d5Compliance
    assert found.evidence == [Evidence(turn=3, quote="Spare my phone henceforward.")]
    assert found.confidence == 0.98


@pytest.mark.parametrize("word", ["Unsubscribe.", "opt out", "STOP!"])
def test_a_spoken_keyword_alone_is_only_a_possible_opt_out(word):
    assert decide(PITCH + word, opt_out=0.999).review_reasons[0] == "possible_opt_out"
    alone = hear(PITCH + word)
    assert [hint.kind for hint in alone.hints] == ["opt_out"]
    assert "DO_NOT_CALL" not in [finding.value for finding in alone.findings]


def test_an_opt_out_that_was_taken_back_goes_to_a_person():
    decided = decide(PITCH + "Stop calling me. Oh, sorry, keep me on the list.", opt_out=0.99)
    assert (action(decided), decided.review_reasons[0]) == ("review", "possible_opt_out")


def test_a_wrong_number_counts_in_the_opening_and_not_deep_in_a_conversation():
    assert decide(ASK + "I drive a bus.", wrong_person=0.97).headline == "wrong_number"
    chat = PITCH + "Mm. A: Go on. U: " * 8 + "I drive a bus."
    assert decide(chat, wrong_person=0.97).vector.value("d2Party") == "DECISION_MAKER"


def test_a_users_own_entries_decide_either_way(tmp_path):
    file = tmp_path / "own.toml"
    file.write_text(
        '[cues.opt_out]\nsay = ["code red", "lose my number"]\n'
        '[cues.wrong_number]\nunless = ["wrong number plate"]\n'
    )
    own = load_dictionary(file)
    assert action(decide(PITCH + "Code red.", dictionary=own)) == "suppress"
    assert action(decide(PITCH + "Lose my number.", dictionary=own)) == "suppress"
    plate = decide(ASK + "Wrong number plate.", dictionary=own, wrong_person=0.99)
    assert plate.headline != "wrong_number"


def test_an_unsure_refusal_ends_no_lead_and_yields_to_the_hosted_model():
    call = PITCH + "My cousin sorts that."
    assert action(decide(call, not_interested=0.95)) == "stop"
    assert decide(call, not_interested=0.72).review_reasons == ["low_confidence"]
    keen = Finding(value="INTERESTED", confidence=0.9, source="llm")
    settled = decide(call, not_interested=0.72, answer=ModelAnswer(status="ok", findings=[keen]))
    assert (settled.headline, settled.review_reasons) == ("interested", [])


def test_no_thanks_to_anything_else_does_not_undo_a_booking():
    call = PITCH + "Tuesday it is. A: Anything else? U: No, thank you."
    decided = decide(call, earlier=[{}, {"agreed": 0.95}], not_interested=0.03)
    assert decided.headline == "success"


def test_a_menu_cannot_opt_out_or_raise_a_flag():
    decided = decide("U: For removals, press four.", ivr=0.95, opt_out=0.99, attorney=0.9)
    assert (decided.headline, decided.flags, action(decided)) == ("ivr", [], "retry")


def test_an_opt_out_from_what_only_the_model_takes_for_a_menu_is_queued():
    decided = decide("U: Close this number from your side.", ivr=0.9, opt_out=0.99)
    assert decided.review_reasons == ["possible_opt_out"]


def test_a_likely_dead_number_is_not_retried():
    assert action(decide("U: That line has been withdrawn.", dead_number=0.6)) == "review"
    assert action(decide("U: That line has been withdrawn.", dead_number=0.95)) == "stop"


@pytest.mark.parametrize(("flag", "queued"), [("attorney", True), ("wants_human", False)])
def test_only_a_holding_flag_queues_the_call(flag, queued):
    decided = decide(PITCH + "Not interested.", not_interested=0.9, **{flag: 0.9})
    assert [one.name for one in decided.flags] == [flag]
    assert decided.review_reasons == ["flagged"] * queued


def test_a_flag_queues_an_opt_out_which_is_still_suppressed():
    decided = decide(PITCH + "Stop calling or I sue.", opt_out=0.9, legal_threat=0.9)
    assert (action(decided), decided.review_reasons) == ("suppress", ["flagged"])


def test_a_language_that_we_cannot_read_is_queued_with_that_reason():
    decided = decide("U: Pronto, chi parla?", other_language=0.9)
    assert (decided.headline, decided.review_reasons[0]) == ("needs_review", "unreadable_language")


@pytest.mark.parametrize(
    ("scores", "headline"),
    [
        ({"decision_maker": 0.9}, "hung_up"),
        ({"decision_maker": 0.9, "not_interested": 0.2}, "needs_review"),
        ({"decision_maker": 0.4}, "needs_review"),
    ],
)
def test_a_turn_that_only_says_who_is_speaking_leaves_nothing_to_review(scores, headline):
    assert decide(ASK + "Alive and kicking, squire, thank heavens.", **scores).headline == headline


def test_a_wrong_number_phrase_needs_more_from_the_model_than_an_opt_out_phrase():
    assert action(decide(ASK + "Stop calling me.", opt_out=0.3)) == "suppress"
    assert action(decide(ASK + "Wrong number.", wrong_person=0.3)) == "review"
    assert action(decide(ASK + "Wrong number.", wrong_person=0.5)) == "stop"


@pytest.mark.parametrize(
    ("label", "reasons"), [("callback", []), ("interested", []), ("agreed", ["low_confidence"])]
)
def test_a_guess_is_reviewed_only_if_it_ends_a_lead_or_claims_a_win(label, reasons):
    assert decide(PITCH + "This arvo maybe.", **{label: 0.6}).review_reasons == reasons


@pytest.mark.parametrize(
    ("interested", "refused", "headline"),
    [(0.95, 0.8, "interested"), (0.8, 0.95, "not_interested")],
)
def test_of_interest_and_a_refusal_in_one_turn_the_likelier_stands(interested, refused, headline):
    decided = decide(PITCH + "Our rates went up.", interested=interested, not_interested=refused)
    assert decided.headline == headline


def test_a_time_is_kept_where_the_model_leans_to_a_later_call_without_finding_one():
    call = PITCH + "Friday at noon, then."
    leaning = decide(call, callback=0.2)
    assert (leaning.headline, leaning.callback.when) == ("needs_review", "Friday at noon")
    assert decide(call).callback is None
    assert decide(PITCH + "Hard to say.", callback=0.2).callback is None
