"""From a call's markers to its aggregate and its behaviour summary."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, Literal, get_args

from agents.markers.timeline import Timeline, seconds_between
from schemas.markers import Aggregate, Auxiliary, Marker, MarkerProfile, SignalType

_OUTCOME = "Outcome: "


def build_profile(
    markers: Sequence[Marker], auxiliary: Auxiliary | None = None, outcome: str | None = None
) -> MarkerProfile:
    auxiliary = auxiliary or Auxiliary()
    timeline = _with_gaps(Timeline(markers))
    lines = [*_outcome_line(outcome, auxiliary.predicted_outcome), *_behaviour(timeline)]
    return MarkerProfile(
        markers=list(timeline.markers),
        aggregate=_aggregate(timeline, auxiliary),
        behavior_summary="\n".join(lines) or None,
        outcome_reasoning=auxiliary.outcome_reasoning,
    )


def with_outcome(profile: MarkerProfile, outcome: str | None) -> MarkerProfile:
    """The profile with the call's real outcome in its summary. Version 2 is left untouched."""
    if not isinstance(profile.aggregate, Aggregate):
        return profile
    old = (profile.behavior_summary or "").splitlines()
    lines = [
        *_outcome_line(outcome, profile.aggregate.predicted_outcome),
        *(line for line in old if not line.startswith(_OUTCOME)),
    ]
    return profile.model_copy(update={"behavior_summary": "\n".join(lines) or None})


def schema_version(profile: MarkerProfile) -> Literal[2, 3] | None:
    """None where nobody looked for markers, which is not the same as finding none."""
    if isinstance(profile.aggregate, Aggregate):
        return 3
    return 2 if profile.markers or profile.aggregate is not None else None


def count_signals(markers: Iterable[Mapping[str, Any]]) -> dict[str, int]:
    """How many version 2 markers there are of each type."""
    signals = [marker.get("signalType") for marker in markers]
    return {signal: signals.count(signal) for signal in get_args(SignalType)}


def _with_gaps(timeline: Timeline) -> Timeline:
    """Work out `time_from_last_constraint` for the commitments that came without it."""
    field = "time_from_last_constraint"
    timed = {
        id(each.marker): each.marker.model_copy(
            update={field: timeline.since_last_constraint(each.place, each.marker)}
        )
        for each in timeline.commitments
        if field not in each.marker.model_fields_set
    }
    return Timeline([timed.get(id(m), m) for m in timeline.markers]) if timed else timeline


def _aggregate(timeline: Timeline, auxiliary: Auxiliary) -> Aggregate:
    constraints = [each.marker for each in timeline.constraints]
    commitments = [each.marker for each in timeline.commitments]
    events = [each.marker.event for each in timeline.controls]
    unresolved = [each.constraint for each in timeline.exchanges if not each.resolution]
    return Aggregate(
        schemaVersion=3,
        constraints_per_call=len(constraints),
        constraint_type_counts=Counter(each.constraint_type for each in constraints),
        time_to_first_constraint=constraints[0].time if constraints else None,
        explicit_constraint_ratio=_mean(each.explicit for each in constraints),
        avg_constraint_severity=_mean(each.severity for each in constraints),
        agent_strategy_count_by_type=Counter(each.marker.strategy for each in timeline.strategies),
        avg_resolution_latency=_mean(
            seconds_between(each.constraint.marker, each.resolution.marker)
            for each in timeline.exchanges
            if each.resolution
        ),
        unresolved_constraint_count=len(unresolved),
        control_shifts=events.count("control_shift"),
        control_recoveries=events.count("control_recovery"),
        agent_control_ratio=_mean(event == "agent_in_control" for event in events),
        control_recovery_before_commitment=_recovered_before_commitment(timeline),
        commitment_count=len(commitments),
        commitment_types=[each.commitment_type for each in commitments],
        avg_time_from_last_constraint=_mean(each.time_from_last_constraint for each in commitments),
        commitment_after_unresolved_constraint=bool(
            unresolved and commitments and unresolved[0].place < timeline.commitments[-1].place
        ),
        predicted_outcome=auxiliary.predicted_outcome,
        outcome_confidence=auxiliary.outcome_confidence,
        call_tone=auxiliary.call_tone,
    )


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    # Rounded only to shed binary noise, as in 0.7000000000000001.
    return round(fmean(known), 9) if known else None


def _recovered_before_commitment(timeline: Timeline) -> bool:
    recoveries = [each for each in timeline.controls if each.marker.event == "control_recovery"]
    commitments = timeline.commitments
    return bool(recoveries and commitments and recoveries[-1].place < commitments[0].place)


def _outcome_line(outcome: str | None, predicted: str | None) -> Iterator[str]:
    # An imported outcome is free text, and must not add lines of its own.
    known = " ".join((outcome or "").split())
    if known and known != "needs_review":
        yield _OUTCOME + known
    elif predicted:
        yield f"{_OUTCOME}{predicted} (predicted)"


def _behaviour(timeline: Timeline) -> Iterator[str]:
    primary = max(timeline.exchanges, key=lambda e: e.constraint.marker.severity, default=None)
    resolution = primary.resolution if primary else None
    if primary:
        yield f"Primary constraint: {primary.constraint.marker.constraint_type}_constraint"
    if resolution:
        yield f"Resolution strategy: {resolution.marker.strategy}"
    if _recovered_before_commitment(timeline):
        yield "Control recovered before commitment"
    if resolution:
        later = [each.marker for each in timeline.commitments if each.place >= resolution.place]
        if later and (seconds := seconds_between(resolution.marker, later[0])) is not None:
            yield f"Commitment occurred {seconds:.0f}s after resolution"
