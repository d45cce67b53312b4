"""Cuts a redacted dialogue into the short windows that the local model reads one at a time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from schemas.call import Turn
from schemas.disposition import Evidence

AGENT_WORDS = 20
CALLEE_WORDS = 44
# A sentence of up to this many words is whole in some window, wherever a long turn is cut.
OVERLAP_WORDS = 12

# Bounded, so that text with no spaces, such as Chinese, is cut into windows too.
_WORD = re.compile(r"\S{1,24}")
_PLACEHOLDER = re.compile(r"\[([A-Z]+)(?:_(\d{1,9}))?\]")
# The encoder was pretrained on ordinary text, so a placeholder is shown as an ordinary word.
_CONTACT = "alex"
_OTHER_NAMES = ("robin", "jamie", "casey", "morgan")
_WORD_FOR = {"CONTACT": _CONTACT, "BUSINESS": "apex", "PHONE": "555"}


@dataclass(frozen=True, slots=True)
class Window:
    agent: str  # the end of the agent's last turn, which gives a bare "yes" its meaning
    callee: str
    turn: int
    quote: str  # the callee's words exactly as they stand in that turn

    @property
    def evidence(self) -> Evidence:
        return Evidence(turn=self.turn, quote=self.quote)


def cut_windows(turns: Sequence[Turn], contact: str | None) -> Iterator[Window]:
    """All of the callee's words, in order. `contact` is the placeholder of the person sought."""
    agent = ""
    for index, turn in enumerate(turns):
        if turn.speaker == "user":
            for quote in _stretches(turn.text):
                yield Window(agent, _plain(quote, contact), index, quote)
        elif turn.text.strip():
            agent = _plain(" ".join(_WORD.findall(turn.text)[-AGENT_WORDS:]), contact)


def _stretches(text: str) -> Iterator[str]:
    """Overlapping stretches of about equal length."""
    words = [match.span() for match in _WORD.finditer(text)]
    if not words:
        return
    beyond_overlap = max(len(words) - OVERLAP_WORDS, 1)
    count = -(-beyond_overlap // (CALLEE_WORDS - OVERLAP_WORDS))
    for part in range(count):
        first = beyond_overlap * part // count
        last = min(beyond_overlap * (part + 1) // count + OVERLAP_WORDS, len(words)) - 1
        yield text[words[first][0] : words[last][1]]


def _plain(text: str, contact: str | None) -> str:
    def word(placeholder: re.Match[str]) -> str:
        kind, number = placeholder.groups()
        if placeholder[0] == contact:
            return _CONTACT
        if kind == "NAME":
            return _OTHER_NAMES[int(number or 0) % len(_OTHER_NAMES)]
        return _WORD_FOR.get(kind) or kind.lower()

    return _PLACEHOLDER.sub(word, text).replace("\u2019", "'")
