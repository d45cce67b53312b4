"""One turn, cut into words once, with the marks that say which words go."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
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
_KINDS = "|".join(get_args(Kind))
PLACEHOLDER = re.compile(rf"\[({_KINDS})(?:_([0-9]{{1,9}}))?\]")

# An apostrophe stays inside a word ("o'brien", "don't") unless it starts one of these, which are
# words of their own so that "Dan's" becomes "[CONTACT]'s".
_CLITIC = r"(?i:s|ll|d|m|re|ve)\b"
_TOKEN = re.compile(
    rf"([^\W_]+(?:['\u2019](?!{_CLITIC})[^\W\d_]+)*"
    rf"|['\u2019]{_CLITIC}"
    rf"|\[(?:{_KINDS})(?:_[0-9]{{1,9}})?\])"
)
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

    __slots__ = ("callee", "gaps", "raw", "size", "spans", "text", "vocabulary", "words")

    def __init__(self, text: str, *, callee: bool = False) -> None:
        plain = text.isascii()
        parts = _TOKEN.split(text if plain else unicodedata.normalize("NFC", text))
        self.text = text
        self.callee = callee
        self.size = len(parts) // 2
        self.gaps = parts[::2] + _FULL_STOPS
        self.raw = parts[1::2] + _NO_WORDS
        self.words = list(map(str.lower if plain else fold, self.raw))
        if "[" in text:
            self.words = [w.partition("_")[0] + "]" if "_" in w else w for w in self.words]
        self.vocabulary = set(self.words)
        self.spans: list[tuple[int, int, Mark]] = []

    def find(self, wanted: frozenset[str] | set[str]) -> Iterator[int]:
        """Where any of these words stands, passing over those marked in the meantime."""
        if not wanted.isdisjoint(self.vocabulary):
            for i, word in enumerate(self.words):
                if word in wanted:
                    yield i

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
        if _SENTENCE_END.search(gap):
            return "" if gap in (".", ". ") and self.words[i - 1] in _ABBREVIATIONS else "."
        return "," if _PAUSE.search(gap) else ""

    def is_title_case(self, i: int) -> bool:
        return self.raw[i][:1].isupper() and not self.raw[i].isupper()

    def is_capitalised(self, i: int) -> bool:
        """Whether word i has a capital that the start of a sentence does not explain."""
        return self.is_title_case(i) and self.pause(i) != "."

    def before(self, i: int) -> str:
        """The words that lead up to word i, as " . hi , this is", for a pattern to read."""
        pieces = []
        for j in range(max(0, i - 6), i):
            if self.words[j] not in FILLERS or j == 0:
                pieces += [self.pause(j), self.words[j]]
        if self.words[i - 1] not in FILLERS:
            pieces.append(self.pause(i))
        return " " + " ".join(piece[:24] for piece in pieces if piece and piece not in FILLERS)

    def after(self, i: int) -> str:
        """The words from word i on, in the same form, with a space at the end."""
        pieces = []
        for j in range(i, min(self.size, i + 3) + 1):
            pieces += [self.pause(j), self.words[j]]
        return " ".join(piece[:24] for piece in pieces if piece and piece not in FILLERS) + " "

    def past_fillers(self, i: int) -> int:
        end = i + 4
        while i < end and self.words[i] in FILLERS:
            i += 1
        return i
