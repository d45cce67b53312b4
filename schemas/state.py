"""All that is stored about one call."""

from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime, Field

from schemas.base import Contract
from schemas.call import added
from schemas.disposition import Headline, NextAction, ReviewReason, Value
from schemas.markers import ImportedMarkers
from schemas.messages import Message, Parked, Resolved
from schemas.record import CallRecord, DispositionEvent
from schemas.review import KeptReview


class Revision(Contract):
    """One line of a call's history, with what the tables sort it by."""

    number: int
    at: AwareDatetime
    headline: Headline
    source: str | None
    next_action: NextAction
    reached_person: bool
    party: Value | None
    # Why the call is in the review queue; empty where it is not.
    doubts: list[ReviewReason]


class CallState(Message):
    call_id: str
    # Counts writes. Where two copies of a state meet, the first with the highest count wins.
    version: int = 0
    first_received_at: AwareDatetime | None = None
    parked: Parked | None = None
    # What the three steps decided, before any review.
    resolved: Resolved | None = None
    reviews: list[KeptReview] = Field(default_factory=list)
    imported: ImportedMarkers | None = None
    # Picked at random for review, though nothing about it is in doubt.
    sampled: bool = False
    timed_out: bool = False
    after_opt_out: bool = False
    # The number has an opt-out that stands, from before this call or after it.
    number_opted_out: bool = added(False)
    # The date of the lift that ended the number's opt-outs, on calls that ended before it was made.
    lifted_at: AwareDatetime | None = added(None)
    # It would say `retry`, but an earlier call showed that this is not the lead's number.
    after_wrong_number: bool = added(False)
    # The redacted words of an opt-out, kept here once the transcript has expired.
    opt_out_words: tuple[str, ...] = added(())
    # Ids that were given to other calls which came under this call's id.
    derived_ids: tuple[str, ...] = added(())
    text: Literal["kept", "expired", "erased"] = "kept"
    # When `text` last changed, which makes no revision.
    text_lost_at: AwareDatetime | None = added(None)
    history: list[Revision] = Field(default_factory=list)
    # The latest outbox event, byte for byte, so that a repeat is the same in any release.
    event: str | None = None
    # `event` has lost its text since it was sent. It is no longer that event, and is never sent.
    reworded: bool = False

    @property
    def current(self) -> Revision | None:
        return self.history[-1] if self.history else None

    @property
    def changed_at(self) -> datetime | None:
        """When the record was last revised or lost its text."""
        times = (self.current.at if self.current else None, self.text_lost_at)
        return max(filter(None, times), default=None)

    @property
    def awaits_model(self) -> bool:
        return self.resolved is not None and self.resolved.answer.status == "pending"

    @property
    def model_was_asked(self) -> bool:
        return self.resolved is not None and self.resolved.answer.status in ("ok", "failed")

    @property
    def applied_reviews(self) -> list[KeptReview]:
        return [kept for kept in self.reviews if kept.applied]

    @property
    def opted_out(self) -> bool:
        return self.current is not None and self.current.headline == "do_not_call"

    @property
    def ever_opted_out(self) -> bool:
        return any(revision.headline == "do_not_call" for revision in self.history)

    def record(self) -> CallRecord | None:
        """The call as consumers know it; None until it has been decided."""
        if self.event is None or self.resolved is None:
            return None
        data = DispositionEvent.model_validate_json(self.event).data
        call = self.resolved.call
        return CallRecord(**vars(data), turns=call.turns, timezone=call.timezone, text=self.text)
