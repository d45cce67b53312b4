"""Varies a training window as a recogniser or a talkative callee would, and keeps its meaning."""

import re
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from agents.extraction.local.labels import MACHINE_LABELS, STANCE_LABELS
from agents.extraction.local.windows import CALLEE_WORDS, Window
from schemas.disposition import FLAG_NAMES
from training.examples import Example

_PUNCTUATION = re.compile(r"[.,;:!?\"\u00bf\u00a1\u2026]+")
_FILLERS = ("uh", "um", "er", "like", "you know", "i mean", "so", "well", "mm")
# A shorter turn takes its meaning from the question, and other talk around it could change that.
_SELF_CONTAINED_WORDS = 6
# Labels that hold whoever speaks and whatever was asked.
_SAID_ANYWHERE = frozenset({"opt_out", *FLAG_NAMES}) - {"deceased", "language_barrier"}
_JOINED_SHARE = 0.2


def is_a_remark(example: Example) -> bool:
    """Whether this turn would mean the same in any call."""
    true = {label for label, shown in example.targets.items() if shown}
    window = example.windows[0]
    return (
        _is_a_short_tagged_turn(example)
        and true <= _SAID_ANYWHERE | {"not_interested"}
        and len(window.callee.split()) >= _SELF_CONTAINED_WORDS - 2
        and not ("opt_out" in true and window.agent.endswith("?"))
    )


def with_a_remark(example: Example, remarks: Sequence[Example], random: Random) -> Example:
    """Some turns get another's words and labels too. Most training turns say one thing, and the
    model would otherwise learn that a gatekeeper or a wrong number never opts out."""
    if not remarks or random.random() >= _JOINED_SHARE or not _is_a_short_tagged_turn(example):
        return example
    remark, [window] = random.choice(remarks), example.windows
    targets = {
        label: shown or remark.targets.get(label, False)
        for label, shown in example.targets.items()
        # Two stances in one turn have no right answer.
        if label not in STANCE_LABELS or not any(remark.targets.values())
    }
    callee = f"{window.callee} {remark.windows[0].callee}"
    return Example((replace(window, callee=callee),), targets)


def _is_a_short_tagged_turn(example: Example) -> bool:
    return (
        len(example.windows) == 1
        and "unavailable" in example.targets
        and "opt_out" in example.targets
        and len(example.windows[0].callee.split()) <= CALLEE_WORDS // 2
        and not any(map(example.targets.get, (*MACHINE_LABELS, "other_language")))
    )


def vary(window: Window, ordinary: Sequence[str], random: Random) -> tuple[str, str]:
    """The agent's words and the callee's. `ordinary` is talk that has no label."""
    words = window.callee.split()
    room = CALLEE_WORDS - len(words)
    if ordinary and len(words) >= _SELF_CONTAINED_WORDS and room > 4 and random.random() < 0.2:
        # Without this the model learns that whatever sounds like real talk has no label.
        talk = random.choice(ordinary).split()[: random.randint(4, min(room, 20))]
        words = talk + words if random.random() < 0.5 else words + talk
    if random.random() < 0.2:
        at = random.randrange(len(words))
        words.insert(at, random.choice((words[at], random.choice(_FILLERS))))
    callee = " ".join(words)
    if random.random() < 0.3:
        callee = " ".join(_PUNCTUATION.sub(" ", callee).split()) or callee
    elif callee[-1].isalnum() and random.random() < 0.4:
        callee += "."
    if random.random() < 0.1:
        callee = callee.replace("'", "") or callee
    return window.agent, callee
