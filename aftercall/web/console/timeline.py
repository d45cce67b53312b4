"""A call's markers laid out in lanes. Version 2 is shown as it came, whatever it holds."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from aftercall.web.console.rendering import words
from agents.markers.timeline import Timeline
from schemas.call import Turn
from schemas.markers import (
    Commitment,
    Constraint,
    Control,
    Marker,
    MarkerProfile,
    SignalType,
    Strategy,
)

_V3_LANES = ("constraint", "strategy", "control", "commitment")
_V2_LANES = (*get_args(SignalType), "other")
_LONGEST_CALL_S = 24 * 3600


@dataclass(frozen=True, slots=True)
class Mark:
    lane: str
    title: str
    description: str
    time: float | None
    turn: int | None = None
    details: list[str] = field(default_factory=list)
    unresolved: bool = False


@dataclass(frozen=True, slots=True)
class Lanes:
    names: list[str]
    marks: list[Mark]
    # The length of the axis; None where some marker has no time, and order stands in.
    span_s: float | None

    def share(self, index: int) -> float:
        """How far along the axis a mark stands, from 0 to 1."""
        if self.span_s is None:
            return (index + 0.5) / len(self.marks)
        return (self.marks[index].time or 0) / self.span_s


def lanes_of(profile: MarkerProfile, turns: Sequence[Turn], duration_s: float | None) -> Lanes:
    timeline = Timeline([marker for marker in profile.markers if not isinstance(marker, dict)])
    left_open = [each.constraint.marker for each in timeline.exchanges if not each.resolution]
    marks = [_v3(marker, unresolved=marker in left_open) for marker in timeline.markers]
    marks += [_v2(marker) for marker in profile.markers if isinstance(marker, dict)]
    marks = [replace(mark, turn=_turn_of(mark, turns)) for mark in marks]
    used = {mark.lane for mark in marks}
    names = [lane for lane in (*_V3_LANES, *_V2_LANES) if lane in used]
    times = [mark.time for mark in marks if mark.time is not None]
    timed = marks and len(times) == len(marks)
    return Lanes(names, marks, max(1, duration_s or 0, *times) if timed else None)


def _turn_of(mark: Mark, turns: Sequence[Turn]) -> int | None:
    """The turn that it names, or else the one that was under way at its time."""
    if mark.turn is not None and 0 <= mark.turn < len(turns):
        return mark.turn
    starts = [(turn.time, n) for n, turn in enumerate(turns) if turn.time is not None]
    if mark.time is None or not starts:
        return None
    # Markers are often timed to the second, and so fall just before their turn starts.
    begun = [(start, n) for start, n in starts if int(start) <= mark.time]
    return max(begun, default=min(starts))[1]


def _v3(marker: Marker, *, unresolved: bool) -> Mark:
    title: str
    match marker:
        case Constraint():
            lane, title = "constraint", marker.constraint_type
            details = [f"severity {marker.severity:g}", "said" if marker.explicit else "implied"]
        case Strategy():
            lane, title = "strategy", marker.strategy
            details = [f"aimed at {marker.target_constraint}"]
        case Control():
            lane, title, details = "control", marker.event, [f"cause: {marker.cause}"]
        case Commitment():
            lane, title = "commitment", marker.commitment_type
            details = [f"by the {marker.initiated_by}", f"{marker.reversibility} reversibility"]
    details.append(f"confidence {marker.confidence:g}")
    time, turn = marker.time, marker.turn
    return Mark(lane, words(title), marker.description, time, turn, details, unresolved)


def _v2(marker: dict[str, Any]) -> Mark:
    rest = dict(marker)
    lane = rest.pop("signalType") if rest.get("signalType") in _V2_LANES else "other"
    time = rest.get("time")
    timed = isinstance(time, int | float) and 0 <= time <= _LONGEST_CALL_S
    seconds = rest.pop("time") if timed else None
    description = as_text(rest.pop("description", ""))
    turn = rest.pop("turn") if isinstance(rest.get("turn"), int) else None
    details = [f"{name} {as_text(value)}" for name, value in rest.items()]
    return Mark(lane, words(lane), description, seconds, turn, details)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
