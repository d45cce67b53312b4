"""Rules: what reviews have taught the extraction prompt about a campaign.

A rule outlives the calls behind it, so it names them by id and holds none of their words.
"""

from typing import Literal

from pydantic import AwareDatetime, Field, computed_field

from schemas.base import Contract
from schemas.disposition import Headline, Value
from schemas.extraction import ModelFailure

RuleStatus = Literal["candidate", "live", "retired"]
GateVerdict = Literal["passed", "refused", "inconclusive"]

# On fewer calls the gate gives no verdict.
MIN_GATE_CALLS = 30


class Source(Contract):
    """A review from which the model wrote the rule."""

    review_id: str
    call_id: str
    reviewer: str
    at: AwareDatetime
    erased: bool = False


class Bar(Contract):
    """What a rule must reach for a person to promote it on too few calls: a share of the cases."""

    sharper: int = Field(default=3, ge=1)
    of: int = Field(default=5, ge=1)

    def __str__(self) -> str:
        return f"{self.sharper} of {self.of}"


class Decision(Contract):
    """The part of a disposition that the gate scores."""

    headline: Headline
    party: Value | None


class Side(Contract):
    """One call's runs, with the rule or without it. Failed requests are not among them."""

    runs: int
    headline_right: int
    party_right: int
    usual: Decision = Field(description="The commonest of the runs' decisions.")


class Case(Contract):
    call_id: str
    reviewed: Decision
    without: Side
    with_rule: Side
    effect: Literal["sharper", "same", "broken"]

    @property
    def lost_opt_out(self) -> bool:
        opted_out = self.reviewed.headline == self.without.usual.headline == "do_not_call"
        return opted_out and self.with_rule.usual.headline != "do_not_call"


class Effect(Contract):
    """The share of answers that were right, and its change, paired by call."""

    calls: int
    without: float
    with_rule: float
    change: float
    interval: tuple[float, float] = Field(description="95%, of the change.")


class Stratum(Contract):
    """The calls in which one constraint type came up, or one strategy was used."""

    kind: Literal["constraint", "strategy"]
    name: str
    effect: Effect
    # Whether, with the rule, these calls still fare worse than the rest. None: too few to tell.
    gap: bool | None


class Tally(Contract):
    reviews: int = 0
    # Those whose learning note proposed a rule.
    rules: int = 0


class NoteTest(Contract):
    """`interesting` with a note against `interesting` without one."""

    # The campaign's reviews, as they were given.
    with_note: Tally
    without_note: Tally
    # The rule's own sources, written up with their note (`with_rule`) and with the bare reaction.
    # None where no source is `interesting` with a note.
    effect: Effect | None = None


class GateReport(Contract):
    at: AwareDatetime
    model: str
    rules_version: str | None = Field(description="The snapshot of live rules that it ran against.")
    verdict: GateVerdict
    reason: str = Field(description="One sentence, in the gate's own words.")
    # Headline and D2 weigh the same in `overall`, which gives the verdict.
    overall: Effect
    headline: Effect
    party: Effect
    strata: list[Stratum] = []
    # Every call where there are too few for a verdict; otherwise only those that changed.
    cases: list[Case] = []
    # Calls left out because most requests on one side failed.
    unscored: int = 0
    requests: int
    failures: dict[ModelFailure, int] = {}
    cost_usd: float
    # Only in the test of the reactions.
    interesting: NoteTest | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def gap(self) -> bool | None:
        """Whether rules alone leave a gap in any stratum. None: none has calls enough to tell."""
        judged = [stratum.gap for stratum in self.strata if stratum.gap is not None]
        return any(judged) if judged else None

    @property
    def sharper(self) -> list[Case]:
        return [case for case in self.cases if case.effect == "sharper"]

    @property
    def broken(self) -> list[Case]:
        return [case for case in self.cases if case.effect == "broken"]


class Promotion(Contract):
    # `gate`: the interval was above zero. `bar`: it was inconclusive, and a person decided.
    how: Literal["gate", "bar"]
    by: str
    at: AwareDatetime


class RuleEvent(Contract):
    at: AwareDatetime
    what: Literal["proposed", "evaluated", "promoted", "retired"]
    # None where no person acted.
    by: str | None = None
    detail: str | None = None


class Rule(Contract):
    rule_id: str
    # Rises with every change; the highest wins wherever two copies meet.
    version: int = 1
    campaign: str | None
    # Empty once every source has been erased, unless the rule is live.
    text: str
    status: RuleStatus = "candidate"
    created_at: AwareDatetime
    sources: list[Source] = []
    # Fixed by the first evaluation, before any result is seen.
    bar: Bar | None = None
    gate: GateReport | None = Field(default=None, description="The latest evaluation.")
    # In this report `with_rule` is with the reviewers' reactions. It promotes nothing.
    reactions: GateReport | None = None
    promotion: Promotion | None = None
    history: list[RuleEvent] = []


class RuleSet(Contract):
    """A frozen snapshot of the rules in one campaign's prompt."""

    version: str | None = None
    texts: tuple[str, ...] = ()
