"""Reads a call with the phrase list and the local model's scores together.

The phrase list is exact, and blind to wording that it has not met. The model is the reverse. A
finding has the source `phrase_list` where the model bears a phrase out, and `local_model` where the
model found it. Either way its confidence comes from the model's calibrated score.
"""

from collections.abc import Sequence
from itertools import islice

from agents.extraction.dialogue import Dictionary, listen, settled_by_own_entries
from agents.extraction.dialogue.replies import find_contact
from agents.extraction.local.machines import is_surely_a_person, weigh_connection
from agents.extraction.local.party import introductions, weigh_party
from agents.extraction.local.scored import (
    SOURCE,
    Scored,
    as_confidence,
    length_odds,
    mean_chance,
    times_odds,
)
from agents.extraction.local.stance import planning_turns, weigh_stance
from agents.extraction.local.stopping import weigh_opt_out
from agents.extraction.local.windows import Window, cut_windows
from schemas.call import Turn
from schemas.disposition import FLAG_NAMES, RECORDINGS, Dimension, Finding, Flag
from schemas.extraction import Heard, Hint

# About two hours of talk, and ten seconds of the model's time, for which other calls would wait.
MAX_WINDOWS = 800

# Below even odds, since a flag that is missed costs more than the review of a false one.
_FLAG_CHANCE = 0.4
# The share of the callee's words that must be in another language.
_UNREADABLE_SHARE = 0.4
_HINTED: dict[str, Dimension] = {"opt_out": "d5Compliance", "wrong_number": "d2Party"}


def windows_of(turns: Sequence[Turn], dictionary: Dictionary) -> list[Window]:
    """Empty for a call that is too long for the model, which the phrase list then reads alone."""
    windows = list(islice(cut_windows(turns, find_contact(turns, dictionary)), MAX_WINDOWS + 1))
    return windows if len(windows) <= MAX_WINDOWS else []


def read_together(
    turns: Sequence[Turn], dictionary: Dictionary, windows: Sequence[Scored], version: str
) -> Heard:
    """`windows` are those of `windows_of`, with the scores of the model of that version."""
    introduced = introductions(windows)
    heard = listen(turns, dictionary, introductions=introduced)
    own = settled_by_own_entries(turns, dictionary, heard)
    if _is_recording(heard.findings) and "d1Connection" not in own and is_surely_a_person(windows):
        heard = listen(turns, dictionary, a_person_answered=True, introductions=introduced)

    results = _weighed(windows, heard)
    findings = [one for one in results if isinstance(one, Finding) and one.dimension not in own]
    hints = [one for one in results if isinstance(one, Hint) and _HINTED[one.kind] not in own]
    if own & {"d3Interest", "d4Outcome"}:
        findings = [one for one in findings if one.dimension not in ("d3Interest", "d4Outcome")]
    findings += [one for one in heard.findings if one.dimension in own]
    hints += [one for one in heard.hints if _HINTED[one.kind] in own]

    person = not _is_recording(findings)
    flags = _flags(windows) if person else []
    unreadable = person and mean_chance(windows, "other_language") >= _UNREADABLE_SHARE
    called_back = any(finding.value == "CALLBACK" for finding in findings)
    return heard.model_copy(
        update={
            "local_model_version": version,
            "findings": findings,
            "hints": hints,
            "flags": flags,
            "callback": heard.callback if called_back else None,
            "planning_turns": planning_turns(windows) if person else [],
            "said_little": heard.said_little and not unreadable,
            "unreadable_language": unreadable,
        }
    )


def _weighed(windows: Sequence[Scored], heard: Heard) -> list[Finding | Hint | None]:
    found = {finding.dimension: finding for finding in heard.findings}
    hinted = {hint.kind: hint for hint in heard.hints}
    answers = {one.turn for one in windows if one.window.agent}
    sounds_live = any(one.evidence[0].turn in answers for one in heard.findings)
    connection = weigh_connection(windows, found.get("d1Connection"), sounds_live=sounds_live)
    opt_out = weigh_opt_out(windows, found.get("d5Compliance"), hinted.get("opt_out"))
    if connection and connection.value in RECORDINGS:
        if "d5Compliance" in found:
            return [connection, opt_out]  # A greeting can opt out, in plain words.
        if "d1Connection" not in found and isinstance(opt_out, Finding):
            # Only the model takes this for a recording, and it may be wrong about that.
            return [connection, Hint(kind="opt_out", evidence=opt_out.evidence[0])]
        return [connection]

    party, doubt = weigh_party(windows, found.get("d2Party"), hinted.get("wrong_number"))
    stances = [one for one in heard.findings if one.dimension in ("d3Interest", "d4Outcome")]
    gatekeeper = party is not None and party.value == "GATEKEEPER"
    stance = weigh_stance(windows, stances, gatekeeper=gatekeeper)
    return [connection, party, doubt, *stance, opt_out]


def _is_recording(findings: Sequence[Finding]) -> bool:
    return any(finding.value in RECORDINGS for finding in findings)


def _flags(windows: Sequence[Scored]) -> list[Flag]:
    flags = []
    for name in FLAG_NAMES:
        best = max(windows, key=lambda window: window.chance(name))
        if (chance := times_odds(best.chance(name), length_odds(windows))) >= _FLAG_CHANCE:
            confidence, evidence = as_confidence(chance), [best.window.evidence]
            flags.append(Flag(name=name, source=SOURCE, confidence=confidence, evidence=evidence))
    return flags
