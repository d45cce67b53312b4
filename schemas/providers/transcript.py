"""Turns, from a provider's list or from "Agent: ... User: ..." text."""

import re
from collections.abc import Callable, Iterable
from itertools import chain, islice, pairwise
from typing import TypedDict

from pydantic import TypeAdapter

from schemas.base import BadRecord
from schemas.call import Speaker, Turn
from schemas.providers.fields import Json, seconds, text
from schemas.providers.limits import MAX_TEXT_CHARS, MAX_TURNS

# None: a label that logs use for what nobody said.
SPEAKERS: dict[str, Speaker | None] = {
    **dict.fromkeys(("agent", "ai", "assistant", "bot", "robot"), "agent"),
    **dict.fromkeys(("user", "customer", "callee", "human", "prospect", "lead"), "user"),
    **dict.fromkeys(("transfer_target", "transfer target"), "transfer_target"),
    **dict.fromkeys(("system", "tool", "agent-action", "dtmf"), None),
}
KEYPAD_PREFIX = "User's Keypad Entry"

_LABEL = (
    r"(?:[\[(](?:(?P<h>\d{1,2}):)?(?P<m>\d{1,3}):(?P<s>\d\d)[\])] ?)?"
    rf"(?P<who>(?a:{'|'.join(SPEAKERS)})) ?:"
)
_LINE_LABEL = re.compile(rf"^[^\S\n]*+{_LABEL}", re.IGNORECASE | re.MULTILINE)
_INLINE_LABEL = re.compile(rf"(?<![^\s|]){_LABEL}", re.IGNORECASE)
_OTHER_LABEL = re.compile(r"\n\w{1,30}(?: \w{1,30})?: ")

TOO_MANY_TURNS = f"the transcript is over the limit of {MAX_TURNS:,} turns"
TOO_MUCH_TEXT = f"the transcript is over the limit of {MAX_TEXT_CHARS:,} characters"

# One copy of a transcript: the field's name, for errors, and its value.
Copy = tuple[str, object]

_as_turns = TypeAdapter(list[Turn]).validator.validate_python


class Spoken(TypedDict):
    """A turn's fields. Turns are made from them all at once, which is quicker than singly."""

    speaker: Speaker
    text: str
    time: float | None


def read_turns(
    copies: Iterable[Copy], read_entry: Callable[[Json], Spoken | None]
) -> list[Turn] | None:
    """The turns of the first copy that has any, or None if there is no copy at all.

    A malformed copy is an error only when no other can stand in for it: to pass it as silence
    would hide an opt-out.
    """
    found: list[Turn] | None = None
    fault: BadRecord | None = None
    for field, value in copies:
        if value is None:
            continue
        try:
            found = _turns(value, read_entry)
        except BadRecord as error:
            fault = fault or BadRecord(f"{field}: {error}")
            continue
        if len(found) > MAX_TURNS:
            raise BadRecord(f"{field}: {TOO_MANY_TURNS}")
        if found:
            return found
    if fault:
        raise fault
    return found


def spoken(speaker: Speaker, words: object, time: float | None) -> Spoken:
    said = text(words)
    if not said and isinstance(words, (dict, list)):
        raise BadRecord("a turn's words should be text")
    return {"speaker": speaker, "text": said, "time": time}


def _turns(value: object, read_entry: Callable[[Json], Spoken | None]) -> list[Turn]:
    """It stops at the first turn past the limit."""
    if isinstance(value, str):
        return _labelled_turns(text(value)) if value else []
    if not isinstance(value, list):
        raise BadRecord("should be a list of turns")
    turns = []
    for entry in value:
        if isinstance(entry, dict):
            if turn := read_entry(entry):
                turns.append(turn)
                if len(turns) > MAX_TURNS:
                    break
        elif entry is not None:
            raise BadRecord("each turn should be an object")
    return _as_turns(turns) if turns else []


def _labelled_turns(transcript: str) -> list[Turn]:
    # Twice the limit leaves room for the labels, and spares a scan of what would be refused.
    if len(transcript) > 2 * MAX_TEXT_CHARS:
        raise BadRecord(TOO_MUCH_TEXT)
    transcript = "\n".join(transcript.strip().splitlines())
    if not transcript:
        return []
    # Where turns have lines of their own, "agent:" within a line is something that was said.
    labels = list(islice(_LINE_LABEL.finditer(transcript), MAX_TURNS + 1))
    if len(labels) < 2:
        labels = list(islice(_INLINE_LABEL.finditer(transcript), MAX_TURNS + 1))
    if len(labels) > MAX_TURNS:
        raise BadRecord(TOO_MANY_TURNS)

    turns = []
    for label, following in pairwise(chain(labels, [None])):
        assert label
        words = transcript[label.end() : following.start() if following else None].strip(" |\n\t")
        speaker = SPEAKERS[label["who"].lower()]
        if speaker and not words.startswith(KEYPAD_PREFIX):
            turns.append(Turn(speaker=speaker, text=words, time=_time(label)))
    # A callee under a label that we do not know would be read as the agent, and go unheard.
    unheard = all(turn.speaker != "user" for turn in turns) and any(
        _OTHER_LABEL.search(turn.text) for turn in turns
    )
    if not labels or unheard or _OTHER_LABEL.match(f"\n{transcript[: labels[0].start()]}"):
        raise BadRecord('each turn should begin with "Agent:" or "User:"')
    return turns


def _time(label: re.Match[str]) -> float | None:
    if label["s"] is None:
        return None
    return seconds(int(label["h"] or 0) * 3600 + int(label["m"]) * 60 + int(label["s"]))
