"""One call shape for every provider, before and after redaction."""

from functools import partial
from operator import eq
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, Field

from schemas.base import Contract
from schemas.fields import FieldValue

CallId = Annotated[str, Field(min_length=1, max_length=200)]
Provider = Literal["retell", "vapi", "elevenlabs", "bland", "generic", "livekit", "pipecat"]
Mode = Literal["real", "rehearsal"]
Direction = Literal["outbound", "inbound", "web"]

# `user` is the callee. `transfer_target` is whoever our own agent handed the call to.
Speaker = Literal["agent", "user", "transfer_target"]

# Every provider's end reasons, grouped by what they prove.
Ending = Literal[
    "answered",  # by a person or a machine: a hang-up does not say which
    "transferred",  # our agent handed the call over
    "opt_out",
    "callback",
    "voicemail",
    "ivr",
    "no_answer",
    "busy",
    "invalid_number",
    "blocked",
    "error",  # the platform's, the account's or the carrier's
    "unknown",  # no reason, or one that is new to us
]


# An opt-out that is not in the callee's speech. `unclear_key` may or may not have been one.
OptOutSignal = Literal["keypad", "text_reply", "analysis", "unclear_key"]


def added(default: object, description: str | None = None) -> Any:
    """A field that is left out of the JSON while it has its default.

    Stored states hold hashes of a call's JSON, which a new field must not change.
    """
    # The test runs for every turn of every message, and a lambda takes several times as long.
    is_default = partial(eq, default)
    if default == {}:
        # Pydantic would make a deep copy of a mutable default each time.
        return Field(
            default_factory=dict,
            description=description,
            exclude_if=is_default,
            json_schema_extra={"default": {}},
        )
    return Field(default, description=description, exclude_if=is_default)


class Turn(Contract):
    speaker: Speaker
    text: str
    time: float | None = Field(default=None, description="Seconds from the start of the call.")
    speaker_guessed: bool = added(False, "Its label was unknown, so it was taken as the callee's.")


class CallFacts(Contract):
    """The fields that may leave redaction. Adding one here adds it to the allow-list."""

    call_id: CallId
    provider: Provider
    mode: Mode = "real"
    direction: Direction = "outbound"
    phone: str | None = Field(default=None, description="The far end's number.")
    ended_at: AwareDatetime | None = None
    duration_s: float | None = None
    # When the provider sent this event. It orders two analyses of one call.
    sent_at: AwareDatetime | None = None
    # False only where the provider will follow this event with its analysis.
    final: bool = True
    ending: Ending = "unknown"
    # The provider's own code for the ending; never free text.
    end_reason: str | None = None
    # The provider's analysis; None where it did not say.
    successful: bool | None = None
    in_voicemail: bool | None = None
    # True where the payload has no transcript at all, which is not the same as silence.
    transcript_missing: bool = False
    turns: list[Turn] = Field(default_factory=list)
    summary: str | None = None
    opt_out_signal: OptOutSignal | None = added(None)
    # The callee used the keypad. Which keys is never kept.
    pressed_keys: bool = added(False)
    agent_version: str | None = added(None)
    own_number: str | None = added(None)
    provider_cost_usd: float | None = added(None)
    recording_url: str | None = added(None)
    # The callee's IANA zone. Redaction takes it from the variables, and only if it is one.
    timezone: str | None = added(None)
    # Fetched as history, long after it ended.
    backfilled: bool = added(False)

    @property
    def is_live(self) -> bool:
        return self.mode == "real" and not self.backfilled

    @property
    def callee_spoke(self) -> bool:
        return any(turn.speaker == "user" and turn.text.strip() for turn in self.turns)

    @property
    def callee_was_silent(self) -> bool:
        """Known to have said and pressed nothing, which a withheld transcript does not show."""
        return not (self.transcript_missing or self.pressed_keys or self.callee_spoke)


class Call(CallFacts):
    """A call as a provider told it. It holds personal data, and is never stored or logged."""

    # Metadata and dynamic variables as text, under their own names (the last part, if nested).
    # `agent_id` is among them. Redaction takes the join keys and the known names from here.
    variables: dict[str, str] = Field(default_factory=dict)
    # The fields that the customer had the provider fill in, named and written as `variables` are.
    analysis: dict[str, str] = Field(default_factory=dict)


class RedactedCall(CallFacts):
    """A call past redaction. Only `phone` and `keys` are as they came."""

    received_at: AwareDatetime
    keys: dict[str, str] = Field(default_factory=dict)
    # The team's own fields, as far as the provider's analysis fills them.
    fields: dict[str, FieldValue] = added({})
    # Set where another call had this call's id, and `call_id` was derived from it.
    provider_call_id: str | None = added(None)

    @property
    def campaign(self) -> str | None:
        return self.keys.get("campaign_id")
