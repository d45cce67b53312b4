"""Coaching from a comparison. Advice is given only where a difference is clear."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from agents.markers.features import MATCHUP, RECOVERY_FIRST, RED_FLAG
from schemas.comparison import (
    MIN_CALLS,
    Comparison,
    Contrast,
    Differentiator,
    Habit,
    Matchup,
    WinRate,
)
from schemas.markers import StrategyType

_HOW: dict[StrategyType, str] = {
    "acknowledge_limitation": "say plainly what the offer does not do",
    "reframe_scope": "recast the offer around what they need",
    "reduce_risk": "make it safe to try, with a trial or an easy way out",
    "defer_detail": "leave the detail for a follow-up",
    "transfer_authority": "bring in someone who can speak to it",
    "social_proof": "point to customers like them",
    "push_commitment": "ask for the next step",
}


@dataclass(frozen=True, slots=True)
class Claim:
    """Every word here is ours. Only the example call ids come from outside."""

    # What to do; None where the calls support no advice.
    advice: str | None
    # What the calls show, with its figures.
    evidence: str
    examples: tuple[str, ...] = ()
    # The strategy that the advice names.
    strategy: StrategyType | None = None
    # The advice in a model's words, where one was asked and kept to the facts.
    coaching: str | None = None
    # The clear difference behind it, in a sentence with no statistics.
    finding: str | None = None


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    claims: tuple[Claim, ...]


@dataclass(frozen=True, slots=True)
class Playbook:
    comparison: Comparison
    sections: tuple[Section, ...]
    # Clear differences that are no advice in themselves.
    other_signs: tuple[Differentiator, ...]

    @property
    def advised(self) -> list[Claim]:
        return [claim for section in self.sections for claim in section.claims if claim.advice]

    @property
    def findings(self) -> list[str]:
        """Every clear difference in the comparison, each in a plain sentence."""
        claims = (claim for section in self.sections for claim in section.claims)
        return [*filter(None, (c.finding for c in claims)), *map(sign_in_words, self.other_signs)]


def write_playbook(comparison: Comparison) -> Playbook:
    if not comparison.enough_calls:
        return Playbook(comparison, (), ())
    sections = [
        Section(f"When the constraint is {constraint}", tuple(_answers(list(matchups))))
        for constraint, matchups in groupby(comparison.matchups, lambda each: each.constraint)
    ]
    if habits := {habit.name: _habit(habit) for habit in comparison.habits}:
        recovery = habits["control_recovery"], habits["recovery_before_commitment"]
        sections += [
            Section("Control recovery", recovery),
            Section("The red flag", (habits["red_flag"],)),
        ]
    signs = [
        each
        for each in comparison.differentiators
        if each.support == "clear"
        and not each.feature.startswith((RECOVERY_FIRST, RED_FLAG, MATCHUP))
    ]
    return Playbook(comparison, tuple(sections), tuple(signs))


def spoken(strategy: str) -> str:
    return strategy.replace("_", " ")


def sign_in_words(sign: Differentiator) -> str:
    side = "won" if sign.cohens_d > 0 else "lost"
    return f"\u201c{spoken(sign.label)}\u201d is higher in {side} calls."


def _answers(matchups: list[Matchup]) -> Iterator[Claim]:
    """`matchups` are one constraint's, the surest winner first."""
    clear = [each for each in matchups if each.support == "clear"]
    best = next((each for each in clear if each.strategy and each.wins_more), None)
    for each in sorted(clear, key=lambda each: each is not best):
        met = f"met with {spoken(each.strategy)}" if each.strategy else "left unresolved"
        where = f"Where the {each.constraint} constraint was {met}"
        others = "it was met another way" if each.against == "other_strategies" else "it was not"
        advice, evidence = _advice(each, best), _evidence(each, where, others)
        if best and not advice and not each.wins_more:
            evidence += " That may only reflect the better answer."
        yield Claim(advice, evidence, _examples(each), each.strategy, finding=_finding(each, where))
    if clear:
        return
    if any(each.support == "could_be_chance" for each in matchups):
        yield Claim(None, "No answer stands out: the differences could be chance.")
    else:
        commonest = max(matchups, key=lambda each: each.those.calls)
        sizes = (
            f"the commonest has {commonest.those.calls:,} and the rest {commonest.others.calls:,}"
        )
        yield Claim(None, f"Comparing answers takes {MIN_CALLS} calls on each side: {sizes}.")


def _advice(matchup: Matchup, best: Matchup | None) -> str | None:
    strategy = matchup.strategy
    if strategy is None:
        return None if matchup.wins_more else "Answer it before moving on."
    if matchup is best:
        return f"Try {spoken(strategy)} (`{strategy}`): {_HOW[strategy]}."
    # Beside a clear winner, every other strategy looks bad without being so.
    return None if best else f"Think twice about {spoken(strategy)} (`{strategy}`)."


def _habit(habit: Habit) -> Claim:
    where, advice, expected_to_win = {
        "control_recovery": (
            "Where control was lost and then recovered",
            "When the callee takes over the call, take the lead back.",
            True,
        ),
        "recovery_before_commitment": (
            "Where a commitment was made after control was recovered",
            "Regain the lead before asking for a commitment.",
            True,
        ),
        "red_flag": (
            "Where a commitment was made with a constraint unresolved",
            "Resolve every constraint before taking a commitment.",
            False,
        ),
    }[habit.name]
    others = (
        "it was not recovered" if habit.name == "control_recovery" else "one was made otherwise"
    )
    if habit.support == "too_few":
        sizes = f"{habit.those.calls:,} calls, against {habit.others.calls:,} where {others}"
        return Claim(None, f"{where}: {sizes}. Comparing them takes {MIN_CALLS} on each side.")
    evidence = _evidence(habit, where, others)
    if habit.support == "could_be_chance":
        return Claim(None, f"{evidence} That could be chance.")
    if habit.wins_more != expected_to_win:
        evidence += " That runs against the usual advice; read these calls."
        return Claim(None, evidence, _examples(habit), finding=_finding(habit, where))
    return Claim(advice, evidence, _examples(habit), finding=_finding(habit, where))


def _finding(contrast: Contrast, where: str) -> str:
    rates = f"{contrast.those.rate:.0%} against {contrast.others.rate:.0%}"
    return f"{where}, calls were won {'more' if contrast.wins_more else 'less'} often: {rates}."


def _examples(contrast: Contrast) -> tuple[str, ...]:
    return tuple(contrast.won_examples if contrast.wins_more else contrast.lost_examples)


def _evidence(contrast: Contrast, where: str, others: str) -> str:
    return (
        f"{where}, {_rate(contrast.those)} were won, against {_rate(contrast.others)} "
        f"where {others}."
    )


def _rate(wins: WinRate) -> str:
    low, high = wins.interval or (0, 1)
    return (
        f"{wins.won} of {wins.calls} calls ({wins.rate:.0%}; 95% interval {low:.0%} to {high:.0%})"
    )
