"""One turn, cut into words once, with the marks that say which words go."""

import re
import unicodedata
from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from agents.redaction.lexicon import FILLERS

Kind = Literal[
    "CONTACT",
    "BUSINESS",
    "NAME",
    "PHONE",
    "EMAIL",
    "CARD",
    "SSN",
    "BANK",
    "DOB",
    "ADDRESS",
    "ZIP",
    "ID",
]
PLACEHOLDER_KINDS: tuple[Kind, ...] = get_args(Kind)
_KINDS = "|".join(PLACEHOLDER_KINDS)
PLACEHOLDER = re.compile(rf"\[({_KINDS})(?:_([0-9]{{1,9}}))?\]")

# An apostrophe stays inside a word ("o'brien", "don't") unless it starts one of these, which are
# words of their own so that "Dan's" becomes "[CONTACT]'s".
_CLITIC = r"(?i:s|ll|d|m|re|ve)\b"
_TOKEN = re.compile(
    rf"([^\W_]+(?:['\u2019](?!{_CLITIC})[^\W\d_]+)*"
    rf"|['\u2019]{_CLITIC}"
    rf"|\[(?:{_KINDS})(?:_[0-9]{{1,9}})?\])"
)
# The same for the usual turn, which has no accents or brackets; a third faster.
_ASCII_TOKEN = re.compile(rf"([A-Za-z0-9]++(?:'(?!{_CLITIC})[A-Za-z]+)*|'{_CLITIC})")
_BARE_TOKEN = re.compile(r"([A-Za-z0-9]+)")  # And for one with no apostrophe either.
_FIGURE = re.compile(r"\d")
_SENTENCE_END = re.compile(r"[.?!\n\u00bf\u00a1]")
_PAUSE = re.compile(r"[,;:()\"\u2013\u2014\u2026]| -|- ")
_ABBREVIATIONS = frozenset(("mr", "mrs", "ms", "mx", "dr", "sr", "sra", "st"))
_NO_ACCENTS = dict.fromkeys(range(0x300, 0x370)) | {0x2019: ord("'")}

# Every list in a line ends in this many blanks, so that a look a few words past either end (a
# negative index wraps round) finds nothing, and needs no bounds check.
_MARGIN = 8
_NO_WORDS = [""] * _MARGIN
_FULL_STOPS = ["."] * _MARGIN


@dataclass(frozen=True, eq=False, slots=True)
class Mark:
    """One value or person. Every mention that carries this object gets the same placeholder."""

    kind: Kind


CONTACT = Mark("CONTACT")
BUSINESS = Mark("BUSINESS")


def fold(word: str) -> str:
    """Lower case, without accents."""
    if word.isascii():
        return word.lower()
    if word.isdecimal():
        return "".join(str(unicodedata.decimal(digit)) for digit in word)
    return unicodedata.normalize("NFKD", word.lower()).translate(_NO_ACCENTS)


class Line:
    """`gaps[i]` is the text before word i. A marked word reads as its kind, "[name]"."""

    def __init__(self, text: str, *, callee: bool = False) -> None:
        plain = text.isascii() and "[" not in text
        if plain:
            parts = (_ASCII_TOKEN if "'" in text else _BARE_TOKEN).split(text)
        else:
            parts = _TOKEN.split(unicodedata.normalize("NFC", text))
        self.text = text
        self.callee = callee
        self.size = len(parts) // 2
        self.gaps = parts[::2] + _FULL_STOPS
        self.raw = parts[1::2] + _NO_WORDS
        self.words = list(map(str.lower if plain else fold, self.raw))
        if not plain:
            self.words = [w.partition("_")[0] + "]" if "_" in w else w for w in self.words]
        self.vocabulary = set(self.words)
        self.has_figures = _FIGURE.search(text) is not None
        self.spans: list[tuple[int, int, Mark]] = []

    @cached_property
    def all_lower(self) -> bool:
        return self.text.islower()

    @cached_property
    def all_upper(self) -> bool:
        return self.text.isupper()

    def find(self, wanted: Set[str]) -> Iterable[int]:
        """Where any of these words stands, passing over those marked in the meantime."""
        if wanted.isdisjoint(self.vocabulary):
            return ()
        return (i for i, word in enumerate(self.words) if word in wanted)

    def mark(self, start: int, end: int, mark: Mark) -> None:
        self.words[start:end] = [f"[{mark.kind.lower()}]"] * (end - start)
        self.spans.append((start, end, mark))

    def is_free(self, i: int) -> bool:
        """Whether there is a word here that nothing has marked."""
        return self.words[i][:1] not in "["

    def joined(self, i: int) -> bool:
        """Whether word i follows the one before it with no pause."""
        return 0 < i < self.size and (self.gaps[i] == " " or not self.pause(i))

    def pause(self, i: int) -> str:
        """What comes before word i: "." for the edge of a sentence, "," for a pause, or nothing."""
        if not 0 < i < self.size:
            return "."
        gap = self.gaps[i]
        if gap == " ":
            return ""
        if gap == ", ":
            return ","
        if gap in (".", ". "):
            return "" if self.words[i - 1] in _ABBREVIATIONS else "."
        if _SENTENCE_END.search(gap):
            return "."
        return "," if _PAUSE.search(gap) else ""

    def is_title_case(self, i: int) -> bool:
        raw = self.raw[i]
        return raw != self.words[i] and raw[:1].isupper() and not raw.isupper()

    def is_capitalised(self, i: int) -> bool:
        """Whether word i has a capital that the start of a sentence does not explain."""
        return self.is_title_case(i) and self.pause(i) != "."

    def past_fillers(self, i: int) -> int:
        end = i + 4
        while i < end and self.words[i] in FILLERS:
            i += 1
        return i
