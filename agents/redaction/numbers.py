"""Tells a number that identifies someone from a price, an amount or a time."""

import re
from collections import deque
from dataclasses import dataclass

from agents.redaction.digits import Run, is_number, read_run
from agents.redaction.lexicon import FILLERS, GRAMMAR, words
from agents.redaction.line import Kind, Line, Mark, Watch
from agents.redaction.number_forms import (
    HEDGES,
    evident_kind,
    is_amount,
    is_clock,
    is_counted,
    is_date_and_hour,
    is_minutes_past,
    is_round,
    is_time_or_date,
)
from agents.redaction.topics import Topic, Topics

_LEAD_INS = words(
    """listed number code last first four digits ends ending end start starts starting rest part
    see hold think believe mean make read reads best new direct followed finally repeat confirm"""
).union(GRAMMAR, FILLERS)
_ENDS = words("ends ending")
_CORRECTIONS = Watch(words("no not sorry actually mean meant wait then"))
_LENGTHS: dict[Topic, tuple[int, ...]] = {
    "PHONE": (7, 10, 11, 12),
    "CARD": (15, 16, 19, 20),
    "SSN": (9,),
    "ZIP": (5, 9),
    "BANK": tuple(range(6, 18)),
    "ID": tuple(range(6, 20)),
}
# A dictation is over once it has this many digits.
_COMPLETE: dict[Kind, int] = {"PHONE": 10, "CARD": 16, "SSN": 9, "ZIP": 5, "BANK": 9}
_RUN_TOGETHER = re.compile(r"[0-9]{5}|[0-9]{4}(?:x|ext)[0-9]|\bx[0-9]{2}")
# A piece that is read back is looked for in this many of the latest values.
_RECENT = 12


@dataclass(slots=True)
class _Value:
    digits: str
    mark: Mark


class Numbers:
    """The identifying numbers of one call, so that each keeps its placeholder."""

    def __init__(self) -> None:
        self._marks: dict[str, Mark] = {}
        self._known: deque[_Value] = deque(maxlen=_RECENT)
        self._recent: deque[_Value] = deque(maxlen=_RECENT)
        self._houses: dict[str, Mark] = {}
        self._card: Mark | None = None
        self._card_has_digits = False
        self._callee_dictating = False

    def know(self, kind: Kind, digits: str) -> None:
        mark = self._marks.setdefault(_key(digits), Mark(kind))
        self._known.append(_Value(digits[-40:], mark))

    def mark_runs(self, line: Line, topics: Topics, runs: list[Run], upcoming: list[Line]) -> None:
        for whole in runs:
            if is_date_and_hour(line, whole):
                continue
            small = len(whole.groups) == 1 and len(whole.groups[0]) < 3
            if small and not (self._recent or self._houses or _may_be_asked(line, topics, whole)):
                continue  # "2 seats", "that one": most numbers, and no part of any value
            for run in _separate(line, whole):
                if mark := self._identify(line, topics, run, upcoming):
                    _take_in_signs(line, run)
                    line.mark(run.start, run.end, mark)
                    topics.renew(mark.kind, run.start)

    def mark_run_together(self, line: Line) -> None:
        """Digits stuck to letters: "cell4155550122", "0122x14", a policy number."""
        stuck = [i for i in line.notable if _is_run_together(line.words[i])]
        if stuck and _RUN_TOGETHER.search(line.text):
            for i in stuck:
                line.mark(i, i + 1, self.mark_for("ID", line.words[i]))

    def mark_for(self, kind: Kind, value: str) -> Mark:
        return self._marks.setdefault(_key(value), Mark(kind))

    def card(self) -> Mark:
        self._card = self._card or Mark("CARD")
        return self._card

    def heard_house(self, digits: str, mark: Mark) -> None:
        """A house number may be read back without its street."""
        if len(digits) >= 2:
            self._houses[digits] = mark

    def house(self) -> Mark | None:
        """The last number, if it was a house's and came without its street."""
        last = self._recent[-1].mark if self._recent else None
        return last if last and last.kind == "ADDRESS" else None

    def has(self, value: str) -> bool:
        return _key(value) in self._marks

    def _identify(self, line: Line, topics: Topics, run: Run, upcoming: list[Line]) -> Mark | None:
        digits = run.digits
        if len(digits) < 10 and is_counted(line, run):
            return None
        about = topics.at(run.start)
        if line.words[run.end] in ("is", "that") and (named := topics.named_after(run.end)):
            about = (named, *about)
        repeated = self._repeated(digits) if len(digits) > 1 else None
        whole = len(digits) >= 5 and self.has(digits)
        if repeated and (whole or _is_read_back(line, run, about)):
            return repeated
        if len(digits) > 1 and (other := _offered_instead_of(line, run) or self._denied(line, run)):
            return other
        if is_minutes_past(line, run) and not _starts_dictation(line, run, about, upcoming):
            return None
        kind = _asked_kind(line, topics, run, about) or evident_kind(line, run, about)
        unfinished = self._unfinished(about)
        goes_on = line.callee == self._callee_dictating or line.words[run.start - 1] in _ENDS
        if not kind and unfinished and goes_on and _stands_alone(line, run, 0):
            kind = unfinished.mark.kind
        if not kind and _starts_dictation(line, run, about, upcoming):
            kind = "PHONE"
        if not kind:
            return None
        if repeated:
            return repeated
        if unfinished and len(digits) < _COMPLETE[unfinished.mark.kind] and _fits(unfinished, run):
            unfinished.digits += digits
            self._marks.setdefault(_key(unfinished.digits), unfinished.mark)
            return unfinished.mark
        self._callee_dictating = line.callee
        return self._begin(kind, digits)

    def _denied(self, line: Line, run: Run) -> Mark | None:
        """The value that a run corrects: "16, not 61"."""
        if line.words[run.end] != "not" or not (wrong := read_run(line, run.end + 1)):
            return None
        alike = len(wrong.digits) == len(run.digits) and not is_counted(line, wrong)
        return self._repeated(wrong.digits) if alike and not is_round(wrong) else None

    def _begin(self, kind: Kind, digits: str) -> Mark:
        # The expiry date and the security code belong to the card just given.
        if kind == "CARD" and len(digits) <= 8 and self._card:
            return self._card
        if kind == "CARD" and self._card and not self._card_has_digits:
            self._marks.setdefault(_key(digits), self._card)  # its expiry date was read first
        mark = self.mark_for(kind, digits)
        if kind == "CARD":
            self._card, self._card_has_digits = mark, True
        self._recent.append(_Value(digits[:40], mark))
        return mark

    def _repeated(self, digits: str) -> Mark | None:
        if mark := self._marks.get(_key(digits)) or self._houses.get(digits):
            return mark
        for value in (*reversed(self._recent), *self._known):
            if digits in value.digits or (len(value.digits) >= 7 and value.digits in digits):
                return value.mark
        return None

    def _unfinished(self, about: tuple[Topic, ...]) -> _Value | None:
        last = self._recent[-1] if self._recent else None
        if last and last.mark.kind in about and len(last.digits) < _COMPLETE.get(last.mark.kind, 0):
            return last
        return None


def _is_run_together(word: str) -> bool:
    mixed = not (word.isalpha() or word.isdigit())
    return mixed and _RUN_TOGETHER.search(word) is not None and not is_amount(word)


def _may_be_asked(line: Line, topics: Topics, run: Run) -> bool:
    """Whether one or two digits can be a whole value: a number's tail, or a house's."""
    alone = run.end - run.start >= line.size - 1
    return bool(topics.mentioned) and (alone or _is_tail(line, run))


def _is_tail(line: Line, run: Run) -> bool:
    """For "extension 12" and "ending in 88"."""
    before = line.words[run.start - 1 - (line.words[run.start - 1] == "in")]
    return before in ("extension", "ext") or (before in _ENDS and len(run.digits) > 1)


def _fits(value: _Value, run: Run) -> bool:
    """Whether a run can be the rest of a value. A card runs on into its expiry date."""
    kind = value.mark.kind
    spare = 8 if kind == "CARD" and run.shape != (3, 3, 4) else 1
    return len(value.digits + run.digits) <= _COMPLETE[kind] + spare


def _key(digits: str) -> str:
    """One phone number is the same with and without its country code."""
    return digits[-10:] if len(digits) <= 12 and digits.isdigit() else digits


def _separate(line: Line, whole: Run) -> list[Run]:
    """What is left of a run once other finders have marked it, cut after each whole number."""
    runs = []
    if line.is_free(whole.start) and line.is_free(whole.end - 1):
        runs.append(whole)
    else:
        i = whole.start
        while i < whole.end:
            run = read_run(line, i) if is_number(line.words[i]) else None
            runs += [run] if run else []
            i = run.end if run else i + 1
    return [piece for run in runs for piece in _cut(line, run)]


def _cut(line: Line, run: Run) -> list[Run]:
    """Parts a phone number from a repeat of itself, or from the "3 pm" that follows it."""
    if len(run.digits) <= 10:
        return [run]
    size = 0
    for count, group in enumerate(run.groups[:12], start=1):
        size += len(group)
        if size == 10 + (run.groups[0] == "1") and count < len(run.groups):
            head, rest = run.first(count), "".join(run.groups[count:])
            timed = len(rest) <= 4 and is_counted(line, run)
            if timed or rest == head.digits or head.shape[-3:] == (3, 3, 4):
                tail = Run(head.end, run.end, run.groups[count:], run.ends[count:], run.typed)
                return [head, tail] if run.ends[count] > head.end else [run]
    return [run]


def _take_in_signs(line: Line, run: Run) -> None:
    """The "+" and "(" of "+1 (415) ..." go with the number."""
    line.gaps[run.start] = (
        line.gaps[run.start].rstrip("+(")
        if _opens_bracket(line, run)
        else (line.gaps[run.start].removesuffix("+"))
    )
    if line.words[run.start - 1] == "plus" and len(run.digits) > 10:
        run.start -= 1


def _opens_bracket(line: Line, run: Run) -> bool:
    return run.end > run.start + 1 and line.gaps[run.start + 1].startswith(")")


def _stands_alone(line: Line, run: Run, since: int) -> bool:
    """Whether nothing of substance is said between word `since` and the number, or just after."""
    lead_in = line.words[max(since, run.start - 8) : run.start]
    return (
        all(word in _LEAD_INS or word[0] == "[" for word in lead_in)
        and (not line.joined(run.end) or line.words[run.end] in _LEAD_INS)
        and line.words[run.start - 1] not in HEDGES
        and not is_time_or_date(line, run)
        and not (run.digits == "1" and line.joined(run.start))  # "that one"
        and not (len(run.digits) == 1 and line.words[run.start - 1] in ("last", "first"))
    )


def _offered_instead_of(line: Line, run: Run) -> Mark | None:
    """The value that a few digits are another hearing of: "was that 2605 or 2609?"."""
    if line.words[run.start - 1] in ("or", "not") and line.spans and len(run.digits) < 5:
        start, end, mark = line.spans[-1]
        alike = end == run.start - 1 and end - start == run.end - run.start
        if alike and is_number(line.raw[start].lower()) and not is_round(run):
            return mark
    return None


def _is_read_back(line: Line, run: Run, about: tuple[Topic, ...]) -> bool:
    size = len(run.digits)
    if size >= 7 or run.singles >= 3:
        return True
    if "SALES" in about or is_round(run) or is_time_or_date(line, run):
        return False
    return size >= 4 or (bool(about) and _stands_alone(line, run, 0))


def _asked_kind(line: Line, topics: Topics, run: Run, about: tuple[Topic, ...]) -> Kind | None:
    """The kind of number that the speaker announced, or was asked for."""
    kinds = [topic for topic in about if topic in _LENGTHS and topic != "SALES"]
    size = len(run.digits)
    addressed = topics.is_asked("ADDRESS", run.start)
    if addressed and size in (5, 9) and not is_round(run):
        return "ZIP"
    if addressed and size < 3 and run.end - run.start >= line.size - 1 and run.digits != "1":
        return "ADDRESS"
    for kind in kinds:
        amount = run.digits.endswith("000") if run.typed else len(run.groups) <= 2
        amount &= not run.digits.startswith("0")
        amount |= not run.typed and run.shape == (1, 2, 2)  # "two eighteen forty", in dollars
        if amount and not topics.is_asked(kind, run.start):
            continue
        if size in _LENGTHS[kind] and (
            not amount or _stands_alone(line, run, topics.cue_end(run.start))
        ):
            return kind
    if size >= 7 and (evident := evident_kind(line, run, ())):
        return evident if evident != "ID" or not kinds else kinds[0]
    if not kinds and addressed:
        kinds = ["ADDRESS"]
    if not kinds or run.digits in ("911", "411") or (size < 3 and not _is_tail(line, run)):
        return None
    # Once the question has been answered, "that's two ninety nine" is a price again.
    open_question = topics.is_asked(kinds[0], run.start) or run.end - run.start >= line.size - 1
    corrected = _CORRECTIONS in line.places
    plain = (open_question or corrected) and _stands_alone(line, run, topics.cue_end(run.start))
    expiry = kinds[0] == "CARD" and run.shape == (2, 2) and line.gaps[run.start + 1] == "/"
    priced = size == 3 and run.digits[1] == "0" and not open_question  # "two oh six"
    if (run.singles >= 3 and not priced) or plain or (expiry and int(run.groups[1]) > 24):
        return kinds[0]
    return None


def _starts_dictation(line: Line, run: Run, about: tuple[Topic, ...], upcoming: list[Line]) -> bool:
    """Whether a few digits end this turn and the speaker's next turn opens with a few more."""
    if run.end != line.size or len(run.digits) not in (3, 4, 6) or is_round(run):
        return False
    for later in upcoming:
        if later.callee == line.callee and "SALES" not in about:
            more = read_run(later, 0) if is_number(later.words[0]) else None
            if not more or all(is_clock(said) for said in (run, more)):
                return False
            return more.end == later.size and len(more.digits) in (3, 4, 7)
    return False
