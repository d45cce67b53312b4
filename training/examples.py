"""Turns labelled calls into what the model is taught: windows, and which labels they have."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from agents.extraction.dialogue import load_dictionary
from agents.extraction.dialogue.cues import Cue
from agents.extraction.dialogue.replies import read_replies
from agents.extraction.local.labels import (
    LABEL_OF,
    LABELS,
    MACHINE_LABELS,
    STANCE_LABELS,
    WRONG_NUMBER_LABELS,
    Label,
)
from agents.extraction.local.windows import Window
from agents.extraction.two_readers import windows_of
from schemas.call import Turn
from schemas.disposition import FLAG_NAMES, VALUES
from training.calls import READABLE_LANGUAGES, Labelled

Targets = dict[Label, bool]  # a label that is left out is unknown, and teaches nothing

PARTIES = {value: LABEL_OF[value] for value in VALUES["d2Party"]}
HEADLINES: dict[str, Label] = {
    "voicemail": "voicemail",
    "ivr": "ivr",
    "screened": "screened",
    "not_interested": "not_interested",
    "interested": "interested",
    "success": "agreed",
    "callback": "callback",
}
_HAND_OVER_CUES: tuple[Cue, ...] = ("fetches", "screens", "away", "hold_on", "staff", "stand_in")
_DEATH = re.compile(
    r"die[ds]|dead|death|passe|deceas|widow|funeral|buri|late |lost|rest|with us|lord|muri|fallec",
    re.IGNORECASE,
)
# Too few words to tell the language by: "no", "hola", "ok".
_LANGUAGE_WORDS = 3


@dataclass(frozen=True, eq=False)
class Example:
    """A label is true if some window shows it, and false if none does."""

    windows: tuple[Window, ...]
    targets: Targets

    @property
    def is_ordinary(self) -> bool:
        return not any(self.targets.values())


def examples_of(labelled: Labelled) -> Iterator[Example]:
    turns = labelled.call.turns
    windows = windows_of(turns, load_dictionary())
    if labelled.tags is not None:
        for turn, its_windows in groupby(windows, lambda window: window.turn):
            targets = {label: label in labelled.tags[turn] for label in LABELS}
            del targets["other_language"]
            targets |= _language(labelled.language, turns[turn].text)
            yield Example(tuple(its_windows), targets)
    elif windows and (targets := _from_expected(labelled.expected)):
        if labelled.expected.get("d2") == "DECISION_MAKER" and not _may_be_handed_over(turns):
            targets["gatekeeper"] = False
        if not any(_DEATH.search(window.callee) for window in windows):
            # Otherwise the model learns that whoever has left may have died.
            targets.setdefault("deceased", False)
        if any(targets.values()):
            yield Example(tuple(windows), targets)
        else:
            yield from (Example((window,), targets) for window in windows)


def _may_be_handed_over(turns: Sequence[Turn]) -> bool:
    replies = read_replies(turns, load_dictionary(), contact=None)
    return any(reply.first(*_HAND_OVER_CUES) for reply in replies[:-1])


def _language(language: str | None, text: str) -> Targets:
    if language in READABLE_LANGUAGES:
        return {"other_language": False}
    telling = len(text.split()) >= _LANGUAGE_WORDS or not text.isascii()
    return {"other_language": True} if telling else {}


def _from_expected(expected: Mapping[str, Any]) -> Targets:
    """What a whole call's labels prove. Most labels that they do not name stay unknown."""
    false: list[Label] = []
    true: list[Label] = []
    party, headline = expected.get("d2"), expected.get("headline")
    if expected.get("wrong_number") is False or party in ("DECISION_MAKER", "GATEKEEPER"):
        false += WRONG_NUMBER_LABELS
    if party in PARTIES:
        true.append(PARTIES[party])
    if party == "UNKNOWN":
        false += PARTIES.values()
    elif party and party != "DECISION_MAKER":
        false += ("decision_maker", "gatekeeper")
    if expected.get("machine") is False:
        false += MACHINE_LABELS
    elif expected.get("machine"):
        false += PARTIES.values()
    if headline in HEADLINES:
        true.append(HEADLINES[headline])
    if headline in ("hung_up", "needs_review"):
        false += STANCE_LABELS
    elif headline in ("success", "interested"):
        false.append("not_interested")
    if (flags := expected.get("flags")) is not None:
        false += FLAG_NAMES
        true += [flag for flag in FLAG_NAMES if flag in flags]
    if expected.get("language") in READABLE_LANGUAGES:
        false.append("other_language")
    stated: tuple[tuple[str, Label], ...] = (("do_not_call", "opt_out"), ("callback", "callback"))
    for name, label in stated:
        if expected.get(name) is not None:
            (true if expected[name] else false).append(label)
    return dict.fromkeys(false, False) | dict.fromkeys(true, True)
