"""Templates, and the words and formats that they share. Nothing here marks text as safe."""

import re
import zlib
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from aftercall.web.console.browsing import has_red_flag
from aftercall.web.console.keys import KEYS, REACTIONS
from agents.resolution import WATERFALL
from schemas.disposition import VALUES

STATIC = Path(__file__).parent / "static"

_HIDDEN_SPACE = re.compile(r"^\s+|\s+$|\s{2,}|[^\S ]")

# Any other code reads well enough with its underscores taken out.
_WORDS = {
    "d1Connection": "Connection",
    "d2Party": "Party",
    "d3Interest": "Interest",
    "d4Outcome": "Outcome",
    "d5Compliance": "Compliance",
    "d6System": "System",
    "IVR": "IVR",
    "ivr": "IVR",
    "llm": "Hosted model",
    # Not "Needs review": a call keeps this headline after a reviewer has confirmed it.
    "needs_review": "No clear outcome",
    "opt_out_without_number": "Opt-out with no number",
    "back_after_opt_out": "Back after an opt-out",
    "flagged": "Holding flag",
    "reached": "Reached a person",
    "no_ai_disclosure": "No AI disclosure",
    "denied_being_ai": "Denied being an AI",
    "pitched_after_opt_out": "Pitched after an opt-out",
    "called_after_opt_out": "Called after an opt-out",
    "possible_opt_out": "Possible opt-out",
    "opt_out": "Opt-out",
    "after_opt_out": "After an opt-out",
    "followup": "Follow-up",
    "elevenlabs": "ElevenLabs",
    "elevenlabs_analysis": "ElevenLabs analysis",
}


def words(code: str | None) -> str:
    return _WORDS.get(code) or code.replace("_", " ").capitalize() if code else "None"


def link(path: str, /, **query: object) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


def _visible_spaces(name: str) -> str:
    """Shows the white space that a page would hide, so that two names never look the same."""
    return _HIDDEN_SPACE.sub(lambda spaces: "\u2423" * len(spaces[0]), name)


def _moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _local(time: datetime, zone: str | None) -> str:
    return f"{time.astimezone(ZoneInfo(zone) if zone else UTC):%a %d %b %Y, %H:%M %Z}"


def _ago(time: datetime, now: datetime) -> str:
    minutes = int((now - time).total_seconds() // 60)
    if not -1 <= minutes < 30 * 24 * 60:
        return _moment(time)
    if minutes >= 48 * 60:
        return f"{minutes // (24 * 60)} days ago"
    if minutes >= 60:
        return f"{minutes // 60} h ago"
    return f"{minutes} min ago" if minutes > 0 else "just now"


def _stopwatch(seconds: float | None) -> str:
    return "" if seconds is None else f"{int(seconds) // 60}:{int(seconds) % 60:02}"


_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
)
_templates.filters |= {
    "words": words,
    "visible_spaces": _visible_spaces,
    "moment": _moment,
    "local": _local,
    "ago": _ago,
    "stopwatch": _stopwatch,
    "number": "{:,}".format,
    "percent": lambda share, places=0: f"{share:.{places}%}",
    "points": lambda change: f"{change * 100:+.1f}",
    "usd": lambda amount, places=2: f"${amount:,.{places}f}",
}
_templates.globals |= {
    "link": link,
    # The id of a call's row in a list, which a link back to that list scrolls to.
    "row_id": lambda call_id: f"call-{zlib.crc32(call_id.encode()):x}",
    "has_red_flag": has_red_flag,
    "VALUES": VALUES,
    "WATERFALL": WATERFALL,
    "KEYS": KEYS,
    "REACTIONS": REACTIONS,
    # In the assets' addresses, so that no browser keeps an older release's.
    "ASSETS": zlib.crc32(b"".join(file.read_bytes() for file in sorted(STATIC.iterdir()))),
}


def render(template: str, status: int, /, **values: object) -> HTMLResponse:
    return HTMLResponse(_templates.get_template(template).render(values), status)
