"""Weighs the two readers on who answered."""

from collections.abc import Sequence

from agents.extraction.local.labels import LABEL_OF, LABELS, Label
from agents.extraction.local.scored import Scored, chance_at, times_odds, with_confidence
from agents.extraction.local.stopping import WRONG_NUMBER, weigh
from schemas.disposition import WRONG_NUMBERS, Finding
from schemas.extraction import Hint

# Who is on the line shows within this many windows of the start, or of a gatekeeper's words.
_OPENING_WINDOWS = 4
# Odds against a wrong number: later than that, where someone seems to be at the right place, and
# when what follows shows that the lead is alive.
_LATE, _RIGHT_PLACE, _CORRECTED = 0.01, 0.1, 0.02
_LIKELY, _VERY_LIKELY, _SURE = 0.55, 0.75, 0.9
_PHRASE_ODDS = 100
_PRESENT: tuple[Label, ...] = ("decision_maker", "gatekeeper")
_BEYOND_AN_INTRODUCTION = tuple(label for label in LABELS if label not in _PRESENT)
_INTRODUCTION_WORDS, _NO_SIGN = 10, 0.05


def weigh_party(
    windows: Sequence[Scored], found: Finding | None, hint: Hint | None
) -> tuple[Finding | None, Hint | None]:
    """`found` and `hint` are the phrase list's. So is the result, where the model bears it out."""
    opening = _opening(windows)
    wrong = found if found and found.value in WRONG_NUMBERS else None
    present = None if wrong else found
    alive = [one.turn for one in opening if _shows_the_lead_alive(one)]
    answered = [one.turn for one in opening if one.chance("decision_maker") >= _VERY_LIKELY]
    if present:
        alive.append(present.evidence[0].turn)
    opening_turns = {one.turn for one in opening[: 2 * _OPENING_WINDOWS]}

    def context_odds(window: Scored) -> float:
        odds = 1.0 if window.turn in opening_turns else _LATE
        doubted = window.chance(*_PRESENT) >= (_SURE if wrong else _LIKELY)
        if doubted or (answered and answered[0] < window.turn) or (present and not hint):
            odds *= _RIGHT_PLACE
        return odds * _CORRECTED if alive and max(alive) > window.turn else odds

    verdict = weigh(WRONG_NUMBER, windows, wrong, hint, context_odds)
    if (
        isinstance(verdict, Finding)
        and present
        and present.evidence[0].turn >= verdict.evidence[0].turn
    ):
        verdict = Hint(kind="wrong_number", evidence=verdict.evidence[0])
    if isinstance(verdict, Finding):
        return verdict, None
    return (present if verdict else _who_is_on(windows, opening, present)), verdict


def introductions(windows: Sequence[Scored]) -> set[int]:
    """The short turns that say who is speaking, and show no sign of anything else."""
    return {
        window.turn
        for window in windows
        if window.words <= _INTRODUCTION_WORDS
        and window.chance("decision_maker") >= _VERY_LIKELY
        and window.chance(*_BEYOND_AN_INTRODUCTION) < _NO_SIGN
    }


def _opening(windows: Sequence[Scored]) -> list[Scored]:
    opening, left = [], _OPENING_WINDOWS
    for window in windows:
        if not left:
            break
        opening.append(window)
        held_up = window.chance("gatekeeper", "ivr", "screened") >= _LIKELY
        left = _OPENING_WINDOWS if held_up else left - 1
    return opening


def _shows_the_lead_alive(window: Scored) -> bool:
    return max(window.chance("decision_maker"), window.chance("agreed")) >= _VERY_LIKELY


def _who_is_on(
    windows: Sequence[Scored], opening: Sequence[Scored], found: Finding | None
) -> Finding | None:
    read: Finding | None = None
    for window in opening:
        label = window.likeliest(_PRESENT)
        # The person called for may well speak of someone else who is out.
        demotes = label == "gatekeeper" and read is not None and read.value == "DECISION_MAKER"
        is_news = read is None or LABEL_OF[read.value] != label
        lead = 2 * window.chance(label) - sum(window.scores[other] for other in _PRESENT)
        if is_news and lead >= (_SURE if demotes else _LIKELY):
            read = window.finding(label, window.chance(label))
    if not found:
        return read
    turn = found.evidence[0].turn
    chance = times_odds(chance_at(windows, turn, LABEL_OF[found.value]), _PHRASE_ODDS)
    corrects = read and read.value != found.value and read.evidence[0].turn > turn
    if read and corrects and read.confidence >= _SURE:
        return read
    return with_confidence(found, chance) if chance >= _LIKELY else read
