"""Finds a caller id whose answer rate has collapsed, as it does when carriers label it spam."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from math import sqrt
from typing import NamedTuple

from agents.rates import p_of_rates
from schemas.report import CallerIdDrop

# The fewest calls on each side of a comparison.
MIN_CALLS = 30
# A collapse leaves at most this share of the answer rate that could be expected.
COLLAPSED = 0.5
# The chance allowed of a false alarm on any caller id, on any day.
ALPHA = 0.01
# A z score that chance does not give.
_PLAIN_Z = 5


class Day(NamedTuple):
    """One caller id's outbound calls on one day."""

    day: date
    calls: int
    answered: int


class _Count(NamedTuple):
    calls: int
    answered: int

    @property
    def rate(self) -> float | None:
        return self.answered / self.calls if self.calls >= MIN_CALLS else None

    def without(self, part: "_Count") -> "_Count":
        return _Count(self.calls - part.calls, self.answered - part.answered)


class _Split(NamedTuple):
    """A caller id from a day on, and what it is held against."""

    since: date
    recent: _Count
    baseline: _Count
    earlier_rate: float | None
    others_rate: float | None


def drops(days_by_caller_id: Mapping[str, Sequence[Day]]) -> list[CallerIdDrop]:
    """Each caller id's days are in order. The worst drop comes first."""
    calls: Counter[date] = Counter()
    answered: Counter[date] = Counter()
    for days in days_by_caller_id.values():
        for day in days:
            calls[day.day] += day.calls
            answered[day.day] += day.answered
    looks = sum(map(len, days_by_caller_id.values()))

    found = []
    for caller_id, days in days_by_caller_id.items():
        others = [_Count(calls[d.day] - d.calls, answered[d.day] - d.answered) for d in days]
        split = max(_low_splits(days, others), key=_sharpness, default=None)
        if split and p_of_rates(*reversed(split.recent), *reversed(split.baseline)) * looks < ALPHA:
            found.append(_described(caller_id, split))
    return sorted(found, key=lambda drop: drop.answer_rate)


def _low_splits(days: Sequence[Day], others: Sequence[_Count]) -> Iterator[_Split]:
    """Each day from which the rate has been low. A fall that the others share, as on a holiday or
    a worn list, says nothing of this number."""
    ours = [_Count(day.calls, day.answered) for day in days]
    all_ours, all_theirs = (_Count(*map(sum, zip(*each, strict=True))) for each in (ours, others))
    recent, theirs = all_ours, all_theirs
    for n, day in enumerate(days):
        earlier, their_earlier = all_ours.without(recent), all_theirs.without(theirs)
        baseline = earlier if n else theirs
        shared = 1.0
        if theirs.rate is not None and their_earlier.rate:
            shared = min(theirs.rate / their_earlier.rate, 1)
        expected = (baseline.rate or 0) * shared
        if expected and recent.rate is not None and recent.rate <= expected * COLLAPSED:
            yield _Split(day.day, recent, baseline, earlier.rate, theirs.rate)
        recent, theirs = recent.without(ours[n]), theirs.without(others[n])


def _sharpness(split: _Split) -> tuple[bool, float]:
    """A fall from the number's own past says more than a gap to the others; then the z score."""
    recent, baseline = split.recent, split.baseline
    pooled = (recent.answered + baseline.answered) / (recent.calls + baseline.calls)
    error = sqrt(pooled * (1 - pooled) * (1 / recent.calls + 1 / baseline.calls))
    z = (baseline.answered / baseline.calls - recent.answered / recent.calls) / error
    return split.earlier_rate is not None and z > _PLAIN_Z, z


def _described(caller_id: str, split: _Split) -> CallerIdDrop:
    rate = split.recent.answered / split.recent.calls
    against = (
        f"{split.earlier_rate:.0%} before"
        if split.earlier_rate is not None
        else f"{split.others_rate:.0%} for the other caller ids"
    )
    return CallerIdDrop(
        caller_id=caller_id,
        since=split.since,
        calls=split.recent.calls,
        answer_rate=rate,
        earlier_rate=split.earlier_rate,
        others_rate=split.others_rate,
        sentence=f"The answer rate of caller id {caller_id} has collapsed: {rate:.0%} since "
        f"{split.since}, against {against}. It may be labelled as spam.",
    )
