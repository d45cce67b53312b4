"""Weighs the two readers on where the callee stood at the end of the call."""

from collections.abc import Sequence

from agents.extraction.local.labels import LABEL_OF, STANCE_LABELS, Label
from agents.extraction.local.scored import Scored, length_odds, times_odds, with_confidence
from schemas.disposition import Finding

_PHRASE_ODDS = 25
_CLOSING_WINDOWS, _EARLY = 4, 0.05
_MAY_PLAN, _LIKELY, _SURE = 0.05, 0.5, 0.9
# Each label, with the earlier ones that it replaces at any likely chance. It replaces the rest
# only when it is sure, if at all: "No, that's all" after a booking is no refusal.
_REPLACES: dict[Label, tuple[Label, ...]] = {
    "agreed": STANCE_LABELS,
    "not_interested": ("interested", "unavailable", "callback"),
    "callback": ("interested", "unavailable", "not_interested"),
    "interested": ("unavailable",),
    "unavailable": (),
}
_REPLACES_IF_SURE: dict[Label, tuple[Label, ...]] = {
    "not_interested": ("agreed",),
    "interested": ("not_interested",),
}


def weigh_stance(
    windows: Sequence[Scored], found: Sequence[Finding], *, gatekeeper: bool
) -> list[Finding]:
    """`found` is the phrase list's interest and outcome. A `gatekeeper` can set a time to call,
    but cannot agree for the person called for, and refuses for them only in plain words."""
    by_phrase = {(LABEL_OF[one.value], one.evidence[0].turn): one for one in found}
    stance: Finding | None = None
    for position, window in enumerate(windows):
        # A later call is arranged as the call ends. Earlier, a time is about something else.
        closing = position >= len(windows) - _CLOSING_WINDOWS
        said = []
        for label in STANCE_LABELS:
            chance = window.chance(label)
            if label == "callback":
                chance = times_odds(chance, length_odds(windows) * (1 if closing else _EARLY))
            if phrase := by_phrase.get((label, window.turn)):
                if (chance := times_odds(chance, _PHRASE_ODDS)) >= _LIKELY:
                    said.append(with_confidence(phrase, chance))
            elif chance >= _LIKELY and (not gatekeeper or label == "callback"):
                said.append(window.finding(label, chance))
        for finding in sorted(said, key=lambda one: one.confidence, reverse=True):
            together = stance is not None and stance.evidence[0].turn == window.turn
            if stance is None or _replaces(finding, stance, together=together):
                stance = finding
    if stance is None:
        return []
    if stance.value == "SUCCESS":
        return [stance.model_copy(update={"value": "INTERESTED"}), stance]
    beside = [one for one in found if one.value in ("INTERESTED", "UNAVAILABLE")]
    return [*beside, stance] if stance.value == "CALLBACK" else [stance]


def planning_turns(windows: Sequence[Scored]) -> list[int]:
    """Of "Friday at noon, then" the model cannot tell a booking from a later call, so it gives a
    callback only a small chance. In a long call such a time is nearly always for something else."""
    if len(windows) > _CLOSING_WINDOWS:
        return []
    return sorted({window.turn for window in windows if window.chance("callback") >= _MAY_PLAN})


def _replaces(later: Finding, earlier: Finding, *, together: bool) -> bool:
    new, old = LABEL_OF[later.value], LABEL_OF[earlier.value]
    # In one turn, a plan goes with interest or with being busy, and a refusal with being busy.
    compatible = old == "unavailable" or (old == "interested" and new != "not_interested")
    if new == old or (together and not compatible):
        return later.confidence > earlier.confidence
    sure = later.confidence >= min(_SURE, earlier.confidence)
    return old in _REPLACES[new] or (sure and old in _REPLACES_IF_SURE.get(new, ()))
