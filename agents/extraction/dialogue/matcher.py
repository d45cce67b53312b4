"""Finds every pattern in one pass over the words, however many patterns there are.

The patterns form one automaton, built as speech needs it: a state is the set of what remains of
each pattern that still fits. A step taken before costs one look-up. No pattern repeats, so a
match has a greatest length and the time is linear in the words.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Generic, TypeVar

from agents.extraction.dialogue.notation import ANY, Choice, Pattern, first_words, may_be_empty
from agents.extraction.dialogue.speech import EDGE, PAUSE

Label = TypeVar("Label")

# Past this many remembered steps the automaton starts afresh, which keeps it to tens of megabytes.
MAX_STEPS = 400_000


def _remainders(pattern: Pattern, word: str) -> Iterator[Pattern]:
    """What may be left of the pattern once it has taken the word."""
    wild = word not in (PAUSE, EDGE)
    for position, part in enumerate(pattern, 1):
        if isinstance(part, str):
            if part == word or (wild and part == ANY):
                yield pattern[position:]
            return
        index = part.by_first_word
        for key in {word, ANY} if wild else (word,):
            for option in index.get(key, ()):
                for remainder in _remainders(option, word):
                    yield remainder + pattern[position:]
        if not part.optional:
            return


class _State(Generic[Label]):
    __slots__ = ("complete", "expected", "remaining", "steps")

    def __init__(self, remaining: frozenset[tuple[Label, Pattern]]) -> None:
        self.remaining = remaining
        self.complete = tuple({label for label, rest in remaining if may_be_empty(rest)})
        # Every other word leads to one and the same state, which is worked out once.
        self.expected = {EDGE, PAUSE, ANY}
        for _, rest in remaining:
            for words in first_words(rest):
                self.expected.update(words)
        self.steps: dict[str, _State[Label]] = {}


class Matcher(Generic[Label]):
    def __init__(self, patterns: Mapping[Label, Sequence[Pattern]]) -> None:
        self._patterns = frozenset(
            (label, (Choice(options),)) for label, options in patterns.items()
        )
        self._forget()

    def _forget(self) -> None:
        self._start: _State[Label] = _State(self._patterns)
        self._states: dict[frozenset[tuple[Label, Pattern]], _State[Label]] = {}
        self._steps = 0

    def find(self, words: Sequence[str]) -> Iterator[tuple[Label, int, int]]:
        """Each label's longest match from each word, as `(label, start, end)`, in order."""
        count = len(words)
        for start, word in enumerate(words):
            if self._steps > MAX_STEPS:
                self._forget()
            state = self._start.steps.get(word) or self._step(self._start, word)
            ends: dict[Label, int] = {}
            position = start + 1
            while state.remaining:
                if state.complete:
                    for label in state.complete:
                        ends[label] = position
                if position == count:
                    break
                try:
                    state = state.steps[words[position]]
                except KeyError:
                    state = self._step(state, words[position])
                position += 1
            if ends:
                for label, end in ends.items():
                    yield label, start, end

    def _step(self, state: _State[Label], word: str) -> _State[Label]:
        self._steps += 1
        if word not in state.expected:
            following = state.steps[word] = state.steps.get(ANY) or self._step(state, ANY)
            return following
        remaining = {
            (label, remainder)
            for label, pattern in state.remaining
            for remainder in _remainders(pattern, word)
        }
        if word == EDGE and state is not self._start:
            # An edge is only a possibility, so a pattern may also read straight across it.
            remaining.update(entry for entry in state.remaining if entry[1])
        key = frozenset(remaining)
        following = self._states.get(key) or self._states.setdefault(key, _State(key))
        state.steps[word] = following
        return following
