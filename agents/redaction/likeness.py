"""Whether a word could be a recogniser's spelling of a name."""

import re
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import Indel

from agents.redaction.lexicon import GIVEN, LONGEST_WORD

_SPELLINGS = [
    (re.compile(pattern), sound)
    for pattern, sound in (
        (r"'", ""),
        (r"^(?:kn|gn)", "n"),
        (r"^wr", "r"),
        (r"^mac", "mc"),
        (r"szcz|sch|sz|cz|sh|ch(?![rl])", "S"),
        (r"ph", "f"),
        (r"c(?=[eiy])|z", "s"),
        (r"c|q", "k"),
        (r"x", "ks"),
        (r"(?<=.)h", ""),
        (r"ee|ea|ie|ey|y", "i"),
        (r"ou|oo", "u"),
        (r"(?<=[aeiou])v(?=[aeiou])", "f"),
        (r"(.)\1+", r"\1"),
        (r"(?<=....)e$", ""),
        (r"(?<=...)[aeio](?=[nlr]$)", "e"),
    )
]
# Spellings less alike than this never sound alike.
_NEAR = 0.4
_ROUGH = str.maketrans("bdgvjSm", "ptkfssn", "aeiouwh")


@lru_cache(maxsize=1 << 12)
def _sound(word: str) -> tuple[str, str]:
    """The word spelled as it sounds, and its consonants alone with the like ones merged."""
    for pattern, sound in _SPELLINGS:
        word = pattern.sub(sound, word)
    return word, word.translate(_ROUGH)


def has_same_consonants(heard: str, name: str) -> bool:
    """As "easy" has with "Eze". It shows little, unless the rest of the name follows."""
    return max(len(heard), len(name)) <= LONGEST_WORD and _sound(heard)[1] == _sound(name)[1]


def sounding_like(heard: list[str], name: str) -> list[str]:
    """The words that `sounds_like` accepts. One call to C rules out most of them."""
    scored = process.extract(
        name, heard, scorer=Indel.normalized_similarity, score_cutoff=_NEAR - 0.01, limit=None
    )
    return [word for word, score, _ in scored if score >= _NEAR and _sound_alike(word, name)]


def sounds_like(heard: str, name: str, *, loosely: bool = False) -> bool:
    """`loosely` is for a word whose neighbour has already matched the rest of the name."""
    return Indel.normalized_similarity(heard, name) >= _NEAR and _sound_alike(heard, name, loosely)


def _sound_alike(heard: str, name: str, loosely: bool = False) -> bool:
    if heard == name:
        return True
    if not (3 <= len(heard) <= LONGEST_WORD and 3 <= len(name) <= LONGEST_WORD):
        return False
    (said, said_consonants), (meant, meant_consonants) = _sound(heard), _sound(name)
    if said == meant:
        return True
    # Mary and Barry, or Mario and Maria, are close, and are two people.
    if heard in GIVEN and name in GIVEN:
        return False
    likeness = Indel.normalized_similarity(said, meant)
    if said_consonants == meant_consonants and len(meant_consonants) >= (2 if loosely else 3):
        return likeness >= (0.4 if loosely else 0.6)
    return likeness >= (0.66 if loosely else 0.8) and len(name) >= 4
