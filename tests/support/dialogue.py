"""Redacted dialogue for the phrase list, written on one line: "A: Hello? U: Hi."."""

import re

from agents.extraction.dialogue import listen, load_dictionary
from schemas.call import Turn

SPEAKERS = {"A": "agent", "U": "user", "T": "transfer_target"}
ASK = "A: Hi, may I speak with [CONTACT] at [BUSINESS]? U: "
PITCH = "A: Is this [CONTACT]? U: Speaking. A: I'm calling about your card fees. U: "


def turns(dialogue):
    parts = re.split(r"\b([AUT]): ", dialogue)[1:]
    return [
        Turn(speaker=SPEAKERS[speaker], text=text.strip())
        for speaker, text in zip(parts[::2], parts[1::2], strict=True)
    ]


def hear(dialogue, dictionary=None):
    return listen(turns(dialogue), dictionary or load_dictionary())


def values(dialogue, dictionary=None):
    return {finding.value for finding in hear(dialogue, dictionary).findings}


def value(dialogue, dimension):
    return next((f.value for f in hear(dialogue).findings if f.dimension == dimension), None)


def both_ways(text):
    """Each line as written, and as a recogniser without punctuation would write it."""
    lines = [line.strip() for line in text.strip().splitlines()]
    bare = [re.sub(r"\[\w+\]|(.)", _unpunctuated, line) for line in lines]
    return list(dict.fromkeys([*lines, *bare]))


def _unpunctuated(match):
    return match[0] if match[1] is None else match[1].lower().strip(".,!?'")
