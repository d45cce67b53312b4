"""Short phrases that end, or begin, at a given word of a line."""

from itertools import product

from agents.redaction.lexicon import FILLERS
from agents.redaction.line import Line

_Trie = dict[str, "_Trie"]
_COMPLETE = "\0"
_MOST_WORDS = 7


def _trie(phrases: str, *, backwards: bool) -> _Trie:
    """Phrases are parted by ";". "talk|speak to" is two of them; "," and "." match a pause."""
    root: _Trie = {}
    for phrase in phrases.split(";"):
        for said in product(*(choices.split("|") for choices in phrase.split())):
            node = root
            for word in reversed(said) if backwards else said:
                node = node.setdefault(word, {})
            node[_COMPLETE] = {}
    return root


class Before:
    def __init__(self, phrases: str) -> None:
        self._root = _trie(phrases, backwards=True)
        self.last_words = frozenset(self._root).union(self._root.get(",", ())) - {","}
        # No phrase leads up to a word that follows none of these.
        self.closers = FILLERS.union(self._root, *(self._root.get(pause, ()) for pause in ",."))

    def __call__(self, line: Line, i: int) -> bool:
        """Whether one of the phrases leads up to word i. Hesitations count for nothing."""
        if line.words[i - 1] not in self.closers:
            return False
        node: _Trie | None = self._root
        for j in range(i - 1, i - _MOST_WORDS, -1):
            word = line.words[j]
            if word in FILLERS:
                continue
            if line.gaps[j + 1] != " " and line.words[j + 1] not in FILLERS and node:
                pause = line.pause(j + 1)
                node = node.get(pause) if pause else node
            node = node and node.get(word)
            if not node or _COMPLETE in node:
                break
        return node is not None and _COMPLETE in node


class After:
    def __init__(self, phrases: str) -> None:
        self._root = _trie(phrases, backwards=False)

    def __call__(self, line: Line, i: int) -> bool:
        """Whether one of the phrases starts at word i, or with the pause before it."""
        node = self._root
        for j in range(i, i + _MOST_WORDS):
            for token in (line.pause(j), line.words[j]):
                if token and token not in FILLERS:
                    if token not in node:
                        return False
                    node = node[token]
                    if _COMPLETE in node:
                        return True
        return False
