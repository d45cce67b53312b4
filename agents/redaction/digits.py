"""Reads runs of digits however they were said: "double five", "fifty-five twelve", "oh, uh, 9"."""

import re
from dataclasses import dataclass, field

from agents.redaction.lexicon import FILLERS, words
from agents.redaction.line import Line, Watch


def _counted(text: str, start: int = 0, step: int = 1) -> dict[str, int]:
    return {word: start + step * n for n, word in enumerate(text.split())}


_SMALL = (
    _counted("zero one two three four five six seven eight nine ten eleven twelve thirteen")
    | _counted("fourteen fifteen sixteen seventeen eighteen nineteen", 14)
    | _counted("cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece")
    | _counted("catorce quince dieciseis diecisiete dieciocho diecinueve veinte veintiuno", 14)
    | _counted("veintidos veintitres veinticuatro veinticinco veintiseis veintisiete", 22)
    | {"veintiocho": 28, "veintinueve": 29, "niner": 9, "novecientos": 900}
)
_TENS = _counted("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10) | _counted(
    "treinta cuarenta cincuenta sesenta setenta ochenta noventa", 30, 10
)
_SCALES = {"hundred": 100, "thousand": 1000, "mil": 1000}
_REPEATS = {"double": 2, "doble": 2, "triple": 3, "treble": 3, "quadruple": 4}
_ZEROS = words("oh o ought nought naught")
# What a recogniser writes for a digit. They count only between other digits.
_MISHEARD = {"to": "2", "too": "2", "for": "4", "fore": "4", "won": "1", "ate": "8", "tree": "3"}
ORDINALS = (
    _counted("first second third fourth fifth sixth seventh eighth ninth tenth eleventh", 1)
    | _counted("twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth", 12)
    | {"nineteenth": 19, "primero": 1}
    | _counted("twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth", 20, 10)
)
_OPENERS = frozenset((*_SMALL, *_TENS, *_REPEATS, *_ZEROS)) - {"once"}
_SPOKEN = Watch(_OPENERS)

# What people say between the groups of one number.
_SEPARATORS = FILLERS | words("dash hyphen slash space guion comma coma")
_ASIDES = _SEPARATORS | words(
    "and then sorry no wait i mean it 's that is like let me see hold hang on yeah okay ok so"
    " actually make luego"
)
_AFTER_AREA_CODE = _ASIDES | words("the number rest")
_CONTINUATIONS = _OPENERS.union(_ASIDES, _MISHEARD, ["once"])
_MEASURING = frozenset("$\u00a3\u20ac%:,.")
_GAP = re.compile(r"[\s,.()/\u2010-\u2015\u2026-]{0,6}")
_TYPED_ORDINAL = re.compile(r"([0-9]{1,3})(?:st|nd|rd|th)")


@dataclass(slots=True)
class Run:
    """Words `start` to `end` of a line. "Four one five, fifty-five" has groups 4, 1, 5 and 55."""

    start: int
    end: int
    groups: list[str]
    # Where each group ends, so that a run can be cut between two of them.
    ends: list[int]
    typed: bool
    digits: str = field(init=False)
    shape: tuple[int, ...] = field(init=False)
    # How many digits were said one at a time, which nobody does with an amount.
    singles: int = field(init=False)

    def __post_init__(self) -> None:
        self.digits = "".join(self.groups)
        self.shape = tuple(map(len, self.groups))
        self.singles = self.shape.count(1)

    def first(self, count: int) -> "Run":
        return Run(
            self.start, self.ends[count - 1], self.groups[:count], self.ends[:count], self.typed
        )


def is_typed(word: str) -> bool:
    return word.isascii() and word.isdigit()


def is_number(word: str) -> bool:
    return word in _SMALL or word in _TENS or (word.isdigit() and word.isascii())


def ordinal(word: str) -> int | None:
    typed = _TYPED_ORDINAL.fullmatch(word)
    return int(typed[1]) if typed else ORDINALS.get(word)


def read_runs(line: Line) -> list[Run]:
    runs: list[Run] = []
    if not line.has_figures and _SPOKEN not in line.places:
        return runs
    end = 0
    for i in line.notable:
        word = line.words[i]
        if i < end or not (word in _OPENERS or word.isdigit()):
            continue
        if line.words[i - 1] == "last" and word in ("four", "4"):
            continue
        if run := read_run(line, i):
            runs.append(run)
            end = run.end
    return runs


def read_run(line: Line, start: int) -> Run | None:
    if line.words[start] in _ZEROS and not _opens_with_zero(line, start):
        return None
    groups: list[str] = []
    ends: list[int] = []
    i: int | None = start
    while i is not None and (found := read_group(line, i)):
        said, end = found
        groups += said
        ends += [end] * len(said)
        i = _next_group(line, groups, end)
    return Run(start, ends[-1], groups, ends, is_typed(line.words[start])) if groups else None


def _opens_with_zero(line: Line, i: int) -> bool:
    """Tells "oh seven seven" from "oh, seven or so"."""
    following = line.words[i + 1]
    return line.joined(i + 1) and (
        0 <= _SMALL.get(following, -1) <= 9 or following in _ZEROS or following in _REPEATS
    )


def read_group(line: Line, i: int) -> tuple[list[str], int] | None:
    """The digits that start at word i, and where they end."""
    word = line.words[i]
    if is_typed(word):
        return None if _is_measured(line, i) else ([word], i + 1)
    if word in _ZEROS:
        return ["0"], i + 1
    if word in _REPEATS:
        said = line.words[i + 1]
        digit = "0" if said in _ZEROS else str(_SMALL.get(said, said))
        return ([digit] * _REPEATS[word], i + 2) if len(digit) == 1 and digit.isdigit() else None
    if word in _MISHEARD:
        return [_MISHEARD[word]], i + 1
    if word in _SMALL or word in _TENS:
        value, end = _cardinal(line, i)
        return [str(value)], end
    return None


def _is_measured(line: Line, i: int) -> bool:
    """Whether typed digits are part of "$40", "2.9%", "11:45" or "3,600,000"."""
    before, after = line.gaps[i], line.gaps[i + 1]
    if _MEASURING.isdisjoint(before + after):
        return False
    if before.rstrip()[-1:] in ("$", "\u00a3", "\u20ac") or after.lstrip()[:1] == "%":
        return True
    for gap, left, right in ((before, i - 1, i), (after, i, i + 1)):
        whole, part = line.raw[left], line.raw[right]
        if gap not in (":", ",", ".") or not (whole.isdigit() and part[:1].isdigit()):
            continue
        if gap == ":" or (gap == "," and len(whole) <= 3 and len(part) == 3):
            return True
        dotted = line.gaps[left] == "." or (line.gaps[right + 1] == "." and line.raw[right + 1])
        if gap == "." and len(part) <= 2 and not dotted:
            return True
    return False


def _below_hundred(line: Line, i: int) -> tuple[int, int]:
    word = line.words[i]
    if word not in _TENS:
        return _SMALL[word], i + 1
    unit = i + 1 + (line.words[i + 1] == "y")
    if line.joined(unit) and 0 < _SMALL.get(line.words[unit], 0) <= 9:
        return _TENS[word] + _SMALL[line.words[unit]], unit + 1
    return _TENS[word], i + 1


def _cardinal(line: Line, i: int) -> tuple[int, int]:
    """One number in words, up to "nine hundred and ten thousand four hundred twelve"."""
    total = 0
    value, i = _below_hundred(line, i)
    for scale in (100, 1000, 100):
        if _SCALES.get(line.words[i]) != scale:
            continue
        value *= scale
        i += 1
        if scale == 1000:
            total, value = value, 0
        rest = i + (line.words[i] == "and")
        if line.joined(rest) and (line.words[rest] in _SMALL or line.words[rest] in _TENS):
            more, end = _below_hundred(line, rest)
            # In "eight hundred five five five", the five starts the next group.
            if not (more < 10 and (is_number(line.words[end]) or line.words[end] in _ZEROS)):
                value, i = value + more, end
    return total + value, i


def _next_group(line: Line, groups: list[str], end: int) -> int | None:
    """Where the run goes on, past any hesitation."""
    i = end
    if line.words[i] not in _CONTINUATIONS and not line.words[i].isdigit():
        return None
    if "?" in line.gaps[i]:
        return None
    if line.gaps[i] == " " and is_number(line.words[i]) and line.words[i] != "once":
        return i
    # Only a number that is plainly being dictated carries on over "sorry" or "and then".
    dictated = len(groups) >= 3 and all(len(group) == 1 for group in groups[-2:])
    passable = _ASIDES if dictated or len(groups[-1]) in (3, 4) else _SEPARATORS
    if len(groups) <= 3 and len("".join(groups)) == 3 and passable is _ASIDES:
        passable = _AFTER_AREA_CODE
    while i < end + 6 and line.words[i] in passable:
        i += 1
    word = line.words[i]
    if not all(_GAP.fullmatch(gap) for gap in line.gaps[end : i + 1]):
        return None
    if word in _MISHEARD:
        between_digits = len(groups[-1]) == 1 and _SMALL.get(line.words[i + 1], 10) < 10
        long_enough = len(groups) > 1 or _SMALL.get(line.words[i + 2], 10) < 10
        return i if between_digits and long_enough and i == end else None
    if word in _ZEROS:
        # "... two two. Oh, and my email" has ended; "five five oh" has not.
        more = is_number(line.words[i + 1]) or line.words[i + 1] in _ZEROS
        return i if more or (i == end and line.pause(i) != ".") else None
    if word == "once" and line.words[end - 1].isascii() and not is_number(line.words[i + 1]):
        return None
    if any(aside not in _SEPARATORS for aside in line.words[end:i]):
        # After an aside, only more of the same kind of digits belongs to the number.
        if dictated:
            return i if is_number(line.words[i + 1]) or word in _REPEATS else None
        round_figure = groups[-1].endswith("0") and word.endswith("0")
        return i if is_typed(word) and len(word) in (3, 4) and not round_figure else None
    return i
