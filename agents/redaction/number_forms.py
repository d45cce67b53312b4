"""What a number is by its form and the words beside it, whatever the call has said before."""

import re

from agents.redaction.digits import Run
from agents.redaction.lexicon import MONTHS, PLACES, words
from agents.redaction.line import Kind, Line
from agents.redaction.topics import Topic

UNITS = words(
    """dollar dollars buck bucks cent cents pounds euros grand k million billion thousand hundred
    percent point points basis pm p_m a_m o'clock minute minutes min mins hour hours day days week
    weeks month months year years a_month a_year a_week a_day an_hour a_night a_piece per each
    monthly people person employees staff customers clients locations stores units trucks vans
    seats tickets rooms room bed beds bedroom bedrooms bath baths star stars miles mile feet foot
    square_feet square_foot sq acres gallons times transactions orders calls items boxes cases
    nights payments litres liters rupees blocks of_them dolares pesos por_ciento"""
)
_AMOUNT_ENDINGS = UNITS | {"usd", "ish"}
HEDGES = words(
    """about around roughly approximately over under nearly almost since until till by after
    before between than only costs cost pay paying paid worth"""
)
_STREETS = words("avenue ave road rd street st lane boulevard blvd")
_PUBLIC = words("911 411 311 211 999 101 123 401")
_USUAL_SHAPES = {(3, 3, 4), (1, 3, 3, 4), (3, 2, 4), (4, 4, 4, 4), (4, 6, 5)}
_CLOCK = re.compile(r"(?:[1-9]|1[0-2])(?:[0-5][05])?")
_DAY = "(?:0?[1-9]|[12][0-9]|3[01])"
_DATE_AND_HOUR = re.compile(
    rf"(?:20[2-9][0-9]([-/.]){_DAY}\1{_DAY}|{_DAY}([-/.]){_DAY}\2(?:20)?[23][0-9])"
    r",? (?:[01]?[0-9]|2[0-3])(?: ?[0-5][0-9])?"
)


def has_unit(line: Line, i: int) -> bool:
    word = line.words[i]
    # "500 Grand Avenue", "12 Point Lobos Road"
    if not line.joined(i) or not _STREETS.isdisjoint(line.words[i + 1 : i + 2 + (word == "point")]):
        return False
    morning = word == "am" and line.words[i + 1] != "i"
    return morning or word in UNITS or f"{word} {line.words[i + 1]}" in UNITS


def is_amount(word: str) -> bool:
    return word.lstrip("0123456789") in _AMOUNT_ENDINGS


def is_counted(line: Line, run: Run) -> bool:
    if run.singles >= 5 or (run.shape == (3, 4) and not is_round(run)):
        return False
    return has_unit(line, run.end) or line.words[run.start - 1] == "point"


def is_round(run: Run) -> bool:
    return all(group.endswith(("00", "50")) for group in run.groups)


def is_clock(run: Run) -> bool:
    return not run.typed and len(run.groups) == 2 and _CLOCK.fullmatch(run.digits) is not None


def is_minutes_past(line: Line, run: Run) -> bool:
    """For "at two oh five", which is said digit by digit and is still a time."""
    said = line.words[run.start - 1 : run.end]
    return len(said) == 4 and said[0] in ("at", "around") and said[2:] == ["oh", "five"]


def is_time_or_date(line: Line, run: Run) -> bool:
    before = line.words[run.start - 1]
    if before in MONTHS or line.words[run.end] in MONTHS:
        return len(run.digits) <= 6 and run.singles < 3
    if before == "in":
        return line.words[run.start - 2] not in ("ends", "ending", "end") and len(run.digits) < 5
    timed = before in ("at", "from", "to", "or", "for") and _CLOCK.fullmatch(run.digits)
    return bool(timed) and run.singles < 3


def is_date_and_hour(line: Line, run: Run) -> bool:
    """For "2027-01-15 12 noon" and "1/15/2027 10 30", which have as many digits as a phone."""
    if not run.typed or not 4 <= len(run.groups) <= 5 or run.end - run.start != len(run.groups):
        return False
    written = "".join(line.gaps[i] + line.said[i] for i in range(run.start, run.end))
    return _DATE_AND_HOUR.fullmatch(written, len(line.gaps[run.start])) is not None


def evident_kind(line: Line, run: Run, about: tuple[Topic, ...]) -> Kind | None:
    """The kind of a number whose form alone shows that it is no amount."""
    digits, shape = run.digits, run.shape
    size = len(digits)
    if size < 3:
        return None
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
    if "SALES" in about or before in HEDGES or run.digits.endswith("0"):
        return False
    return run.shape == (5,) if run.typed else run.singles >= 2


def _is_typed_identifier(line: Line, run: Run) -> bool:
    digits, shape = run.digits, run.shape
    if shape in _USUAL_SHAPES or (line.gaps[run.start].endswith("+") and len(digits) >= 8):
        return True
    if len(shape) == 1:
        zero_led = digits[0] == "0" and len(digits) >= 4 and not digits.endswith("00")
        return zero_led or len(digits) >= 10 or (len(digits) >= 7 and not digits.endswith("000"))
    if is_round(run) or all(len(g) == 4 and g[:2] in ("19", "20") for g in run.groups):
        return False
    gaps = "".join(line.gaps[run.start + 1 : run.end])
    if len(digits) < 10 and "/" in gaps:
        return False
    listed = "," in gaps and max(shape) <= 2
    return shape in ((3, 4), (4, 4)) or (len(digits) >= 9 and not listed)
