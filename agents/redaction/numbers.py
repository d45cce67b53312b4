"""Tells a number that identifies someone from a price, an amount or a time."""

import re
from collections import deque
from dataclasses import dataclass

from agents.redaction.digits import Run, is_number, read_run
from agents.redaction.lexicon import FILLERS, GRAMMAR, MONTHS, PLACES, words
from agents.redaction.line import Kind, Line, Mark
from agents.redaction.topics import Topic, Topics

UNITS = words(
    """dollar dollars buck bucks cent cents pounds euros grand k million billion thousand hundred
    percent point points basis pm p_m a_m o'clock minute minutes min mins hour hours day days week
    weeks month months year years a_month a_year a_week a_day an_hour a_night a_piece per each
    monthly people person employees staff customers clients locations stores units trucks vans
    seats tickets rooms room bed beds bedroom bedrooms bath baths star stars miles mile feet foot
    square_feet square_foot sq acres gallons times transactions orders calls items boxes cases
    nights payments litres liters rupees blocks of_them dolares pesos por_ciento"""
)
_HEDGES = words(
    """about around roughly approximately over under nearly almost since until till by after
    before between than only costs cost pay paying paid worth"""
)
_LEAD_INS = words(
    """listed number code last first four digits ends ending end start starts starting rest part
    see hold think believe mean make read reads best new direct followed finally repeat confirm"""
).union(GRAMMAR, FILLERS)
_CORRECTIONS = words("no not sorry actually mean meant wait then")
_PUBLIC = words("911 411 311 211 999 101 123 401")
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
_USUAL_SHAPES = {(3, 3, 4), (1, 3, 3, 4), (3, 2, 4), (4, 4, 4, 4), (4, 6, 5)}
_CLOCK = re.compile(r"(?:[1-9]|1[0-2])(?:[0-5][05])?")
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
        self._card: Mark | None = None
        self._callee_dictating = False

    def know(self, kind: Kind, digits: str) -> None:
        mark = self._marks.setdefault(_key(digits), Mark(kind))
        self._known.append(_Value(digits[-40:], mark))

    def mark_runs(self, line: Line, topics: Topics, runs: list[Run], upcoming: list[Line]) -> None:
        for whole in runs:
            small = len(whole.groups) == 1 and len(whole.groups[0]) < 3
            if small and not (self._recent or topics.mentioned):
                continue  # "2 seats", "that one": most numbers, and no part of any value
            for run in _separate(line, whole):
                if mark := self._identify(line, topics, run, upcoming):
                    _take_in_signs(line, run)
                    line.mark(run.start, run.end, mark)
                    topics.renew(mark.kind, run.start)

    def mark_run_together(self, line: Line) -> None:
        """Digits stuck to letters: "cell4155550122", "0122x14", a policy number."""
        if _RUN_TOGETHER.search(line.text):
            for i, word in enumerate(line.words):
                if not word.isdigit() and _RUN_TOGETHER.search(word) and not _is_amount(word):
                    line.mark(i, i + 1, self.mark_for("ID", word))

    def mark_for(self, kind: Kind, value: str) -> Mark:
        return self._marks.setdefault(_key(value), Mark(kind))

    def card(self) -> Mark:
        self._card = self._card or Mark("CARD")
        return self._card

    def house(self) -> Mark | None:
        """The last number, if it was a house's and came without its street."""
        last = self._recent[-1].mark if self._recent else None
        return last if last and last.kind == "ADDRESS" else None

    def has(self, value: str) -> bool:
        return _key(value) in self._marks

    def _identify(self, line: Line, topics: Topics, run: Run, upcoming: list[Line]) -> Mark | None:
        digits = run.digits
        if len(digits) < 10 and _is_counted(line, run):
            return None
        about = topics.at(run.start)
        if line.words[run.end] in ("is", "that") and (named := topics.named_after(run.end)):
            about = (named, *about)
        repeated = self._repeated(digits) if len(digits) > 1 else None
        whole = len(digits) >= 5 and self.has(digits)
        if repeated and (whole or _is_read_back(line, run, about)):
            return repeated
        kind = _asked_kind(line, topics, run, about) or _evident_kind(line, run, about)
        unfinished = self._unfinished(about)
        same_speaker = line.callee == self._callee_dictating
        if not kind and unfinished and same_speaker and _stands_alone(line, run, 0):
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

    def _begin(self, kind: Kind, digits: str) -> Mark:
        # The expiry date and the security code belong to the card just given.
        if kind == "CARD" and len(digits) <= 8 and self._card:
            return self._card
        mark = self.mark_for(kind, digits)
        if kind == "CARD":
            self._card = mark
        self._recent.append(_Value(digits[:40], mark))
        return mark

    def _repeated(self, digits: str) -> Mark | None:
        if mark := self._marks.get(_key(digits)):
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


def _fits(value: _Value, run: Run) -> bool:
    """Whether a run can be the rest of a value. A card runs on into its expiry date."""
    kind = value.mark.kind
    spare = 8 if kind == "CARD" and run.shape != (3, 3, 4) else 1
    return len(value.digits + run.digits) <= _COMPLETE[kind] + spare


def _key(digits: str) -> str:
    """One phone number is the same with and without its country code."""
    return digits[-10:] if len(digits) <= 12 and digits.isdigit() else digits


def _is_amount(word: str) -> bool:
    return word.lstrip("0123456789") in UNITS | {"usd", "ish"}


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
    size = 0
    for count, group in enumerate(run.groups[:12], start=1):
        size += len(group)
        if size == 10 + (run.groups[0] == "1") and count < len(run.groups):
            head, rest = run.first(count), "".join(run.groups[count:])
            timed = len(rest) <= 4 and _is_counted(line, run)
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


def has_unit(line: Line, i: int) -> bool:
    word = line.words[i]
    if not line.joined(i) or (
        word == "point" and line.words[i + 2] in ("avenue", "road", "street")
    ):
        return False
    morning = word == "am" and line.words[i + 1] != "i"
    return morning or word in UNITS or f"{word} {line.words[i + 1]}" in UNITS


def _is_counted(line: Line, run: Run) -> bool:
    if run.singles >= 5 or (run.shape == (3, 4) and not _is_round(run)):
        return False
    return has_unit(line, run.end) or line.words[run.start - 1] == "point"


def _is_round(run: Run) -> bool:
    return all(group.endswith(("00", "50")) for group in run.groups)


def _is_time_or_date(line: Line, run: Run) -> bool:
    before = line.words[run.start - 1]
    if before in MONTHS or line.words[run.end] in MONTHS:
        return len(run.digits) <= 6 and run.singles < 3
    if before == "in":
        return line.words[run.start - 2] not in ("ends", "ending", "end") and len(run.digits) < 5
    timed = before in ("at", "from", "to", "or", "for") and _CLOCK.fullmatch(run.digits)
    return bool(timed) and run.singles < 3


def _stands_alone(line: Line, run: Run, since: int) -> bool:
    """Whether nothing of substance is said between word `since` and the number, or just after."""
    lead_in = line.words[max(since, run.start - 8) : run.start]
    return (
        all(word in _LEAD_INS or word[0] == "[" for word in lead_in)
        and (not line.joined(run.end) or line.words[run.end] in _LEAD_INS)
        and line.words[run.start - 1] not in _HEDGES
        and not _is_time_or_date(line, run)
        and not (run.digits == "1" and line.joined(run.start))  # "that one"
        and not (len(run.digits) == 1 and line.words[run.start - 1] in ("last", "first"))
    )


def _is_read_back(line: Line, run: Run, about: tuple[Topic, ...]) -> bool:
    size = len(run.digits)
    if size >= 7 or run.singles >= 3:
        return True
    if "SALES" in about or _is_round(run) or _is_time_or_date(line, run):
        return False
    return size >= 4 or (bool(about) and _stands_alone(line, run, 0))


def _asked_kind(line: Line, topics: Topics, run: Run, about: tuple[Topic, ...]) -> Kind | None:
    """The kind of number that the speaker announced, or was asked for."""
    kinds = [topic for topic in about if topic in _LENGTHS and topic != "SALES"]
    size = len(run.digits)
    addressed = topics.is_asked("ADDRESS", run.start)
    if addressed and size in (5, 9) and not _is_round(run):
        return "ZIP"
    if addressed and size < 3 and run.end - run.start >= line.size - 1 and run.digits != "1":
        return "ADDRESS"
    for kind in kinds:
        amount = run.digits.endswith("000") if run.typed else len(run.groups) <= 2
        amount |= not run.typed and run.shape == (1, 2, 2)  # "two eighteen forty", in dollars
        if amount and not topics.is_asked(kind, run.start):
            continue
        if size in _LENGTHS[kind] and (
            not amount or _stands_alone(line, run, topics.cue_end(run.start))
        ):
            return kind
    if size >= 7 and (evident := _evident_kind(line, run, ())):
        return evident if evident != "ID" or not kinds else kinds[0]
    if not kinds and addressed:
        kinds = ["ADDRESS"]
    extension = line.words[run.start - 1] in ("extension", "ext")
    if not kinds or run.digits in ("911", "411") or (size < 3 and not extension):
        return None
    # Once the question has been answered, "that's two ninety nine" is a price again.
    open_question = topics.is_asked(kinds[0], run.start) or run.end - run.start >= line.size - 1
    corrected = not _CORRECTIONS.isdisjoint(line.vocabulary)
    plain = (open_question or corrected) and _stands_alone(line, run, topics.cue_end(run.start))
    expiry = kinds[0] == "CARD" and run.shape == (2, 2) and line.gaps[run.start + 1] == "/"
    priced = size == 3 and run.digits[1] == "0" and not open_question  # "two oh six"
    if (run.singles >= 3 and not priced) or plain or (expiry and int(run.groups[1]) > 24):
        return kinds[0]
    return None


def _evident_kind(line: Line, run: Run, about: tuple[Topic, ...]) -> Kind | None:
    """The kind of a number whose form alone shows that it is no amount."""
    digits, shape = run.digits, run.shape
    size = len(digits)
    if run.singles >= 3 and not (run.typed and size < 5):
        dictated = size > 3 or not ("SALES" in about or digits in _PUBLIC or digits[1] == "0")
        if not dictated or (size < 7 and digits in "123456789" and len(digits) != 5):
            return None
    elif size == 5:
        if not _is_zip(line, run, about):
            return None
    elif not run.typed:
        if size not in (10, 11, 15, 16) or len(shape) < 4 or run.groups.count("30") > 1:
            return None
    elif not _is_typed_identifier(line, run):
        return None
    if shape == (3, 2, 4) or (size == 9 and not run.typed):
        return "SSN"
    if size in (5, 9) and shape[0] != 9:
        return "ZIP" if size == 5 or shape == (5, 4) else "ID"
    if size in (3, 7, 10, 11, 12) or line.gaps[run.start].endswith("+"):
        return "PHONE"
    return "CARD" if size >= 13 else "ID"


def _is_zip(line: Line, run: Run, about: tuple[Topic, ...]) -> bool:
    before = line.words[run.start - 1]
    if before in PLACES or before == "[address]":
        return len(run.groups) > 1 or run.typed
    if "SALES" in about or before in _HEDGES or run.digits.endswith("0"):
        return False
    return run.shape == (5,) if run.typed else run.singles >= 2


def _is_typed_identifier(line: Line, run: Run) -> bool:
    digits, shape = run.digits, run.shape
    if shape in _USUAL_SHAPES or (line.gaps[run.start].endswith("+") and len(digits) >= 8):
        return True
    if len(shape) == 1:
        zero_led = digits[0] == "0" and len(digits) >= 4 and not digits.endswith("00")
        return zero_led or len(digits) >= 10 or (len(digits) >= 7 and not digits.endswith("000"))
    if _is_round(run) or all(len(g) == 4 and g[:2] in ("19", "20") for g in run.groups):
        return False
    gaps = "".join(line.gaps[run.start + 1 : run.end])
    if len(digits) < 10 and "/" in gaps:
        return False
    listed = "," in gaps and max(shape) <= 2
    return shape in ((3, 4), (4, 4)) or (len(digits) >= 9 and not listed)


def _starts_dictation(line: Line, run: Run, about: tuple[Topic, ...], upcoming: list[Line]) -> bool:
    """Whether a few digits end this turn and the speaker's next turn opens with a few more."""
    if run.end != line.size or len(run.digits) not in (3, 4, 6) or _is_round(run):
        return False
    for later in upcoming:
        if later.callee == line.callee and "SALES" not in about:
            more = read_run(later, 0) if is_number(later.words[0]) else None
            return bool(more and more.end == later.size and len(more.digits) in (3, 4, 7))
    return False
