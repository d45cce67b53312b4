"""The order of a call's markers, and which strategy answered which constraint."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Generic, TypeVar, get_args

from schemas.markers import (
    Commitment,
    Constraint,
    ConstraintType,
    Control,
    Marker,
    Moment,
    Strategy,
    StrategyType,
)

M = TypeVar("M", bound=Moment, covariant=True)

# Comparable within one call. Of two markers at the same place, neither is the later.
Place = tuple[float, int]


@dataclass(frozen=True)
class Placed(Generic[M]):
    place: Place
    marker: M


@dataclass(frozen=True)
class Exchange:
    """A constraint, and the strategy that resolved it if one did."""

    constraint: Placed[Constraint]
    resolution: Placed[Strategy] | None

    @property
    def strategy(self) -> StrategyType | None:
        return self.resolution.marker.strategy if self.resolution else None


class Timeline:
    """One call's markers, earliest first."""

    def __init__(self, markers: Sequence[Marker]) -> None:
        # Ties are settled by content, so that the order of the input never shows in a result.
        self._placed = sorted(
            map(Placed, _places(markers), markers),
            key=lambda each: (each.place, each.marker.model_dump_json()),
        )
        self.markers = [each.marker for each in self._placed]
        self.constraints = self._only(Constraint)
        self.strategies = self._only(Strategy)
        self.controls = self._only(Control)
        self.commitments = self._only(Commitment)
        self.exchanges = [Exchange(each, self._resolution(each)) for each in self.constraints]

    def since_last_constraint(self, place: Place, marker: Moment) -> float | None:
        earlier = [each.marker for each in self.constraints if each.place < place]
        return seconds_between(earlier[-1], marker) if earlier else None

    def _only(self, kind: type[M]) -> list[Placed[M]]:
        return [Placed(e.place, e.marker) for e in self._placed if isinstance(e.marker, kind)]

    def _resolution(self, constraint: Placed[Constraint]) -> Placed[Strategy] | None:
        for strategy in self.strategies:
            if strategy.place > constraint.place and aims_at(strategy.marker, constraint.marker):
                return strategy
        return None


def _places(markers: Sequence[Marker]) -> list[Place]:
    """By time, then turn; by turn where a time is missing; as listed where there is neither."""
    times = [marker.time for marker in markers if marker.time is not None]
    turns = [marker.turn for marker in markers if marker.turn is not None]
    timed, numbered = len(times) == len(markers), len(turns) == len(markers)
    if not timed and not numbered:
        return [(0, index) for index in range(len(markers))]
    return [(times[i] if timed else 0, turns[i] if numbered else 0) for i in range(len(markers))]


def seconds_between(earlier: Moment, later: Moment) -> float | None:
    # Where turns give the order, the few times that there are can contradict it.
    if earlier.time is None or later.time is None or later.time < earlier.time:
        return None
    return round(later.time - earlier.time, 3)


def aims_at(strategy: Strategy, constraint: Constraint) -> bool:
    """Whether the target names the constraint's type, or shares half its words with it."""
    target = _stems(strategy.target_constraint)
    if _stems(constraint.constraint_type) <= target:
        return True
    # A target of "time" is about that type, not about a callee who was "burned last time".
    if target <= _TYPE_STEMS:
        return False
    described = _stems(constraint.description)
    shared = len(target & described)
    return shared > 0 and 2 * shared >= min(len(target), len(described))


_WORD = re.compile(r"[^\W_]{2,}")
_ENDING = re.compile(r"(?<=...)(?:ies|ing|ed|es|e|(?<!s)s|y)$")
# Words that two unrelated constraints would share.
_FILLER = re.compile(
    "about|agent|an|and|are|as|asks?|at|be|by|caller|callee|concerns?|concerned|constraints?|"
    "customer|do|does|for|from|has|have|her|his|if|in|is|issues?|it|its|needs?|no|not|"
    "objections?|of|on|or|our|over|says?|that|the|their|they|this|to|too|user|wants?|was|we|"
    "will|with|worry|worried"
)


@lru_cache(maxsize=1024)
def _stems(text: str) -> frozenset[str]:
    words = _WORD.findall(text.casefold())
    return frozenset(_ENDING.sub("", word) for word in words if not _FILLER.fullmatch(word))


_TYPE_STEMS = _stems(" ".join(get_args(ConstraintType)))
