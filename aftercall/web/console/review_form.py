"""The review form's fields, and the review that they amount to.

The preview and the saved review both come from `ReviewForm.request`, so they cannot differ.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import takewhile

from agents.aggregation import final_disposition
from agents.resolution import WATERFALL, headline_of
from schemas.base import Contract
from schemas.disposition import FLAG_NAMES, VALUES, Dimension, Disposition, FlagName, Value
from schemas.review import ReviewRequest
from schemas.state import CallState

Values = dict[Dimension, Value | None]


class _Hidden(Contract):
    # The API may leave the revision out. The console never does.
    base_revision: int
    disputed: str = ""
    shown_flags: str = ""
    party_means_human: str = ""


@dataclass(frozen=True, slots=True)
class ReviewForm:
    # The vector as the form showed it.
    shown: Values
    shown_flags: tuple[FlagName, ...]
    # Dimensions whose value lost to the headline. They start unchosen, so that choosing the value
    # that is already there counts as a choice.
    disputed: tuple[Dimension, ...]
    # Its corrections and flags hold the state of every control, changed or not.
    entered: ReviewRequest
    party_means_human: bool = True

    @classmethod
    def blank(cls, state: CallState) -> "ReviewForm":
        assert state.current
        final = final_disposition(state)
        shown = {name: final.vector.value(name) for name in VALUES}
        disputed = _disputed(state, final)
        checked = {name: value for name, value in shown.items() if name not in disputed}
        raised = tuple(flag.name for flag in final.flags)
        entered = ReviewRequest(
            corrections=checked,
            flags={name: name in raised for name in FLAG_NAMES},
            base_revision=state.current.number,
        )
        return cls(shown, raised, disputed, entered)

    @classmethod
    def read(cls, fields: Mapping[str, str]) -> "ReviewForm":
        hidden = _Hidden.model_validate(fields)
        shown = {name: fields.get(f"shown_{name}") or None for name in VALUES}
        entered = {
            "corrections": {name: fields[name] or None for name in VALUES if name in fields},
            "flags": {name: bool(fields.get(f"flag_{name}")) for name in FLAG_NAMES},
            "reaction": fields.get("reaction") or None,
            # A browser counts a line break as one character, and sends two.
            "note": fields.get("note", "").replace("\r\n", "\n") or None,
            "base_revision": hidden.base_revision,
        }
        return cls(
            ReviewRequest.model_validate({"corrections": shown}).corrections,
            tuple(name for name in FLAG_NAMES if name in hidden.shown_flags.split()),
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
                "flags": self.entered.flags | typed.flags,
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
        flags = {n: on for n, on in self.entered.flags.items() if on != (n in self.shown_flags)}
        changes = {"corrections": self.chosen | self.implied, "flags": flags}
        return self.entered.model_copy(update=changes)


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
