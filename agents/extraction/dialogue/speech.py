"""Turns a turn's text into plain words, however the recogniser spelled and punctuated it."""

import re
import unicodedata
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from agents.scripted import cached_by_text

PAUSE = ","  # any punctuation between clauses
EDGE = "^"  # where a clause may start or end, punctuated or not
BREAKS = frozenset({PAUSE, EDGE})
NUMBER = "#"
CONTACT = "[contact]"
BUSINESS = "[business]"
NAME = "[name]"

_TOKEN = re.compile(
    r"""(?!\ )(?:                                  # a quick way past each space
        (?-i:[a-zA-Z]{1,60}+(?=[,?]|\ [^hH]))      # and past most words, which need no rule below
      | \[[a-z_]{2,20}\d{0,6}\](?:['\u2019]?s\b)?  # a placeholder, with any possessive
      | (?:mrs?|ms|dr|sra?|[ap]\.m)\.              # a full stop that ends no clause
      | (?:n?uh|m{2,4})(?:-|\ (?=h))(?:huh|hmm?|uh)\b  # yes or no, though the halves are fillers
      | \d\w{0,40}(?:[:.,]\d\w{0,40})?
      | \w{1,60}(?:['\u2019]\w{1,20})?                 # bounded, since tokens are cached
      | [.,;:!?\u2026\u2013\u2014] | --+ | (?<=\ )-(?=\ ))""",
    re.VERBOSE | re.IGNORECASE,
)
_SUFFIXES = {"s": "'s", "m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would"}


@dataclass
class Speech:
    """One turn as words, with the way back from each word to the text."""

    text: str
    words: list[str]
    tokens: list[int]  # for each word, which of the text's tokens it came from
    question_marks: list[int]  # positions in `words`
    # What each phrase book has found here, kept because the same turn comes in many calls.
    found: dict[object, list[Any]] = field(default_factory=dict, compare=False)

    @cached_property
    def _written(self) -> list[re.Match[str]]:
        return list(_TOKEN.finditer(self.text))

    def quote(self, start: int, end: int) -> str:
        """The text behind `words[start:end]`, exactly as it stands."""
        first, last = self._written[self.tokens[start]], self._written[self.tokens[end - 1]]
        return self.text[first.start() : last.end()]


class Spelling:
    """How speech is written down, and where its clauses meet when nothing is punctuated."""

    def __init__(
        self,
        respelled: Mapping[str, tuple[str, ...]],
        *,
        lead_ins: Set[str],
        openers: Set[str],
        determiners: Set[str],
    ) -> None:
        self._respelled = respelled  # a filler is respelled as nothing
        # A clause may start after a lead-in, or with an opener that follows no determiner.
        self._lead_ins = {*lead_ins, PAUSE}
        self._determiners = determiners
        self._openers: dict[str, set[str]] = {}  # the first word, and the second or else ""
        for opener in openers:
            first, _, second = opener.partition(" ")
            self._openers.setdefault(first, set()).add(second)
        self.plain = lru_cache(maxsize=50_000)(self._plain)
        self._read_once = cached_by_text(self._read)

    def _plain(self, token: str) -> tuple[str, ...]:
        """The words that one token stands for: no case, accents or contractions."""
        token = token.lower()
        if not token.isascii():
            decomposed = unicodedata.normalize("NFKD", token.replace("\u2019", "'"))
            token = "".join(char for char in decomposed if not unicodedata.combining(char))
        if token.isalpha():
            return self._respelled.get(token, (token,))
        if token[:1].isdigit():
            return (NUMBER,)
        if token[:1] == "[":
            kind, _, possessive = token.partition("]")
            name = kind.rstrip("0123456789_") + "]"
            return (name, "'s") if possessive else (name,)
        if not token[:1].isalpha():
            return (PAUSE,)
        token = token.replace(".", "").replace(" ", "-")
        if token in self._respelled:
            return self._respelled[token]
        stem, _, suffix = token.partition("'")
        if suffix in _SUFFIXES:
            return (*self._respelled.get(stem, (stem,)), _SUFFIXES[suffix])
        return self._respelled.get(stem + suffix, (stem + suffix,))

    def read(self, text: str, contact: str | None = None) -> Speech:
        """`contact` is a placeholder to be read as the person called for."""
        # The usual placeholder reads as the contact in any case.
        if contact and contact != "[CONTACT]" and contact in text:
            return self._read(text, contact)
        return self._read_once(text)

    def _read(self, text: str, contact: str | None = None) -> Speech:
        said, origins, questions = self._without_stumbles(text, contact)
        words, tokens, marks = [EDGE], [0], []
        openers, lead_ins = self._openers, self._lead_ins
        for word, token, following in zip(said, origins, [*said[1:], PAUSE], strict=False):
            opens = word == PAUSE or (
                word in openers
                and ("" in openers[word] or following in openers[word])
                and words[-1] not in self._determiners
            )
            if opens and words[-1] != EDGE:
                words.append(EDGE)
                tokens.append(token)
            if token in questions:
                marks.append(len(words))
            words.append(word)
            tokens.append(token)
            if word in lead_ins:
                words.append(EDGE)
                tokens.append(token)
        if words[-1] != EDGE:
            words.append(EDGE)
            tokens.append(tokens[-1])
        return Speech(text, words, tokens, marks)

    def _without_stumbles(
        self, text: str, contact: str | None
    ) -> tuple[list[str], list[int], set[int]]:
        """The words less fillers and repeats, the token of each, and those that end a question."""
        written = _TOKEN.findall(text)
        meant = list(map(self.plain, written))
        if contact and contact in text:
            for index, token in enumerate(written):
                if contact in token:
                    meant[index] = (CONTACT, *meant[index][1:])

        said: list[str] = []
        origins: list[int] = []
        questions = set()
        last = PAUSE
        for index, words in enumerate(meant):
            if not words and index + 1 < len(written):
                words = self._respelled.get(f"{written[index]} {written[index + 1]}".lower(), ())
            for word in words:
                if word != last:
                    said.append(word)
                    origins.append(index)
                    last = word
                elif written[index] == "," and self._closes_aside(written, said, origins, index):
                    del said[-1], origins[-1]
                    last = said[-1]
            if written[index] == "?" and said:
                questions.add(origins[-1])
        return said, origins, questions

    def _closes_aside(
        self, written: list[str], said: list[str], origins: list[int], comma: int
    ) -> bool:
        """Whether only fillers stand between this comma and the last.

        "I, uh, sold it" is one clause, but "No, uh, Sam here" is two.
        """
        if len(said) < 2 or said[-2] in self._lead_ins:
            return False
        previous = origins[-1]
        return written[previous] == "," and previous < comma - 1
