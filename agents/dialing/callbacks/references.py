"""Times that are given by way of another: "same time", "an hour later", "at half past"."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

from agents.dialing.callbacks.mentions import Mention
from agents.dialing.callbacks.when import Clock, Days, When
from agents.dialing.callbacks.words import PlainText

_SAME_TIME = re.compile(r"\b(?:(?P<now>this)|same) time ")
_DAY_AFTER = re.compile(r"\b(?:day after (?!tomorrow)|next day |following day )")
_MOVED = re.compile(r"\b(?P<count>an|\d\d?) (?P<unit>hour|minute) (?P<way>later|earlier) ")
_MINUTES_PAST = {"top": 0, "quarter past": 15, "half past": 30, "quarter to": 45}
_PAST_THE_HOUR = re.compile(
    r"\b(?:top of the hour|on the hour|at (?:a )?(quarter past|half past|quarter to)) "
)
# Each of the patterns above holds one of these words, which most turns lack.
_ANY_REFERENCE = re.compile("time|day|hour|minute|past|quarter")


def referred_to(plain: PlainText, earlier: When, said: When, now: datetime) -> Mention | None:
    """What such words add to the time `said`. `earlier` was named before them."""
    if not _ANY_REFERENCE.search(plain.text):
        return None
    today = now.date()
    when = When()
    if (found := _MOVED.search(plain.text)) and earlier.clock and (window := earlier.window(now)):
        count = 1 if found["count"] == "an" else int(found["count"])
        minutes = count * (60 if found["unit"] == "hour" else 1)
        at = window.not_before + timedelta(minutes=minutes if found["way"] == "later" else -minutes)
        when = When(days=Days(at.date(), at.date()), clock=Clock(at.hour, at.minute, True))
        return Mention(when, *found.span(), quote=plain.quote(*found.span()))

    if (found := _PAST_THE_HOUR.search(plain.text)) and not said.parts:
        at = now.replace(minute=_MINUTES_PAST[found[1] or "top"], second=0)
        at += timedelta(hours=at <= now)
        when = When(days=Days(at.date(), at.date()), clock=Clock(at.hour, at.minute, True))
        return Mention(when, *found.span(), quote=plain.quote(*found.span()))

    days = said.dates(today)
    if (found := _DAY_AFTER.search(plain.text)) and (before := earlier.dates(today)):
        day = before.last + timedelta(days=1)
        when = When(days=(days := Days(day, day)))
    if days and (same := _SAME_TIME.search(plain.text)):
        found = found or same
        if earlier.has_hour and not same["now"]:
            when = replace(earlier, days=when.days, weekday=None)
        elif not said.has_hour:
            when = replace(when, clock=Clock(now.hour, now.minute, True))
        if days.first != days.last:  # "same time next week"
            weekday = (earlier.dates(today) or Days(today, today)).first.weekday()
            when = replace(when, weekday=weekday)
    if not (found and when.parts):
        return None
    return Mention(when, *found.span(), quote=plain.quote(*found.span()))
