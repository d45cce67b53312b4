"""A reviewer's word on a call, and what is learned from it."""

from typing import Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from schemas.base import Contract
from schemas.call import CallId
from schemas.disposition import VALUES, Dimension, Disposition, FlagName, Value
from schemas.extraction import Usage

Reaction = Literal["off_track", "gets_me", "interesting"]

MAX_NOTE_CHARS = 2000


class ReviewRequest(Contract, extra="forbid"):
    """With no corrections, a review is a confirmation."""

    corrections: dict[Dimension, Value | None] = Field(
        default={}, description="The right value for each dimension named; null clears one."
    )
    flags: dict[FlagName, bool] = Field(
        default={}, description="True adds a flag and false removes it. Others stay as they are."
    )
    reaction: Reaction | None = None
    note: str | None = Field(default=None, max_length=MAX_NOTE_CHARS)
    base_revision: int | None = Field(default=None, description="The revision that was reviewed.")

    @model_validator(mode="after")
    def _values_fit_their_dimensions(self) -> Self:
        for dimension, value in self.corrections.items():
            if value is not None and value not in VALUES[dimension]:
                raise ValueError(f"{dimension} takes {', '.join(VALUES[dimension])} or null")
        return self


class Review(ReviewRequest, extra="ignore"):
    format: Literal[1] = 1
    kind: Literal["review"] = "review"
    review_id: str
    call_id: CallId
    reviewer: str
    at: AwareDatetime
    # Placeholders can make a redacted note longer than it was typed.
    note: str | None = None


class LearningNote(Contract):
    """What the model made of one review. `text` is None where the request gave nothing."""

    text: str | None = None
    prediction_rule: str | None = None
    usage: Usage = Usage()


class KeptReview(Contract):
    """A review as it stands in a call's history."""

    review: Review
    # False where the call had moved past `base_revision`: the review is kept, and changes nothing.
    applied: bool
    # What the reviewer was shown; None where the review arrived before the call.
    seen: Disposition | None = None
    # The call was shown as part of the random sample, not for any doubt about it.
    sampled: bool = False
    learned: LearningNote | None = None
