"""The audit that ends every drill: calls, events, the gauge, the list and the model's bill."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, fields
from itertools import pairwise

# An answer sent this shortly before its worker's kill may not have been stored yet, and a request
# that the stand-in reads this shortly after it was already on its way.
STORING_S = 1.0


@dataclass
class Audit:
    calls: int
    events: int
    dead_letters: int
    model_requests: int
    model_failures: int
    asked_again_after_a_kill: int
    # Webhooks that got a 503.
    refused: int
    # All of these must be zero.
    lost: int
    gauge_off_by: int
    conflicting_events: int
    tables_differ: int
    reviews_undone: int
    asked_again_needlessly: int
    undelivered: int
    wrong_checks: int

    @property
    def broken(self):
        names = [field.name for field in fields(self)]
        return {n: getattr(self, n) for n in names[names.index("lost") :] if getattr(self, n)}


def audit(
    *,
    accepted,
    refused,
    reviewed,
    events,
    dead_letters,
    gauge,
    stored,
    answered,
    kills,
    undelivered,
    wrong_answers,
):
    """`events` are raw, from the outbox; `stored` is each call's event as Redis has it."""
    by_name, by_call = defaultdict(set), defaultdict(dict)
    for raw in events:
        event = json.loads(raw)
        revision = event["data"]["revision"]
        by_name[event["id"]].add(raw)
        by_name[event["subject"], revision].add(raw)
        by_call[event["subject"]][revision] = event
    latest = {call_id: revisions[max(revisions)] for call_id, revisions in by_call.items()}

    parties = Counter(
        _value(event, "d2Party") or "UNRECORDED"
        for event in latest.values()
        if _value(event, "d1Connection") == "HUMAN"
    )
    repeats = [first for requests in answered.values() for first, _ in pairwise(sorted(requests))]
    excused = sum(
        sender in kills and began - STORING_S <= kills[sender] <= ended + STORING_S
        for began, ended, sender in repeats
    )
    data = [event["data"] for event in latest.values()]
    opted_out = {one["phone"] for one in data if one["headline"] == "do_not_call"}
    assert opted_out, "the workload has no opt-out to check"
    return Audit(
        calls=len(accepted),
        events=len(events),
        dead_letters=dead_letters,
        model_requests=sum(map(len, answered.values())),
        model_failures=sum(e["data"]["extraction"]["status"] == "failed" for e in latest.values()),
        asked_again_after_a_kill=excused,
        refused=refused,
        lost=len(set(accepted) - latest.keys()),
        gauge_off_by=sum(abs(parties[party] - gauge.get(party, 0)) for party in {*parties, *gauge}),
        conflicting_events=sum(len(different) > 1 for different in by_name.values()),
        tables_differ=sum(stored.get(call_id) != event for call_id, event in latest.items()),
        reviews_undone=sum(not _review_stands(by_call[call_id]) for call_id in reviewed),
        asked_again_needlessly=len(repeats) - excused,
        undelivered=undelivered,
        wrong_checks=wrong_answers(opted_out),
    )


def _value(event, dimension):
    return (event["data"]["disposition_vector"][dimension] or {}).get("value")


def _review_stands(revisions):
    """The last revision carries the review, as does every one after the first that did."""
    carried = [
        event["data"]["source"] == "reviewer" and _value(event, "d2Party") == "REASSIGNED"
        for _, event in sorted(revisions.items())
    ]
    return bool(carried) and carried[-1] and carried == sorted(carried)
