"""What a word is when taken alone: everyday speech, a name, both, or neither."""

import re
from functools import cache
from importlib.resources import files
from typing import Literal

# No name or everyday word is longer. The limit keeps the caches small on any input.
LONGEST_WORD = 32


def words(text: str) -> frozenset[str]:
    """A set of words written as running text. An underscore joins the words of a phrase."""
    return frozenset(word.replace("_", " ") for word in text.split())


def _rows(name: str) -> list[str]:
    text = (files("agents.redaction") / "words" / f"{name}.txt").read_text(encoding="utf-8")
    return [row for row in text.splitlines() if not row.startswith("#")]


def _load(name: str) -> frozenset[str]:
    return words(" ".join(_rows(name)))


GRAMMAR = _load("grammar")
TRADES = _load("trades")
REGIONS = _load("regions")
PLACES = REGIONS | _load("cities")
WOMEN = _load("women")
MEN = _load("men")
SURNAMES = _load("surnames")
NICKNAMES = [words(row) for row in _rows("nicknames")]
# Given names that a call uses more as words. Others, like "ruby" and "wade", are more often people.
OFTEN_WORDS = _load("wordlike")
GIVEN = WOMEN.union(MEN, OFTEN_WORDS, *NICKNAMES)
NAMES = GIVEN | SURNAMES
_SPANISH = _load("spanish")
EVERYDAY = GRAMMAR | TRADES | OFTEN_WORDS | _SPANISH | _load("english")
# The languages in which each of some very common foreign words is found.
FOREIGN: dict[str, list[str]] = {}
for _language, *_row in map(str.split, _rows("languages")):
    for _word in _row:
        FOREIGN.setdefault(_word, []).append(_language)

# Words that are nobody's name, and the blank that pads a line.
PLAIN = (EVERYDAY - NAMES) | {""}
FILLERS = words("uh uhh uhhh um umm ummm uhm er erm ah eh hmm mm mmm este")
TITLES = words("mr mrs ms mx mister missus miss dr doctor sr sra senor senora senorita don dona")
WEEKDAYS = words("monday tuesday wednesday thursday friday saturday sunday")
MONTHS = {
    name: number
    for number, names in enumerate(
        (
            "january jan enero",
            "february feb febrero",
            "march mar marzo",
            "april apr abril",
            "may mayo",
            "june jun junio",
            "july jul julio",
            "august aug agosto",
            "september sep sept septiembre",
            "october oct octubre",
            "november nov noviembre",
            "december dec diciembre",
        ),
        start=1,
    )
    for name in names.split()
}

_ENDINGS = (
    *("s", "es", "ed", "ing", "er", "or", "est", "ly", "y", "al", "ally", "ful", "less", "ness"),
    *("ment", "ion", "ation", "able", "ive", "ity", "ist", "ize", "ance", "ence", "ship", "ish"),
    "in",  # as in "callin"
)
_ENDINGS_BY_LAST_LETTER = {
    last[-1]: [ending for ending in _ENDINGS if ending[-1] == last[-1]] for last in _ENDINGS
}
_NAME_ENDINGS = ("y", "al", "in", "or", "ish", "ion")  # Ravin, Kunal, Tanish
_PREFIXES = ("un", "re", "dis", "mis", "pre", "non", "over", "under", "out", "sub", "inter")
# A stem, its ending and any pronoun: "quitenme", "borrarlo".
_SPANISH_VERB = re.compile(
    r"(.{3,}?)(?:[aei]r|[ae][ns]?|o|[ai]d[ao]|aron|ieron)(?:me|nos|[lst]e|l[ao])?"
)
_CONTRACTION = re.compile(r"n't$|^(?:i|you|we|they|he|she|it)'")
_WORDY_ENDINGS = (
    *("ed", "ing", "ly", "tion", "tions", "sion", "ment", "ments", "ness", "ity", "ous", "able"),
    *("ible", "ive", "ful", "less", "ical", "ist", "ists", "ism", "ize", "ogy", "ance", "ence"),
    *("mente", "cion", "ando", "iendo", "amos", "emos"),
)

Sort = Literal[
    "word",  # "invoice"
    "either",  # "grace", "baker"
    "name",  # "priya", "okafor"
    "wordy",  # on no list, but shaped like a word: "flabbergasted"
    "unknown",  # on no list: "petrakis"
]
_MOST_SORTED = 1 << 14


class _Sorts(dict[str, Sort]):
    """The words met lately. Unlike `lru_cache`, it can leave out numbers and overlong words."""

    def __missing__(self, word: str) -> Sort:
        if len(word) > LONGEST_WORD or "" < word[-1:] <= "9":
            return "word"
        if len(self) >= _MOST_SORTED:
            self.clear()
        sort = self[word] = _sort_of(word) if len(word) > 1 else "word"
        return sort


sort_of = _Sorts().__getitem__


def _sort_of(word: str) -> Sort:
    if word in NAMES:
        plural = word.endswith("s") and len(word) > 4 and word[:-1] in EVERYDAY
        return "either" if word in EVERYDAY or plural else "name"
    if word in EVERYDAY or not word.replace("'", "").isalpha() or _CONTRACTION.search(word):
        return "word"
    stems = _stems(word)
    if _squeezed(word) in EVERYDAY or not EVERYDAY.isdisjoint(stems):
        return "word"
    verb = _SPANISH_VERB.fullmatch(word)
    if verb and any(verb[1] + ending in _SPANISH for ending in ("ar", "er", "ir")):
        return "word"
    derived = any(not EVERYDAY.isdisjoint(_stems(stem)) for stem in stems)
    return "wordy" if derived or word.endswith(_WORDY_ENDINGS) else "unknown"


def is_slip(word: str) -> bool:
    """Whether one letter more or fewer makes an everyday word: "sould", "sleepe"."""
    return word in _everyday_less_a_letter() or not EVERYDAY.isdisjoint(_less_a_letter(word))


def _less_a_letter(word: str) -> list[str]:
    return [word[:n] + word[n + 1 :] for n in range(len(word))]


@cache
def _everyday_less_a_letter() -> frozenset[str]:
    return frozenset(slip for word in EVERYDAY for slip in _less_a_letter(word))


def _squeezed(word: str) -> str:
    """A drawn-out word ("sooo", "yeahhh") with its last sound said once."""
    return word.rstrip(word[-1]) + word[-1]


def _stems(word: str) -> list[str]:
    stems = []
    if word.startswith(_PREFIXES):
        stems = [word[len(p) :] for p in _PREFIXES if word.startswith(p) and len(word) > len(p) + 3]
    for ending in _ENDINGS_BY_LAST_LETTER.get(word[-1:], ()):
        stem = word.removesuffix(ending)
        if stem == word or len(stem) < (3 if ending == "s" else 2):
            continue
        if ending in ("s", "ed", "ing") or len(stem) > (3 if ending in _NAME_ENDINGS else 2):
            stems += [stem, stem + "e"]
        if stem[-1] == "i":
            stems.append(stem[:-1] + "y")
        elif stem[-1] == stem[-2]:
            stems.append(stem[:-1])
    return stems
