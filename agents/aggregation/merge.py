"""Two tellings of one call become one, the same in either order of arrival."""

from datetime import datetime

from agents.resolution import Policy, resolve
from schemas.call import CallFacts, RedactedCall
from schemas.disposition import Disposition, Entry
from schemas.messages import Resolved


def merge_calls(stored: RedactedCall, incoming: RedactedCall) -> RedactedCall:
    """The later telling wins, but borrows from the other what it lacks, an opt-out above all."""
    earlier, later = sorted((incoming, stored), key=_knowledge)
    borrowed = {
        name: getattr(earlier, name)
        for name in ("turns", "summary", "phone", "ended_at", "keys")
        if getattr(earlier, name) and not getattr(later, name)
    }
    if "turns" in borrowed:
        borrowed["transcript_missing"] = False
    if earlier.ending == "opt_out":
        borrowed["ending"] = "opt_out"
    merged = later.model_copy(update=borrowed)
    return stored if _same_facts(merged, stored) and merged.keys == stored.keys else merged


def merge(stored: Resolved, incoming: Resolved, policy: Policy) -> Resolved:
    call = merge_calls(stored.call, incoming.call)
    replayed = incoming.attempt > stored.attempt
    fresh_reading = call.turns == incoming.call.turns and (
        replayed or call.turns != stored.call.turns
    )
    heard = incoming.heard if fresh_reading else stored.heard

    # An answer that was paid for stands, so that no repeat can flip it. Only a replay asks again.
    if stored.answer.status == "ok":
        fresh_answer = replayed and incoming.answer.status == "ok"
    else:
        fresh_answer = (
            fresh_reading
            or incoming.answer.status == "ok"
            or (call is not stored.call and call.turns == incoming.call.turns)
        )
    answer = incoming.answer if fresh_answer else stored.answer

    # An earlier telling can still hold the only opt-out.
    opt_out = stored.disposition.vector.d5Compliance or incoming.disposition.vector.d5Compliance
    unchanged = call is stored.call and heard == stored.heard and answer == stored.answer
    decided = (
        stored.disposition if unchanged and not replayed else resolve(call, heard, answer, policy)
    )
    return Resolved(
        call=call,
        heard=heard,
        answer=answer,
        attempt=max(stored.attempt, incoming.attempt),
        disposition=_keeping(opt_out, decided),
    )


def _knowledge(call: RedactedCall) -> tuple[bool, datetime]:
    return call.final, call.sent_at or call.received_at


def _same_facts(one: CallFacts, other: CallFacts) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in CallFacts.model_fields)


def _keeping(opt_out: Entry | None, decided: Disposition) -> Disposition:
    """Only a reviewer lifts an opt-out: no later analysis, dictionary or model does."""
    if opt_out is None or decided.vector.d5Compliance:
        return decided
    return Disposition(
        headline="do_not_call",
        decided_by="d5Compliance",
        vector=decided.vector.model_copy(update={"d5Compliance": opt_out}),
    )
