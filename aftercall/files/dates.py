"""Dates as people and spreadsheets write them. One that could be two dates is never guessed."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser

from schemas.base import BadRecord
from schemas.providers.fields import moment, number

_YEAR_FIRST = re.compile(r"\d{4}\D")
_DOTTED = re.compile(r"\d{1,2}\.\d{1,2}\.\d{4}")
# A spreadsheet counts days from here. These counts are the years 2000 to 2099.
_SERIAL_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001
_SERIALS = (36_526, 73_050)
# Parsed against two defaults, a text that lacks its year, month or day gives two dates.
_DEFAULTS = (datetime(1904, 1, 1), datetime(1908, 3, 3))  # noqa: DTZ001


@dataclass(frozen=True, slots=True)
class Dates:
    zone: tzinfo = UTC
    order: str | None = None

    @classmethod
    def from_options(cls, timezone: str | None, date_order: str | None) -> "Dates":
        order = date_order.lower() if date_order else None
        if order not in ("mdy", "dmy", None):
            raise BadRecord("--date-order should be mdy or dmy")
        try:
            return cls(ZoneInfo(timezone) if timezone else UTC, order)
        except (KeyError, ValueError, OSError):
            raise BadRecord("--timezone should name a zone, such as America/Chicago") from None

    def read(self, field: str, written: str, *, usual_order: str | None = None) -> datetime:
        """`usual_order` is that of the program known to have written the file."""
        try:
            parsed = self._parse(written.strip(), usual_order)
            found = moment(parsed.replace(tzinfo=parsed.tzinfo or self.zone).isoformat())
        except BadRecord as error:
            raise BadRecord(f"{field}: {error}") from None
        except (ValueError, ArithmeticError):
            found = None
        if not found:
            raise BadRecord(f"{field}: should be a date and time, such as 2026-12-01 17:02")
        return found

    def _parse(self, written: str, usual_order: str | None) -> datetime:
        if len(written) > 64:
            raise ValueError
        if (count := number(written.replace(",", "."))) is not None:
            if _SERIALS[0] <= count <= _SERIALS[1]:
                return _SERIAL_ZERO + timedelta(seconds=round(count * 86_400))
            if "e" in written.lower():
                raise BadRecord("a spreadsheet has rounded this time; format the column as text")
            if epoch := moment(count):
                return epoch
        try:
            return datetime.fromisoformat(written)
        except ValueError:
            pass

        # dateutil takes "UTC+2" as POSIX does, two hours behind; people mean two hours ahead.
        written = re.sub(r"(?:UTC|GMT)(?=[+-]\d)", "", written)
        month_first = self._spelled(written, _DEFAULTS[0], dayfirst=False)
        if month_first != self._spelled(written, _DEFAULTS[1], dayfirst=False):
            raise ValueError
        if _YEAR_FIRST.match(written):
            return month_first
        day_first = self._spelled(written, _DEFAULTS[0], dayfirst=True)
        order = self.order or ("dmy" if _DOTTED.match(written) else usual_order)
        if day_first == month_first:
            # The file's other dates, those up to the 12th, would be misread in silence.
            leads = re.match(r"(\d\d)/", written)
            if order == "mdy" and leads and int(leads[1]) > 12:
                raise BadRecord("this date has the day first; pass --date-order dmy")
            return day_first
        if not order:
            raise BadRecord("the day and month could be either way; pass --date-order mdy or dmy")
        return day_first if order == "dmy" else month_first

    def _spelled(self, written: str, default: datetime, *, dayfirst: bool) -> datetime:
        return parser.parse(written, default=default, dayfirst=dayfirst, tzinfos=self._named_zone)

    def _named_zone(self, name: str | None, offset_s: int | None) -> tzinfo | int | None:
        if name and offset_s is None and self.zone is UTC:
            # CST is both Chicago and Shanghai.
            raise BadRecord("a zone's abbreviation is ambiguous; pass --timezone")
        return offset_s
