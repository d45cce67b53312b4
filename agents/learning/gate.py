"""The gate: did reviewed calls come out better with a change than without it?"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from statistics import fmean
from typing import Literal

from agents.aggregation import final_disposition
from agents.learning.intervals import falls_short, paired_interval
from schemas.disposition import Disposition
from schemas.extraction import ModelFailure, Usage
from schemas.markers import Aggregate
from schemas.rules import (
    MIN_GATE_CALLS,
    Case,
    Decision,
    Effect,
    GateReport,
    GateVerdict,
    Rule,
    Side,
    Stratum,
)
from schemas.state import CallState

RUNS = 5
# A call is scored only if each side has this many answers.
MIN_ANSWERS = 3
# A stratum is judged only with this many calls in it, and as many outside.
MIN_STRATUM_CALLS = 10

StratumName = tuple[Literal["constraint", "strategy"], str]


@dataclass(frozen=True, slots=True)
class Trial:
    """One reviewed call, decided afresh. A request that failed gave no decision."""

    call_id: str
    reviewed: Decision
    without: Sequence[Decision]
    with_rule: Sequence[Decision]
    strata: frozenset[StratumName] = frozenset()

    @property
    def answered(self) -> bool:
        return min(len(self.without), len(self.with_rule)) >= MIN_ANSWERS


@dataclass(slots=True)
class Bill:
    requests: int = 0
    failures: Counter[ModelFailure] = field(default_factory=Counter)
    cost_usd: float = 0

    def add(self, usage: Usage, failure: ModelFailure | None = None) -> None:
        self.requests += 1
        self.cost_usd += usage.cost_usd
        if failure:
            self.failures[failure] += 1


def is_fair_test(state: CallState, rule: Rule, written_after: datetime) -> bool:
    """Whether the rule's writer can have known nothing of this call's review."""
    reviews = state.applied_reviews
    is_source = any(source.call_id == state.call_id for source in rule.sources)
    return bool(reviews) and reviews[0].review.at > written_after and not is_source


def decision_of(disposition: Disposition) -> Decision:
    return Decision(headline=disposition.headline, party=disposition.vector.value("d2Party"))


def trial_of(state: CallState, without: Sequence[Decision], with_rule: Sequence[Decision]) -> Trial:
    """Strata come from the stored markers, so that a rule cannot choose its own."""
    assert state.resolved is not None
    figures = (state.imported or state.resolved.answer.profile).aggregate
    strata: set[StratumName] = set()
    if isinstance(figures, Aggregate):
        strata |= {("constraint", name) for name, n in figures.constraint_type_counts.items() if n}
        strata |= {("strategy", s) for s, n in figures.agent_strategy_count_by_type.items() if n}
    reviewed = decision_of(final_disposition(state))
    return Trial(state.call_id, reviewed, without, with_rule, frozenset(strata))


def judge(
    trials: Sequence[Trial], bill: Bill, *, model: str, rules_version: str | None, at: datetime
) -> GateReport:
    """At least one of the trials must have been answered."""
    scored = [(trial, _case(trial)) for trial in trials if trial.answered]
    cases = [case for _, case in scored]
    overall = _effect(cases, _score)
    verdict, reason = _verdict(overall, cases)
    return GateReport(
        at=at,
        model=model,
        rules_version=rules_version,
        verdict=verdict,
        reason=reason,
        overall=overall,
        headline=_effect(cases, _headline_score),
        party=_effect(cases, _party_score),
        strata=_strata(scored),
        cases=[case for case in cases if verdict == "inconclusive" or case.effect != "same"],
        unscored=len(trials) - len(cases),
        requests=bill.requests,
        failures=bill.failures,
        cost_usd=bill.cost_usd,
    )


def _verdict(overall: Effect, cases: Sequence[Case]) -> tuple[GateVerdict, str]:
    low, high = overall.interval
    if overall.calls < MIN_GATE_CALLS:
        return "inconclusive", f"A verdict takes {MIN_GATE_CALLS} calls, not {overall.calls}."
    if high < 0:
        return "refused", "The interval is below zero: it does harm."
    if low <= 0:
        return "refused", "The interval includes zero: it shows no gain."
    if any(case.lost_opt_out for case in cases):
        return "refused", "It loses an opt-out, which no gain makes up for."
    return "passed", "The interval is above zero."


def _case(trial: Trial) -> Case:
    without, with_rule = (_side(runs, trial.reviewed) for runs in (trial.without, trial.with_rule))
    # One stray run in five is the model's noise; what most runs say is the rule's doing.
    moves = {
        (score(with_rule) > 0.5) - (score(without) > 0.5)
        for score in (_headline_score, _party_score)
    }
    return Case(
        call_id=trial.call_id,
        reviewed=trial.reviewed,
        without=without,
        with_rule=with_rule,
        effect="broken" if -1 in moves else "sharper" if 1 in moves else "same",
    )


def _side(runs: Sequence[Decision], reviewed: Decision) -> Side:
    return Side(
        runs=len(runs),
        headline_right=sum(run.headline == reviewed.headline for run in runs),
        party_right=sum(run.party == reviewed.party for run in runs),
        usual=Counter(runs).most_common(1)[0][0],
    )


def _headline_score(side: Side) -> float:
    return side.headline_right / side.runs


def _party_score(side: Side) -> float:
    return side.party_right / side.runs


def _score(side: Side) -> float:
    return (_headline_score(side) + _party_score(side)) / 2


def _effect(cases: Sequence[Case], score: Callable[[Side], float]) -> Effect:
    changes = [score(case.with_rule) - score(case.without) for case in cases]
    return Effect(
        calls=len(cases),
        without=fmean(score(case.without) for case in cases),
        with_rule=fmean(score(case.with_rule) for case in cases),
        change=fmean(changes),
        interval=paired_interval(changes),
    )


def _strata(scored: Sequence[tuple[Trial, Case]]) -> list[Stratum]:
    sizes = Counter(name for trial, _ in scored for name in trial.strata)
    judged = {name for name, n in sizes.items() if min(n, len(scored) - n) >= MIN_STRATUM_CALLS}
    strata = []
    for name in sorted(sizes):
        inside = [case for trial, case in scored if name in trial.strata]
        gap = None
        if name in judged:
            outside = [_score(case.with_rule) for trial, case in scored if name not in trial.strata]
            scores = [_score(case.with_rule) for case in inside]
            gap = falls_short(scores, outside, looks=len(judged))
        strata.append(Stratum(kind=name[0], name=name[1], effect=_effect(inside, _score), gap=gap))
    return strata
