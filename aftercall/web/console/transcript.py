"""A transcript cut into pieces, so that a template can mark evidence and still escape it all."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from schemas.call import Turn
from schemas.conduct import ConductFault
from schemas.disposition import Evidence, Flag, Vector
from schemas.extraction import Hint

# What a quote supports. Where quotes overlap, the later kind here is shown.
Kind = Literal["conduct", "outranked", "hint", "evidence"]
_KINDS: tuple[Kind, ...] = ("conduct", "outranked", "hint", "evidence")

_PLACEHOLDER = re.compile(r"\[[A-Z][A-Z0-9_]*\]")


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    kind: Kind | None
    is_placeholder: bool


@dataclass(frozen=True, slots=True)
class Line:
    turn: Turn
    pieces: list[Piece]
    # Each value or hint that quotes this turn.
    supports: dict[str, Kind]


def marked_lines(
    turns: Sequence[Turn],
    vector: Vector,
    hints: Sequence[Hint],
    raised: Sequence[Flag | ConductFault] = (),
) -> list[Line]:
    quotes: dict[int, list[tuple[Kind, str, str]]] = defaultdict(list)
    found = list(_quotes(vector, hints))
    for each in raised:
        shown_as: Kind = "hint" if isinstance(each, Flag) else "conduct"
        found += [(shown_as, each.name, evidence) for evidence in each.evidence]
    for kind, label, evidence in sorted(found, key=lambda q: _KINDS.index(q[0])):
        quotes[evidence.turn].append((kind, label, evidence.quote))
    return [_line(turn, quotes[index]) for index, turn in enumerate(turns)]


def _quotes(vector: Vector, hints: Sequence[Hint]) -> Iterator[tuple[Kind, str, Evidence]]:
    for entry in vector.entries().values():
        # A step that was outranked but agrees is still evidence for the value.
        for finding in (entry, *entry.outranked):
            kind: Kind = "evidence" if finding.value == entry.value else "outranked"
            yield from ((kind, finding.value, evidence) for evidence in finding.evidence)
    yield from (("hint", f"possible_{hint.kind}", hint.evidence) for hint in hints)


def _line(turn: Turn, quotes: Sequence[tuple[Kind, str, str]]) -> Line:
    text = turn.text
    kinds: list[Kind | None] = [None] * len(text)
    for kind, _, quote in quotes:
        # As whole words if it can be: the "no" that was said, not the one in "know".
        whole = re.search(rf"(?<!\w){re.escape(quote)}(?!\w)", text)
        if (start := whole.start() if whole else text.find(quote)) >= 0:
            kinds[start : start + len(quote)] = [kind] * len(quote)
    hidden = {n for match in _PLACEHOLDER.finditer(text) for n in range(*match.span())}
    runs = groupby(range(len(text)), lambda n: (kinds[n], n in hidden))
    pieces = [Piece("".join(text[n] for n in run), *style) for style, run in runs]
    return Line(turn, pieces, {label: kind for kind, label, _ in quotes})
