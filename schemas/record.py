"""What consumers get: the call record and the outbox event."""

from typing import Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from schemas.base import Contract
from schemas.call import Direction, Mode, Provider, Turn
from schemas.conduct import ConductFault
from schemas.disposition import Callback, Flag, Headline, NextAction, ReviewReason, Vector
from schemas.extraction import ExtractionStatus, ModelFailure
from schemas.fields import FieldValue
from schemas.markers import MarkerProfile


class ExtractionReport(Contract):
    status: ExtractionStatus
    pending: bool = Field(
        default=False, description="The hosted model has yet to answer; a revision will follow."
    )
    failure: ModelFailure | None = None
    model: str | None = None
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float = 0
    dictionary_version: str
    local_model_version: str | None = Field(
        default=None, description="Null where the local model did not read the call."
    )
    rules_version: str | None = None
    reasoning: str | None = None


class Verdict(Contract):
    call_id: str
    provider_call_id: str = Field(
        default_factory=str,
        description="The id that the call came with. `call_id` differs if another call had it.",
    )
    revision: int = Field(description="Rises with every change. The highest wins.")
    provider: Provider
    mode: Mode
    direction: Direction
    ended_at: AwareDatetime = Field(description="The call's own end, else when it was received.")
    duration_s: float | None
    end_reason: str | None = Field(description="The provider's own code.")
    phone: str | None = Field(description="The far end's number, unredacted.")
    keys: dict[str, str] = Field(description="Join keys back to the lead, unredacted.")
    own_number: str | None = Field(default=None, description="Our end of the call.")
    agent_version: str | None = None
    provider_cost_usd: float | None = Field(default=None, description="The provider's charge.")
    recording_url: str | None = Field(
        default=None, description="Only if a setting keeps it, and as long as the transcript."
    )
    backfilled: bool = Field(default=False, description="History, fetched by `aftercall pull`.")
    headline: Headline
    source: str | None = Field(description="Who gave the headline; `reviewer` after a review.")
    next_action: NextAction
    needs_review: bool
    review_reasons: list[ReviewReason]
    review_status: Literal["none", "queued", "confirmed", "corrected", "timed_out"]
    after_opt_out: bool = Field(description="This number had opted out on an earlier call.")
    opt_out_lifted_at: AwareDatetime | None = Field(
        default=None, description="Set where a lift has ended this call's `suppress`."
    )
    after_wrong_number: bool = Field(
        default=False, description="It says `stop` because an earlier call was a wrong number."
    )
    disposition_vector: Vector
    summary: str | None
    callback: Callback | None
    flags: list[Flag] = Field(
        default_factory=list, description="What the callee said that needs handling."
    )
    conduct: list[ConductFault] = Field(
        default_factory=list, description="What our own agent did wrong."
    )
    fields: dict[str, FieldValue] = Field(
        default_factory=dict, description="The team's own fields that have a value, by name."
    )
    extraction: ExtractionReport

    @model_validator(mode="after")
    def _id_of_an_earlier_release(self) -> Self:
        """Its stored events lack the field. A default factory that reads `call_id` would do, but
        on Python 3.13 pydantic does not always give it the fields."""
        if not self.provider_call_id:
            vars(self)["provider_call_id"] = self.call_id
        return self


class CallRecord(MarkerProfile, Verdict):
    turns: list[Turn]
    timezone: str | None = Field(
        default=None, description="The callee's, if it came with the call."
    )
    attempt: int | None = Field(
        default=None,
        description="1 for the first outbound call to this number, and so on; else null.",
    )
    text: Literal["kept", "expired", "erased"] = Field(
        default="kept", description="What has become of the transcript and all that quotes it."
    )


class DispositionData(MarkerProfile, Verdict):
    previous_headline: Headline | None


class DispositionEvent(Contract):
    """A CloudEvent in structured mode."""

    specversion: Literal["1.0"] = "1.0"
    type: Literal["aftercall.disposition.v1"] = "aftercall.disposition.v1"
    source: Literal["/aftercall"] = "/aftercall"
    id: str = Field(description="The same for a repeat, and never shared by two different events.")
    subject: str = Field(description="The call id.")
    time: AwareDatetime
    datacontenttype: Literal["application/json"] = "application/json"
    data: DispositionData
