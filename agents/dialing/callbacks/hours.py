"""The ways to name a time of day, a wait and a zone."""

import re
from collections.abc import Callable
from datetime import date, time, timedelta
from functools import cache

from agents.dialing.callbacks.when import Clock, Days, Period, When
from agents.dialing.zones import COMMON_NAMES, zones_by_name

PERIODS = {
    "first-thing": Period(time(8, 30), time(10)),
    "early morning": Period(time(8), time(10)),
    "mid morning": Period(time(10), time(12)),
    "late morning": Period(time(11), time(12)),
    "morning": Period(time(9), time(12)),
    "before lunch": Period(time(11), time(12)),
    "after lunchtime": Period(time(13, 30), time(17)),
    "after lunch": Period(time(13, 30), time(17)),
    "lunchtime": Period(time(12), time(14)),
    "lunch": Period(time(12), time(14)),
    "early afternoon": Period(time(13), time(15)),
    "mid afternoon": Period(time(14, 30), time(16)),
    "late afternoon": Period(time(16), time(18)),
    "afternoon": Period(time(13), time(17)),
    "after school": Period(time(15, 30)),
    "end of the day": Period(time(16, 30), time(18)),
    "end of day": Period(time(16, 30), time(18)),
    "last-thing": Period(time(16, 30), time(18)),
    "close of business": Period(time(16, 30), time(18)),
    "after work": Period(time(17, 30)),
    "teatime": Period(time(17), time(19)),
    "early evening": Period(time(17, 30), time(19)),
    "evening": Period(time(18), time(21)),
    "after dinner": Period(time(19), time(21)),
    "night": Period(time(18, 30), time(21)),
}
# The zones of callees who say "my time", and of an agent's office, which nothing tells us.
OWN_ZONE, UNKNOWN_ZONE = "own", "unknown"
_PLACES = {
    "america/new_york": "florida boston miami atlanta philly georgia",
    "america/chicago": "texas dallas houston austin",
    "america/denver": "colorado utah",
    "america/los_angeles": "california seattle vegas",
    "europe/london": "england gmt",
    "europe/dublin": "irish ireland",
    "europe/berlin": "german germany",
    "europe/madrid": "spain",
    "asia/kolkata": "india indian",
    "asia/tokyo": "japan",
}

_HOUR = r"(?:1[0-2]|[1-9])"
_NOT_A_TIME = (
    r"(?!(?:\d+|minute|hour|day|week|month|year|dollars?|bucks|pounds|euros|percent|grand|k|"
    r"thousand|hundred|people|kids|times|calls|of|more|point|moment|sec|2th|thing|other|past|"
    r"a (?:day|week|month|year)) )"
)
_CLOCK = (
    r"(?P<hour>[01]?\d|2[0-3])(?:[: ](?:and )?(?P<minute>[0-5]\d)| minus (?P<less>\d\d?))? "
    r"(?P<oclock>oclock |hundred (?:hour )?)?(?P<half>[ap]m )?(?P<ish>ish |sharp )?"
)
# A number alone is an hour only after or before one of these.
_BEFORE_HOUR = re.compile(
    r"\b(?:at|around|after|before|by|until|from|past|tomorrow|tonight|\w+day|morning|afternoon|"
    r"evening) $"
)
_AFTER_HOUR = re.compile(
    r"(?:on |this |next )?(?:today|tomorrow|tonight|\w+day|afternoon|evening) |in the [mae]|"
    r"at night|(?:is|would be) (?:fine|good|better|best|okay|great|perfect|no|too)|works |"
    r"(?:would|should|will) (?:work|do|suit)|suits |"
    r"then |please |instead |eastern|central|mountain|pacific"
)
# Or between two of these, which would also do for an amount: "say four", but "say four vans".
_CLAUSE_START = re.compile(
    r"(?:^|, |\b(?:no|not|yes|okay|actually|sorry|wait|mean|well|about|say|like|maybe|try|do|for|"
    r"it|that|than|is|call|me|so) )$"
)
_CLAUSE_END = re.compile(r"$|,|(?:and|but|if|when|or|so|i|you|we|that|though|for me|my time) ")
_MINUTES = {"half": 30, "quarter": 15}

Match = re.Match[str]


def _on_clock(hour: int, minute: int, half: str | None) -> Clock:
    if half and hour <= 12:
        return Clock(hour % 12 + 12 * half.startswith("p"), minute, True)
    return Clock(hour, minute, not 1 <= hour <= 12)


def _before(hour: int, minutes: int, half: str | None) -> Clock:
    clock = _on_clock(hour, 60 - minutes, half)
    return clock._replace(hour=(clock.hour - 1) % 24 if clock.is_24_hour else hour - 1 or 12)


def _clock(said: Match, _: date) -> When | None:
    before, after = said.string[: said.start()], said.string[said.end() :]
    hour = int(said["hour"])
    if re.search(r"(?:\$| \d+) $", before[-12:]) and not (said["half"] or ":" in said[0]):
        return None
    if not (said["oclock"] or said["half"] or said["ish"] or ":" in said[0]):
        alone = _CLAUSE_START.search(before[-12:]) and _CLAUSE_END.match(after)
        placed = alone or _BEFORE_HOUR.search(before[-12:]) or _AFTER_HOUR.match(after)
        if not (placed or said["minute"]) or not re.match(_NOT_A_TIME, after):
            return None
        if hour > 12 and not before.endswith("at "):
            return None
    if not hour or ("hundred" in said[0] and hour <= 12 and "hour" not in said[0]):
        return None
    if said["less"]:
        less = int(said["less"])
        return When(clock=_before(hour, less, said["half"])) if 0 < less < 60 else None
    return When(clock=_on_clock(hour, int(said["minute"] or 0), said["half"]))


def _typed_clock(said: Match, _: date) -> When:
    return When(clock=_on_clock(int(said[1]), int(said[2]), said[3]))


def _past_or_to(said: Match, _: date) -> When:
    minutes = _MINUTES.get(said["minutes"]) or int(said["minutes"])
    hour = 12 if said["hour"] == "noon" else int(said["hour"])
    if said["way"] in ("to", "until", "of", "before"):
        return When(clock=_before(hour, minutes, said["half"]))
    return When(clock=_on_clock(hour, minutes, said["half"]))


def _range(said: Match, _: date) -> When:
    first, last = (12 if said[end] == "noon" else int(said[end]) for end in ("first", "last"))
    # "Two to four pm" shares its "pm", and "eleven to one pm" does not.
    half = said["first_half"] or (said["last_half"] if first % 12 <= last % 12 else None)
    return When(
        clock=_on_clock(first, int(said["first_minute"] or 0), half),
        deadline=None
        if " or " in said[0]
        else _on_clock(last, int(said["last_minute"] or 0), said["last_half"]),
    )


def _period(said: Match, today: date) -> When:
    name = said["name"] or "night"
    part = {"later": "late"}.get(said["part"], said["part"])
    days = Days(today, today) if "this " in said[0] or "tonight" in said[0] else None
    return When(days=days, period=PERIODS.get(f"{part} {name}") or PERIODS[name])


def _delay(said: Match, _: date) -> When | None:
    count = int(said["count"]) if said["count"].isdigit() else 1
    unit = said.groupdict().get("unit") or "minute"
    minutes = count * (60 if unit == "hour" else 1) + int(said.groupdict().get("extra") or 0)
    return When(delay=timedelta(minutes=minutes)) if minutes > 1 else None


@cache
def _zones_by_place() -> dict[str, str]:
    zones = zones_by_name()
    cities = {
        name.rpartition("/")[2].replace("_", " "): zones[name]
        for name in sorted(zones)
        if "/" in name
    }
    places = {place: zones[zone] for zone, names in _PLACES.items() for place in names.split()}
    return cities | places | COMMON_NAMES


def _zone(said: Match, _: date) -> When | None:
    zone = _zones_by_place().get(said[1])
    return When(zone=zone) if zone else None


def _range_end(name: str) -> str:
    return (
        rf"(?P<{name}>{_HOUR}|noon)(?:[: ](?P<{name}_minute>[0-5]\d))? (?:oclock )?"
        rf"(?P<{name}_half>[ap]m )?"
    )


_ABOUT = r"(?:about |around |like |maybe |say |just |roughly )*"
_WAIT = (
    rf"(?:in|within|give (?:me|it|us|him|her)|wait|for|after|need) {_ABOUT}"
    r"(?:another |the next (?=\d))?"
)
_LENGTH = (
    r"(?P<count>an?|another|the next|\d{1,3}) (?:(?:or |to )?\d\d? )?(?:more )?"
    r"(?P<unit>minute|hour) (?:and (?P<extra>\d\d) (?:minute )?)?(?!ago)(?:or (?:so|\d) )?"
)

# Tried in order at each word, as the rules for days are.
HOUR_RULES: list[tuple[str, Callable[[Match, date], When | None]]] = [
    (
        r"(?:a )?(?P<minutes>half|quarter|5|10|20|25) (?:minute )?"
        r"(?P<way>past|after|before|(?<!between 10 )(?<!from 10 )(?:to|until)|(?<=quarter )of) "
        rf"(?P<hour>{_HOUR}|noon) (?!minute|hour|day|week)(?P<half>[ap]m )?",
        _past_or_to,
    ),
    (rf"(?P<minutes>half)(?P<way>) (?P<hour>{_HOUR}) (?P<half>[ap]m )?", _past_or_to),
    (
        rf"(?:{_WAIT}|(?<=, )|^|(?<=maybe )|(?<=about )|(?<=it )|(?<=say )|(?<=back )){_LENGTH}",
        _delay,
    ),
    (rf"{_LENGTH}(?:from now|time) ", _delay),
    (rf"(?:in|give me) {_ABOUT}(?P<count>5|[1-4][05]) (?=,|$|and |or so|okay|please|i )", _delay),
    (rf"between {_range_end('first')}and {_range_end('last')}{_NOT_A_TIME}", _range),
    (rf"{_range_end('first')}(?:to|until|or) {_range_end('last')}{_NOT_A_TIME}", _range),
    (r"noon (?:ish )?", lambda *_: When(clock=Clock(12, 0, True))),
    (
        r"(?:(?<=at )|(?<=around )|(?<=after ))(1?\d)([0-5][05]) ([ap]m )?" + _NOT_A_TIME,
        _typed_clock,
    ),
    (_CLOCK, _clock),
    (
        r"(?:(?P<part>early|mid|late|later) )?(?:on )?(?:in |at )?(?:the |this )?"
        rf"(?:(?P<name>{'|'.join(PERIODS)})|tonight) ",
        _period,
    ),
    (r"(?:my|local) time |(?<=\d )for me ", lambda *_: When(zone=OWN_ZONE)),
    (r"(?<!for )your time ", lambda *_: When(zone=UNKNOWN_ZONE)),
    (r"([a-z]+ [a-z]+) time ", _zone),
    (r"([a-z]{2,}) (?:standard |daylight )?time ", _zone),
    (r"(eastern|central|mountain|pacific|[ecmp][sd]?t|gmt|bst|cet) ", _zone),
]
