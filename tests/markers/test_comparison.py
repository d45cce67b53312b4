"""The comparison and the playbook, on generated calls whose truth is known."""

import json
import random
from dataclasses import replace
from datetime import date

import pytest
from markdown_it import MarkdownIt

from aftercall.cli.output.playbook import render
from agents.markers import statistics
from agents.markers.comparison import compare
from agents.markers.features import from_import
from agents.markers.importing import read_import
from agents.markers.phrasing import phrase
from agents.markers.playbook import write_playbook
from agents.rates import wilson_interval
from schemas.comparison import Filters
from tests.support.marked_calls import campaign, constraint, proof_beats_distrust, strategy
from tests.support.model_calls import Scripted
from tests.support.openai_server import strict_mode_faults


def marked(lines):
    return [from_import(read_import(line)[0]) for line in lines]


def compared(calls, **filters):
    return compare(calls, won={"success"}, lost={"hung_up"}, filters=Filters(**filters))


def advice(comparison):
    return [claim.advice for claim in write_playbook(comparison).advised]


@pytest.fixture(scope="module")
def planted():
    return marked(campaign(600, proof_beats_distrust))


@pytest.fixture(scope="module")
def playbook(planted):
    return write_playbook(compared(planted))


def test_a_planted_strategy_is_ranked_first_and_is_the_only_advice(playbook):
    first = playbook.comparison.differentiators[0]
    assert (first.feature, first.support) == ("strategy_by_constraint.trust.social_proof", "clear")
    assert 0 < first.interval[0] < first.cohens_d < first.interval[1]
    [claim] = playbook.advised
    assert claim.strategy == "social_proof" and "trust constraint" in claim.evidence


def test_a_claims_figures_and_examples_are_those_of_the_calls(playbook):
    lines = campaign(600, proof_beats_distrust)
    tried = [
        line
        for line in lines
        if any(
            (m.get("strategy"), m.get("target_constraint")) == ("social_proof", "trust")
            for m in line["markers"]
        )
    ]
    won = [line["call_id"] for line in tried if line["outcome"] == "success"]
    [claim] = playbook.advised
    assert f"{len(won)} of {len(tried)} calls" in claim.evidence
    assert list(claim.examples) == won[::-1][:3]


@pytest.mark.parametrize(
    ("chance", "feature", "expected"),
    [
        (
            lambda call: 0.7 if call["control"] == "recovered" else 0.2,
            "control_recover",
            "When the callee takes over the call, take the lead back.",
        ),
        (
            lambda call: 0.05 if call["committed"] and not call["strategy"] else 0.6,
            "commitment_after_unresolved_constraint",
            "Resolve every constraint before taking a commitment.",
        ),
        (
            lambda call: 0.02 if call["strategy"] == "defer_detail" else 0.55,
            "agent_strategy_count_by_type.defer_detail",
            "Think twice about defer detail (`defer_detail`).",
        ),
    ],
)
def test_a_planted_habit_is_ranked_first_and_coached(chance, feature, expected):
    comparison = compared(marked(campaign(600, chance)))
    assert comparison.differentiators[0].feature.startswith(feature)
    assert expected in advice(comparison)


@pytest.mark.parametrize("seed", range(5))
def test_calls_with_no_effect_get_no_claim(seed):
    comparison = compared(marked(campaign(400, seed=seed)))
    assert comparison.tests > 30 and not comparison.found_something
    assert advice(comparison) == []
    assert "each could be chance" in render(write_playbook(comparison))


def test_where_any_answer_will_do_no_strategy_takes_the_credit():
    lines = campaign(900, lambda call: 0.7 if call["strategy"] else 0.05)
    claims = write_playbook(compared(marked(lines))).advised
    assert "Answer it before moving on." in [claim.advice for claim in claims]
    assert [claim.strategy for claim in claims if claim.strategy] == []


def test_the_red_flag_gets_no_credit_for_the_commitment_in_it():
    comparison = compared(marked(campaign(900, lambda call: 0.9 if call["committed"] else 0.1)))
    flag = next(each for each in comparison.differentiators if "Red flag" in each.label)
    assert flag.support == "could_be_chance" and advice(comparison) == []


@pytest.mark.parametrize("size", [0, 1, 5, 18])
def test_too_few_calls_are_said_to_be_too_few(planted, size):
    comparison = compared(planted[:size])
    assert not comparison.enough_calls
    assert {each.support for each in comparison.differentiators} <= {"too_few"}
    assert "Too few calls" in render(write_playbook(comparison)) and advice(comparison) == []


def test_a_feature_that_splits_the_calls_perfectly_comes_first_with_a_finite_effect():
    lines = [
        {
            "call_id": f"{outcome}{n}",
            "outcome": outcome,
            "markers": [constraint(n), strategy(40, name)],
        }
        for outcome, name in [("won", "reduce_risk"), ("Lost", "social_proof")]
        for n in range(19)
    ]
    comparison = compared(marked(lines))
    assert [each.cohens_d for each in comparison.differentiators[:3]] == [6, -6, 6]
    assert advice(comparison)[0].startswith("Try reduce risk")


def test_a_prediction_is_neither_an_outcome_nor_a_feature():
    lines = campaign(60)
    sure = [
        line | {"predicted_outcome": line["outcome"], "outcome_confidence": 1} for line in lines
    ]
    assert compared(marked(sure)) == compared(marked(lines))
    unknown = compared(marked(line | {"outcome": None} for line in sure))
    assert unknown.left_out == {"neither_won_nor_lost": 60}


def test_rehearsals_never_count(planted):
    assert compared([replace(c, rehearsal=True) for c in planted]).left_out == {"rehearsal": 600}


@pytest.mark.parametrize(
    ("filters", "calls"),
    [
        ({"campaign": "spring"}, 300),
        ({"campaign": "spring", "agent": "agent_0"}, 100),
        ({"since": date(2026, 11, 2), "until": date(2026, 11, 3)}, 48),
    ],
)
def test_filters_pick_campaign_agent_and_whole_days(planted, filters, calls):
    comparison = compared(planted, **filters)
    assert comparison.won.calls + comparison.lost.calls == calls
    assert comparison.left_out == {"filtered": 600 - calls}


def test_schema_versions_are_never_mixed(planted):
    old = marked(
        {"call_id": f"old{n}", "outcome": outcome, "markers": [{"signalType": signal}]}
        for n, (outcome, signal) in enumerate(
            [("won", "control_event"), ("lost", "stall_event")] * 15
        )
    )
    both = compared(planted + old)
    assert both.differentiators == compared(planted).differentiators
    assert both.left_out == {"other_version": 30}
    for comparison in (compared(old), compared(planted + old, schema_version=2)):
        assert {d.feature for d in comparison.differentiators} == {"control_event", "stall_event"}


def test_the_order_of_the_calls_does_not_matter(planted, playbook):
    assert compared(random.Random(1).sample(planted, 600)) == playbook.comparison


def test_the_statistics_match_figures_worked_out_on_paper():
    # Means 4 and 2, both variances 4. The error is sqrt(6/9 + 1/12), and t(4) is 2.776.
    d, interval = statistics.cohens_d([2, 4, 6], [0, 2, 4])
    assert (d, *interval) == pytest.approx((1, -1.404, 3.404), abs=0.001)
    assert statistics.holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
    assert wilson_interval(5, 10) == pytest.approx((0.237, 0.763), abs=0.001)


def test_a_small_group_of_zeros_is_no_evidence_about_a_rare_count():
    assert statistics.p_of_difference([0] * 12, [0] * 900 + [1] * 80 + [2] * 20) > 0.2


def test_a_call_id_or_campaign_stays_text_in_the_markdown(planted):
    hostile = "`` [x](http://example.com) <b>\n# Heading \x1b[2J`"
    calls = [replace(call, call_id=hostile + call.call_id, campaign=hostile) for call in planted]
    text = render(write_playbook(compared(calls, campaign=hostile)))
    html = MarkdownIt().render(text)
    assert html.count("<h1>") == 1 and html.count("[x](http://example.com) &lt;b&gt;") == 7
    assert "<a" not in html and "\x1b" not in text


async def test_a_model_words_the_advice_and_the_figures_stay_ours(playbook):
    sentence = "When they doubt you, lean on social proof: name a customer like them."
    model = Scripted(json.dumps({"advice_0": sentence}))
    assert render(await phrase(playbook, model)).replace(f" {sentence}", "", 1) == render(playbook)
    assert (await phrase(playbook, model)).advised[0].coaching == sentence
    assert "call_" not in model.prompts[0].user
    assert list(strict_mode_faults(model.prompts[0].schema)) == []


@pytest.mark.parametrize(
    "sentence",
    [
        "Use social proof for 40% more wins.",
        "Social proof wins twice as often.",
        "Social proof doubles your wins.",
        "Social proof wins nine calls in ten.",
        "Social proof wins \u00be of calls.",
        "Social proof causes sales.",
        "Push commitment, not social proof.",
        "Just be yourself.",
        "Read about social proof at example.com today.",
        "Use <b>social proof</b>.",
        7,
    ],
)
async def test_wording_that_adds_a_figure_or_strays_is_not_used(playbook, sentence):
    assert await phrase(playbook, Scripted(json.dumps({"advice_0": sentence}))) == playbook


@pytest.mark.parametrize("reply", [None, "", "[]", '{"advice_0": "Use social pr'])
async def test_a_useless_reply_leaves_the_playbook_as_it_was(playbook, reply):
    assert await phrase(playbook, Scripted(reply)) == playbook


def test_the_playbook_reports_every_clear_difference_of_the_comparison():
    playbook = write_playbook(compared(marked(campaign(1800, proof_beats_distrust))))
    comparison = playbook.comparison
    clear = [e for e in (*comparison.matchups, *comparison.habits) if e.support == "clear"]
    assert any(not each.wins_more for each in clear)
    assert len(playbook.findings) == len(clear) + len(playbook.other_signs)


def test_a_feature_and_its_habit_get_one_verdict():
    # Few committed calls are won, which leaves the feature too few to test, but not the habit.
    def chance(call):
        return 0.5 if not call["committed"] else 0.0 if call["strategy"] else 0.3

    comparison = compared(marked(campaign(200, chance)))
    flag = next(each for each in comparison.differentiators if "Red flag" in each.label)
    assert flag.won.calls < 10 and flag.p is not None
    assert (flag.support, flag.p) == (comparison.habits[2].support, comparison.habits[2].p)


def test_one_answer_that_every_call_gives_is_not_called_too_few():
    markers = [constraint(5), strategy(8)]
    comparison = compared(marked([line | {"markers": markers} for line in campaign(60)]))
    assert "the commonest has 60 and the rest 0" in render(write_playbook(comparison))


def test_examples_are_calls_that_can_be_read(planted):
    calls = [replace(call, has_transcript=n < 300) for n, call in enumerate(planted)]
    [claim, *_] = write_playbook(compared(calls)).advised
    assert claim.examples and all(int(call_id[5:]) < 300 for call_id in claim.examples)
