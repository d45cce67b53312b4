"""A time as people give it, in parts, and the instants that it comes to."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

# A day that is named with no hour starts here, so that no scheduler rings at midnight.
DAY_STARTS = time(9)
# "Later today", and "this afternoon" said in the afternoon, mean no sooner than this.
_LATER = timedelta(hours=1)
_DAY = timedelta(days=1)


class Days(NamedTuple):
    first: date
    last: date

    def on(self, weekday: int) -> date | None:
        day = self.first + timedelta(days=(weekday - self.first.weekday()) % 7)
        return day if day <= self.last else None


class Clock(NamedTuple):
    hour: int
    minute: int = 0
    # False for a bare "seven", which may be in the morning or the evening.
    is_24_hour: bool = False


class Period(NamedTuple):
    """A part of the day, such as the morning."""

    start: time
    end: time | None = None


class Window(NamedTuple):
    not_before: datetime
    not_after: datetime | None


@dataclass(frozen=True, slots=True)
class When:
    days: Days | None = None
    weekday: int | None = None
    period: Period | None = None
    clock: Clock | None = None
    # The latest time of day: "before five".
    deadline: Clock | None = None
    # From the end of the call: "in twenty minutes".
    delay: timedelta | None = None
    zone: str | None = None

    @property
    def parts(self) -> set[str]:
        return {part for part in self.__match_args__ if getattr(self, part) is not None}

    @property
    def has_day(self) -> bool:
        return self.days is not None or self.weekday is not None

    @property
    def has_hour(self) -> bool:
        return bool(self.period or self.clock or self.deadline)

    def only_day(self) -> "When":
        return When(days=self.days, weekday=self.weekday)

    def dates(self, today: date) -> Days | None:
        if self.weekday is None:
            return self.days
        coming = Days(today + _DAY, today + 7 * _DAY)
        day = (self.days or coming).on(self.weekday)
        return Days(day, day) if day else self.days

    def amended(self, new: "When") -> "When":
        """With the parts of `new`, and without those of its own that they contradict."""
        if new.delay:
            return new
        kept = replace(self, delay=None) if new.has_day or new.has_hour else self
        days, weekday = new.days or self.days, self.weekday if new.weekday is None else new.weekday
        if days and weekday is not None and not days.on(weekday):
            kept = replace(kept, days=None, weekday=None)
        if new.days and new.days.first != new.days.last and new.weekday is None:
            kept = replace(kept, clock=None, deadline=None) if self.has_day else kept
        if new.period and kept.period and new.period != kept.period:
            kept = replace(kept, clock=None, deadline=None)
        if new.period and kept.clock and not _may_be_in(kept.clock, new.period):
            kept = replace(kept, clock=None)
        if new.clock and kept.clock:
            kept = replace(kept, deadline=None)
        if new.clock and kept.period and not _may_be_in(new.clock, kept.period):
            kept = replace(kept, period=None)
        return replace(kept, **{part: getattr(new, part) for part in new.parts})

    def window(self, now: datetime) -> Window | None:
        """`now` is the end of the call, in the callee's zone. None for a time that has passed."""
        if self.delay:
            # In UTC, since an hour's wait is an hour even when the clocks change.
            return Window((now.astimezone(UTC) + self.delay).astimezone(now.tzinfo), None)
        today = now.date()
        if days := self.dates(today):
            return self._on(days, now)
        if not self.has_hour:
            return None
        tomorrow = Days(today + _DAY, today + _DAY)
        window = self._on(Days(today, today), now)
        # "In the morning", said in the morning, is tomorrow's.
        begun = self.period and not self.clock and self.period.start <= now.time()
        if begun and window and (now.hour < 12 or window.not_before == now):
            window = None
        return window or self._on(tomorrow, now)

    def _on(self, days: Days, now: datetime) -> Window | None:
        def at(hour: time) -> datetime:
            return datetime.combine(days.first, hour, now.tzinfo)

        end = None
        if self.deadline:
            end = at(_time_of(self.deadline, self.period))
        elif self.period and self.period.end and not self.clock:
            end = at(self.period.end)
        elif not self.clock:
            end = datetime.combine(days.last + _DAY, time(), now.tzinfo)

        if self.clock:
            start = at(_time_of(self.clock, self.period))
            # "At eight", said at noon, is this evening. "At ten" is tomorrow, unless told "today".
            evening = self.has_day or self.clock.hour <= 8
            if start <= now and start.hour < 12 and evening and not self._is_sure_of_half():
                start += timedelta(hours=12)
            if end and end <= start:
                end += timedelta(hours=12)
        else:
            start = at(self.period.start if self.period else DAY_STARTS)
            if end and end <= start:
                start = end - _LATER
            if start <= now:
                start = now if self.deadline or (end and now + _LATER >= end) else now + _LATER
        if start < now or (end and end <= start):
            return None
        return Window(start, end)

    def _is_sure_of_half(self) -> bool:
        return bool(self.period or (self.clock and self.clock.is_24_hour))


def _time_of(clock: Clock, period: Period | None) -> time:
    """A bare hour is taken within calling hours: 8 to 11 in the morning, and 12 to 7 after noon."""
    if clock.is_24_hour:
        return time(clock.hour, clock.minute)
    afternoon = period.start.hour >= 12 and clock.hour != 11 if period else clock.hour < 8
    return time(clock.hour % 12 + 12 * (afternoon or clock.hour == 12), clock.minute)


def _may_be_in(clock: Clock, period: Period) -> bool:
    hour = _time_of(clock, period).hour
    return period.start.hour - 3 <= hour <= (period.end.hour + 3 if period.end else 22)
