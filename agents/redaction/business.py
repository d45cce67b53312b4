"""The business that was called, by its whole name or the part that sets it apart."""

from itertools import accumulate, pairwise

from agents.redaction.lexicon import GRAMMAR, PLACES, TRADES, sort_of, words
from agents.redaction.likeness import has_same_consonants, sounding_like, sounds_like
from agents.redaction.line import BUSINESS, Line, words_of
from agents.redaction.people import People
from agents.redaction.phrases import Before

_LINKS = words("'s and the of y de n")
_LEGAL_FORMS = words("llc inc co corp ltd llp pllc pc incorporated corporation limited")
_NAMES_A_FIRM = Before("at|from|reached; thanks|you for calling; welcome to; owner|manager of")
_MOST_WORDS = 12


class Business:
    def __init__(self, name: str, people: People) -> None:
        said = words_of(name)[:_MOST_WORDS]
        self._parts = [word for word in said if word not in _LINKS and word not in _LEGAL_FORMS]
        self._has_article = said[:1] == ["the"]
        self._owned = {word for word, following in pairwise(said) if following == "'s"}
        self._people = people
        # Which part of the name each of the call's words could be the start of.
        self._openings = {part: self._parts.index(part) for part in self._parts}
        self._openers: set[str] = set()
        self._looked_over: set[str] = set()

    def look_over(self, lines: list[Line]) -> None:
        """Find which of a call's words could start the name, before any line is marked."""
        if not self._parts:
            return
        fresh = set().union(*[line.said for line in lines]) - self._looked_over
        self._looked_over |= fresh
        first, others = self._parts[0], list(filter(None, fresh - GRAMMAR))
        clipped = fresh.intersection(accumulate(first)) - GRAMMAR
        run_on = [word for word in others if first in word and word.startswith(first)]
        for word in (*clipped, *run_on, *sounding_like(others, first)):
            self._openings.setdefault(word, 0)
        # Only an odd word is taken for a later part misheard.
        if odd := list((fresh & set().union(*[line.odd for line in lines])) - GRAMMAR):
            for n, part in enumerate(self._parts[1:], start=1):
                for word in sounding_like(odd, part):
                    self._openings.setdefault(word, n)
        self._openers = self._looked_over.intersection(self._openings)

    def mark(self, line: Line, *, greeting: bool) -> None:
        """`greeting` is true of the callee's first turn, where one word can name the place."""
        for start in line.find(self._openers):
            part = self._openings[line.words[start]]
            matched, end = self._match(line, start, part)
            if matched and part == 1 and self._follows_first_part(line, start):
                start, matched = start - 1, [self._parts[0], *matched]
            if matched and self._is_meant(line, start, end, matched, greeting):
                start -= self._has_article and line.words[start - 1] == "the" and line.joined(start)
                if matched[-1] in self._owned and line.words[end] == "'s":
                    end += 1
                while line.words[end] in _LEGAL_FORMS and line.pause(end) != ".":
                    end += 1
                line.mark(start, end, BUSINESS)

    def _follows_first_part(self, line: Line, i: int) -> bool:
        word = line.words[i - 1]
        free = line.joined(i) and line.is_free(i - 1) and (word not in GRAMMAR or len(word) > 3)
        return free and has_same_consonants(word, self._parts[0])

    def _match(self, line: Line, start: int, part: int) -> tuple[list[str], int]:
        """The parts of the name that are said in order from `start`, and where they end."""
        matched: list[str] = []
        end = i = start
        while part < len(self._parts):
            for skipped in range(part, len(self._parts) if matched else part + 1):
                if found := self._said(line, i, skipped, loosely=bool(matched)):
                    break
            else:
                break
            end, part = found
            matched += self._parts[skipped:part]
            i = end
            while line.words[i] in _LINKS and i < end + 2:
                i += 1
            if not line.joined(i) and len(line.words[i - 1]) > 1:
                break
        return matched, end

    def _said(self, line: Line, i: int, n: int, *, loosely: bool) -> tuple[int, int] | None:
        """Part n at word i, even if the recogniser split it or ran it into the next part."""
        word, part = line.words[i], self._parts[n]
        if not line.is_free(i):
            return None
        if word == part or word == part + "s":
            return i + 1, n + 1
        if n + 1 < len(self._parts) and word == part + self._parts[n + 1]:
            return i + 1, n + 2
        for size in range(2, 6) if part.startswith(word) else ():
            if line.is_free(i + size - 1) and "".join(line.words[i : i + size]) == part:
                return i + size, n + 1
        if word in GRAMMAR:
            return None
        shortened = loosely and len(word) >= 3 and part.startswith(word)  # "Lundy Vet"
        if shortened or sounds_like(word, part, loosely=loosely):
            return i + 1, n + 1
        split = line.joined(i + 1) and line.is_free(i + 1) and line.words[i + 1] not in GRAMMAR
        return (i + 2, n + 1) if split and sounds_like(word + line.words[i + 1], part) else None

    def _is_meant(
        self, line: Line, start: int, end: int, matched: list[str], greeting: bool
    ) -> bool:
        distinctive = [part for part in matched if part not in TRADES and part not in GRAMMAR]
        whole = len(matched) == len(self._parts)
        if len(matched) > 1:
            if all(map(self._people.is_contact_word, matched)):
                return self._is_named_as_firm(line, start, end)
            odd = any(sort_of(part) != "word" for part in distinctive)
            return whole or (bool(distinctive) and (odd or matched[0] == self._parts[0]))
        if not distinctive or (matched[0] in PLACES and matched[0] != self._parts[0]):
            return False
        word = line.words[start]
        alone = (
            greeting and not line.joined(start) and not line.joined(end + (line.words[end] == "'s"))
        )
        if self._people.is_part_of_longer_name(line, start, end):
            return False
        if matched[0] in self._owned and line.words[end] == "'s" and not line.joined(end + 1):
            return True
        if self._people.could_be_person(word):
            surname = alone and not self._people.is_given_name(word)
            return surname or self._is_named_as_firm(line, start, end)
        if sort_of(word) in ("word", "either") and end == start + 1:
            if (
                line.words[start - 1] in ("a", "an")
                or word != matched[0]
                or not (whole or word == self._parts[0])
            ):
                return False
            named = line.is_capitalised(start) and not line.is_capitalised(end)
            return alone or named or self._is_named_as_firm(line, start, end)
        return True

    def _is_named_as_firm(self, line: Line, start: int, end: int) -> bool:
        if line.joined(end) and line.words[end] in TRADES:
            return True
        ends_phrase = not line.joined(end) or line.words[end] in GRAMMAR
        return ends_phrase and _NAMES_A_FIRM(line, start)
