"""Turns in a language other than English or Spanish, where an unknown word is not a sign of a name.

"Bitte streichen Sie meine Nummer" is all unknown words, two of them with capitals.
"""

from collections import Counter
from string import ascii_lowercase

from agents.redaction.lexicon import EVERYDAY, FOREIGN, NAMES, sort_of
from agents.redaction.line import Line
from agents.redaction.phrases import Before

_TELLTALES = FOREIGN.keys() - EVERYDAY - NAMES
_INTRODUCES = Before(
    """herr|herrn|frau|heisse|heiße|monsieur|madame|mademoiselle|m'appelle|senhor|senhora|chamo;
    signor|signore|signora|chiamo|meneer|mevrouw|heet|nazywam; name ist; nom est; nome e;
    naam is; nazywam sie; ten la; ako si"""
)
# No list has these languages' words, so only the share of unknown ones can tell.
UNLISTED = "other"
_FEWEST_UNKNOWN = 3
_OUR_LETTERS = frozenset(ascii_lowercase + "áéíóúüñ'\u2019")


def language_of(line: Line) -> str | None:
    """A code such as "de", or None for English and Spanish. Only a line with odd words needs it."""
    # Most lines are English with a name or two.
    few_odd_words = sum(map(line.odd.__contains__, line.said)) < _FEWEST_UNKNOWN
    if few_odd_words and line.text.isascii() and _TELLTALES.isdisjoint(line.said):
        return None
    said = [word for word in line.said if len(word) > 1 and word[0].isalpha()]
    unknown = sum(
        len(word) > 3 and sort_of(word) == "unknown" and not line.is_capitalised(i)
        for i, word in enumerate(line.said)
    )
    if not _TELLTALES.isdisjoint(said):
        [(language, count)] = Counter(
            language for word in said for language in FOREIGN.get(word, ())
        ).most_common(1)
        # Stray letters are a spelling, whose pieces ("ne", "ja") are words in some language.
        spelled = 3 * len(said) <= 2 * line.size
        mostly = count > 1 and 5 * (count + unknown) >= 2 * len(said)
        if not spelled and (mostly or count == len(said)):
            return language
    if any(word[0] > "\u024f" for word in line.odd):
        return UNLISTED  # not the Latin alphabet
    if line.size > 2 and any(_is_accented(word) for word in line.raw) and 3 * unknown >= line.size:
        return UNLISTED
    # Where nothing has a capital, three unknown words may be one person's name.
    fewest = _FEWEST_UNKNOWN + line.all_lower
    return UNLISTED if unknown >= fewest and 5 * unknown >= 3 * line.size else None


def _is_accented(word: str) -> bool:
    """Whether a word with no capital has a letter that English and Spanish lack."""
    return not word.isascii() and word.islower() and not _OUR_LETTERS.issuperset(word)


def is_foreign_name(line: Line, i: int, known: bool) -> bool:
    """Whether word i of such a turn is a name. `known`: it has named someone in this call."""
    word = line.words[i]
    if not word[0].isalpha() or line.language in FOREIGN.get(word, ()):
        return False
    if known or _INTRODUCES(line, i):
        return True
    if sort_of(word) == "name":
        return line.is_title_case(i) or line.all_lower or line.all_upper
    # German gives every noun a capital.
    follows_name = line.joined(i) and sort_of(line.words[i - 1]) == "name"
    return line.is_capitalised(i) and (line.language != "de" or follows_name or word in NAMES)
