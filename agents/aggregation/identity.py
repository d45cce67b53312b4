"""Which call an event belongs to, when a provider or an export uses one id for several."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from schemas.call import CallFacts, RedactedCall
from schemas.messages import Change, Parked, Resolved
from schemas.providers.phones import spellings
from schemas.state import CallState

# Leaves room for a suffix within the 200 characters of an id.
_LONGEST_STEM = 190
_MAX_REMEMBERED = 100


@dataclass(frozen=True, slots=True)
class Separated:
    # The state to apply `own` to.
    state: CallState
    own: list[Change]
    # Events of other calls, under their derived ids.
    others: list[Change]
    # A real call has taken the id from a stored rehearsal, which is among `others`.
    replaces_rehearsal: bool


def derived_id(call: CallFacts) -> str:
    """The same for every event of one call. The hash is too short to give the number away after
    an erasure, and two calls that share it are simply told apart once more."""
    identity = f"{call.call_id}\n{call.provider}\n{call.mode}\n{call.phone}"
    suffix = hashlib.blake2b(identity.encode(), digest_size=2).hexdigest()
    return f"{call.call_id[:_LONGEST_STEM]}~{suffix}"


def is_another_call(state: CallState, call: CallFacts, region: str) -> bool:
    known = call_of(state)
    if known is None:
        return False
    return _differs(known, call, region) or (
        # Its own number has been erased, and no longer shows the difference.
        known.phone is None and derived_id(call) in state.derived_ids
    )


def separate(state: CallState, changes: Sequence[Change], region: str) -> Separated:
    """Split the changes that name this call's id into its own and those of other calls."""
    own: list[Change] = []
    others: list[Change] = []
    known, replaces = call_of(state), False
    for change in changes:
        if isinstance(change, Resolved | Parked):
            if known and (known.mode, change.call.mode) == ("rehearsal", "real"):
                # The id is how a dialer asks for its real call, so the rehearsal gives way.
                stored = (state.resolved, state.parked) if state.text == "kept" else ()
                others += [_moved(c) for c in (*stored, *own) if isinstance(c, Resolved | Parked)]
                own = [c for c in own if not isinstance(c, Resolved | Parked)]
                if call_of(state):
                    state, replaces = CallState(call_id=state.call_id, version=state.version), True
                known = None
            if known and (
                _differs(known, change.call, region)
                or is_another_call(state, change.call, region)
                or _would_be_lifted(state, change)
            ):
                others.append(_moved(change))
                continue
            known = known if known and known.phone else change.call
        own.append(change)
    if new := sorted({change.call_id for change in others} - set(state.derived_ids)):
        remembered = (*state.derived_ids, *new)[-_MAX_REMEMBERED:]
        state = state.model_copy(update={"derived_ids": remembered})
    return Separated(state, own, others, replaces)


def with_own_ids(calls: Mapping[int, RedactedCall], region: str) -> dict[int, RedactedCall]:
    """Numbered events that share an id, each under the id that `separate` would give it."""
    known: dict[str, RedactedCall] = {}
    found = {}
    for place, call in sorted(calls.items(), key=lambda item: item[1].mode != "real"):
        while _differs(known.setdefault(call.call_id, call), call, region):
            call = _renamed(call)
        if known[call.call_id].phone is None:
            known[call.call_id] = call
        found[place] = call
    return found


def call_of(state: CallState) -> RedactedCall | None:
    told = [message.call for message in (state.resolved, state.parked) if message]
    return next((call for call in told if call.phone), told[0] if told else None)


def _differs(known: CallFacts, call: CallFacts, region: str) -> bool:
    if (known.provider, known.mode) != (call.provider, call.mode):
        return True
    if known.phone is None or call.phone is None or known.phone == call.phone:
        return False
    return known.phone not in spellings(call.phone, region)


def _would_be_lifted(state: CallState, change: Resolved | Parked) -> bool:
    """An erased call has no number to compare. Its reviews must not undo another call's opt-out."""
    known = state.resolved.call if state.resolved else None
    return (
        isinstance(change, Resolved)
        and change.disposition.headline == "do_not_call"
        and bool(known and known.phone is None and state.text == "erased" and state.reviews)
        and change.call.ended_at != (known and known.ended_at)
    )


def _moved(message: Resolved | Parked) -> Change:
    return message.model_copy(update={"call": _renamed(message.call)})


def _renamed(call: RedactedCall) -> RedactedCall:
    original = call.provider_call_id or call.call_id
    return call.model_copy(update={"call_id": derived_id(call), "provider_call_id": original})
