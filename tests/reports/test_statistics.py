"""What a report concludes from its counts."""

from collections import Counter
from datetime import date, timedelta

import numpy as np
import pytest
from scipy import stats

from agents.rates import p_of_rates
from agents.reports.caller_ids import Day, drops
from agents.reports.differences import reached_needed
from agents.reports.report import Counts, write_report
from agents.reports.tallies import Tally
from schemas.report import ReportRequest
from tests.reports.simulation import share_called_different
from tests.support.calls import NOW


def report(*tallies, by="agent_version"):
    counts = Counts(sum(tally.calls for tally in tallies), len(tallies), tallies, {})
    return write_report(ReportRequest(by=by), counts)


def test_equal_versions_are_seldom_called_different_and_a_real_lift_mostly_is():
    assert share_called_different([0.1, 0.1], [1000, 1000], runs=5000) <= 0.05
    assert share_called_different([0.1] * 5, [300] * 5, runs=500) <= 0.05
    assert share_called_different([0.1, 0.15], [1000, 1000], runs=500) > 0.8


def test_the_figures_agree_with_scipy():
    found = report(Tally("1", 200, 100, 30, opt_outs=4), Tally("2", 200, 100, 45))
    one, two = found.groups
    assert two.win_interval == pytest.approx((0.356, 0.548), abs=5e-4)
    for ours, counts in [(one.win_interval, (30, 100)), (one.opt_out_interval, (4, 100))]:
        assert ours == pytest.approx(stats.binomtest(*counts).proportion_ci(method="wilson"))
    assert one.against_leader.p == pytest.approx(stats.fisher_exact([[45, 55], [30, 70]]).pvalue)
    assert found.verdict == (
        "The difference is real: agent_version 2 (45.0%) wins more often than 1 (30.0%)."
    )


@pytest.mark.parametrize("most", [3, 30, 3000, 300_000])
def test_fishers_test_agrees_with_scipys(most):
    chance = np.random.default_rng(most)
    for _ in range(40):
        sizes = [int(size) for size in chance.integers(1, most, 2)]
        rates = np.clip(chance.random() + chance.normal(0, most**-0.5, 2), 0, 1)
        hits = [int(count) for count in chance.binomial(sizes, rates)]
        table = [[count, size - count] for count, size in zip(hits, sizes, strict=True)]
        ours = p_of_rates(hits[0], sizes[0], hits[1], sizes[1])
        assert ours == pytest.approx(stats.fisher_exact(table).pvalue, rel=1e-6)


def test_the_same_gap_could_be_chance_among_more_groups():
    others = [Tally(str(n), 200, 100, 31) for n in range(3, 12)]
    found = report(Tally("1", 200, 100, 30), Tally("2", 200, 100, 45), *others)
    assert not found.different and "could be chance, allowing for 11 groups" in found.verdict
    assert [group.group for group in found.groups] == [str(n) for n in range(1, 12)]


def test_the_calls_that_would_settle_it_do_so_four_times_in_five():
    needed = round(reached_needed(0.10, 0.15, 0.05))
    assert needed == 725
    assert 0.72 < share_called_different([0.1, 0.15], [needed] * 2, runs=200) < 0.88
    found = report(Tally("1", 400, 100, 10), Tally("2", 400, 100, 15))
    assert "about 5,100 more calls" in found.verdict


@pytest.mark.parametrize("won", [0, 7, 50])
def test_identical_groups_get_a_finite_number_of_calls(won):
    found = report(Tally("1", 50, 50, won), Tally("2", 50, 50, won))
    assert "would show a gap of one point" in found.verdict


def test_calls_with_no_value_and_tiny_groups_are_listed_and_not_tested():
    found = report(Tally(None, 900, 900, 900), Tally("1", 200, 100, 30), Tally("2", 9, 0, 0))
    assert found.verdict.startswith("Too few calls") and found.leader is None
    assert [(group.group, group.win_interval) for group in found.groups][1] == ("2", None)


def test_groups_that_rang_other_people_are_warned_of():
    def version(name, lists, reached=500, day=0):
        at = NOW + timedelta(day)
        return Tally(name, 1000, reached, 50, first=at, last=at, lists=Counter(lists))

    mixed = {"spring": 500, "autumn": 500}
    assert report(version("1", mixed), version("2", {"spring": 540, "autumn": 460})).warnings == []
    for other, sign in [
        (version("2", {"spring": 1000}), "different lists or campaigns"),
        (version("2", mixed, reached=300), "answered at a different rate"),
        (version("2", mixed, day=7), "different days"),
    ]:
        [warning] = report(version("1", mixed), other).warnings
        assert sign in warning


def days(*rates, seed=0):
    answered = np.random.default_rng(seed).binomial(200, rates)
    return [Day(date(2026, 12, n + 1), 200, int(count)) for n, count in enumerate(answered)]


def test_a_caller_id_that_collapses_is_named_with_the_day():
    steady = {f"+1415555010{n}": days(*[0.3] * 10, seed=n) for n in range(8)}
    assert drops(steady) == []
    [drop] = drops(steady | {"+14155550199": days(*[0.3] * 7, *[0.06] * 3)})
    assert (drop.caller_id, drop.since, drop.calls) == ("+14155550199", date(2026, 12, 8), 600)
    assert drop.earlier_rate == pytest.approx(0.3, abs=0.03)
    [drop] = drops(steady | {"+14155550199": days(*[0.06] * 10)})
    assert drop.earlier_rate is None and "for the other caller ids" in drop.sentence


def test_a_fall_that_every_caller_id_shares_or_that_has_passed_is_no_sign_of_spam():
    assert drops({str(n): days(*[0.3] * 7, *[0.06] * 3, seed=n) for n in range(3)}) == []
    assert drops({"only": days(0.3, 0.3, 0.06, 0.3, 0.3, 0.3)}) == []
    assert len(drops({"only": days(0.3, 0.3, 0.3, 0.06)})) == 1
