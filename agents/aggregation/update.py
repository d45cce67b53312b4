"""One call's share of a batch: its state before, its state after, and what to tell the dialer."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from agents.aggregation.record import (
    final_disposition,
    is_held_back,
    may_hold_opt_out,
    revise,
)
from agents.aggregation.standing import Histories, opts_out, with_standing
from agents.resolution import Policy, holding_flags
from schemas.messages import Change
from schemas.state import CallState

# Changes that give no event, unless they happen to revise the call.
_SILENT = {"parked", "learned", "expire_text", "expire_quote", "expire_record"}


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


def conclude(
    before: CallState | None,
    state: CallState,
    changes: Sequence[Change],
    histories: Histories,
    policy: Policy,
    now: datetime,
) -> Update:
    """Finish a state to which `changes` have been applied."""
    call_id = state.call_id
    start = before or CallState(call_id=call_id)
    kinds = {change.kind for change in changes}
    if state.text != start.text:
        state = state.model_copy(update={"text_lost_at": now})
    if "expire_record" in kinds and start.current and not _holds_number(state, policy):
        marker = CallState(
            call_id=call_id,
            version=start.version + 1,
            text="erased",
            text_lost_at=state.text_lost_at,
        )
        return Update(call_id, before, marker if state.text == "erased" else None, announce=False)

    state = with_standing(state, histories, policy)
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


def _holds_number(state: CallState, policy: Policy) -> bool:
    """Such a record never expires, or its number would be released with no person's say."""
    flagged = state.text != "erased" and holding_flags(final_disposition(state), policy)
    return may_hold_opt_out(state) or bool(flagged)
