"""Rules: what reviews have taught the extraction prompt about a campaign."""

from typing import Literal

from pydantic import AwareDatetime

from schemas.base import Contract


class Rule(Contract):
    rule_id: str
    # Rises with every change; the highest wins wherever two copies meet.
    version: int = 1
    campaign: str | None
    text: str
    status: Literal["candidate", "live", "retired"] = "candidate"
    created_at: AwareDatetime


class RuleSet(Contract):
    """A frozen snapshot of the rules in one campaign's prompt."""

    version: str | None = None
    texts: tuple[str, ...] = ()
