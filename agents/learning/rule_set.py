"""Which rules go into a campaign's prompt."""

import hashlib
from collections.abc import Iterable

from schemas.rules import Rule, RuleSet

MAX_LIVE_RULES = 10


def rule_set(rules: Iterable[Rule], campaign: str | None) -> RuleSet:
    """The campaign's live rules, oldest first. The same rules always have the same version."""
    live = [rule for rule in rules if rule.status == "live" and rule.campaign == campaign]
    live = sorted(live, key=lambda rule: (rule.created_at, rule.rule_id))[:MAX_LIVE_RULES]
    if not live:
        return RuleSet()
    digest = hashlib.sha256(" ".join(rule.rule_id for rule in live).encode())
    return RuleSet(version=digest.hexdigest()[:12], texts=tuple(rule.text for rule in live))
