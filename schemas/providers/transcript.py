"""A transcript's lines, from a provider's list or from "Agent: ... User: ..." text."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import Literal, TypedDict

from schemas.base import BadRecord
from schemas.call import Speaker
from schemas.providers.fields import Json, seconds, text, word
from schemas.providers.limits import MAX_TEXT_CHARS, MAX_TURNS

Medium = Literal["speech", "text", "keypad"]


class Line(TypedDict):
    """A turn's fields, or keys that the callee pressed, which never become a turn."""

    speaker: Speaker
    text: str
    time: float | None
    medium: Medium
    speaker_guessed: bool


# None: a label that logs use for what nobody said.
SPEAKERS: dict[str, Speaker | None] = {
    **dict.fromkeys(("agent", "ai", "assistant", "bot", "robot"), "agent"),
    **dict.fromkeys(("user", "customer", "callee", "human", "prospect", "lead"), "user"),
    **dict.fromkeys(("dtmf", "keypad", "sms"), "user"),
    **dict.fromkeys(("transfer_target", "transfer target"), "transfer_target"),
    **dict.fromkeys(("system", "developer", "tool", "function", "agent-action"), None),
    **dict.fromkeys(("tool_calls", "tool_call_invocation", "tool_call_result"), None),
    **dict.fromkeys(("node_transition", "injected"), None),
}
MEDIA: dict[str, Medium] = {"dtmf": "keypad", "keypad": "keypad", "sms": "text", "text": "text"}

# Keys that arrive as the callee's words. Pipecat may join them to speech.
_KEYS_AS_WORDS = re.compile(
    r"^\s*(?:User['\u2019]s Keypad Entry:?|(?:Pressed Button|Keypad|DTMF):)(.*)"
    r"|\bDTMF: ?([0-9*#]+)",
    re.IGNORECASE | re.DOTALL,
)

_TIME = r"(?:[\[(](?:(?P<h>\d{1,2}):)?(?P<m>\d{1,3}):(?P<s>\d\d)[\])] ?)?"
_ASIDE = r"(?: ?[\[(][^\n:()\[\]]{1,40}[\])])?"  # "User (Dana):"
_KNOWN = rf"(?P<who>(?a:{'|'.join(SPEAKERS)})){_ASIDE} ?:"
_LINE_LABEL = re.compile(rf"^[^\S\n]*+{_TIME}{_KNOWN}", re.IGNORECASE | re.MULTILINE)
_INLINE_LABEL = re.compile(rf"(?<![^\s|]){_TIME}{_KNOWN}", re.IGNORECASE)
# "Caller:", "Speaker 2:" or "Mrs. Dana Whitlock:", but not "at 10:30" or "see https://".
_NAME = r"[^\W\d][\w.'-]{0,29}(?: [\w.'#-]{1,30}(?: [A-Z][\w'-]{0,29})?)?"
_UNKNOWN = rf"(?P<who>{_NAME}){_ASIDE} ?:(?![0-9/])"
_UNKNOWN_LINE_LABEL = re.compile(rf"\n[^\S\n]*+{_TIME}{_UNKNOWN}")
_UNKNOWN_INLINE_LABEL = re.compile(
    rf"(?:\n[^\S\n]*+|(?<=[.?!|]) |(?<=\S) (?=[A-Z][a-z]+(?: \d)?: [A-Z]))"
    rf"{_TIME}(?![a-z]+ ){_UNKNOWN}"
)

# What may stand before the first label without being speech: a heading, or no words at all.
_HEADING = re.compile(r"[^\n]{0,60}(?:transcript|conversation)[^\n]{0,60}|[\W\d_TZ]*", re.I)

TOO_MANY_TURNS = f"the transcript is over the limit of {MAX_TURNS:,} turns"
TOO_MUCH_TEXT = f"the transcript is over the limit of {MAX_TEXT_CHARS:,} characters"

# One copy of a transcript: the field's name, for errors, and its value.
Copy = tuple[str, object]


def read_lines(
    copies: Iterable[Copy], read_entry: Callable[[Json], Line | None]
) -> list[Line] | None:
    """The lines of the first copy that has any, or None if there is no copy at all.

    A malformed copy is an error only when no other can stand in for it: to pass it as silence
    would hide an opt-out.
    """
    found: list[Line] | None = None
    fault: BadRecord | None = None
    for field, value in copies:
        if value is None:
            continue
        try:
            found = list(islice(_with_keys_apart(_lines(value, read_entry)), MAX_TURNS + 1))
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


def line(
    role: object, words: object, time: float | None, medium: Medium | None = None
) -> Line | None:
    """None for what nobody said. Words under an unknown role are the callee's, as a guess.

    Read as the agent's, or dropped, they could hide an opt-out.
    """
    label, said = word(role), text(words)
    speaker = SPEAKERS.get(label, "user" if said.strip() else None)
    if not speaker:
        return None
    if not said and isinstance(words, (dict, list)):
        raise BadRecord("a turn's words should be text")
    medium = medium or MEDIA.get(label, "speech")
    if medium == "keypad" and speaker != "user":
        return None  # The agent's own keys, on its way through a menu.
    return {
        "speaker": speaker,
        "text": said,
        "time": time,
        "medium": medium,
        "speaker_guessed": label not in SPEAKERS,
    }


def as_texts(lines: list[Line] | None) -> list[Line] | None:
    """The lines of a thread in which everything was typed."""
    return lines and [
        found | {"medium": "text"} if found["medium"] == "speech" else found for found in lines
    ]


def _lines(value: object, read_entry: Callable[[Json], Line | None]) -> Iterator[Line]:
    if isinstance(value, str):
        yield from _labelled_lines(text(value))
        return
    if not isinstance(value, list):
        raise BadRecord("should be a list of turns")
    for entry in value:
        if isinstance(entry, dict):
            if found := read_entry(entry):
                yield found
        elif entry is not None:
            raise BadRecord("each turn should be an object")


def _with_keys_apart(lines: Iterable[Line]) -> Iterator[Line]:
    for found in lines:
        said = found["text"]
        if found["speaker"] != "user" or not (":" in said or "Keypad" in said):
            yield found
        elif entries := _KEYS_AS_WORDS.findall(said):
            if speech := _KEYS_AS_WORDS.sub("", said).strip():
                yield found | {"text": speech}
            yield found | {"text": "".join(map("".join, entries)), "medium": "keypad"}
        else:
            yield found


def _labelled_lines(transcript: str) -> list[Line]:
    # Twice the limit leaves room for the labels, and spares a scan of what would be refused.
    if len(transcript) > 2 * MAX_TEXT_CHARS:
        raise BadRecord(TOO_MUCH_TEXT)
    transcript = "\n".join(transcript.strip().splitlines())
    if not transcript:
        return []
    # Where turns have lines of their own, "agent:" within a line is something that was said.
    labels = list(islice(_LINE_LABEL.finditer(transcript), MAX_TURNS + 1))
    unknown_label = _UNKNOWN_LINE_LABEL
    if len(labels) < 2:
        labels = list(islice(_INLINE_LABEL.finditer(transcript), MAX_TURNS + 1))
        unknown_label = _UNKNOWN_INLINE_LABEL
    if len(labels) > MAX_TURNS:
        raise BadRecord(TOO_MANY_TURNS)

    lines: list[Line] = []
    for label, following in pairwise(chain(labels, [None])):
        assert label
        words = transcript[label.end() : following.start() if following else None]
        # The prompt comes first, and has headings of its own.
        if lines or SPEAKERS[label["who"].lower()]:
            lines += islice(_split(label, words, unknown_label), MAX_TURNS + 1)
        if len(lines) > MAX_TURNS:
            raise BadRecord(TOO_MANY_TURNS)
    callee = [found for found in lines if found["speaker"] == "user"]
    only_guesses = callee and all(found["speaker_guessed"] for found in callee)
    opening = transcript[: labels[0].start()].strip() if labels else ""
    if not labels or only_guesses or _UNKNOWN_LINE_LABEL.match(f"\n{opening}"):
        raise BadRecord('each turn should begin with "Agent:" or "User:"')
    unlabelled = None if _HEADING.fullmatch(opening) else line(None, opening, None)
    return [unlabelled, *lines] if unlabelled else lines


def _split(label: re.Match[str], words: str, unknown_label: re.Pattern[str]) -> Iterator[Line]:
    """The words after a known label, and after each unknown one that stands among them."""
    start = 0
    for following in chain(unknown_label.finditer(words), [None]):
        said = words[start : following.start() if following else None].strip(" |\n\t\xa0")
        if found := line(label["who"], said, _time(label)):
            yield found
        if following:
            label, start = following, following.end()


def _time(label: re.Match[str]) -> float | None:
    if label["s"] is None:
        return None
    return seconds(int(label["h"] or 0) * 3600 + int(label["m"]) * 60 + int(label["s"]))
