"""What a reviewer has typed, and the review that it amounts to."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from agents.aggregation import final_disposition
from schemas.base import Contract
from schemas.disposition import VALUES, Dimension, Disposition, Value, Vector
from schemas.review import KeptReview, Review, ReviewRequest
from schemas.state import CallState


class _Base(Contract):
    """The API may leave the revision out. The console never does."""

    base_revision: int


@dataclass(frozen=True, slots=True)
class Draft:
    request: ReviewRequest
    # The vector as the form showed it.
    shown: dict[Dimension, Value | None]

    def changed_in(self, vector: Vector) -> dict[Dimension, tuple[Value | None, Value | None]]:
        """Each dimension that has changed under the form: what it was, and what it is."""
        pairs = {name: (was, vector.value(name)) for name, was in self.shown.items()}
        return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def read_draft(form: Mapping[str, str]) -> Draft:
    shown = ReviewRequest.model_validate(
        {"corrections": {name: form.get(f"shown_{name}") or None for name in VALUES}}
    ).corrections
    # A correction pins its dimension for good, so those left alone are not sent.
    chosen = {name: form[name] or None for name in VALUES if name in form}
    changed = {name: value for name, value in chosen.items() if value != shown[name]}
    if (
        form.get("party_means_human")
        and changed.get("d2Party")
        and shown["d1Connection"] != "HUMAN"
    ):
        changed.setdefault("d1Connection", "HUMAN")
    request = {
        "corrections": changed,
        "reaction": form.get("reaction") or None,
        # A browser counts a line break as one character, and sends two.
        "note": form.get("note", "").replace("\r\n", "\n") or None,
        "base_revision": _Base.model_validate(form).base_revision,
    }
    return Draft(ReviewRequest.model_validate(request), shown)


def outcome_of(request: ReviewRequest, state: CallState, now: datetime) -> Disposition:
    """What the call would become, by the same rules that aggregation will apply."""
    review = Review(**dict(request), review_id="", call_id=state.call_id, reviewer="", at=now)
    kept = KeptReview(review=review, applied=True, seen=final_disposition(state))
    return final_disposition(state.model_copy(update={"reviews": [*state.reviews, kept]}))
