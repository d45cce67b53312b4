"""The ways to name a day, or a stretch of days."""

import re
from collections.abc import Callable
from datetime import date, timedelta

from dateutil.easter import easter
from dateutil.relativedelta import MO, TH, relativedelta

from agents.dialing.callbacks.when import Days, When

_WEEKDAYS = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
_MONTHS = "january|february|march|april|may|june|july|august|september|october|november|december"
_WEEKDAY = rf"(?P<weekday>{_WEEKDAYS}) "
_MONTH = rf"(?P<month>{_MONTHS}) "
_PART = r"(?:(?:the )?(?P<part>early|beginning|start|1th|top|mid|middle|late|later|end) "
_PART += r"(?:part )?(?:of |in )?)"
_HOLIDAYS: dict[str, Callable[[int], date]] = {
    "christmas": lambda year: date(year, 12, 25),
    "new year": lambda year: date(year, 1, 1),
    "1th of the year": lambda year: date(year, 1, 1),
    "easter": easter,
    "thanksgiving": lambda year: date(year, 11, 1) + relativedelta(weekday=TH(4)),
    "labor day": lambda year: date(year, 9, 1) + relativedelta(weekday=MO),
    "memorial day": lambda year: date(year, 5, 31) + relativedelta(weekday=MO(-1)),
}
# Where "early", "mid" and "late" start: days into a week, and days into a month.
_MIDDLE, _LATE, _END = (2, 14), (3, 20), (3, 25)
_OFFSETS = {"mid": _MIDDLE, "middle": _MIDDLE, "late": _LATE, "later": _LATE, "end": _END}

Match = re.Match[str]


def _one(day: date) -> When:
    return When(days=Days(day, day))


def _weekday(said: Match) -> int:
    return _WEEKDAYS.split("|").index(said["weekday"])


def _month(said: Match) -> int:
    return _MONTHS.split("|").index(said["month"]) + 1


def _week(today: date, ahead: int) -> Days:
    monday = today + timedelta(days=7 * ahead - today.weekday())
    return Days(monday, monday + timedelta(days=6))


def _count(said: Match) -> int:
    return int(said["count"]) if (said["count"] or "").isdigit() else 1


def _weeks_from_day(said: Match, today: date) -> When:
    if said["weekday"]:
        day = today + timedelta(days=(_weekday(said) - today.weekday()) % 7)
    else:
        day = today + timedelta(days="tomorrow" in said[0])
    return _one(day + timedelta(weeks=_count(said) if "count" in said.groupdict() else 1))


def _named_weekday(said: Match, today: date) -> When:
    if said["after_next"] or said["which"] in ("next", "following"):
        return When(days=_week(today, 2 if said["after_next"] else 1), weekday=_weekday(said))
    if said["which"] == "this" and _weekday(said) == today.weekday():
        return _one(today)
    return When(weekday=_weekday(said))


def _part_of_week(said: Match, today: date) -> When | None:
    ahead = 2 if "after next" in said[0] else int("next" in said[0] or "following" in said[0])
    week = _week(today, ahead)
    if not ahead and said["part"] in ("early", "beginning", "start", "1th", "top"):
        week = _week(today, 1)
    first = week.first + timedelta(days=_OFFSETS.get(said["part"], (0, 0))[0])
    first = max(first, today + timedelta(days=1))
    return When(days=Days(first, week.last)) if first <= week.last else None


def _weekend(said: Match, today: date) -> When:
    sunday = _week(today, int("next" in said[0] or today.weekday() == 6)).last
    return When(days=Days(sunday - timedelta(days=1), sunday))


def _part_of_month(said: Match, today: date) -> When:
    start = today.replace(day=1)
    if "month" in said.groupdict():
        start += relativedelta(months=(_month(said) - today.month) % 12)
    elif "next" in said[0] or said["part"] not in _OFFSETS:
        start += relativedelta(months=1)
    if said["part"] == "1th":
        return _one(start)
    last = start + relativedelta(day=31)
    first = start + timedelta(days=_OFFSETS.get(said["part"], (0, 0))[1])
    return When(days=Days(min(max(first, today + timedelta(days=1)), last), last))


def _next_date(today: date, month: int | None, day: int) -> When | None:
    """The first such date that is still to come."""
    for ahead in range(13):
        start = today + relativedelta(months=ahead, day=1)
        found = start + relativedelta(day=day) if day else start
        if (
            found.day == day
            and month in (None, found.month)
            and found >= today + timedelta(not month)
        ):
            return _one(found)
    return None


def _date(said: Match, today: date) -> When | None:
    if "next month" in said[0]:
        return _next_date(today + relativedelta(day=31), None, int(said["day"]))
    month = _month(said) if "month" in said.groupdict() else None
    return _next_date(today, month, int(said["day"]))


def _slashed_date(said: Match, today: date) -> When | None:
    """3/4 is in March or in April, by country. The sooner one is the callback."""
    a, b = int(said[1]), int(said[2])
    found = [when for when in (_next_date(today, a, b), _next_date(today, b, a)) if when]
    return min(found, key=lambda when: when.days or (), default=None) if a and b else None


def _iso_date(said: Match, today: date) -> When | None:
    try:
        day = date.fromisoformat(said[1])
    except ValueError:
        return None
    return _one(day) if abs(day.year - today.year) < 10 else None


def _days_ahead(said: Match, today: date) -> When:
    count, unit = _count(said), said["unit"]
    if unit == "day":
        return _one(today + timedelta(days=count))
    first = today + (timedelta(weeks=count) if unit == "week" else relativedelta(months=count))
    return When(days=Days(first, first + timedelta(days=6)))


def _holiday(said: Match, today: date) -> When:
    dates = map(_HOLIDAYS[said[1]], (today.year, today.year + 1))
    return _one(next(day for day in dates if day >= today))


# Tried in order at each word, so a longer form comes before any form that it starts with.
DAY_RULES: list[tuple[str, Callable[[Match, date], When | None]]] = [
    (r"(?:the )?day after tomorrow ", lambda _, today: _one(today + timedelta(days=2))),
    (
        rf"(?:(?P<count>a|\d) )?week (?:from |on )?(?:this )?(?:{_WEEKDAY}|today |tomorrow )",
        _weeks_from_day,
    ),
    (rf"(?:{_WEEKDAY}|today |tomorrow )week ", _weeks_from_day),
    (r"tomorrow ", lambda _, today: _one(today + timedelta(days=1))),
    (r"(?:later (?:on )?)?today |later in the day ", lambda _, today: _one(today)),
    (
        rf"(?:the )?(?:(?P<which>this|next|following) )?(?:coming )?{_WEEKDAY}"
        r"(?P<after_next>after next )?",
        _named_weekday,
    ),
    (r"(\d{4}-\d\d-\d\d) ", _iso_date),
    (r"(?!24/7)(\d\d?)/(\d\d?)(?:/\d+)? ", _slashed_date),
    (rf"{_MONTH}(?:the )?(?P<day>\d\d?)(?:th)? (?:20\d\d )?", _date),
    (rf"(?:the )?(?P<day>\d\d?)(?:th (?:of )?| of | (?!may)){_MONTH}(?:20\d\d )?", _date),
    (rf"{_PART}?(?:the week after next |(?:the )?(?:next|following|this) week )", _part_of_week),
    (rf"{_PART}(?:the )?week ", _part_of_week),
    (r"(?:over |on |at )?(?:the |this |next )?weekend ", _weekend),
    (
        rf"(?:{_PART}|(?:the )?1th week (?:of|in) |in |(?<=until )|(?<=after )|(?!may|march))"
        rf"{_MONTH}(?!\d)",
        _part_of_month,
    ),
    (rf"{_PART}?(?:the )?next month ", _part_of_month),
    (rf"{_PART}(?:the |this )?month ", _part_of_month),
    (rf"(?:in )?(?:the )?({'|'.join(_HOLIDAYS)})s? (?:is )?", _holiday),
    (
        # "The first" and "the second" are more often no date: "the second you hear".
        r"(?:(?<=on )|(?<=after )|(?<=until )|(?!the [12]th (?!,|$|at |of |is |around )))"
        r"the (?P<day>\d\d?)th (?:of next month )?(?!1 |time|floor|call|option|person|place)",
        _date,
    ),
    (r"the (?P<day>1[3-9]|[23]\d) (?=,|at |in |$)", _date),
    (
        r"(?:(?:in|give (?:me|it|us|him|her)|wait|for|after) (?:about |around |like |maybe |say )?"
        r"(?:another |the next )?|(?<=, )|^)(?P<count>a|another|\d\d?) (?:or \d |to \d )?(?:more )?"
        r"(?P<unit>day|week|month) (?!ago)(?:or (?:so|\d) )?(?:(?:is )?time |from now )?",
        _days_ahead,
    ),
    (r"(?P<count>a|\d\d?) (?P<unit>day|week|month) (?:from now|from today|time) ", _days_ahead),
]
