"""When to ring back, from what was said, the end of the call and the callee's zone."""

from collections.abc import Collection
from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo

from agents.dialing.callbacks.agreement import Agreement, find_agreement, may_set_later_call
from agents.dialing.callbacks.hours import OWN_ZONE, UNKNOWN_ZONE
from agents.dialing.callbacks.mentions import Mention, find_mentions
from agents.dialing.callbacks.when import When, Window
from agents.dialing.callbacks.words import PlainText
from agents.dialing.zones import callee_zones
from schemas.call import CallFacts
from schemas.disposition import Callback

__all__ = ["schedule_callback"]

# A number that may be in more zones than this, such as a toll-free one, tells us no zone.
_MOST_OFFSETS = 2
# With no reader to vouch for it, a time counts only if the call ended on it.
_CLOSING_TURNS = 5
# Stands in for the end of a call that has none, so that its words can still be found.
_ANY_MOMENT = datetime(2000, 1, 3, tzinfo=UTC)
# ZoneInfo itself keeps only the last eight, and reads any other from disk again.
_zone = cache(ZoneInfo)


def schedule_callback(
    call: CallFacts,
    heard: Callback | None = None,
    answered: Callback | None = None,
    evidence: Collection[int] = (),
) -> Callback | None:
    """The callback with its words and times. It depends on the call alone, never on the clock.

    `heard` is a local reader's callback, `answered` the hosted model's, and `evidence` the turns
    in which any reader found one. With none of them, only a time that was plainly set for a later
    call makes a callback.
    """
    found = bool(heard or answered or evidence)
    turns = call.turns if found else call.turns[-_CLOSING_TURNS:]
    if not found and not may_set_later_call(turns):
        return None
    zones = [_zone(zone) for zone in callee_zones(call.phone, call.timezone)]
    ended = (call.ended_at or _ANY_MOMENT).replace(microsecond=0)
    now = ended.astimezone(zones[0] if zones else UTC)
    agreed = find_agreement(turns, now, evidence)
    if answered and answered.when:
        agreed = _with_models_words(agreed, answered.when, now)
    timed = bool(agreed.when.parts - {"zone"})
    if not (found or (timed and agreed.explicit)):
        return None

    if agreed.when.zone not in (None, OWN_ZONE):
        zones = [] if agreed.when.zone == UNKNOWN_ZONE else [_zone(agreed.when.zone or "")]
    # One zone for each offset, since London and Jersey are the same to a scheduler.
    zones = list({ended.astimezone(zone).utcoffset(): zone for zone in reversed(zones)}.values())
    window = _window(agreed.when, ended, zones) if call.ended_at else None
    return Callback(
        when=agreed.words if timed else _vague_words(heard, answered, now),
        other_number=any(each.other_number for each in (heard, answered) if each),
        not_before=window.not_before if window else None,
        not_after=window.not_after if window else None,
        zone=zones[0].key if window and len(zones) == 1 else None,
    )


def _with_models_words(agreed: Agreement, words: str, now: datetime) -> Agreement:
    """The hosted model read the whole call, so where its quote differs from ours, it wins."""
    quoted = Agreement()
    for mention in find_mentions(PlainText(words), now):
        if mention.stance != "refused" and not mention.is_alternative:
            quoted = quoted.amended(mention)
    source = Mention(quoted.when, 0, 0, quote=words)
    ours, theirs = agreed.when.dates(now.date()), quoted.when.dates(now.date())
    return (Agreement() if ours and theirs and ours != theirs else agreed).amended(source)


def _vague_words(heard: Callback | None, answered: Callback | None, now: datetime) -> str | None:
    """Words such as "later". A local reader's that name a time were turned down in the call."""
    if answered and answered.when:
        return answered.when
    words = heard.when if heard else None
    return words if words and not find_mentions(PlainText(words), now) else None


def _window(when: When, ended: datetime, zones: list[ZoneInfo]) -> Window | None:
    """The window that is right in every zone that the callee may be in."""
    if not 0 < len(zones) <= _MOST_OFFSETS:
        return when.window(ended.astimezone(UTC)) if when.delay else None
    windows = [window for zone in zones if (window := when.window(ended.astimezone(zone)))]
    if not windows:
        return None
    start = max(window.not_before for window in windows)
    end = min((window.not_after for window in windows if window.not_after), default=None)
    return Window(_fixed(start), _fixed(end) if end and end > start else None)


def _fixed(moment: datetime) -> datetime:
    """With a plain offset, as it is once stored, so that it compares equal to its stored self."""
    return datetime.fromisoformat(moment.isoformat())
