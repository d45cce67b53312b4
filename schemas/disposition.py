"""The six dimensions of a disposition, and the headline and action that follow from them."""

from typing import Literal, get_args

from pydantic import AwareDatetime, Field

from schemas.base import Contract

Connection = Literal[
    "HUMAN", "VOICEMAIL", "IVR", "SCREENED", "NO_ANSWER", "BUSY", "INVALID_NUMBER", "BLOCKED"
]
Party = Literal["DECISION_MAKER", "GATEKEEPER", "WRONG_PERSON", "REASSIGNED"]
Interest = Literal["INTERESTED", "NOT_INTERESTED", "UNAVAILABLE", "HUNG_UP"]
Outcome = Literal["SUCCESS", "TRANSFERRED", "CALLBACK"]
Compliance = Literal["DO_NOT_CALL"]
System = Literal["PLATFORM_ERROR"]
Value = Literal[Connection, Party, Interest, Outcome, Compliance, System]

Dimension = Literal[
    "d1Connection", "d2Party", "d3Interest", "d4Outcome", "d5Compliance", "d6System"
]

VALUES: dict[Dimension, tuple[Value, ...]] = {
    "d1Connection": get_args(Connection),
    "d2Party": get_args(Party),
    "d3Interest": get_args(Interest),
    "d4Outcome": get_args(Outcome),
    "d5Compliance": get_args(Compliance),
    "d6System": get_args(System),
}
DIMENSION_OF = {value: dimension for dimension, values in VALUES.items() for value in values}

UNRECORDED = "UNRECORDED"
# Who answered, as it is counted.
PARTIES: tuple[str, ...] = (*VALUES["d2Party"], UNRECORDED)

MACHINES: frozenset[Value] = frozenset({"VOICEMAIL", "IVR", "SCREENED"})
# What a recording can show. A carrier's "not in service" is a recording, though no mailbox.
RECORDINGS: frozenset[Value] = MACHINES | {"INVALID_NUMBER"}
WRONG_NUMBERS: frozenset[Value] = frozenset({"WRONG_PERSON", "REASSIGNED"})

Headline = Literal[
    "do_not_call",
    "failed",
    "voicemail",
    "ivr",
    "screened",
    "no_answer",
    "busy",
    "invalid_number",
    "blocked",
    "wrong_number",
    "success",
    "transferred",
    "callback",
    "interested",
    "not_interested",
    "unavailable",
    "hung_up",
    "needs_review",
]
HEADLINES: tuple[Headline, ...] = get_args(Headline)

NextAction = Literal["suppress", "stop", "callback", "follow_up", "review", "retry"]

# The stored review queue is ranked by position in this list, so a new reason goes at the end.
ReviewReason = Literal[
    "possible_opt_out",
    "steps_disagree",
    "possible_wrong_number",
    "low_confidence",
    "no_headline",
    "opt_out_without_number",
    "unknown_speaker",
    "flagged",
    "unreadable_language",
    "back_after_opt_out",
]
# A call that is queued for one of these waits for a person, however long that takes.
NEVER_TIME_OUT: frozenset[ReviewReason] = frozenset(
    {"possible_opt_out", "opt_out_without_number", "flagged", "back_after_opt_out"}
)


class Evidence(Contract):
    turn: int = Field(description="Index into the call's turns.")
    quote: str = Field(description="Exactly as it stands in that redacted turn.")


class Finding(Contract):
    """One step's answer for one dimension."""

    value: Value
    confidence: float = Field(ge=0, le=1)
    source: str = Field(
        description="`<provider>_analysis`, `keypad`, `text_reply`, `phrase_list`, "
        "`local_model`, `llm`, `default` or `reviewer`."
    )
    evidence: list[Evidence] = Field(default_factory=list)

    @property
    def dimension(self) -> Dimension:
        return DIMENSION_OF[self.value]


class Entry(Finding):
    """The finding that holds a dimension, with those that it beat."""

    outranked: list[Finding] = Field(default_factory=list)


class Vector(Contract):
    d1Connection: Entry | None = None
    d2Party: Entry | None = None
    d3Interest: Entry | None = None
    d4Outcome: Entry | None = None
    d5Compliance: Entry | None = None
    d6System: Entry | None = None

    def entries(self) -> dict[Dimension, Entry]:
        """The dimensions that are filled."""
        return {name: entry for name in VALUES if (entry := getattr(self, name))}

    def value(self, dimension: Dimension) -> Value | None:
        entry: Entry | None = getattr(self, dimension)
        return entry.value if entry else None


FlagName = Literal[
    "attorney",
    "bankruptcy",
    "dispute",
    "already_paid",
    "legal_threat",
    "restricted_contact",
    "deceased",
    "language_barrier",
    "wants_human",
]
FLAG_NAMES: tuple[FlagName, ...] = get_args(FlagName)
# By default these queue the call, and hold its number until a person removes the flag.
HOLDING_FLAGS: frozenset[FlagName] = frozenset(FLAG_NAMES) - {"language_barrier", "wants_human"}


class Flag(Contract):
    """Something the callee said that needs handling, whatever the headline is."""

    name: FlagName
    source: str = Field(description="`local_model` or `reviewer`.")
    confidence: float = Field(ge=0, le=1)
    evidence: list[Evidence] = Field(default_factory=list)


class Callback(Contract):
    when: str | None = Field(
        default=None, description="The words that set the time; never a guess."
    )
    other_number: bool = Field(default=False, description="Whether another number was given.")
    not_before: AwareDatetime | None = Field(
        default=None, description="The earliest time to ring; null where the words give none."
    )
    not_after: AwareDatetime | None = Field(
        default=None, description="The latest, where the words give an end."
    )
    zone: str | None = Field(default=None, description="The IANA zone in which they were read.")


class Disposition(Contract):
    headline: Headline
    # The dimension that gave the headline; None for `needs_review`.
    decided_by: Dimension | None = None
    vector: Vector
    review_reasons: list[ReviewReason] = Field(default_factory=list)
    callback: Callback | None = None
    # With REASSIGNED: the business still answers, and only the contact has left.
    business_remains: bool = False
    flags: list[Flag] = Field(default_factory=list)
