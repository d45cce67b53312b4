"""What the phrase list and the local model heard, and what the hosted model answered."""

from typing import Literal

from pydantic import Field

from schemas.base import Contract
from schemas.call import added
from schemas.disposition import Callback, Evidence, Finding, Flag
from schemas.fields import FieldValue
from schemas.markers import MarkerProfile


class Hint(Contract):
    """Words that suggest something costly to miss, without settling it."""

    kind: Literal["opt_out", "wrong_number"]
    evidence: Evidence
    # The callee asked not to be called, and then said otherwise. Only a person can settle that.
    taken_back: bool = False


class Heard(Contract):
    """What the phrase list and the local model make of a call, the stronger findings first."""

    dictionary_version: str
    # None where the local model did not read the call.
    local_model_version: str | None = None
    findings: list[Finding] = Field(default_factory=list)
    hints: list[Hint] = Field(default_factory=list)
    flags: list[Flag] = Field(default_factory=list)
    callback: Callback | None = None
    # Turns that may set a time for a later call, though too weakly for a finding.
    planning_turns: list[int] = Field(default_factory=list)
    # With REASSIGNED: the business still answers, and only the contact has left.
    business_remains: bool = False
    # A person spoke first, and then put the call through to a mailbox or a menu.
    person_before_machine: bool = False
    # The callee gave nothing beyond greetings, "yes, speaking", "who is this?" and the like.
    said_little: bool = False
    # The callee spoke a language that neither reader knows well.
    unreadable_language: bool = False


class Usage(Contract):
    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float = 0


ModelFailure = Literal[
    "timeout",
    "unreachable",
    "rate_limited",
    "out_of_quota",
    "rejected",  # the server refuses the request itself: a bad key, an unknown model
    "refused",  # the model declined to answer
    "unreadable",  # nothing usable in the reply
    "breaker_open",
    "cap_reached",
]

ExtractionStatus = Literal["ok", "not_needed", "off", "failed"]


class ModelAnswer(Contract):
    """The result of the model step, whether or not a request was made."""

    # `pending`: the call is in the queue for the hosted model.
    status: Literal[ExtractionStatus, "pending"]
    failure: ModelFailure | None = None
    model: str | None = None
    usage: Usage = Usage()
    rules_version: str | None = None
    # At most one a dimension, each with a quote that was found in the callee's turns.
    findings: list[Finding] = Field(default_factory=list)
    # The model said that the callee did not opt out, which is more than not knowing.
    no_opt_out: bool = False
    callback: Callback | None = None
    business_remains: bool = False
    reasoning: str | None = None
    profile: MarkerProfile = Field(default_factory=MarkerProfile)
    fields: dict[str, FieldValue] = added({})
