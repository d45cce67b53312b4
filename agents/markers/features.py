"""A call reduced to what a comparison needs: its outcome and its figures, with no text."""

from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from typing import Literal, get_args

from agents.markers.profile import count_signals, schema_version
from agents.markers.timeline import Timeline
from schemas.markers import (
    Aggregate,
    CommitmentType,
    ConstraintType,
    ImportedMarkers,
    MarkerProfile,
    StrategyType,
)

# A version 2 aggregate is whatever its maker put in it.
MAX_V2_FIELDS = 40

RECOVERY_FIRST = "control_recovery_before_commitment"
RED_FLAG = "commitment_after_unresolved_constraint"
# Followed by a constraint and a strategy.
MATCHUP = "strategy_by_constraint."

# The model's prediction is not among these: it would only be compared with itself.
_FIGURES = {
    "constraints_per_call": "Constraints raised",
    "time_to_first_constraint": "Seconds to the first constraint",
    "explicit_constraint_ratio": "Share of constraints said outright",
    "avg_constraint_severity": "Severity of constraints",
    "avg_resolution_latency": "Seconds to answer a constraint",
    "unresolved_constraint_count": "Constraints left unresolved",
    "control_shifts": "Control shifts",
    "control_recoveries": "Control recoveries",
    "agent_control_ratio": "Share of control held by the agent",
    "commitment_count": "Commitments",
    "avg_time_from_last_constraint": "Seconds from constraint to commitment",
}
# Both are false without a commitment, so over all calls they would merely show who committed,
# and the red flag would look like a way to win.
_IF_COMMITTED = {
    RECOVERY_FIRST: "Control recovered first, if committed",
    RED_FLAG: "Red flag, if committed",
}
_CONSTRAINTS = {f"constraint_type_counts.{name}": name for name in get_args(ConstraintType)}
_STRATEGIES = {f"agent_strategy_count_by_type.{name}": name for name in get_args(StrategyType)}
_COMMITMENTS = {f"commitment_types.{name}": name for name in get_args(CommitmentType)}
_TONES = {f"call_tone.{name}": name for name in ("tense", "cooperative")}

LABELS = {
    **_FIGURES,
    **_IF_COMMITTED,
    **{feature: f"Constraint: {name}" for feature, name in _CONSTRAINTS.items()},
    **{feature: f"Strategy: {name}" for feature, name in _STRATEGIES.items()},
    **{feature: f"Commitment: {name}" for feature, name in _COMMITMENTS.items()},
    **{feature: f"Tone: {name}" for feature, name in _TONES.items()},
}


@dataclass(frozen=True, slots=True)
class Figures:
    version: Literal[2, 3]
    # A feature that does not apply to the call is absent, which is not the same as zero.
    features: dict[str, float]
    # Each constraint with the strategy that resolved it; empty once the markers have expired.
    exchanges: frozenset[tuple[ConstraintType, StrategyType | None]] = frozenset()


@dataclass(frozen=True, slots=True)
class MarkedCall:
    call_id: str
    # A headline, or an imported outcome. Never a prediction.
    outcome: str | None
    figures: Figures | None
    reviewed: bool = False
    rehearsal: bool = False
    campaign: str | None = None
    agent: str | None = None
    ended_at: datetime | None = None
    has_transcript: bool = False


def from_import(imported: ImportedMarkers) -> MarkedCall:
    return MarkedCall(
        call_id=imported.call_id,
        outcome=imported.outcome,
        figures=figures_of(imported),
        rehearsal=imported.mode == "rehearsal",
        campaign=imported.campaign_id,
        agent=imported.agent_id,
        ended_at=imported.ended_at,
    )


def joined(call: MarkedCall, imported: MarkedCall) -> MarkedCall:
    """A call with the markers imported for it. Their outcome beats a headline, but not a review."""
    return replace(
        call,
        figures=imported.figures,
        outcome=call.outcome if call.reviewed else imported.outcome or call.outcome,
        campaign=call.campaign or imported.campaign,
        agent=call.agent or imported.agent,
    )


def figures_of(profile: MarkerProfile) -> Figures | None:
    if isinstance(profile.aggregate, Aggregate):
        timeline = Timeline([marker for marker in profile.markers if not isinstance(marker, dict)])
        exchanges = frozenset(
            (each.constraint.marker.constraint_type, each.strategy) for each in timeline.exchanges
        )
        return Figures(3, _features(profile.aggregate), exchanges)
    return Figures(2, _v2_features(profile)) if schema_version(profile) == 2 else None


def _features(aggregate: Aggregate) -> dict[str, float]:
    named = [*_FIGURES, *(_IF_COMMITTED if aggregate.commitment_count else ())]
    features = {name: value for name in named if (value := getattr(aggregate, name)) is not None}
    for feature, name in _CONSTRAINTS.items():
        features[feature] = aggregate.constraint_type_counts.get(name, 0)
    for feature, name in _STRATEGIES.items():
        features[feature] = aggregate.agent_strategy_count_by_type.get(name, 0)
    for feature, name in _COMMITMENTS.items():
        features[feature] = aggregate.commitment_type_counts.get(name, 0)
    if aggregate.call_tone:
        features |= {feature: aggregate.call_tone == name for feature, name in _TONES.items()}
    return features


def _v2_features(profile: MarkerProfile) -> dict[str, float]:
    """The count of each signal, and the plain numbers in the aggregate that came with them."""
    given = dict(profile.aggregate or {})
    counts = given.get("signal_counts")
    if profile.markers:
        counts = count_signals(dict(marker) for marker in profile.markers)
    numbers = (
        (name, value)
        for name, value in ((counts if isinstance(counts, dict) else {}) | given).items()
        if isinstance(value, int | float) and abs(value) < 1e12 and name != "schemaVersion"
    )
    return dict(islice(numbers, MAX_V2_FIELDS))
