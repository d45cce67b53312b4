"""What each kind of change does to a call's state. Applying one twice changes nothing more."""

import zlib
from collections.abc import Sequence
from typing import assert_never

from agents.aggregation.forgetting import without_notes, without_text
from agents.aggregation.merge import merge, merge_calls
from agents.aggregation.record import final_disposition, is_held_back, may_hold_opt_out
from agents.resolution import Policy
from schemas.call import RedactedCall
from schemas.disposition import NEVER_TIME_OUT
from schemas.messages import Change, Learned, MarkersImported, Order, Parked, Resolved
from schemas.review import KeptReview, Review
from schemas.state import CallState


def apply_changes(state: CallState, changes: Sequence[Change], policy: Policy) -> CallState:
    if state.current:
        # A reviewer saw the stored revision, not what else has arrived with the review.
        changes = sorted(changes, key=lambda change: not isinstance(change, Review))
    for change in changes:
        state = _apply(state, change, policy)
    return state


def _apply(state: CallState, change: Change, policy: Policy) -> CallState:
    if state.text != "kept" and not isinstance(change, Order | Review):
        # No redelivery brings the text back, but an opt-out that was on its way is still heard.
        if isinstance(change, Resolved) and _brings_opt_out(state, change):
            call = merge_calls(state.resolved.call, change.call) if state.resolved else change.call
            late = {
                "resolved": change.model_copy(update={"call": call}),
                "text": "kept",
                "first_received_at": state.first_received_at or change.call.received_at,
            }
            return without_text(state.model_copy(update=late), state.text)
        return state
    match change:
        case Resolved():
            return _resolve(state, change, policy)
        case Parked():
            return _park(state, change)
        case Review():
            return _review(state, change)
        case Order():
            return _obey(state, change)
        case Learned():
            return _learn(state, change)
        case MarkersImported():
            return state.model_copy(update={"imported": change.imported})
        case _:
            assert_never(change)


def _brings_opt_out(state: CallState, incoming: Resolved) -> bool:
    if state.resolved:
        stored = state.resolved
        adds_number = bool(incoming.call.phone and not stored.call.phone)
        return bool(incoming.disposition.vector.d5Compliance) and (
            adds_number or not stored.disposition.vector.d5Compliance
        )
    return may_hold_opt_out(state.model_copy(update={"resolved": incoming}))


def _resolve(state: CallState, incoming: Resolved, policy: Policy) -> CallState:
    resolved = merge(state.resolved, incoming, policy) if state.resolved else incoming
    parked = state.parked
    was = state.resolved.disposition if state.resolved else resolved.disposition
    same_doubt = (was.headline, was.review_reasons) == (
        resolved.disposition.headline,
        resolved.disposition.review_reasons,
    )
    return state.model_copy(
        update={
            "resolved": resolved,
            "timed_out": state.timed_out and same_doubt,
            "parked": parked if parked and _adds_words(parked.call, resolved.call) else None,
            "first_received_at": state.first_received_at or incoming.call.received_at,
            "sampled": state.sampled if state.current else _drawn(resolved, policy),
        }
    )


def _park(state: CallState, parked: Parked) -> CallState:
    if state.resolved and not _adds_words(parked.call, state.resolved.call):
        return state
    if state.parked:
        parked = state.parked.model_copy(
            update={"call": merge_calls(state.parked.call, parked.call)}
        )
    first_received_at = state.first_received_at or parked.call.received_at
    return state.model_copy(update={"parked": parked, "first_received_at": first_received_at})


def _adds_words(parked: RedactedCall, decided: RedactedCall) -> bool:
    """An analysis can come without its transcript; the parked event must then still be read."""
    return bool(parked.turns) and not decided.turns


def _drawn(resolved: Resolved, policy: Policy) -> bool:
    """Whether a confident call joins the random sample. The id decides, so every worker agrees."""
    call = resolved.call
    eligible = call.callee_spoke and not call.backfilled and not resolved.disposition.review_reasons
    return eligible and zlib.crc32(resolved.call_id.encode()) < policy.review_sample * 2**32


def _review(state: CallState, review: Review) -> CallState:
    if state.text == "erased" or any(k.review.review_id == review.review_id for k in state.reviews):
        return state
    revision = state.current.number if state.current else 0
    # A review that was applied a moment ago has not been given its revision yet.
    overtaken = any(k.review.base_revision == review.base_revision for k in state.applied_reviews)
    kept = KeptReview(
        review=review,
        applied=review.base_revision is None
        or (review.base_revision >= revision and not overtaken),
        seen=final_disposition(state) if _decided(state) else None,
        sampled=state.sampled,
    )
    return state.model_copy(
        update={"reviews": [*state.reviews, kept if state.text == "kept" else without_notes(kept)]}
    )


def _decided(state: CallState) -> bool:
    return state.resolved is not None and not is_held_back(state)


def _learn(state: CallState, learned: Learned) -> CallState:
    reviews = [
        kept.model_copy(update={"learned": learned.note})
        if kept.review.review_id == learned.review_id and kept.learned is None
        else kept
        for kept in state.reviews
    ]
    return state.model_copy(update={"reviews": reviews})


def _obey(state: CallState, order: Order) -> CallState:
    match order.kind:
        case "erase" if state.text != "erased":
            return without_text(state, "erased")
        case "expire_text" if state.text == "kept" and state.resolved:
            awaited = "possible_opt_out" in final_disposition(state).review_reasons
            return state if awaited else without_text(state, "expired")
        case "expire_quote":
            return state.model_copy(update={"opt_out_words": ()})
        case "time_out" if state.current and NEVER_TIME_OUT.isdisjoint(state.current.doubts):
            return state.model_copy(update={"timed_out": True})
        case _:
            return state
