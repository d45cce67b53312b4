"""Markers: the moments of a call that show how it was won or lost."""

from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, Field, TypeAdapter, field_validator, model_validator

from schemas.base import Contract
from schemas.call import Mode

MarkerVersion = Literal["v3", "v2", "off"]

ConstraintType = Literal["trust", "capability", "time", "authority", "risk", "clarity"]
StrategyType = Literal[
    "acknowledge_limitation",
    "reframe_scope",
    "reduce_risk",
    "defer_detail",
    "transfer_authority",
    "social_proof",
    "push_commitment",
]
ControlEvent = Literal[
    "agent_in_control", "customer_in_control", "control_shift", "control_recovery"
]
CommitmentType = Literal["followup", "payment", "trial", "demo"]
Initiator = Literal["agent", "customer"]
Reversibility = Literal["low", "medium", "high"]
Prediction = Literal["success", "failure"]
Tone = Literal["neutral", "tense", "cooperative"]

# The types of a version 2 marker.
SignalType = Literal[
    "commitment_event", "blocker_event", "resolution_attempt", "control_event", "stall_event"
]

MAX_DESCRIPTION_CHARS = 80
MAX_OUTCOME_REASONING_CHARS = 150
# Longer than any call. A larger time is a timestamp, or a fault.
_MAX_SECONDS = 1_000_000
_COUNTS = TypeAdapter(dict[CommitmentType, Annotated[int, Field(ge=0, le=1000)]])


class Moment(Contract):
    description: str = Field(max_length=MAX_DESCRIPTION_CHARS)
    time: float | None = Field(
        default=None, ge=0, le=_MAX_SECONDS, description="Seconds from the start of the call."
    )
    turn: int | None = Field(default=None, ge=0, description="Index into the call's turns.")
    confidence: float = Field(ge=0, le=1)


class Constraint(Moment):
    type: Literal["customer_constraint"] = "customer_constraint"
    constraint_type: ConstraintType
    explicit: bool
    severity: float = Field(ge=0, le=1)


class Strategy(Moment):
    type: Literal["agent_response_strategy"] = "agent_response_strategy"
    strategy: StrategyType
    target_constraint: str


class Control(Moment):
    type: Literal["control_dynamics"] = "control_dynamics"
    event: ControlEvent
    cause: str


class Commitment(Moment):
    type: Literal["commitment_quality"] = "commitment_quality"
    commitment_type: CommitmentType
    initiated_by: Initiator
    reversibility: Reversibility
    time_from_last_constraint: float | None = Field(
        default=None,
        le=_MAX_SECONDS,
        description="Seconds; null if there was none, or the call has no times.",
    )

    @field_validator("time_from_last_constraint")
    @classmethod
    def _negative_means_none(cls, seconds: float | None) -> float | None:
        """Other systems write -1 where there was no constraint."""
        return None if seconds is not None and seconds < 0 else seconds


Marker = Annotated[Constraint | Strategy | Control | Commitment, Field(discriminator="type")]


class Auxiliary(Contract):
    """The model's impressions of the call as a whole. None of them is a result."""

    predicted_outcome: Prediction | None = None
    outcome_confidence: float | None = Field(default=None, ge=0, le=1)
    outcome_reasoning: str | None = Field(default=None, max_length=MAX_OUTCOME_REASONING_CHARS)
    call_tone: Tone | None = None


class Aggregate(Contract):
    """Arithmetic over one call's markers. Times are seconds; a mean or ratio of nothing is null."""

    schemaVersion: Literal[3]
    constraints_per_call: int
    constraint_type_counts: dict[ConstraintType, int]
    time_to_first_constraint: float | None
    explicit_constraint_ratio: float | None
    avg_constraint_severity: float | None
    agent_strategy_count_by_type: dict[StrategyType, int]
    avg_resolution_latency: float | None
    unresolved_constraint_count: int
    control_shifts: int
    control_recoveries: int
    agent_control_ratio: float | None
    control_recovery_before_commitment: bool
    commitment_count: int
    commitment_types: list[CommitmentType] = Field(description="One a commitment, in order.")
    commitment_type_counts: dict[CommitmentType, int] = Field(default_factory=dict)
    avg_time_from_last_constraint: float | None
    commitment_after_unresolved_constraint: bool = Field(description="The red flag.")
    predicted_outcome: Prediction | None
    outcome_confidence: float | None
    call_tone: Tone | None

    @model_validator(mode="before")
    @classmethod
    def _commitments_in_both_forms(cls, given: Any) -> Any:
        """Earlier releases wrote only the list, and other systems write only the counts."""
        if not isinstance(given, dict):
            return given
        types = given.get("commitment_types", given.get("commitment_type_counts"))
        if isinstance(types, dict):
            types = list(Counter(_COUNTS.validate_python(types)).elements())
        counts = Counter(map(str, types)) if isinstance(types, list) else {}
        return given | {"commitment_types": types, "commitment_type_counts": counts}


class MarkerProfile(Contract):
    """A call's markers and what follows from them. Version 2 is kept as it came, in dicts."""

    markers: list[Annotated[Marker | dict[str, Any], Field(union_mode="left_to_right")]] = Field(
        default_factory=list
    )
    aggregate: Annotated[Aggregate | dict[str, Any] | None, Field(union_mode="left_to_right")] = (
        None
    )
    behavior_summary: str | None = None
    outcome_reasoning: str | None = Field(
        default=None, description="Why the model predicted as it did."
    )


class ImportedMarkers(MarkerProfile):
    """Markers made elsewhere, with the outcome that came with them."""

    call_id: str = Field(min_length=1, max_length=200, coerce_numbers_to_str=True)
    outcome: str | None = Field(default=None, max_length=80)
    # For comparing by campaign, agent and date where we hold no call of this id.
    campaign_id: str | None = Field(default=None, max_length=200, coerce_numbers_to_str=True)
    agent_id: str | None = Field(default=None, max_length=200, coerce_numbers_to_str=True)
    ended_at: AwareDatetime | None = None
    mode: Mode = "real"
