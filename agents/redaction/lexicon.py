"""What a word is when taken alone: everyday speech, a name, both, or neither."""

import re
from enum import IntEnum, auto
from functools import lru_cache
from importlib.resources import files
from string import ascii_lowercase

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
GIVEN = WOMEN.union(MEN, *NICKNAMES)
NAMES = GIVEN | SURNAMES
_SPANISH = _load("spanish")
EVERYDAY = GRAMMAR | TRADES | _SPANISH | _load("english")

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
_NAME_ENDINGS = ("y", "al", "in", "or", "ish", "ion")  # Ravin, Kunal, Tanish
_PREFIXES = ("un", "re", "dis", "mis", "pre", "non", "over", "under", "out", "sub", "inter")
# A stem, its ending and any pronoun: "quitenme", "borrarlo".
_SPANISH_VERB = re.compile(
    r"(.{3,}?)(?:[aei]r|[ae][ns]?|o|[ai]d[ao]|aron|ieron)(?:me|nos|[lst]e|l[ao])?"
)
_WORDY_ENDINGS = (
    *("ed", "ing", "ly", "tion", "tions", "sion", "ment", "ments", "ness", "ity", "ous", "able"),
    *("ible", "ive", "ful", "less", "ical", "ist", "ists", "ism", "ize", "ogy", "ance", "ence"),
    *("mente", "cion", "ando", "iendo", "amos", "emos"),
)


class Sort(IntEnum):
    WORD = auto()  # "invoice"
    EITHER = auto()  # "grace", "baker"
    NAME = auto()  # "priya", "okafor"
    WORDY = auto()  # on no list, but shaped like a word: "flabbergasted"
    UNKNOWN = auto()  # on no list: "petrakis"


def sort_of(word: str) -> Sort:
    return _sort_of(word) if 1 < len(word) <= LONGEST_WORD and word[-1] > "9" else Sort.WORD


@lru_cache(maxsize=1 << 14)
def _sort_of(word: str) -> Sort:
    if word in NAMES:
        plural = word.endswith("s") and len(word) > 4 and word[:-1] in EVERYDAY
        return Sort.EITHER if word in EVERYDAY or plural else Sort.NAME
    if word in EVERYDAY or not word.replace("'", "").isalpha() or word.endswith("n't"):
        return Sort.WORD
    if _squeezed(word) in EVERYDAY or any(stem in EVERYDAY for stem in _stems(word)):
        return Sort.WORD
    verb = _SPANISH_VERB.fullmatch(word)
    if verb and any(verb[1] + ending in _SPANISH for ending in ("ar", "er", "ir")):
        return Sort.WORD
    derived = any(root in EVERYDAY for stem in _stems(word) for root in _stems(stem))
    return Sort.WORDY if derived or word.endswith(_WORDY_ENDINGS) else Sort.UNKNOWN


def is_slip(word: str) -> bool:
    """Whether one letter more or fewer makes an everyday word: "sould", "sleepe"."""
    cuts = [(word[:n], word[n:]) for n in range(len(word) + 1)]
    return any(head + tail[1:] in EVERYDAY for head, tail in cuts) or any(
        head + letter + tail in EVERYDAY for head, tail in cuts for letter in ascii_lowercase
    )


def _squeezed(word: str) -> str:
    """A drawn-out word ("sooo", "yeahhh") with its last sound said once."""
    return word.rstrip(word[-1]) + word[-1]


def _stems(word: str) -> list[str]:
    stems = [word[len(p) :] for p in _PREFIXES if word.startswith(p) and len(word) > len(p) + 3]
    for ending in _ENDINGS:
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
