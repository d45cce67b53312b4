"""Markers: the moments of a call that show how it was won or lost."""

from typing import Annotated, Any, Literal

from pydantic import Field

from schemas.base import Contract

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


class Moment(Contract):
    description: str = Field(max_length=80)
    time: float | None = Field(default=None, description="Seconds from the start of the call.")
    turn: int | None = Field(default=None, description="Index into the call's turns.")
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
    event: Literal["agent_in_control", "customer_in_control", "control_shift", "control_recovery"]
    cause: str


class Commitment(Moment):
    type: Literal["commitment_quality"] = "commitment_quality"
    commitment_type: Literal["followup", "payment", "trial", "demo"]
    initiated_by: Literal["agent", "customer"]
    reversibility: Literal["low", "medium", "high"]
    time_from_last_constraint: float | None = None


Marker = Annotated[Constraint | Strategy | Control | Commitment, Field(discriminator="type")]


class Aggregate(Contract):
    schemaVersion: Literal[3]


class MarkerProfile(Contract):
    """A call's markers and what follows from them. Version 2 is kept as it came, in dicts."""

    markers: list[Annotated[Marker | dict[str, Any], Field(union_mode="left_to_right")]] = []
    aggregate: Annotated[Aggregate | dict[str, Any] | None, Field(union_mode="left_to_right")] = (
        None
    )
    behavior_summary: str | None = None


class ImportedMarkers(MarkerProfile):
    """Markers made elsewhere, with the outcome that came with them."""

    call_id: str
    outcome: str | None = None
