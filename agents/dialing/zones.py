"""Time zones: the one that a lead list names, and those that a number may be in."""

from contextlib import suppress
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

import phonenumbers
from phonenumbers.timezone import time_zones_for_geographical_number, time_zones_for_number
from phonenumbers.tzdata import TIMEZONE_DATA, TIMEZONE_LONGEST_PREFIX

# What people and lead lists call a zone. "EST" means New York's time in summer too.
COMMON_NAMES = {
    name: zone
    for zone, names in {
        "America/New_York": "eastern, east coast, et, est, edt",
        "America/Chicago": "central, ct, cst, cdt",
        "America/Denver": "mountain, mt, mst, mdt",
        "America/Los_Angeles": "pacific, west coast, pt, pst, pdt",
        "America/Phoenix": "arizona",
        "America/Anchorage": "alaska, akst, akdt",
        "Pacific/Honolulu": "hawaii, hst",
        "America/Halifax": "atlantic",
        "Europe/London": "uk, british, bst",
        "Europe/Paris": "central european, cet, cest",
        "Australia/Sydney": "aest, aedt",
    }.items()
    for name in names.split(", ")
}
_MAIN_ZONES = frozenset(COMMON_NAMES.values())
_WHOLE_WORLD = ("UTC", "Pacific/Pago_Pago", "America/Chicago", "Asia/Dhaka", "Pacific/Kiritimati")
# As in +1415. This also tells a country's mobiles, which have all its zones, from its landlines.
_SHORTEST_AREA = 5


@cache
def zones_by_name() -> dict[str, str]:
    """Every IANA zone, by its name in lower case."""
    return {zone.lower(): zone for zone in available_timezones() - {"localtime", "Factory"}}


@cache
def zone_info(zone: str) -> ZoneInfo:
    """`ZoneInfo` itself remembers only eight, and a toll-free number may be in forty."""
    return ZoneInfo(zone)


def named_zone(name: str | None) -> str | None:
    """The IANA zone that "america/chicago", "CST" or "Central Time" names; else None."""
    if not name:
        return None
    plain = name.partition("(")[0].strip().lower()
    common = plain.removesuffix(" time").removesuffix(" standard").removesuffix(" daylight")
    return COMMON_NAMES.get(common) or zones_by_name().get(plain.replace(" ", "_"))


@lru_cache(maxsize=4096)
def zones_of_number(phone: str | None) -> tuple[str, ...]:
    """The IANA zones that an E.164 number may be in, best known first. Empty if none can be told.

    They say where the number was issued, which may not be where its owner is.
    """
    try:
        number = phonenumbers.parse(phone or "")
    except phonenumbers.NumberParseException:
        return ()
    zones = [zone for zone in time_zones_for_number(number) if zone.lower() in zones_by_name()]
    return tuple(sorted(zones, key=lambda zone: zone not in _MAIN_ZONES))


def callee_zones(phone: str | None, timezone: str | None) -> tuple[str, ...]:
    """The zone that was given for the callee, or else those of their number."""
    zone = named_zone(timezone)
    return (zone,) if zone else zones_of_number(phone)


def possible_zones(phone: str, timezone: str | None = None) -> tuple[str, ...]:
    """For calling hours, and never empty: a number that the tables do not know may be anywhere
    under its area code or country code."""
    if zones := callee_zones(phone, timezone):
        return zones
    with suppress(phonenumbers.NumberParseException):
        named = time_zones_for_geographical_number(phonenumbers.parse(phone))
        zones = tuple(zone for zone in named if zone.lower() in zones_by_name())
    return zones or _WHOLE_WORLD


def likeliest_zone(phone: str | None, timezone: str | None) -> str | None:
    """For telling a call's local hour. None if the number could be anywhere."""
    zones = possible_zones(phone or "", timezone)
    return None if zones == _WHOLE_WORLD else min(zones, key=lambda zone: zone not in _MAIN_ZONES)


def area_length(phone: str) -> int:
    """Numbers of one length that share this many first characters have the same possible zones,
    but for a few special ranges such as pagers. Finding the zones themselves is far slower.
    """
    for length in range(TIMEZONE_LONGEST_PREFIX + 1, _SHORTEST_AREA, -1):
        if phone[1:length] in TIMEZONE_DATA:
            return length
    return _SHORTEST_AREA
