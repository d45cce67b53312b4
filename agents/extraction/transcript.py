"""The call as the model sees it: numbered, quoted, and cut to a bounded size."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from schemas.call import RedactedCall, Speaker, Turn

# Limits are in bytes of UTF-8, because no token is shorter than a byte: they bound the cost of a
# call in any language, with no tokenizer.
MAX_TRANSCRIPT_BYTES = 9000
MAX_SUMMARY_BYTES = 600
# In a call that must be cut, so that one monologue cannot use up the opening or the end.
MAX_TURN_BYTES = 1200
# The opening says who answered. The rest goes to the end, which says how it came out.
OPENING_BYTES = 3500

_GAP = "(turns left out)"
_LABELS: dict[Speaker, str] = {"agent": "AGENT", "user": "USER", "transfer_target": "COLLEAGUE"}
_as_json = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(frozen=True, slots=True)
class Excerpt:
    text: str
    # The turns that are in it, by their index in the call.
    turns: frozenset[int]
    # False where anything said was left out.
    whole: bool


def excerpt(call: RedactedCall) -> Excerpt:
    spoken = [index for index, turn in enumerate(call.turns) if turn.text.strip()]
    shown = dict(_fitting(call.turns, spoken, MAX_TRANSCRIPT_BYTES))
    lines = list(shown.values())
    whole = len(shown) == len(spoken)
    if not whole:
        opening = dict(_fitting(call.turns, spoken, OPENING_BYTES, MAX_TURN_BYTES))
        room = MAX_TRANSCRIPT_BYTES - sum(map(_size, [*opening.values(), _GAP]))
        end = dict(_fitting(call.turns, reversed(spoken[len(opening) :]), room, MAX_TURN_BYTES))
        shown = opening | end
        gap = [_GAP] if len(shown) < len(spoken) else []
        lines = [*opening.values(), *gap, *reversed(end.values())]
    if call.summary:
        lines.append(f"SUMMARY {quoted(call.summary, MAX_SUMMARY_BYTES)}")
    return Excerpt("\n".join(lines), frozenset(shown), whole)


def quoted(text: str, max_bytes: int | None = None) -> str:
    """A JSON string on one line, so that no text can close its quotes or start a turn."""
    words = " ".join(text.split())
    literal = _literal(words)
    keep = len(words) // 2
    while max_bytes is not None and len(literal) > max_bytes:
        keep = max(1, min(keep - 1, keep * max_bytes // len(literal)))
        literal = _literal(f"{words[:keep]} … {words[-keep:]}")
    return literal.decode()


def _literal(text: str) -> bytes:
    return _as_json(text).encode(errors="replace")


def _fitting(
    turns: Sequence[Turn], indices: Iterable[int], room: int, max_turn_bytes: int | None = None
) -> Iterator[tuple[int, str]]:
    for index in indices:
        turn = turns[index]
        time = "" if turn.time is None else f" {turn.time:.0f}s"
        line = f"{index} {_LABELS[turn.speaker]}{time} {quoted(turn.text, max_turn_bytes)}"
        room -= _size(line)
        if room < 0:
            return
        yield index, line


def _size(line: str) -> int:
    return len(line.encode()) + 1
