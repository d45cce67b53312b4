"""What a number's other calls mean for this call: opt-outs, their lifts, and wrong numbers."""

from collections.abc import Mapping

from agents.aggregation.record import ended_at, final_disposition, is_held_back, is_queued
from agents.dialing.history import History, PastCall
from agents.resolution import Policy, holding_flags, next_action
from schemas.call import Mode, RedactedCall
from schemas.disposition import MACHINES, WRONG_NUMBERS, Disposition
from schemas.state import CallState

# A rehearsal's opt-out never suppresses a real call, so each mode has its own numbers.
Number = tuple[Mode, str]
Histories = Mapping[Number, History]

_WELCOMED = ("success", "transferred", "interested")


def number_of(state: CallState) -> Number | None:
    """None for a call that is parked and has not been read yet."""
    call = state.resolved.call if state.resolved else None
    return (call.mode, call.phone) if call and call.phone else None


def may_mark_number(state: CallState) -> bool:
    """Whether the call is, or once was, an opt-out or a wrong number."""
    headlines = [final_disposition(state).headline, *(past.headline for past in state.history)]
    return "do_not_call" in headlines or "wrong_number" in headlines


def opts_out(state: CallState) -> bool:
    """Unlike `CallState.opted_out`, this holds before the change has been given a revision."""
    return state.resolved is not None and final_disposition(state).headline == "do_not_call"


def past_call(state: CallState, policy: Policy) -> PastCall:
    """The facts of a parked or resolved call that bear on its number."""
    message = state.resolved or state.parked
    assert message and state.first_received_at
    call = message.call
    ended, outbound = call.ended_at or state.first_received_at, call.direction == "outbound"
    lead_id = call.keys.get("lead_id")
    if state.resolved is None or is_held_back(state):
        return PastCall(call.call_id, ended, None, outbound, lead_id, call.campaign, in_review=True)

    final = final_disposition(state)
    # An erased opt-out keeps its number. It takes no review, so only a lift could ever free that.
    reviewable = state.text != "erased"
    queued = reviewable and is_queued(state, final)
    flags = holding_flags(final, policy) if reviewable else ()
    # The setting may have changed since the call was queued for a flag.
    in_doubt = queued and (bool(flags) or final.review_reasons != ["flagged"])
    connection = final.vector.value("d1Connection")
    return PastCall(
        call.call_id,
        ended,
        final.headline,
        outbound,
        lead_id,
        call.campaign,
        connected=connection == "HUMAN" or connection in MACHINES or final.headline == "hung_up",
        reached_person=connection == "HUMAN",
        reached_lead=_reached_lead(final),
        in_review=in_doubt or state.awaits_model or state.parked is not None,
        ends_lead=next_action(final, policy, queued=queued) == "stop",
        holding_flags=flags,
        callback_at=final.callback.not_before if final.callback else None,
    )


def waiting_call(call: RedactedCall, *, repeat: bool) -> PastCall:
    """The facts of a call that is redacted and not yet stored."""
    is_attempt = call.direction == "outbound" and not repeat
    ended = call.ended_at or call.received_at
    return PastCall(call.call_id, ended, None, is_attempt, in_review=True)


def _reached_lead(final: Disposition) -> bool:
    party = final.vector.value("d2Party")
    return party == "DECISION_MAKER" or (final.headline in _WELCOMED and party not in WRONG_NUMBERS)


def with_standing(state: CallState, histories: Histories, policy: Policy) -> CallState:
    """Returns `state` itself if it is already right about its number.

    `histories` may leave out a number that has no opt-out and no wrong number.
    """
    number = number_of(state)
    history = histories.get(number) if number else None
    if not (history or is_marked(state)) or (number is None and state.text == "erased"):
        return state
    history, ended = history or History(), ended_at(state)
    opt_outs = history.with_headline("do_not_call")
    lift = history.lift_of(max(call.ended_at for call in opt_outs)) if opt_outs else None
    known = {
        "after_opt_out": history.had_opted_out(ended),
        "number_opted_out": bool(opt_outs) and lift is None,
        # Only the calls that could have said `suppress` tell of the lift.
        "lifted_at": lift.at if lift and ended <= lift.recorded_at else None,
        "after_wrong_number": _follows_wrong_number(state, history, policy),
    }
    right = all(getattr(state, name) == value for name, value in known.items())
    return state if right else state.model_copy(update=known)


def is_marked(state: CallState) -> bool:
    """Whether the number's other calls, or a lift, have left a mark on this state."""
    opt_out = state.after_opt_out or state.number_opted_out or state.lifted_at is not None
    return opt_out or state.after_wrong_number


def _follows_wrong_number(state: CallState, history: History, policy: Policy) -> bool:
    """A wrong number that is still in doubt, or whose business remains, ends no other call."""
    assert state.resolved
    wrong = history.wrong_numbers(state.resolved.call.keys.get("lead_id"), ended_at(state))
    if not any(call.ends_lead for call in wrong):
        return False
    final = final_disposition(state)
    return next_action(final, policy, queued=is_queued(state, final)) == "retry"


def bears_on_others(state: CallState, histories: Histories) -> bool:
    """Whether storing this state may have made its number's other calls wrong."""
    number = number_of(state)
    if not (number and (history := histories.get(number))):
        return False
    # An opt-out that follows another changes nothing, whether it is made or corrected.
    if state.ever_opted_out and not history.had_opted_out(ended_at(state)):
        return True
    if any(revision.headline == "wrong_number" for revision in state.history):
        return True
    may_disprove = any(past.party or past.headline in _WELCOMED for past in state.history)
    return may_disprove and bool(history.with_headline("wrong_number"))
