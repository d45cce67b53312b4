"""Finding a model's quote in what the callee really said."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, groupby

from schemas.call import Turn
from schemas.disposition import Evidence

# A placeholder keeps its brackets, and "can" is not found in "can't".
_WORD = re.compile(r"\[\w+\]|\w+(?:['\u2019]\w+)*")
_SPELLING = str.maketrans("", "", "'\u2019[]")


class CalleeWords:
    """The callee's words in a row. Models tidy case and punctuation, so only the words count."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self._words = [
            (index, word)
            for index, turn in enumerate(turns)
            if turn.speaker == "user"
            for word in _WORD.finditer(turn.text)
        ]
        keys = [_key(word[0]) for _, word in self._words]
        self._row = f" {' '.join(keys)} "
        self._offsets = list(accumulate((len(key) + 1 for key in keys), initial=0))

    def find(self, quote: str, turn: int = 0) -> list[Evidence]:
        """The quote as it stands in the call, looked for from `turn` on and then anywhere.

        It has more than one part where the provider split a sentence over turns, and none if the
        callee never said it.
        """
        keys = [_key(word) for word in _WORD.findall(quote)]
        wanted = f" {' '.join(keys)} "
        start = self._offsets[bisect_left(self._words, turn, key=lambda word: word[0])]
        offset = self._row.find(wanted, start)
        if offset < 0:
            offset = self._row.find(wanted)
        if offset < 0:
            return []
        first = bisect_left(self._offsets, offset)
        evidence = []
        for index, part in groupby(self._words[first : first + len(keys)], lambda word: word[0]):
            words = [word for _, word in part]
            said = words[0].string[words[0].start() : words[-1].end()]
            evidence.append(Evidence(turn=index, quote=said))
        return evidence


def _key(word: str) -> str:
    folded = word.casefold()
    return folded if folded.isalnum() else folded.translate(_SPELLING)
