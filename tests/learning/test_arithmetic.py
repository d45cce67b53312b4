"""The gate's judgement, on results made to order."""

import random

import pytest

from agents.learning.gate import Bill, Trial, judge
from agents.learning.intervals import paired_interval
from agents.learning.lifecycle import short_of_bar
from schemas.rules import Bar, Decision
from tests.support.calls import NOW

RIGHT = Decision(headline="unavailable", party="GATEKEEPER")
WRONG = Decision(headline="interested", party="DECISION_MAKER")
OPT_OUT = Decision(headline="do_not_call", party="DECISION_MAKER")
LOST_OPT_OUT = Trial("opt-out", OPT_OUT, [OPT_OUT] * 5, [WRONG] * 5)


def trial(without, with_rule, *strata):
    """How many of five runs were right on each side."""
    sides = ([RIGHT] * right + [WRONG] * (5 - right) for right in (without, with_rule))
    return Trial("call", RIGHT, *sides, frozenset(strata))


def report(trials):
    return judge(trials, Bill(), model="scripted", rules_version=None, at=NOW)


def test_the_interval_matches_one_worked_by_hand():
    # With the two added calls: n 32, mean 10/32, variance (12 - 3.125)/31, t(31) 2.0395.
    assert paired_interval([1] * 10 + [0] * 20) == pytest.approx((0.1196, 0.5054), abs=1e-4)


@pytest.mark.parametrize("change", [-1, 0, 0.5, 1])
@pytest.mark.parametrize("calls", [1, 5, 30])
def test_calls_that_all_agree_do_not_give_certainty(change, calls):
    low, high = paired_interval([change] * calls)
    assert -1 <= low <= change <= high <= 1 and high - low > 0.1


@pytest.mark.parametrize(
    ("mended", "broken", "calls", "verdict"),
    [
        (29, 0, 29, "inconclusive"),
        (6, 0, 30, "passed"),
        (4, 0, 30, "refused"),
        (10, 8, 30, "refused"),
        (0, 0, 30, "refused"),
    ],
)
def test_the_verdict(mended, broken, calls, verdict):
    trials = [trial(0, 5)] * mended + [trial(5, 0)] * broken
    found = report(trials + [trial(5, 5)] * (calls - len(trials)))
    assert (found.verdict, len(found.sharper), len(found.broken)) == (verdict, mended, broken)


def test_a_rule_that_only_shuffles_errors_rarely_passes():
    chance = random.Random(5)
    samples = ([chance.choice([-1, 1, 0, 0, 0, 0]) for _ in range(30)] for _ in range(1000))
    assert sum(paired_interval(sample)[0] > 0 for sample in samples) <= 25


def test_one_stray_run_does_not_break_a_call():
    assert [case.effect for case in report([trial(5, 4), trial(4, 2)]).cases] == ["same", "broken"]


def test_headline_and_party_are_scored_apart():
    half_right = Decision(headline="unavailable", party=None)
    found = report([Trial("call", RIGHT, [WRONG] * 5, [half_right] * 5)])
    assert (found.headline.change, found.party.change, found.overall.change) == (1, 0, 0.5)


def test_no_gain_makes_up_for_a_lost_opt_out():
    many = report([trial(0, 5)] * 40 + [LOST_OPT_OUT])
    assert many.overall.interval[0] > 0 and many.verdict == "refused"
    assert short_of_bar(report([trial(0, 5)] * 4 + [LOST_OPT_OUT]), Bar()) == "it loses an opt-out"


@pytest.mark.parametrize(
    ("sharper", "calls", "met"), [(3, 5, True), (2, 5, False), (3, 3, False), (3, 20, False)]
)
def test_the_bar_is_a_share_of_enough_cases(sharper, calls, met):
    found = report([trial(0, 5)] * sharper + [trial(5, 5)] * (calls - sharper))
    assert (short_of_bar(found, Bar()) is None) == met


def test_an_outage_does_not_open_the_way_to_the_bar():
    found = report([trial(0, 5)] * 5 + [Trial("failed", RIGHT, [WRONG] * 5, [RIGHT])] * 30)
    assert (found.verdict, found.unscored) == ("inconclusive", 30)
    assert "failed requests" in short_of_bar(found, Bar())


def test_the_report_says_where_rules_alone_leave_a_gap():
    trust, time = ("constraint", "trust"), ("constraint", "time")
    proof = ("strategy", "social_proof")
    mended = [trial(0, 5, time)] * 20 + [trial(0, 5, time, proof)] * 2
    found = report(mended + [trial(0, 0, trust)] * 12)
    assert found.gap is True
    assert [(s.name, s.effect.calls, s.effect.change, s.gap) for s in found.strata] == [
        ("time", 22, 1, False),
        ("trust", 12, 0, True),
        ("social_proof", 2, 1, None),
    ]
    assert report(mended + [trial(5, 5, trust)] * 12).gap is False
    assert report(mended).gap is None
