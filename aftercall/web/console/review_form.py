"""The review form's fields, and the review that they amount to.

The preview and the saved review both come from `ReviewForm.request`, so they cannot differ.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import takewhile

from agents.aggregation import final_disposition
from agents.resolution import WATERFALL, headline_of
from schemas.base import Contract
from schemas.disposition import VALUES, Dimension, Disposition, Value
from schemas.review import KeptReview, Review, ReviewRequest
from schemas.state import CallState

Values = dict[Dimension, Value | None]


class _Hidden(Contract):
    # The API may leave the revision out. The console never does.
    base_revision: int
    disputed: str = ""
    party_means_human: str = ""


@dataclass(frozen=True, slots=True)
class ReviewForm:
    # The vector as the form showed it.
    shown: Values
    # Dimensions whose value lost to the headline. They start unchosen, so that choosing the value
    # that is already there counts as a choice.
    disputed: tuple[Dimension, ...]
    # Its corrections hold every radio button that is checked, changed or not.
    entered: ReviewRequest
    party_means_human: bool = True

    @classmethod
    def blank(cls, state: CallState) -> "ReviewForm":
        assert state.current
        final = final_disposition(state)
        shown = {name: final.vector.value(name) for name in VALUES}
        disputed = _disputed(state, final)
        checked = {name: value for name, value in shown.items() if name not in disputed}
        entered = ReviewRequest(corrections=checked, base_revision=state.current.number)
        return cls(shown, disputed, entered)

    @classmethod
    def read(cls, fields: Mapping[str, str]) -> "ReviewForm":
        hidden = _Hidden.model_validate(fields)
        shown = {name: fields.get(f"shown_{name}") or None for name in VALUES}
        entered = {
            "corrections": {name: fields[name] or None for name in VALUES if name in fields},
            "reaction": fields.get("reaction") or None,
            # A browser counts a line break as one character, and sends two.
            "note": fields.get("note", "").replace("\r\n", "\n") or None,
            "base_revision": hidden.base_revision,
        }
        return cls(
            ReviewRequest.model_validate({"corrections": shown}).corrections,
            tuple(name for name in VALUES if name in hidden.disputed.split()),
            ReviewRequest.model_validate(entered),
            bool(hidden.party_means_human),
        )

    def filled_from(self, earlier: "ReviewForm") -> "ReviewForm":
        """This form with the choices of one that could not be saved."""
        typed = earlier.request
        entered = typed.model_copy(
            update={
                "corrections": self.entered.corrections | typed.corrections,
                "base_revision": self.entered.base_revision,
            }
        )
        # Whatever the option did is among the corrections by now.
        unused = earlier.party_means_human and "d2Party" not in typed.corrections
        return replace(self, entered=entered, party_means_human=unused)

    @property
    def chosen(self) -> Values:
        """A correction pins its dimension for good, so those left alone are not among these."""
        return {
            name: value
            for name, value in self.entered.corrections.items()
            if value != self.shown[name] or name in self.disputed
        }

    @property
    def implied(self) -> Values:
        """The changes without which a chosen value would not hold."""
        chosen, implied = self.chosen, Values()
        for name in self.disputed:
            if chosen.get(name):
                for above in takewhile(name.__ne__, WATERFALL):
                    if (value := self.shown[above]) and headline_of(value):
                        implied[above] = "HUMAN" if above == "d1Connection" else None
        if self.party_means_human and chosen.get("d2Party"):
            implied["d1Connection"] = "HUMAN"
        return {n: v for n, v in implied.items() if n not in chosen and v != self.shown[n]}

    @property
    def request(self) -> ReviewRequest:
        return self.entered.model_copy(update={"corrections": self.chosen | self.implied})


def _disputed(state: CallState, final: Disposition) -> tuple[Dimension, ...]:
    assert state.resolved
    disagree = "steps_disagree" in state.resolved.disposition.review_reasons
    if not disagree or final.headline == "do_not_call":
        return ()
    reached_nobody = final.decided_by in ("d1Connection", "d6System")
    return tuple(
        name
        for name, entry in final.vector.entries().items()
        if entry.source != "default"
        and name != final.decided_by
        and (headline_of(entry.value) or (name == "d2Party" and reached_nobody))
    )


def outcome_of(request: ReviewRequest, state: CallState, now: datetime) -> Disposition:
    """What the call would become, by the same rules that aggregation will apply."""
    review = Review(**dict(request), review_id="", call_id=state.call_id, reviewer="", at=now)
    kept = KeptReview(review=review, applied=True, seen=final_disposition(state))
    return final_disposition(state.model_copy(update={"reviews": [*state.reviews, kept]}))
