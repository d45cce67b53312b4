"""The choices that a team makes for itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from schemas.disposition import HOLDING_FLAGS, Disposition, FlagName, Headline, NextAction
from schemas.providers.phones import DEFAULT_REGION

# Any other headline means `retry`: a fault of ours or the carrier's never ends a lead.
DEFAULT_ACTIONS: Mapping[Headline, NextAction] = {
    "wrong_number": "stop",
    "invalid_number": "stop",
    "not_interested": "stop",
    "callback": "callback",
    "success": "follow_up",
    "transferred": "follow_up",
    "interested": "follow_up",
}


@dataclass(frozen=True, slots=True)
class Policy:
    # Whether the provider's `call_successful` is enough for SUCCESS, with no quoted commitment.
    trust_provider_success: bool = True
    # Overrides of DEFAULT_ACTIONS.
    actions: Mapping[Headline, NextAction] = field(default_factory=dict)
    # The share of confident, answered calls that reviewers also see.
    review_sample: float = 0.02
    # The flags that queue a call for review, and hold its number until a person removes them.
    holding_flags: frozenset[FlagName] = HOLDING_FLAGS
    # The country in which a number with no country code is read.
    region: str = DEFAULT_REGION


def next_action(disposition: Disposition, policy: Policy, *, queued: bool) -> NextAction:
    headline = disposition.headline
    if headline == "do_not_call":
        return "suppress"
    if queued:
        return "review"
    if headline == "wrong_number" and disposition.business_remains:
        return "follow_up"
    action = policy.actions.get(headline) or DEFAULT_ACTIONS.get(headline, "retry")
    # A reviewer who confirms a holding flag takes the call out of the queue, and no more.
    held = action in ("retry", "callback") and holding_flags(disposition, policy)
    return "stop" if held else action


def holding_flags(disposition: Disposition, policy: Policy) -> tuple[FlagName, ...]:
    return tuple(flag.name for flag in disposition.flags if flag.name in policy.holding_flags)
