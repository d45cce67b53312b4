"""Optional fields, read with tolerance: one that is malformed is None and does not cost a call."""

import re
from collections.abc import Container
from datetime import UTC, datetime, timedelta
from typing import Any

Json = dict[str, Any]

# Epoch seconds of the years 2000 and 2100. Outside them a time is a placeholder or a fault.
_EARLIEST, _LATEST = 946_684_800, 4_102_444_800
_LONGEST_CALL_S = 7 * 24 * 3600
_DEAREST_CALL_USD = 100_000

_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "on", "success", "successful", "pass"), True),
    **dict.fromkeys(
        ("false", "f", "no", "n", "0", "off", "failure", "unsuccessful", "fail"), False
    ),
}
# Lower-case words joined up, with no number longer than a SIP status.
_CODE = re.compile(r"(?=.*[_-])(?!.*\d{4})[a-z][a-z0-9_.-]{2,159}")


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text(value: object) -> str:
    """A string, or the digits of a number, that any later stage can encode. Otherwise empty."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, bool) or not isinstance(value, (int, float)) or not abs(value) < 1e30:
        return ""
    return str(int(value) if value == int(value) else value)


def word(value: object) -> str:
    """The value of an enum, for looking up."""
    return value.strip().lower() if isinstance(value, str) else ""


def code(reason: str, known: Container[str] = ()) -> str | None:
    """An end reason that may pass redaction: one that we know, or a new one shaped like a code."""
    return reason if reason in known or (len(reason) <= 160 and _CODE.fullmatch(reason)) else None


def flag(value: object) -> bool | None:
    return value if isinstance(value, bool) else _FLAGS.get(word(text(value)))


def number(value: object) -> float | None:
    if isinstance(value, float):
        return value
    if isinstance(value, bool) or not isinstance(value, (int, str)):
        return None
    try:
        return float(value)
    except (ValueError, OverflowError):
        return None


def seconds(value: object, *, unit_s: float = 1.0) -> float | None:
    """A duration, or a time within a call."""
    amount = number(value)
    if amount is None or not 0 <= amount * unit_s <= _LONGEST_CALL_S:
        return None
    return round(amount * unit_s, 3)


def dollars(value: object, *, unit_usd: float = 1.0) -> float | None:
    amount = number(value)
    if amount is None or not 0 <= amount * unit_usd <= _DEAREST_CALL_USD:
        return None
    return round(amount * unit_usd, 6)


def moment(value: object) -> datetime | None:
    """A time in UTC from epoch seconds, epoch milliseconds or ISO 8601 (UTC if it has no zone)."""
    epoch = number(value)
    if epoch is None:
        try:
            parsed = datetime.fromisoformat(text(value).strip().upper())
        except ValueError:
            return None
        epoch = parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    elif epoch > _LATEST:
        epoch /= 1000
    return datetime.fromtimestamp(epoch, UTC) if _EARLIEST <= epoch <= _LATEST else None


def between(start: datetime | None, end: datetime | None) -> float | None:
    return seconds((end - start).total_seconds()) if start and end else None


def after(start: datetime | None, duration_s: float | None) -> datetime | None:
    return start + timedelta(seconds=duration_s or 0) if start else None
