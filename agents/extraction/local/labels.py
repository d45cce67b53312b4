"""What the local model says about each window. training/README.md defines each label."""

from collections.abc import Mapping
from typing import Literal, get_args

from schemas.disposition import Value

Label = Literal[
    "decision_maker",
    "gatekeeper",
    "wrong_person",
    "reassigned",
    "voicemail",
    "ivr",
    "screened",
    "dead_number",
    "opt_out",
    "not_interested",
    "interested",
    "agreed",
    "callback",
    "unavailable",
    "attorney",
    "bankruptcy",
    "dispute",
    "already_paid",
    "legal_threat",
    "restricted_contact",
    "deceased",
    "language_barrier",
    "wants_human",
    "other_language",
]
# In the order of the model's outputs.
LABELS: tuple[Label, ...] = get_args(Label)

# Each label's probability. They are independent, so one window can have several labels or none.
Scores = Mapping[Label, float]

MACHINE_LABELS: tuple[Label, ...] = ("voicemail", "ivr", "screened", "dead_number")
WRONG_NUMBER_LABELS: tuple[Label, ...] = ("wrong_person", "reassigned")
STANCE_LABELS: tuple[Label, ...] = (
    "not_interested",
    "interested",
    "agreed",
    "callback",
    "unavailable",
)

# The value that a label gives a dimension. The other labels are flags, and the language.
VALUE_OF: dict[Label, Value] = {
    "decision_maker": "DECISION_MAKER",
    "gatekeeper": "GATEKEEPER",
    "wrong_person": "WRONG_PERSON",
    "reassigned": "REASSIGNED",
    "voicemail": "VOICEMAIL",
    "ivr": "IVR",
    "screened": "SCREENED",
    "dead_number": "INVALID_NUMBER",
    "opt_out": "DO_NOT_CALL",
    "not_interested": "NOT_INTERESTED",
    "interested": "INTERESTED",
    "agreed": "SUCCESS",
    "callback": "CALLBACK",
    "unavailable": "UNAVAILABLE",
}
LABEL_OF: dict[Value, Label] = {value: label for label, value in VALUE_OF.items()}
