"""The notation of the dictionary's patterns, as described at the top of phrases/words.toml."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from agents.extraction.dialogue.speech import EDGE, NUMBER, PAUSE, Spelling

ANY = "_"

_PART = re.compile(r"\.{2,3}|@\w+|\[\w+\]|[\w'\u2019]+|\S")


class BadPattern(ValueError):
    pass


class Choice:
    """Any one of several runs of words. An empty run makes the whole optional."""

    def __init__(self, options: Sequence["Pattern"]) -> None:
        self.options = options
        self.optional: bool = any(map(may_be_empty, options))
        self._after: dict[str, list[Pattern]] = {}

    @cached_property
    def needs_a_word(self) -> bool:
        return all(map(needs_a_word, self.options))

    @cached_property
    def by_first_word(self) -> dict[str, list["Pattern"]]:
        index: dict[str, list[Pattern]] = {}
        for option in self.options:
            for word in first_words(option):
                index.setdefault(word, []).append(option)
        return index

    def after(self, word: str) -> list["Pattern"]:
        """What may be left once it has taken one of its first words."""
        if word not in self._after:
            options = self.by_first_word[word]
            self._after[word] = [left for option in options for left in remainders(option, word)]
        return self._after[word]


Pattern = tuple[str | Choice, ...]


def may_be_empty(pattern: Pattern) -> bool:
    return all(isinstance(part, Choice) and part.optional for part in pattern)


def needs_a_word(pattern: Pattern) -> bool:
    """False where signs alone could satisfy it, so that it would match any speech at all."""
    return any(
        part.needs_a_word if isinstance(part, Choice) else part not in (EDGE, PAUSE, ANY)
        for part in pattern
    )


def first_words(pattern: Pattern) -> Collection[str]:
    """The words with which it can start."""
    groups: list[Collection[str]] = []
    for part in pattern:
        groups.append((part,) if isinstance(part, str) else part.by_first_word)
        if isinstance(part, str) or not part.optional:
            break
    return groups[0] if len(groups) == 1 else set().union(*groups)


def remainders(pattern: Pattern, word: str) -> list[Pattern]:
    """What may be left of it once it has taken the word. Here a wildcard takes only `ANY`."""
    left: list[Pattern] = []
    for position, part in enumerate(pattern, 1):
        if isinstance(part, str):
            if part == word:
                left.append(pattern[position:])
            break
        if word in part.by_first_word:
            for remainder in part.after(word):
                left.append(remainder + pattern[position:])
        if not part.optional:
            break
    return left


def _up_to(count: int) -> Choice:
    return Choice([(), (ANY, _up_to(count - 1)) if count > 1 else (ANY,)])


_SIGNS: dict[str, str | Choice] = {
    "^": EDGE,
    "$": EDGE,
    ",": Choice([(), (PAUSE,)]),
    "#": NUMBER,
    "_": ANY,
    "..": _up_to(2),
    "...": _up_to(5),
    "'s": "'s",
    # Speech keeps "'s" as it is, since it may stand for either verb or for neither.
    "is": Choice([("is",), ("'s",)]),
    "has": Choice([("has",), ("'s",)]),
}


class Notation:
    """Parses patterns that may refer to the given word classes."""

    def __init__(self, classes: Mapping[str, Sequence[str]], spelling: Spelling) -> None:
        self._sources = classes
        self._spelling = spelling
        self._known: dict[str, Pattern] = {sign: (part,) for sign, part in _SIGNS.items()}
        self._open: list[str] = []

    def parse(self, source: str) -> Pattern:
        parts = _PART.findall(source)[::-1]
        options = self._options(parts, source)
        if parts:
            raise BadPattern(f'"{source}" closes a bracket that it never opened')
        return options[0] if len(options) == 1 else (Choice(options),)

    def _options(self, parts: list[str], source: str) -> list[Pattern]:
        """Reads `parts`, which is reversed, up to a closing bracket or the end."""
        options: list[Pattern] = [()]
        while parts and parts[-1] != ")":
            part = parts.pop()
            if part == "|":
                options.append(())
                continue
            if part == "(":
                run: Pattern = (Choice(self._options(parts, source)),)
                if not parts:
                    raise BadPattern(f'"{source}" leaves a bracket open')
                parts.pop()
            elif (known := self._known.get(part)) is not None:
                run = known
            else:
                run = self._known[part] = self._term(part, source)
            if parts and parts[-1] == "?":
                parts.pop()
                run = (Choice([(), run]),)
            options[-1] += run
        return options

    def _term(self, part: str, source: str) -> Pattern:
        if part.startswith("@"):
            return (self._word_class(part[1:], source),)
        if not part[0].isalnum() and not part[1:]:
            raise BadPattern(f'"{source}" has a stray "{part}"')
        words = self._spelling.plain(part)
        return tuple(Choice([("is",), ("has",), ("'s",)]) if w == "'s" else w for w in words)

    def _word_class(self, name: str, source: str) -> Choice:
        if name not in self._sources:
            raise BadPattern(f'"{source}" uses @{name}, which is not under [words]')
        if name in self._open:
            raise BadPattern(f"@{name} is defined in terms of itself")
        self._open.append(name)
        choice = Choice([self.parse(source) for source in self._sources[name]])
        self._open.pop()
        return choice
