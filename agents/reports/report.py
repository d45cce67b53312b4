"""From counts to the report."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from agents.reports.caller_ids import Day, drops
from agents.reports.differences import standing, unlike_lists, verdict
from agents.reports.tallies import Tally, with_rates
from schemas.report import Report, ReportRequest

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_OF_THE_AGENT = ("agent_version", "agent_id")


@dataclass(frozen=True, slots=True)
class Counts:
    calls: int
    groups: int
    # Of the largest groups.
    tallies: Sequence[Tally]
    days_by_caller_id: Mapping[str, Sequence[Day]]


def write_report(request: ReportRequest, counts: Counts) -> Report:
    found = standing(counts.tallies)
    differences = {other.group: difference for other, difference in found.rivals} if found else {}
    of_the_agent = request.by in _OF_THE_AGENT
    return Report(
        **dict(request),
        calls=counts.calls,
        groups=[
            with_rates(tally).model_copy(update={"against_leader": differences.get(tally.group)})
            for tally in sorted(counts.tallies, key=_natural_order)
        ],
        groups_left_out=counts.groups - len(counts.tallies),
        leader=found.leader.group if found else None,
        different=any(difference.real for difference in differences.values()),
        verdict=verdict(found, request.by),
        warnings=list(unlike_lists(found, agent_decides_key=of_the_agent)) if found else [],
        caller_id_drops=drops(counts.days_by_caller_id),
    )


def _natural_order(tally: Tally) -> tuple[bool, int, str]:
    """Version 9 before version 10, Monday before Friday, and calls with no value last."""
    name = tally.group or ""
    weekday = WEEKDAYS.index(name) if name in WEEKDAYS else -1
    return tally.group is None, weekday, re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
