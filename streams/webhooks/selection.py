"""Which events an endpoint gets, and what is sent for a call that has changed in the meantime."""

from pydantic import AwareDatetime

from schemas.base import Contract
from schemas.state import CallState
from schemas.webhooks import Endpoint, Undelivered


class _Facts(Contract):
    revision: int
    mode: str
    headline: str
    previous_headline: str | None = None
    next_action: str
    keys: dict[str, str]
    backfilled: bool = False


class Announcement(Contract):
    """The little of an event that delivery reads."""

    id: str
    subject: str
    time: AwareDatetime
    data: _Facts


def first_body(
    endpoint: Endpoint, body: bytes, event: Announcement, state: CallState | None
) -> bytes | None:
    """What to send for an event in the outbox; None for nothing."""
    revision = event.data.revision
    # Kafka's outbox keeps an erased call's events. Only one made by the erasure may go out.
    if state and state.text == "erased" and (state.event or "").encode() != body:
        return None
    return body if _wanted(endpoint, event, state, since=revision) else None


def retry_body(endpoint: Endpoint, revision: int, state: CallState | None) -> bytes | None:
    """What to send for an undelivered revision; None if there is no longer anything to send."""
    if not (state and state.event) or (state.text == "erased" and state.reworded):
        return None
    latest = Announcement.model_validate_json(state.event)
    if latest.data.revision > revision and _wanted(endpoint, latest, state, latest.data.revision):
        return None  # That one has its own turn, and this one must not arrive after it.
    # A later revision that the filters would drop is sent if it stands in for a lift.
    return state.event.encode() if _wanted(endpoint, latest, state, since=revision) else None


def outlived(endpoint: Endpoint, kept: Undelivered, state: CallState | None) -> bool:
    """Whether erasure, retention or a later revision has ended the need to keep this."""
    if state is None or retry_body(endpoint, kept.revision, state) is None:
        return True
    # A lift is the revision after one that said `suppress`, and often comes long after the expiry.
    opt_out_or_lift = _suppressed(state, kept.revision - 1)
    return not kept.due_at and state.text == "expired" and not opt_out_or_lift


def _wanted(endpoint: Endpoint, event: Announcement, state: CallState | None, since: int) -> bool:
    """`since` is the first revision that this event would bring news of."""
    facts = event.data
    if facts.mode not in endpoint.modes:
        return False
    if facts.next_action == "suppress" or facts.headline == "do_not_call":
        return endpoint.opt_outs
    lifts = facts.previous_headline == "do_not_call" or (
        state is not None and _suppressed(state, since - 1, facts.revision)
    )
    if lifts and endpoint.opt_outs:
        return True
    filters = (
        (endpoint.next_actions, facts.next_action),
        (endpoint.headlines, facts.headline),
        (endpoint.campaigns, facts.keys.get("campaign_id")),
    )
    passes = all(allowed is None or value in allowed for allowed, value in filters)
    return passes and not facts.backfilled


def _suppressed(state: CallState, first: int, last: float = float("inf")) -> bool:
    return any(r.next_action == "suppress" for r in state.history if first <= r.number <= last)
