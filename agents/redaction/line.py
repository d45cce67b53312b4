"""One turn, cut into words once, with the marks that say which words go."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass
from string import ascii_letters, digits
from typing import Literal, get_args

from agents.redaction.lexicon import FILLERS, PLAIN, sort_of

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
# An ASCII turn's outline has "0" for each digit and "a" for whatever else a word can hold.
_OUTLINE = bytes.maketrans(f"{digits}{ascii_letters}'".encode(), b"0" * 10 + b"a" * 53)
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


def _read(token: str) -> str:
    """A token as the finders see it. A quoted "[NAME_1]" is "[name]"."""
    word = fold(token)
    return word.partition("_")[0] + "]" if "_" in word else word


def words_of(text: str) -> list[str]:
    """The words that a `Line` would hold, for a text that will not be marked."""
    if text.isascii() and "[" not in text:
        return _ASCII_TOKEN.findall(text.lower())
    return list(map(_read, _TOKEN.findall(unicodedata.normalize("NFC", text))))


# Most of what is said: everyday words, in lower case, that no finder watches for.
_DULL = {word for word in PLAIN if word.replace("'", "").isalpha() and _read(word) == word}
_WATCHES: dict[str, list["Watch"]] = {}


class Watch:
    """Words that a finder looks for in every line. Make one on import, before any line is read.

    A line notes the places of all watched words in one pass, so no finder has to search it.
    """

    def __init__(self, words: Set[str]) -> None:
        _DULL.difference_update(words)
        for word in words:
            _WATCHES.setdefault(word, []).append(self)


class Line:
    """`gaps[i]` is the text before word i. A marked word reads as its kind, "[name]"."""

    def __init__(self, text: str, callee: bool = False) -> None:
        self.text = text
        self.callee = callee
        self.all_lower = text.islower()
        self.all_upper = text.isupper()
        read: Callable[[str], str]
        if text.isascii() and "[" not in text:
            parts, read = (_ASCII_TOKEN if "'" in text else _BARE_TOKEN).split(text), str.lower
            outline = text.encode().translate(_OUTLINE).decode()
            self.has_figures = "0" in outline
            # False only where no word has both figures and letters, as "4B" does.
            self.may_mix = self.has_figures and ("0a" in outline or "a0" in outline)
        else:
            parts, read = _TOKEN.split(unicodedata.normalize("NFC", text)), _read
            self.has_figures = self.may_mix = _FIGURE.search(text) is not None
        # The words before any was marked.
        self.said = said = parts[1::2]
        self.size = len(said)
        self.gaps = parts[::2] + _FULL_STOPS
        self.raw = said + _NO_WORDS
        # Where the words that are not dull stand. Every capital and figure is in one of them.
        self.notable: list[int] = []
        self.places: dict[Watch, list[int]] = {}
        # The words that are, or may be, more than everyday words.
        self.odd: set[str] = set()
        for i, word in enumerate(said):
            if word in _DULL:
                continue
            word = said[i] = read(word)
            self.notable.append(i)
            if word in _WATCHES:
                for watch in _WATCHES[word]:
                    self.places.setdefault(watch, []).append(i)
            if word not in PLAIN and not word.isdigit() and sort_of(word) != "word":
                self.odd.add(word)
        self.words = said + _NO_WORDS
        # Set for a turn that is in neither English nor Spanish.
        self.language: str | None = None
        self.spans: list[tuple[int, int, Mark]] = []

    def find(self, wanted: Set[str]) -> Iterable[int]:
        """Where any of these words stands, passing over those marked in the meantime."""
        if wanted.isdisjoint(self.said):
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
