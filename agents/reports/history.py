"""What a call's record owes to other calls and to the calling rules.

It is worked out whenever the record is read, so a late call or a changed setting makes no revision.
`aftercall.commands.reports.counting` does the same in SQL, for many calls at once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from agents.dialing.rules import CallingRules
from agents.dialing.zones import possible_zones, zone_info
from schemas.call import CallFacts
from schemas.conduct import ConductFault
from schemas.record import CallRecord
from schemas.state import CallState

AFTER_OPT_OUT = "called_after_opt_out"
OUTSIDE_HOURS = "called_outside_hours"
TOO_OFTEN = "called_too_often"

LONGEST_CALL_S = 12 * 3600
_YEARS = range(2000, 3000)


@dataclass(frozen=True, slots=True)
class Earlier:
    """The attempts on a call's number before it, in order of their ends and then of their ids."""

    count: int
    # The ends of the last few: as many as the largest cap counts.
    latest: Sequence[datetime]


def is_attempt(call: CallFacts | CallRecord) -> bool:
    return call.mode == "real" and call.direction == "outbound" and call.phone is not None


def length_s(call: CallFacts | CallRecord) -> int | None:
    """Whole seconds from the call's start to its end. None if its end is missing or absurd."""
    if call.ended_at is None or call.ended_at.year not in _YEARS:
        return None
    return round(min(max(call.duration_s or 0, 0), LONGEST_CALL_S))


def largest_cap(rules: CallingRules) -> int:
    return max((cap.attempts for cap in rules.all_caps), default=0)


def with_history(
    state: CallState, earlier: Earlier | None, rules: CallingRules
) -> CallRecord | None:
    """The call's record, if it has one. `earlier` is None for a call that is not an attempt."""
    record = state.record()
    if record is None or state.resolved is None:
        return None
    faults = list(record.conduct)
    if record.after_opt_out and record.direction == "outbound":
        faults.append(ConductFault(name=AFTER_OPT_OUT, detail="The number had opted out before."))
    if earlier:
        faults += _against_rules(state.resolved.call, earlier, rules)
    attempt = earlier.count + 1 if earlier else None
    return record.model_copy(update={"conduct": faults, "attempt": attempt})


def _against_rules(
    call: CallFacts, earlier: Earlier, rules: CallingRules
) -> Iterator[ConductFault]:
    """A call with no end of its own is not judged: it could have been made at any time."""
    if not (call.phone and call.ended_at) or (length := length_s(call)) is None:
        return
    started = call.ended_at - timedelta(seconds=length)
    zones = possible_zones(call.phone, call.timezone)
    if closed := [zone for zone in zones if not rules.in_hours(call.phone, [zone], started)]:
        local = started.astimezone(zone_info(closed[0]))
        yield ConductFault(name=OUTSIDE_HOURS, detail=f"It began at {local:%a %H:%M}, {closed[0]}.")
    if counted := rules.capping_attempts(call.phone, zones, earlier.latest, started):
        detail = f"It followed {len(counted)} attempts since {min(counted):%Y-%m-%d %H:%M} UTC."
        yield ConductFault(name=TOO_OFTEN, detail=detail)
