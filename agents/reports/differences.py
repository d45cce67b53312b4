"""Whether one group really wins more often than the others, and what might explain it away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil, comb, sqrt
from statistics import NormalDist

from agents.rates import p_of_rates, wilson_interval
from agents.reports.tallies import Tally
from schemas.report import ALPHA, MIN_REACHED, Difference

# Only the groups with most reached calls are tested.
MAX_TESTED = 100
# "Would settle it" means that a true gap of the size seen would then show four times in five.
POWER = 0.8
# No number of calls shows that two rates are equal, so a smaller gap is taken to be this large.
SMALLEST_GAP = 0.01
# The share of one group's calls that would have to change lists for it to match the other's mix.
_UNLIKE_LISTS = 0.2
_NAMED = 4


@dataclass(frozen=True, slots=True)
class Standing:
    """The leader, and every other tested group with its difference, the closest rival first."""

    leader: Tally
    rivals: list[tuple[Tally, Difference]]


def standing(tallies: Sequence[Tally]) -> Standing | None:
    """None with fewer than two groups to test.

    The leader is chosen after the results are seen, so its tests are corrected for every pair of
    groups, not only for the pairs that it is in.
    """
    enough = [one for one in tallies if one.group is not None and one.reached >= MIN_REACHED]
    tested = sorted(enough, key=lambda one: -one.reached)[:MAX_TESTED]
    if len(tested) < 2:
        return None
    tested.sort(key=lambda one: (-wilson_interval(one.won, one.reached)[0], -_rate(one)))
    leader, pairs = tested[0], comb(len(tested), 2)
    rivals = [(other, _difference(leader, other, pairs)) for other in tested[1:]]
    return Standing(leader, sorted(rivals, key=lambda rival: -_rate(rival[0])))


def _difference(leader: Tally, other: Tally, pairs: int) -> Difference:
    p = p_of_rates(leader.won, leader.reached, other.won, other.reached)
    real = p * pairs < ALPHA and _rate(leader) > _rate(other)
    more = None if real else _more_calls(leader, other, ALPHA / pairs)
    return Difference(p=p, p_adjusted=min(p * pairs, 1), real=real, more_calls=more)


def reached_needed(rate: float, other_rate: float, alpha: float) -> float:
    """Reached calls on each side, by Fleiss's formula with its continuity correction."""
    gap = max(abs(rate - other_rate), SMALLEST_GAP)
    mean = min(max((rate + other_rate) / 2, gap / 2), 1 - gap / 2)
    spread = sum(p * (1 - p) for p in (mean - gap / 2, mean + gap / 2))
    z = NormalDist().inv_cdf
    plain = ((z(1 - alpha / 2) * sqrt(2 * mean * (1 - mean)) + z(POWER) * sqrt(spread)) / gap) ** 2
    return plain / 4 * (1 + sqrt(1 + 4 / (plain * gap))) ** 2


def _more_calls(leader: Tally, other: Tally, alpha: float) -> int:
    needed = reached_needed(_rate(leader), _rate(other), alpha)
    dials = sum(max(needed - one.reached, 1) * one.calls / one.reached for one in (leader, other))
    step = 10 ** max(len(str(ceil(dials))) - 2, 1)
    return int(ceil(dials / step) * step)


def verdict(found: Standing | None, by: str) -> str:
    if found is None:
        return f"Too few calls to compare: it takes two groups that each reached {MIN_REACHED}."
    leader, rivals = found.leader, found.rivals
    beaten = [other for other, difference in rivals if difference.real]
    allowing = f", allowing for {len(rivals) + 1} groups" if len(rivals) > 1 else ""
    ahead = f"{by} {_with_rate(leader)}"
    sentences = []
    if beaten:
        sentences.append(
            f"The difference is real{allowing}: {ahead} wins more often than {_listed(beaten)}."
        )
    if unsettled := [rival for rival in rivals if not rival[1].real]:
        other, difference = unsettled[0]
        tiny = abs(_rate(leader) - _rate(other)) < SMALLEST_GAP
        aim = "show a gap of one point" if tiny else "settle it"
        sentences.append(
            f"The gap between {ahead} and {_with_rate(other)} could be chance{allowing}; about "
            f"{difference.more_calls:,} more calls across the two would {aim}."
        )
    return " ".join(sentences)


def unlike_lists(found: Standing, *, agent_decides_key: bool) -> Iterator[str]:
    """Signs that the groups did not ring the same kind of people.

    Who picks up is settled before the agent speaks, so where the key describes the agent, a gap
    in answer rates is such a sign too.
    """
    leader, others = found.leader, [other for other, _ in found.rivals]
    caution = "so the people who were rung may explain a gap in wins"
    if mixed := [other for other in others if _lists_differ(leader, other)]:
        yield f"{leader.group} rang different lists or campaigns from {_names(mixed)}, {caution}."
    if not agent_decides_key:
        return
    if apart := [other for other in others if _at_other_times(leader, other)]:
        yield f"{leader.group} ran on different days from {_names(apart)}, {caution}."
    if unlike := [other for other in others if _answer_rates_differ(leader, other, len(others))]:
        yield (
            f"{leader.group} was answered at a different rate from {_names(unlike)}. They may have "
            f"rung different lists, {caution}."
        )


def _lists_differ(one: Tally, other: Tally) -> bool:
    names = one.lists.keys() | other.lists.keys()
    distance = sum(abs(one.lists[n] / one.calls - other.lists[n] / other.calls) for n in names) / 2
    # Two samples of one mix differ by less than this on average.
    by_chance = sqrt((len(names) - 1) * (1 / one.calls + 1 / other.calls)) / 2 if names else 0
    return distance > min(_UNLIKE_LISTS + by_chance, 0.99)


def _at_other_times(one: Tally, other: Tally) -> bool:
    if not (one.first and one.last and other.first and other.last):
        return False
    return one.last.date() < other.first.date() or other.last.date() < one.first.date()


def _answer_rates_differ(one: Tally, other: Tally, looks: int) -> bool:
    low, high = sorted(each.reached / each.calls for each in (one, other))
    if low > high * (1 - _UNLIKE_LISTS):
        return False
    return p_of_rates(one.reached, one.calls, other.reached, other.calls) * looks < ALPHA


def _rate(tally: Tally) -> float:
    return tally.won / tally.reached


def _with_rate(tally: Tally) -> str:
    return f"{tally.group} ({_rate(tally):.1%})"


def _listed(tallies: Sequence[Tally]) -> str:
    return _joined([_with_rate(one) for one in tallies])


def _names(tallies: Sequence[Tally]) -> str:
    return _joined([str(one.group) for one in tallies])


def _joined(names: list[str]) -> str:
    if len(names) > _NAMED:
        names = [*names[: _NAMED - 1], f"{len(names) - _NAMED + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
