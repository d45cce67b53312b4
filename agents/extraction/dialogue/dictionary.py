"""Loads the phrases that ship with aftercall, and a user's own on top of them."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Annotated, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, model_validator

from agents.extraction.dialogue.cues import SHORT_ANSWERS, Cue
from agents.extraction.dialogue.matcher import Matcher
from agents.extraction.dialogue.notation import BadPattern, Notation, Pattern, needs_a_word
from agents.extraction.dialogue.speech import BREAKS, Speech, Spelling
from schemas.base import BadRecord

PHRASES = Path(__file__).parent / "phrases"

Name = TypeVar("Name", bound=str)


class BadDictionary(ValueError):
    """A dictionary file that cannot be used. The message names the file and the cause."""


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Phrases(_Table):
    say: list[str] = []
    unless: list[str] = []


class _Question(_Phrases):
    yes: Cue | None = None
    no: Cue | None = None
    i_do: Cue | None = None
    okay: Cue | None = None
    thanks: Cue | None = None
    never: Cue | None = None
    bare_name: Cue | None = None


class ConductRule(_Table):
    """A team's own line for its agent. Any one of the patterns counts as saying it."""

    must_say: list[str] = []
    never_say: list[str] = []
    unless: list[str] = []
    # How many of the agent's turns may pass before `must_say` is due; else the whole call.
    within_turns: PositiveInt | None = None

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        if bool(self.must_say) == bool(self.never_say):
            raise ValueError("give either must_say or never_say")
        if self.within_turns and self.never_say:
            raise ValueError("within_turns goes with must_say")
        return self


class _Clauses(_Table):
    lead_ins: list[str] = []
    openers: list[str] = []
    determiners: list[str] = []
    function_words: list[str] = []


class _File(_Table):
    version: str | None = None
    spellings: dict[str, str] = {}
    clauses: _Clauses = _Clauses()
    words: dict[str, list[str]] = {}
    cues: dict[Cue, _Phrases] = {}
    questions: dict[str, _Question] = {}
    conduct: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,59}$")], ConductRule] = {}


class PhraseBook(Generic[Name]):
    """Named sets of phrases, each with the contexts in which it does not count."""

    def __init__(self, patterns: Mapping[tuple[Name, bool], list[Pattern]]) -> None:
        self._matcher = Matcher(patterns)

    def find(self, speech: Speech) -> list[tuple[int, int, Name]]:
        """`(start, end, name)` in the order spoken, less any that an `unless` phrase touches."""
        if self not in speech.found:
            speech.found[self] = self._find(speech.words)
        return speech.found[self]

    def _find(self, words: list[str]) -> list[tuple[int, int, Name]]:
        found = set()
        excepted: dict[Name, set[int]] = {}
        for ((name, counts), start), end in self._matcher.find(words).items():
            while start < end and words[start] in BREAKS:
                start += 1
            while start < end and words[end - 1] in BREAKS:
                end -= 1
            if not counts:
                excepted.setdefault(name, set()).update(range(start, end))
            elif start < end:
                found.add((start, end, name))
        if excepted:
            found = {
                (start, end, name)
                for start, end, name in found
                if name not in excepted or excepted[name].isdisjoint(range(start, end))
            }
        return sorted(found)


@dataclass(frozen=True)
class Dictionary:
    version: str
    spelling: Spelling
    function_words: frozenset[str]
    cues: PhraseBook[Cue]  # in the callee's turns
    questions: PhraseBook[str]  # in the agent's
    answers: Mapping[tuple[str, Cue], Cue]  # what a short answer means after a question
    conduct: PhraseBook[str]  # a team's own lines, in the agent's turns
    conduct_rules: Mapping[str, ConductRule]
    own_cues: PhraseBook[Cue] | None  # those of a user's file alone, if there is one


def load_dictionary(extra: Path | None = None) -> Dictionary:
    """The built-in dictionary, extended by the file `extra`. Raises `BadDictionary`."""
    if extra is None:
        return _built_in()
    own = _read(extra)
    # A record names the phrases that read it, so an extension always shows in the version.
    own.version = own.version or extra.stem
    try:
        return _compile([*_built_in_files(), own], own)
    except BadPattern as error:
        raise BadDictionary(f"{extra}: {error}") from None
    except RecursionError:
        raise BadDictionary(f"{extra}: a pattern is nested too deeply") from None


@cache
def _built_in() -> Dictionary:
    return _compile(_built_in_files())


def _built_in_files() -> list[_File]:
    return [_read(path) for path in sorted(PHRASES.glob("*.toml"))]


def _read(path: Path) -> _File:
    try:
        return _File.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        raise BadDictionary(f"{path}: {BadRecord.from_validation(error)}") from None
    except OSError as error:
        raise BadDictionary(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise BadDictionary(f"{path}: not TOML in UTF-8: {error}") from None


def _compile(files: list[_File], own: _File | None = None) -> Dictionary:
    spelling = Spelling(
        respelled={
            written.lower(): tuple(meant.lower().split())
            for file in files
            for written, meant in file.spellings.items()
        },
        lead_ins=_entries(file.clauses.lead_ins for file in files),
        openers=_entries(file.clauses.openers for file in files),
        determiners=_entries(file.clauses.determiners for file in files),
    )
    classes: dict[str, list[str]] = {}
    answers: dict[tuple[str, Cue], Cue] = {}
    for file in files:
        for name, sources in file.words.items():
            classes.setdefault(name, []).extend(sources)
        for name, question in file.questions.items():
            for answer in SHORT_ANSWERS:
                if meaning := getattr(question, answer):
                    answers[name, answer] = meaning
    notation = Notation(classes, spelling)
    for name in classes:
        notation.parse(f"@{name}")  # so that a mistake shows even in a class that nothing uses
    rules = {name: rule for file in files for name, rule in file.conduct.items()}
    lines = {
        name: _Phrases(say=rule.must_say or rule.never_say, unless=rule.unless)
        for name, rule in rules.items()
    }
    return Dictionary(
        version="+".join(file.version for file in files if file.version),
        spelling=spelling,
        function_words=_entries(file.clauses.function_words for file in files),
        cues=_phrase_book([file.cues for file in files], notation),
        questions=_phrase_book([file.questions for file in files], notation),
        answers=answers,
        conduct=_phrase_book([lines], notation),
        conduct_rules=rules,
        own_cues=_phrase_book([own.cues], notation) if own else None,
    )


def _entries(lists: Iterable[list[str]]) -> frozenset[str]:
    rows = chain.from_iterable(lists)
    return frozenset(entry.strip().lower() for row in rows for entry in row.split("|"))


def _phrase_book(tables: list[Mapping[Name, _Phrases]], notation: Notation) -> PhraseBook[Name]:
    patterns: dict[tuple[Name, bool], list[Pattern]] = {}
    for table in tables:
        for name, phrases in table.items():
            for counts, sources in ((True, phrases.say), (False, phrases.unless)):
                for source in sources:
                    pattern = notation.parse(source)
                    if not needs_a_word(pattern):
                        raise BadPattern(f'"{source}", under {name}, needs no word to match')
                    patterns.setdefault((name, counts), []).append(pattern)
    return PhraseBook(patterns)
