"""Who a name belongs to: the person called for, or someone else who keeps one number."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from agents.redaction.lexicon import (
    GIVEN,
    GRAMMAR,
    MEN,
    NICKNAMES,
    TITLES,
    WOMEN,
    sort_of,
    words,
)
from agents.redaction.likeness import sounds_like
from agents.redaction.line import CONTACT, Line, Mark, words_of

PARTICLES = words(
    "van von de del la le da di du der den dos bin bint ibn al el te st mac mc ben abu"
)
SUFFIXES = words("jr sr junior senior ii iii md dds phd esq cpa")
# What a lead list holds where it has no name.
_STAND_INS = words(
    "unknown none null na n a owner manager business customer valued friend sir madam there the"
    " name first last contact lead test resident current decision maker office team or"
)
_WOMENS_TITLES = words("mrs ms miss missus sra senora senorita dona")
_MENS_TITLES = words("mr mister sr senor don")
_MOST_WORDS = 8

_SHORT_FORMS: dict[str, set[str]] = {}
for _row in NICKNAMES:
    for _name in _row:
        _SHORT_FORMS.setdefault(_name, set()).update(_row)


@dataclass(slots=True)
class _Person:
    mark: Mark
    names: set[str]


def name_words(name: str) -> list[str]:
    """The words of a name from a lead list, given name first, without titles or initials."""
    family, comma, given = name.partition(",")
    if comma and given.strip(" .").lower() not in SUFFIXES:
        name = f"{given} {family}"
    said = [word for word in words_of(name)[:_MOST_WORDS] if len(word) > 1]
    if _STAND_INS.issuperset(said):
        return []
    if len(said) > 1 and said[0] in TITLES and (said[0] != "don" or len(said) > 2):
        said = said[1:]
    return [word for word in said if word not in SUFFIXES and word[0].isalpha()]


class People:
    def __init__(self, contact: list[str]) -> None:
        self._contact = contact
        self._given = contact[:-1] or contact
        self._family = contact[1:]
        self._nicknames = _SHORT_FORMS.get(contact[0], set()) if contact else set()
        # "Min-jun" and "Mary Ann" are also written as one word.
        self._spellings = {*contact, *map("".join, pairwise(contact))}
        self._resembles: dict[str, bool] = {}
        self._others: dict[str, _Person] = {}
        self._by_full_name: dict[tuple[str, str], _Person] = {}
        self._latest: Mark | None = None
        # Every word that has been someone's name in this call.
        self.heard: set[str] = set(self._spellings)

    def know(self, name: list[str]) -> None:
        if name and not self._is_contact(name, ""):
            self._other(name)

    def is_contact_word(self, word: str) -> bool:
        if word in self._spellings or word in self._nicknames:
            return True
        if not self._contact or sort_of(word) == "word":
            return False
        if word not in self._resembles:
            self._resembles[word] = self._resembles_contact(word)
        return self._resembles[word]

    def _resembles_contact(self, word: str) -> bool:
        first = self._contact[0]
        # "Des" for Desmond, "Sade" for Folasade; but Dana is not short for Danae.
        clipped = (len(word) >= 3 and first.startswith(word)) or (
            len(word) >= 4 and first.endswith(word)
        )
        if clipped and len(first) >= len(word) + 3:
            return True
        return any(map(partial(sounds_like, word), self._spellings))

    def is_given_name(self, word: str) -> bool:
        return word in GIVEN if word not in self._contact else word in self._given

    def could_be_person(self, word: str) -> bool:
        return word in GIVEN or self.is_contact_word(word)

    def is_part_of_longer_name(self, line: Line, start: int, end: int) -> bool:
        """Whether a title or another name stands next to these words: "Linda Whitlock"."""
        before, after = line.words[start - 1], line.words[end]
        led = before in TITLES or (before not in GRAMMAR and self.could_be_person(before))
        led |= sort_of(before) == "unknown"
        followed = sort_of(after) in ("name", "unknown") or after in self._family
        return (led and line.joined(start)) or (followed and line.joined(end))

    def surname_end(self, line: Line, i: int) -> int | None:
        """The end of the contact's surname at word i, even if it came out as "wit lock"."""
        if not self._family or not line.joined(i) or not line.is_free(i):
            return None
        word = line.words[i]
        if word in self._family:
            return i + 1
        if word in GRAMMAR:
            return None
        for size in (1, 2, 3):
            pieces = line.words[i : i + size]
            if not line.joined(i + size - 1) or not line.is_free(i + size - 1):
                break
            close = size == 1 or pieces[-1] not in GRAMMAR
            if "".join(pieces) == self._family[-1] or (
                close and sounds_like("".join(pieces), self._family[-1])
            ):
                return i + size
        return None

    def given_name_start(self, line: Line, i: int) -> int:
        """Where the contact's first name starts, if "see oh ban" comes before the surname."""
        if line.words[i] in self._family:
            for start in range(i - 1, max(-1, i - 4), -1):
                if not (line.joined(start + 1) and line.is_free(start)):
                    break
                pieces = line.words[start:i]
                if not GRAMMAR.issuperset(pieces) and sounds_like("".join(pieces), self._given[0]):
                    return start
        return i

    def identify(self, name: list[str], title: str) -> Mark:
        self._latest = CONTACT if self._is_contact(name, title) else self._other(name)
        return self._latest

    def spelled(self, letters: str) -> Mark:
        """Whose name these letters spell; a piece of a name belongs to the person just named."""
        if letters in self._spellings or letters == "".join(self._contact):
            return CONTACT
        if person := self._others.get(letters):
            return person.mark
        if self._latest and self._latest is not CONTACT:
            return self._latest
        return self.identify([letters], "")

    def _is_contact(self, name: list[str], title: str) -> bool:
        if not self._contact:
            return False
        said = [word for word in name if len(word) > 1] or name
        if title and self._is_spouse(title) and all(word in self._family for word in said):
            return False
        if self._spellings.issuperset(said):
            return True
        matches = [self.is_contact_word(word) for word in said]
        if any(matches) and all(
            m or word in PARTICLES for m, word in zip(matches, said, strict=True)
        ):
            return True
        if len(said) == 1:
            return False
        given = self.is_contact_word(said[0]) and said[0] not in self._family[-1:]
        if not self._family:
            return given or said[-1] == self._contact[0]
        surname = self._family[-1]
        if given:
            # A middle name, a second surname, or a surname misheard.
            rest = (said[1], said[-1], "".join(said[1:]))
            return any(sounds_like(word, surname, loosely=True) for word in rest)
        front = "".join(said[:-1])
        return sounds_like(said[-1], surname) and sounds_like(front, self._given[0], loosely=True)

    def _is_spouse(self, title: str) -> bool:
        """Whether "Mrs. Whitlock" cannot be the contact, who is Dan."""
        first = self._contact[0]
        if title in _WOMENS_TITLES:
            return first in MEN and first not in WOMEN
        return title in _MENS_TITLES and first in WOMEN and first not in MEN

    def _other(self, name: list[str]) -> Mark:
        said = [word for word in name if len(word) > 1 and word not in PARTICLES] or name
        first, last = said[0], said[-1]
        person = self._by_full_name.get((first, last)) or self._by_full_name.get((last, first))
        if not person:
            # "Maria" and "Maria Okafor" are one person; "Maria Okafor" and "Maria Ruiz" are two.
            known = self._others.get(first) or self._others.get(last)
            fits = known and (first == last or known.names <= set(said))
            person = known if known and fits else _Person(Mark("NAME"), set())
        if first != last:
            self._by_full_name[first, last] = person
        person.names.update(said)
        for word in said:
            self._others.setdefault(word, person)
        self.heard.update(word for word in said if word not in GRAMMAR)
        return person.mark
