"""One call's share of a batch: its state before, its state after, and what to tell the dialer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from agents.aggregation.record import (
    ended_at,
    final_disposition,
    is_held_back,
    may_hold_opt_out,
    revise,
)
from agents.resolution import Policy
from schemas.call import Mode
from schemas.messages import Change
from schemas.state import CallState

# An opt-out belongs to a number. A rehearsal's never suppresses a real call.
Number = tuple[Mode, str]

# Changes that give no event, unless they happen to revise the call.
_SILENT = {"parked", "learned", "expire_text", "expire_record"}


@dataclass(frozen=True, slots=True)
class Update:
    call_id: str
    before: CallState | None
    # None where the call is not stored: it has expired, or nothing is known of it.
    after: CallState | None
    # The stored event is sent even if nothing changed, since its first sending may have died.
    announce: bool
    # A rehearsal that was stored under this id, and has given way to a real call.
    replaced: CallState | None = None

    @property
    def changed(self) -> bool:
        return self.after is not self.before

    @property
    def revised(self) -> bool:
        revisions = len(self.after.history) if self.after else 0
        return revisions > (len(self.before.history) if self.before else 0)


def number_of(state: CallState) -> Number | None:
    call = state.resolved.call if state.resolved else None
    return (call.mode, call.phone) if call and call.phone else None


def opts_out(state: CallState) -> bool:
    """Unlike `CallState.opted_out`, this holds before the change has been given a revision."""
    return state.resolved is not None and final_disposition(state).headline == "do_not_call"


def follows_opt_out(state: CallState, opt_outs: Mapping[Number, float]) -> bool:
    """`opt_outs` holds the end of each number's first opt-out, in epoch seconds."""
    number = number_of(state)
    first = opt_outs.get(number) if number else None
    return first is not None and first < ended_at(state).timestamp()


def with_opt_outs(state: CallState, opt_outs: Mapping[Number, float]) -> CallState:
    """Returns `state` itself if it is already right about its number's opt-outs."""
    known = {
        "after_opt_out": follows_opt_out(state, opt_outs),
        "number_opted_out": number_of(state) in opt_outs,
    }
    right = all(getattr(state, name) == value for name, value in known.items())
    return state if right or state.text == "erased" else state.model_copy(update=known)


def conclude(
    before: CallState | None,
    state: CallState,
    changes: Sequence[Change],
    opt_outs: Mapping[Number, float],
    policy: Policy,
    now: datetime,
) -> Update:
    """Finish a state to which `changes` have been applied."""
    call_id = state.call_id
    start = before or CallState(call_id=call_id)
    kinds = {change.kind for change in changes}
    if "expire_record" in kinds and start.current and not may_hold_opt_out(state):
        marker = CallState(call_id=call_id, version=start.version + 1, text="erased")
        return Update(call_id, before, marker if state.text == "erased" else None, announce=False)

    state = with_opt_outs(state, opt_outs)
    if before is None and state == start:
        return Update(call_id, None, None, announce=False)

    if state == start:
        state = start
    else:
        if state.resolved and not is_held_back(state):
            reviewed = len(state.applied_reviews) > len(start.applied_reviews)
            # Erasure takes a call's events out of the embedded outbox; an opt-out must get through.
            erased_opt_out = state.text == "erased" != start.text and opts_out(state)
            # A repeat may stand for an event that was never sent, and that cannot be once reworded.
            owed = state.text != start.text and bool(kinds - _SILENT - {"erase"})
            state = revise(state, policy, now, force=reviewed or erased_opt_out or owed)
        state = state.model_copy(update={"version": start.version + 1})
    announce = bool(state.event and not state.reworded and kinds - _SILENT)
    return Update(call_id, before, state, announce or len(state.history) > len(start.history))
