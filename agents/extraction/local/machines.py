"""Weighs the two readers on whether a recording answered, and which kind."""

from collections.abc import Sequence

from agents.extraction.local.labels import MACHINE_LABELS, Label
from agents.extraction.local.scored import Scored, mean_chance, times_odds, with_confidence
from schemas.disposition import Finding

# Below this mean chance, a recording's phrase was a person's turn of speech.
_SURELY_A_PERSON = 0.01
_WINDOWS_IN_A_CONVERSATION = 8
_PHRASE_ODDS = 100
_LIKELY, _SURE = 0.5, 0.95
_NO_RECORDING = 0.2
# A dead number that is rung again wastes every try, so a fair chance of one is put to review.
_MAY_BE_DEAD = 0.4
_ONLY_FROM_A_PERSON: tuple[Label, ...] = (
    *("decision_maker", "gatekeeper", "wrong_person", "reassigned"),
    *("opt_out", "not_interested", "interested", "agreed"),
)


def is_surely_a_person(windows: Sequence[Scored]) -> bool:
    """Hardly any of the call sounds recorded, nor, if it is short, does any of its opening."""
    if len(windows) >= _WINDOWS_IN_A_CONVERSATION:
        return mean_chance(windows, *MACHINE_LABELS) < _NO_RECORDING
    opening = max(window.chance(*MACHINE_LABELS) for window in windows[:3])
    return opening < _NO_RECORDING and mean_chance(windows, *MACHINE_LABELS) < _SURELY_A_PERSON


def weigh_connection(
    windows: Sequence[Scored], found: Finding | None, *, sounds_live: bool
) -> Finding | None:
    """`found` is the phrase list's, which follows hand-overs between people and machines.
    `sounds_live` is whether it heard an answer to the agent."""
    if found and found.value == "HUMAN":
        return found
    recorded = mean_chance(windows, *MACHINE_LABELS)
    if not found and (
        recorded < (_SURE if sounds_live else _LIKELY) or _a_person_took_part(windows)
    ):
        return None

    announcement = max(windows, key=lambda window: window.chance("dead_number"))
    dead = announcement.chance("dead_number")
    if found and found.value == "INVALID_NUMBER":
        return with_confidence(found, times_odds(dead, _PHRASE_ODDS))
    if dead >= _MAY_BE_DEAD and announcement.likeliest(MACHINE_LABELS) == "dead_number":
        return announcement.finding("dead_number", dead)
    if found:
        return with_confidence(found, times_odds(recorded, _PHRASE_ODDS))
    kinds: tuple[Label, ...] = ("voicemail", "ivr", "screened")
    kind = max(kinds, key=lambda label: mean_chance(windows, label))
    return max(windows, key=lambda window: window.chance(kind)).finding(kind, recorded)


def _a_person_took_part(windows: Sequence[Scored]) -> bool:
    """A greeting that is cut in two starts like the person called for, so that does not count."""
    heard_recording = False
    for window in windows:
        recorded = window.chance(*MACHINE_LABELS)
        signs = _ONLY_FROM_A_PERSON if heard_recording else _ONLY_FROM_A_PERSON[1:]
        if recorded < _NO_RECORDING and window.chance(window.likeliest(signs)) >= _LIKELY:
            return True
        heard_recording = heard_recording or recorded >= _LIKELY
    return False
