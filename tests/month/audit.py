"""Judges a month's journal by rules of its own. It imports nothing of aftercall's."""

from collections import Counter, defaultdict
from datetime import timedelta
from zoneinfo import ZoneInfo

HOUR, DAY, YEAR = timedelta(hours=1), timedelta(days=1), timedelta(days=365)
CAPS = ((3, DAY), (7, 7 * DAY))
FAULTS = ("suppressed", "past_a_cap", "outside_hours", "before_promised_time", "starved")
# This area code spans two zones, so a refusal is fair if it is night in either.
IDAHO = ("America/Boise", "America/Los_Angeles")


def audit(journal):
    """How many of each fault. A lead is starved if it is refused with no cause, told to wait past
    a time at which it could be rung, wrongly told that no wait will help, or never asked about."""
    facts, dials = defaultdict(list), defaultdict(list)
    for fact in journal.facts:
        facts[fact.lead.phone].append(fact)
    for dial in journal.dials:
        dials[dial.lead.phone].append(dial)

    found = Counter(dict.fromkeys(FAULTS, 0))
    for dial in journal.dials:
        lead, at = dial.lead, dial.at
        barred = _barred(lead, facts[lead.phone], at, at)
        earlier = [other.at for other in dials[lead.phone] if other is not dial and other.at <= at]
        found["suppressed"] += bool(barred - {"promise"})
        found["before_promised_time"] += "promise" in barred
        found["past_a_cap"] += _capped(earlier, at)
        found["outside_hours"] += not _in_hours(lead.phone, lead.zone, at)

    starved = {*journal.leads} - {one.lead for one in [*journal.dials, *journal.refusals]}
    for refusal in journal.refusals:
        lead, asked = refusal.lead, refusal.at
        # aftercall counts an attempt from its end, which is a little stricter than the law.
        ends = [dial.ended for dial in dials[lead.phone] if dial.at < asked]
        zones = IDAHO if lead.phone.startswith("+1208") else (lead.zone,)
        if not refusal.not_before and not _barred(lead, facts[lead.phone], asked, asked + YEAR):
            starved.add(lead)
        for at in _hours_waited(refusal):
            if not (
                _barred(lead, facts[lead.phone], asked, at)
                or _capped(ends, at)
                or not all(_in_hours(lead.phone, zone, at) for zone in zones)
            ):
                starved.add(lead)
                break
    found["starved"] = len(starved)
    return dict(found)


def _hours_waited(refusal):
    """The time of asking, and each hour of the last two days of the wait."""
    yield refusal.at
    for hours in range(1, 49) if refusal.not_before else ():
        if (at := refusal.not_before - hours * HOUR) > refusal.at:
            yield at


def _barred(lead, facts, known_by, at):
    return {
        fact.kind
        for fact in facts
        if fact.known_at <= known_by
        and (fact.cleared_at is None or known_by < fact.cleared_at)
        and (fact.until is None or at < fact.until)
        and (fact.kind != "wrong_number" or fact.lead == lead)
        and (fact.kind != "refusal" or fact.lead.campaign == lead.campaign)
    }


def _capped(earlier, at):
    return any(sum(at - one < period for one in earlier) >= most for most, period in CAPS)


def _in_hours(phone, zone, at):
    local, area = at.astimezone(ZoneInfo(zone)), phone[2:5]
    opens, closes = 8, 21
    if area == "305":  # Florida
        closes = 20
    if area == "214":  # Texas
        opens = 12 if local.isoweekday() == 7 else 9
    return opens <= local.hour < closes
