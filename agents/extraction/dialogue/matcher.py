"""Finds every pattern in one pass over the words, however many patterns there are.

The patterns form one automaton, built as speech needs it: a state is the set of what remains of
each pattern that still fits. A step taken before costs one look-up. No pattern repeats, so a
match has a greatest length and the time is linear in the words.
"""

from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

from agents.extraction.dialogue.notation import (
    ANY,
    Choice,
    Pattern,
    first_words,
    may_be_empty,
    remainders,
)
from agents.extraction.dialogue.speech import EDGE, PAUSE

Label = TypeVar("Label")

# Past this many remembered steps the automaton starts afresh, which keeps it to tens of megabytes.
MAX_STEPS = 400_000

_END = " "  # follows the last word, and fits no pattern


class _Rest(Generic[Label]):
    """What remains of one pattern. Many states hold it, and share what is known of it."""

    __slots__ = ("after", "complete", "expected", "label", "pattern")

    def __init__(self, label: Label, pattern: Pattern) -> None:
        self.label = label
        self.pattern = pattern
        self.complete = may_be_empty(pattern)
        self.expected = first_words(pattern)
        self.after: dict[str, list[_Rest[Label]]] = {}


class _State(Generic[Label]):
    __slots__ = ("complete", "expected", "remaining", "steps")

    def __init__(self, remaining: frozenset[_Rest[Label]]) -> None:
        self.remaining = remaining
        self.complete = tuple({rest.label for rest in remaining if rest.complete})
        self.expected: set[str] = set().union(*[rest.expected for rest in remaining])
        self.steps: dict[str, _State[Label]] = {}


class Matcher(Generic[Label]):
    def __init__(self, patterns: Mapping[Label, Sequence[Pattern]]) -> None:
        self._patterns = {label: (Choice(options),) for label, options in patterns.items()}
        self._dead_end: _State[Label] = _State(frozenset())
        self._forget()

    def _forget(self) -> None:
        self._start = _State(frozenset(_Rest(*entry) for entry in self._patterns.items()))
        self._rests: dict[tuple[Label, Pattern], _Rest[Label]] = {}
        self._states: dict[frozenset[_Rest[Label]], _State[Label]] = {}
        self._steps = 0

    def find(self, words: Sequence[str]) -> dict[tuple[Label, int], int]:
        """The end of each label's longest match from each word, by `(label, start)`."""
        ends = {}
        words, dead_end = [*words, _END], self._dead_end
        for start, word in enumerate(words):
            try:
                state = self._start.steps[word]
            except KeyError:
                state = self._step(self._start, word)
            position = start
            while state is not dead_end:
                position += 1
                if state.complete:
                    for label in state.complete:
                        ends[label, start] = position
                try:
                    state = state.steps[words[position]]
                except KeyError:
                    state = self._step(state, words[position])
        return ends

    def _step(self, state: _State[Label], word: str) -> _State[Label]:
        following = self._dead_end
        if word not in (EDGE, PAUSE, ANY, _END):
            # Where the wildcards lead is the same for every word, and is worked out once.
            following = state.steps.get(ANY) or self._step(state, ANY)

        fitting: list[_Rest[Label]] = []
        if word in state.expected:
            for rest in state.remaining:
                if word in rest.expected:
                    fitting += rest.after.get(word) or self._advance(rest, word)
        if word == EDGE and state is not self._start:
            # An edge is only a possibility, so a pattern may also read straight across it.
            fitting += [rest for rest in state.remaining if rest.pattern]
        if fitting:
            key = following.remaining.union(fitting)
            following = self._states.get(key) or self._states.setdefault(key, _State(key))
        state.steps[word] = following

        self._steps += 1
        if self._steps > MAX_STEPS:
            self._forget()
        return following

    def _advance(self, rest: _Rest[Label], word: str) -> list[_Rest[Label]]:
        after = []
        for pattern in remainders(rest.pattern, word):
            key = rest.label, pattern
            after.append(self._rests.get(key) or self._rests.setdefault(key, _Rest(*key)))
        rest.after[word] = after
        return after
