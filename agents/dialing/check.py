"""May this number be rung? docs/numbers.md has the table of reasons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from agents.dialing.history import History, PastCall, may_match
from agents.dialing.rules import CallingRules
from agents.dialing.zones import possible_zones
from schemas.numbers import REASONS, CitedCall, Dial, NumberCheck, Reason

UNREADABLE = NumberCheck(phone=None, allowed=False, reasons=["unreadable_number"])
_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class _Hold:
    reason: Reason
    calls: Sequence[PastCall] = ()
    # None where waiting will not help.
    until: datetime | None = None


def check(
    phone: str,
    dial: Dial,
    history: History,
    rules: CallingRules,
    at: datetime,
    *,
    behind: bool = False,
) -> NumberCheck:
    """`phone` is the dial's number in E.164. `at` moves only the clock: every known fact counts."""
    zones, at = possible_zones(phone, dial.timezone), at.astimezone(UTC)
    attempts = [call.ended_at for call in history.calls if call.outbound]

    holds = [hold for hold in _holds(dial, history, rules) if not hold.until or hold.until > at]
    if capping := rules.capping_attempts(phone, zones, attempts, at):
        first, last = capping[0], capping[-1]
        counted = [c for c in history.calls if c.outbound and first <= c.ended_at <= last]
        holds.append(_Hold("too_many_attempts", counted, at))
    if not rules.in_hours(phone, zones, at):
        holds.append(_Hold("quiet_hours", until=at))
    if behind:
        holds.append(_Hold("behind"))
    if not holds:
        return NumberCheck(phone=phone, allowed=True, reasons=[])

    ends = [hold.until for hold in holds if hold.until]
    waiting_helps = len(ends) == len(holds)
    free = _first_free(phone, zones, attempts, rules, max(ends)) if waiting_helps else None
    cited = {call.call_id: call for hold in holds for call in hold.calls}
    return NumberCheck(
        phone=phone,
        allowed=False,
        reasons=sorted({hold.reason for hold in holds}, key=REASONS.index),
        not_before=free and free.astimezone(ZoneInfo(zones[0])),
        calls=[
            CitedCall(call_id=call.call_id, headline=call.headline)
            for call in sorted(cited.values(), key=lambda call: (call.ended_at, call.call_id))
        ],
    )


def _holds(dial: Dial, history: History, rules: CallingRules) -> Iterator[_Hold]:
    """The reasons that come from the number's history, some of which may have run out."""
    if opt_outs := history.opt_outs():
        yield _Hold("opted_out", opt_outs)
    if history.listings():
        yield _Hold("listed")
    if wrong := history.wrong_numbers(dial.lead_id):
        yield _Hold("wrong_number", wrong)
    connected = max((call.ended_at for call in history.calls if call.connected), default=_NEVER)
    talked = max((call.ended_at for call in history.calls if call.reached_person), default=_NEVER)
    for call in history.calls:
        if call.headline == "invalid_number" and call.ended_at >= connected:
            yield _Hold("invalid_number", [call], call.ended_at + rules.invalid_number_for)
        if call.headline == "not_interested" and may_match(call.campaign_id, dial.campaign_id):
            yield _Hold("not_interested", [call], call.ended_at + rules.not_interested_for)
        if call.in_review:
            yield _Hold("in_review", [call])
        if call.holding_flags:
            yield _Hold("flagged", [call])
        # Only a later conversation overtakes a promise. A dial that rang out has changed nothing.
        if call.callback_at and call.ended_at >= talked:
            yield _Hold("callback_later", [call], call.callback_at)


def _first_free(
    phone: str,
    zones: Sequence[str],
    attempts: Sequence[datetime],
    rules: CallingRules,
    start: datetime,
) -> datetime | None:
    """The first time from `start` on that is both within hours and under the caps."""
    moment = start.astimezone(UTC)
    while True:
        under_caps = rules.next_under_caps(phone, zones, attempts, moment)
        opening = rules.next_in_hours(phone, zones, under_caps)
        if opening is None or opening == under_caps:
            return opening
        moment = opening
