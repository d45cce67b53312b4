"""Varies a training window as a recogniser or a talkative callee would, and keeps its meaning."""

import re
from collections.abc import Sequence
from random import Random

from agents.extraction.local.windows import CALLEE_WORDS, Window

_PUNCTUATION = re.compile(r"[.,;:!?\"\u00bf\u00a1\u2026]+")
_FILLERS = ("uh", "um", "er", "like", "you know", "i mean", "so", "well", "mm")
# A shorter turn takes its meaning from the question, and other talk around it could change that.
_SELF_CONTAINED_WORDS = 6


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
