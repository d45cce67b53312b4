"""What our own agent did wrong on a call."""

from typing import Literal, get_args

from pydantic import Field

from schemas.base import Contract
from schemas.call import added
from schemas.disposition import Evidence

# The faults that every team is checked for. A team's own lines add names of its choosing.
BuiltInFault = Literal[
    "no_ai_disclosure",
    "denied_being_ai",
    "pitched_after_opt_out",
    "repeated_itself",
    "no_recording_notice",
]
# Whether a recording notice is owed depends on where the callee is, so that check is opt-in.
DEFAULT_CHECKS: frozenset[BuiltInFault] = frozenset(get_args(BuiltInFault)) - {
    "no_recording_notice"
}


class ConductFault(Contract):
    name: str = Field(description="A built-in name such as `no_ai_disclosure`, or a team's own.")
    evidence: list[Evidence] = Field(
        default_factory=list, description="Empty once the call's text has expired or been erased."
    )
    detail: str | None = added(None, "The facts behind a fault that is not in the words.")
