"""Calling hours and attempt caps, with their exceptions. docs/numbers.md has the file's format."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field, PlainValidator, StringConstraints, ValidationError

from agents.dialing.zones import zone_info
from schemas.base import BadRecord, Contract

# A provider's clock may run a little ahead of ours, but a call dated next year is no attempt yet.
_CLOCK_SKEW = timedelta(minutes=10)
# Hours that do not open within this time are taken never to open.
_HORIZON = timedelta(days=60)
_DAY = timedelta(days=1)

Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)


@dataclass(frozen=True, slots=True)
class Hours:
    """Times since local midnight. A call may start at `opens`, and not at `closes`."""

    opens: timedelta
    closes: timedelta


@dataclass(frozen=True, slots=True)
class Cap:
    attempts: int
    period: timedelta


def read_hours(text: object) -> Hours:
    """From "08:00-21:00", or "closed"."""
    if isinstance(text, Hours):
        return text
    if text == "closed":
        return Hours(timedelta(), timedelta())
    if found := re.fullmatch(r"(\d\d?):([0-5]\d) ?- ?(\d\d?):([0-5]\d)", str(text).strip()):
        opens, closes = (timedelta(hours=int(found[n]), minutes=int(found[n + 1])) for n in (1, 3))
        if opens < closes <= _DAY:
            return Hours(opens, closes)
    raise ValueError("write hours within one day, such as 08:00-21:00, or `closed`")


def read_caps(text: object) -> tuple[Cap, ...]:
    """From "3/24h,7/7d", or "none"."""
    if isinstance(text, tuple):
        return text
    if text == "none":
        return ()
    caps = []
    for part in str(text).split(","):
        if not (found := re.fullmatch(r"([1-9]\d{0,5})/([1-9]\d{0,3})([hd])", part.strip())):
            raise ValueError("write caps such as 3/24h,7/7d, or `none`")
        unit = _DAY if found[3] == "d" else timedelta(hours=1)
        caps.append(Cap(int(found[1]), int(found[2]) * unit))
    return tuple(caps)


HoursText = Annotated[Hours, PlainValidator(read_hours)]
CapsText = Annotated[tuple[Cap, ...], PlainValidator(read_caps)]
_AreaCode = Annotated[int, Field(ge=200, le=999)]
_Prefix = Annotated[str, StringConstraints(pattern=r"^\+[0-9]+$")]
_DayName = Annotated[Weekday, BeforeValidator(lambda name: str(name).lower()[:3])]


class CallingException(Contract, extra="forbid"):
    """Other hours or caps for some numbers or days. A condition that is left out matches all."""

    name: str = ""
    area_codes: tuple[_AreaCode, ...] = ()
    prefixes: tuple[_Prefix, ...] = ()
    days: frozenset[_DayName] = frozenset()
    dates: frozenset[date] = frozenset()
    hours: HoursText | None = None
    caps: CapsText | None = None

    @cached_property
    def starts(self) -> tuple[str, ...]:
        return (*(f"+1{code}" for code in self.area_codes), *self.prefixes) or ("",)

    def covers_number(self, phone: str) -> bool:
        return phone.startswith(self.starts)

    def covers(self, phone: str, day: date) -> bool:
        every_day = not (self.days or self.dates)
        this_day = every_day or _WEEKDAYS[day.weekday()] in self.days or day in self.dates
        return this_day and self.covers_number(phone)


class _ExceptionsFile(Contract, extra="forbid"):
    exception: tuple[CallingException, ...] = ()


def read_exceptions(toml: str) -> tuple[CallingException, ...]:
    try:
        return _ExceptionsFile.model_validate(tomllib.loads(toml)).exception
    except ValidationError as error:
        raise BadRecord.from_validation(error) from None


DEFAULT_HOURS = read_hours("08:00-21:00")
DEFAULT_CAPS = read_caps("3/24h,7/7d")


@dataclass(frozen=True, slots=True)
class CallingRules:
    """`zones` are the IANA zones that the callee may be in; a rule must be met in all of them."""

    hours: Hours = DEFAULT_HOURS
    caps: tuple[Cap, ...] = DEFAULT_CAPS
    # Where several match, the last one wins.
    exceptions: tuple[CallingException, ...] = ()
    not_interested_for: timedelta = timedelta(days=90)
    invalid_number_for: timedelta = timedelta(days=90)

    @property
    def all_caps(self) -> tuple[Cap, ...]:
        """Every cap that holds for some number on some day."""
        special = (cap for exception in self.exceptions for cap in exception.caps or ())
        return tuple(dict.fromkeys((*self.caps, *special)))

    @property
    def longest_prefix(self) -> int:
        """Numbers that share this many first characters are in the same `group`."""
        return max((len(start) for e in self.exceptions for start in e.starts), default=0)

    def group(self, phone: str) -> tuple[bool, ...]:
        """Equal for numbers that have the same hours and caps."""
        return tuple(exception.covers_number(phone) for exception in self.exceptions)

    def spans(self, phone: str, zone: str, day: date) -> tuple[datetime, datetime]:
        """When calling opens and closes on this local day, in UTC. They are equal if closed."""
        given = [e.hours for e in self.exceptions if e.hours and e.covers(phone, day)]
        hours = given[-1] if given else self.hours
        return _local(day, zone, hours.opens), _local(day, zone, hours.closes)

    def in_hours(self, phone: str, zones: Sequence[str], moment: datetime) -> bool:
        spans = (self.spans(phone, zone, _day(moment, zone)) for zone in zones)
        return all(opens <= moment < closes for opens, closes in spans)

    def next_in_hours(self, phone: str, zones: Sequence[str], moment: datetime) -> datetime | None:
        """`moment` itself if it is within calling hours; None if the zones never agree."""
        limit = moment + _HORIZON
        while moment < limit:
            latest = max(self._opening(phone, zone, moment) for zone in zones)
            if latest == moment:
                return moment
            moment = latest
        return None

    def caps_at(self, phone: str, zones: Sequence[str], moment: datetime) -> list[Cap]:
        caps: list[Cap] = []
        for day in {_day(moment, zone) for zone in zones}:
            given = [e.caps for e in self.exceptions if e.caps is not None and e.covers(phone, day)]
            caps += given[-1] if given else self.caps
        return caps

    def capping_attempts(
        self, phone: str, zones: Sequence[str], attempts: Iterable[datetime], moment: datetime
    ) -> list[datetime]:
        """The earlier attempts that put one more at `moment` past a cap; empty if none is full."""
        full = self._full_caps(phone, zones, sorted(attempts), moment)
        return max((counted for _, counted in full), key=len, default=[])

    def next_under_caps(
        self, phone: str, zones: Sequence[str], attempts: Iterable[datetime], moment: datetime
    ) -> datetime:
        """`moment` itself if no cap is full then."""
        attempts = sorted(attempts)
        while full := list(self._full_caps(phone, zones, attempts, moment)):
            freed = max(counted[-cap.attempts] + cap.period for cap, counted in full)
            # Another day may have other caps.
            midnights = (_local(_day(moment, zone) + _DAY, zone) for zone in zones)
            moment = min(freed, *midnights) if self.exceptions else freed
        return moment

    def _full_caps(
        self, phone: str, zones: Sequence[str], attempts: Sequence[datetime], moment: datetime
    ) -> Iterator[tuple[Cap, list[datetime]]]:
        if not attempts:
            return
        for cap in self.caps_at(phone, zones, moment):
            counted = [at for at in attempts if -_CLOCK_SKEW <= moment - at < cap.period]
            if len(counted) >= cap.attempts:
                yield cap, counted

    def _opening(self, phone: str, zone: str, moment: datetime) -> datetime:
        """The first time from `moment` on that is within hours in this zone, or the horizon."""
        today = _day(moment, zone)
        for day in (today + n * _DAY for n in range(_HORIZON.days)):
            opens, closes = self.spans(phone, zone, day)
            if max(moment, opens) < closes:
                return max(moment, opens)
        return moment + _HORIZON


def _day(moment: datetime, zone: str) -> date:
    return moment.astimezone(zone_info(zone)).date()


def _local(day: date, zone: str, since_midnight: timedelta = timedelta()) -> datetime:
    """A time by the wall clock, in UTC, where arithmetic is not upset by daylight saving."""
    return (datetime.combine(day, time(), zone_info(zone)) + since_midnight).astimezone(UTC)
