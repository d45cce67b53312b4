"""From a call's state to the event that announces it."""

import hashlib
from datetime import datetime
from typing import Literal

from agents.markers import with_outcome
from agents.resolution import Policy, is_corrected, next_action, said_little, with_reviews
from schemas.disposition import NEVER_TIME_OUT, Disposition, Headline, NextAction, ReviewReason
from schemas.providers.phones import is_e164
from schemas.record import DispositionData, DispositionEvent, ExtractionReport
from schemas.state import CallState, Revision

# Months of old calls would swamp the reviewers, so only these doubts about them are queued.
_QUEUED_IN_HISTORY = NEVER_TIME_OUT | {"flagged"}


def final_disposition(state: CallState) -> Disposition:
    """What the steps decided, as the reviews leave it."""
    resolved = state.resolved
    assert resolved is not None
    final, reviews = resolved.disposition, state.applied_reviews
    if reviews:
        final = with_reviews(final, reviews, said_little=was_quiet(state))
    if final.headline == "do_not_call" and _needs_a_number(state):
        reasons = ["opt_out_without_number", *final.review_reasons]
        final = final.model_copy(update={"review_reasons": reasons})
    if _is_back_after_opt_out(state, final):
        # The first reason places the call in the queue, so the urgent ones lead.
        reasons = [*final.review_reasons, "back_after_opt_out"]
        reasons.sort(key=lambda reason: reason not in NEVER_TIME_OUT)
        final = final.model_copy(update={"review_reasons": reasons})
    return final


def _is_back_after_opt_out(state: CallState, final: Disposition) -> bool:
    """Someone whose opt-out stands has rung in and wants to go on. Only a person may lift it."""
    assert state.resolved is not None
    if not (state.after_opt_out and state.number_opted_out) or state.text == "erased":
        return False
    wants_more = final.headline in ("success", "transferred", "callback", "interested")
    rang_in = state.resolved.call.direction != "outbound"
    return rang_in and wants_more and not _was_shown(state, "back_after_opt_out")


def _was_shown(state: CallState, reason: ReviewReason) -> bool:
    return any(kept.seen and reason in kept.seen.review_reasons for kept in state.applied_reviews)


def _needs_a_number(state: CallState) -> bool:
    """No list can hold this call's number, and no reviewer has been told so."""
    assert state.resolved is not None
    if state.text == "erased" or is_e164(state.resolved.call.phone):
        return False
    return not _was_shown(state, "opt_out_without_number")


def was_quiet(state: CallState) -> bool:
    assert state.resolved is not None
    call, heard = state.resolved.call, state.resolved.heard
    return said_little(call, heard) if state.text == "kept" else heard.said_little


def may_hold_opt_out(state: CallState) -> bool:
    final = final_disposition(state)
    return final.headline == "do_not_call" or "possible_opt_out" in final.review_reasons


def is_held_back(state: CallState) -> bool:
    """A call's first event waits for the hosted model, unless the call is an opt-out already."""
    if state.current or not state.awaits_model:
        return False
    return final_disposition(state).headline != "do_not_call"


def ended_at(state: CallState) -> datetime:
    assert state.resolved is not None and state.first_received_at is not None
    return state.resolved.call.ended_at or state.first_received_at


def revise(state: CallState, policy: Policy, now: datetime, *, force: bool = False) -> CallState:
    """Give the call a new revision and event, if what a consumer would read has changed."""
    last = state.current
    if last and state.event and not force:
        sent = DispositionEvent.model_validate_json(state.event).data
        data = _data(state, policy, last.number, sent.previous_headline)
        if data == sent:
            return state
        if state.text != "kept" and _revision(data, last.at) == last:
            # Only words have gone, and that is no news to a dialer.
            return state.model_copy(update={"event": _event(data, now), "reworded": True})

    data = _data(state, policy, last.number + 1 if last else 1, last.headline if last else None)
    history = [*state.history, _revision(data, now)]
    return state.model_copy(
        update={"history": history, "event": _event(data, now), "reworded": False}
    )


def _revision(data: DispositionData, at: datetime) -> Revision:
    return Revision(
        number=data.revision,
        at=at,
        headline=data.headline,
        source=data.source,
        next_action=data.next_action,
        reached_person=data.disposition_vector.value("d1Connection") == "HUMAN",
        party=data.disposition_vector.value("d2Party"),
        doubts=data.review_reasons if data.needs_review else [],
    )


def _event(data: DispositionData, now: datetime) -> str:
    # With the time in it, even two workers that both believe they own the call differ in the id.
    name = f"{data.call_id}:{data.revision}:{now.timestamp()}"
    event_id = hashlib.blake2b(name.encode(), digest_size=16).hexdigest()
    return DispositionEvent(
        id=event_id, subject=data.call_id, time=now, data=data
    ).model_dump_json()


def _data(
    state: CallState, policy: Policy, revision: int, previous: Headline | None
) -> DispositionData:
    assert state.resolved is not None
    call, answer = state.resolved.call, state.resolved.answer
    disposition = final_disposition(state)
    status = _review_status(state, disposition)
    queued = status == "queued"
    told = state.imported.outcome if state.imported and not state.applied_reviews else None
    profile = with_outcome(state.imported or answer.profile, told or disposition.headline)
    return DispositionData(
        call_id=call.call_id,
        provider_call_id=call.provider_call_id or call.call_id,
        revision=revision,
        provider=call.provider,
        mode=call.mode,
        direction=call.direction,
        ended_at=ended_at(state),
        duration_s=call.duration_s,
        end_reason=call.end_reason,
        phone=call.phone,
        keys=call.keys,
        own_number=call.own_number,
        agent_version=call.agent_version,
        provider_cost_usd=call.provider_cost_usd,
        recording_url=call.recording_url,
        backfilled=call.backfilled,
        headline=disposition.headline,
        previous_headline=previous,
        source="reviewer" if state.applied_reviews else _source(disposition),
        next_action=_action(state, disposition, policy),
        needs_review=queued,
        review_reasons=disposition.review_reasons,
        review_status=status,
        after_opt_out=state.after_opt_out,
        opt_out_lifted_at=state.lifted_at,
        after_wrong_number=state.after_wrong_number,
        disposition_vector=disposition.vector,
        summary=call.summary,
        callback=disposition.callback,
        flags=disposition.flags,
        conduct=[
            fault
            for fault in state.resolved.conduct
            # A reviewer may have found that there was no opt-out.
            if fault.name != "pitched_after_opt_out" or disposition.vector.d5Compliance
        ],
        fields=answer.fields | call.fields,
        markers=profile.markers,
        aggregate=profile.aggregate,
        behavior_summary=profile.behavior_summary,
        outcome_reasoning=profile.outcome_reasoning,
        extraction=ExtractionReport(
            status="not_needed" if answer.status == "pending" else answer.status,
            pending=state.awaits_model,
            failure=answer.failure,
            model=answer.model,
            prompt_tokens=answer.usage.prompt_tokens,
            completion_tokens=answer.usage.completion_tokens,
            cost_usd=answer.usage.cost_usd,
            dictionary_version=state.resolved.heard.dictionary_version,
            local_model_version=state.resolved.heard.local_model_version,
            rules_version=answer.rules_version,
            reasoning=answer.reasoning,
        ),
    )


def _action(state: CallState, final: Disposition, policy: Policy) -> NextAction:
    """The call's own action, unless its number's opt-out or wrong number overrules it."""
    if state.number_opted_out or (state.after_opt_out and not state.lifted_at):
        return "suppress"
    if state.lifted_at and final.headline == "do_not_call":
        # With its opt-out lifted, the call is left with no outcome.
        final = final.model_copy(update={"headline": "needs_review"})
    action = next_action(final, policy, queued=is_queued(state, final))
    return "stop" if state.after_wrong_number else action


def is_queued(state: CallState, final: Disposition) -> bool:
    return _review_status(state, final) == "queued"


def _source(disposition: Disposition) -> str | None:
    if disposition.decided_by is None:
        return None
    return disposition.vector.entries()[disposition.decided_by].source


def _review_status(
    state: CallState, disposition: Disposition
) -> Literal["none", "queued", "confirmed", "corrected", "timed_out"]:
    assert state.resolved is not None
    reasons = disposition.review_reasons
    if reasons and not (state.resolved.call.backfilled and _QUEUED_IN_HISTORY.isdisjoint(reasons)):
        return "timed_out" if state.timed_out and NEVER_TIME_OUT.isdisjoint(reasons) else "queued"
    if reviews := state.applied_reviews:
        assert state.resolved is not None
        return "corrected" if is_corrected(state.resolved.disposition, reviews) else "confirmed"
    return "none"
