"""Turns a turn's text into plain words, however the recogniser spelled and punctuated it."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

PAUSE = ","  # any punctuation between clauses
EDGE = "^"  # where a clause may start or end, punctuated or not
NUMBER = "#"
CONTACT = "[contact]"
BUSINESS = "[business]"
NAME = "[name]"

_TOKEN = re.compile(
    r"""\[[a-z_]{2,20}\d{0,6}\](?:['\u2019]?s\b)?  # a placeholder, with any possessive
      | (?:mrs?|ms|dr|sra?|[ap]\.m)\.              # a full stop that ends no clause
      | (?:n?uh|mm+)(?:-|\ (?=h))(?:huh|hm+|uh)\b  # yes or no, though the halves are fillers
      | \d+(?:[:.,]\d+)?\w*
      | \w+(?:['\u2019]\w+)?
      | [.,;:!?\u2026\u2013\u2014] | --+ | (?<=\ )-(?=\ )""",
    re.VERBOSE | re.IGNORECASE,
)
_SUFFIXES = {"s": "'s", "m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would"}


@dataclass(frozen=True)
class Speech:
    """One turn as words, with the way back from each word to the text."""

    text: str
    words: list[str]
    tokens: list[int]  # for each word, which of the text's tokens it came from
    question_marks: list[int]  # positions in `words`

    @cached_property
    def _spans(self) -> list[tuple[int, int]]:
        return [token.span() for token in _TOKEN.finditer(self.text)]

    def quote(self, start: int, end: int) -> str:
        """The text behind `words[start:end]`, exactly as it stands."""
        return self.text[self._spans[self.tokens[start]][0] : self._spans[self.tokens[end - 1]][1]]


@dataclass(frozen=True)
class Spelling:
    """How speech is written down, and where its clauses meet when nothing is punctuated."""

    respelled: Mapping[str, tuple[str, ...]]  # a filler is respelled as nothing
    lead_ins: frozenset[str]  # a clause may start after one
    openers: frozenset[str]  # a clause may start with one: a word, or two with a space

    def plain(self, token: str) -> tuple[str, ...]:
        """The words that one token stands for: no case, accents or contractions."""
        token = token.lower()
        if not token.isascii():
            decomposed = unicodedata.normalize("NFKD", token.replace("\u2019", "'"))
            token = "".join(char for char in decomposed if not unicodedata.combining(char))
        if token.isalpha():
            return self.respelled.get(token, (token,))
        if token[:1].isdigit():
            return (NUMBER,)
        if token[:1] == "[":
            kind, _, possessive = token.partition("]")
            name = kind.rstrip("0123456789_") + "]"
            return (name, "'s") if possessive else (name,)
        if not token[:1].isalpha():
            return (PAUSE,)
        token = token.replace(".", "").replace(" ", "-")
        if token in self.respelled:
            return self.respelled[token]
        stem, _, suffix = token.partition("'")
        if suffix in _SUFFIXES:
            return (*self.respelled.get(stem, (stem,)), _SUFFIXES[suffix])
        return self.respelled.get(stem + suffix, (stem + suffix,))

    def read(self, text: str, contact: str | None = None) -> Speech:
        """`contact` is a placeholder to be read as the person called for."""
        said, question_marks = self._without_stumbles(text, contact)
        words, tokens, marks = [EDGE], [0], []
        for (word, token), (following, _) in zip(said, [*said[1:], (PAUSE, 0)], strict=False):
            opens = word == PAUSE or word in self.openers or f"{word} {following}" in self.openers
            if opens and words[-1] != EDGE:
                words.append(EDGE)
                tokens.append(token)
            if token in question_marks:
                marks.append(len(words))
            words.append(word)
            tokens.append(token)
            if word == PAUSE or word in self.lead_ins:
                words.append(EDGE)
                tokens.append(token)
        if words[-1] != EDGE:
            words.append(EDGE)
            tokens.append(tokens[-1])
        return Speech(text, words, tokens, marks)

    def _without_stumbles(
        self, text: str, contact: str | None
    ) -> tuple[list[tuple[str, int]], set[int]]:
        said: list[tuple[str, int]] = []
        question_marks = set()
        last = PAUSE
        written = _TOKEN.findall(text)
        for index, token in enumerate(written):
            words = self.plain(token)
            if contact and token.startswith(contact):
                words = (CONTACT, *words[1:])
            if not words:
                continue
            if token == "," and self._closes_aside(written, said, index):
                said.pop()
                last = said[-1][0]
                continue
            for word in words:
                if word != last:
                    said.append((word, index))
                    last = word
            if token == "?" and said:
                question_marks.add(said[-1][1])
        return said, question_marks

    def _closes_aside(self, written: list[str], said: list[tuple[str, int]], comma: int) -> bool:
        """Whether only fillers stand between this comma and the last.

        "I, uh, sold it" is one clause, but "No, uh, Sam here" is two.
        """
        if len(said) < 2 or said[-2][0] in self.lead_ins:
            return False
        previous = said[-1][1]
        return written[previous] == "," and previous < comma - 1
