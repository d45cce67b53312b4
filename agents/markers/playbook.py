"""Coaching from a comparison. Advice is given only where a difference is clear."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from agents.markers.features import MATCHUP, RECOVERY_FIRST, RED_FLAG
from schemas.comparison import Comparison, Contrast, Differentiator, Habit, Matchup, WinRate
from schemas.markers import StrategyType

MAX_OTHER_SIGNS = 5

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
    return Playbook(comparison, tuple(sections), tuple(signs[:MAX_OTHER_SIGNS]))


def spoken(strategy: str) -> str:
    return strategy.replace("_", " ")


def _answers(matchups: list[Matchup]) -> Iterator[Claim]:
    """`matchups` are one constraint's, the surest winner first."""
    clear = [each for each in matchups if each.support == "clear"]
    better = [each for each in clear if each.strategy and each.wins_more]
    worse = [each for each in clear if not each.wins_more]
    if better and (strategy := better[0].strategy):
        advice = f"Try {spoken(strategy)} (`{strategy}`): {_HOW[strategy]}."
        yield Claim(advice, _matchup_evidence(better[0]), tuple(better[0].won_examples), strategy)
    # Beside a clear winner, every other strategy looks bad without being so.
    for each in worse:
        if each.strategy is None:
            advice = "Answer it before moving on."
        elif not better:
            advice = f"Think twice about {spoken(each.strategy)} (`{each.strategy}`)."
        else:
            continue
        yield Claim(advice, _matchup_evidence(each), tuple(each.lost_examples), each.strategy)
    if not better and not worse:
        most = max(each.those.calls for each in matchups)
        if any(each.support == "could_be_chance" for each in matchups):
            yield Claim(None, "No answer stands out: the differences could be chance.")
        else:
            yield Claim(None, f"Too few calls to compare answers: the commonest has {most}.")


def _matchup_evidence(matchup: Matchup) -> str:
    met = f"met with {spoken(matchup.strategy)}" if matchup.strategy else "left unresolved"
    others = "it was met another way" if matchup.against == "other_strategies" else "it was not"
    return _evidence(matchup, f"Where the {matchup.constraint} constraint was {met}", others)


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
        sizes = f"{habit.those.calls} calls, against {habit.others.calls} where {others}"
        return Claim(None, f"{where}: {sizes}. Too few to say.")
    evidence = _evidence(habit, where, others)
    if habit.support == "could_be_chance":
        return Claim(None, f"{evidence} That could be chance.")
    if habit.wins_more != expected_to_win:
        return Claim(
            None,
            f"{evidence} That runs against the usual advice; read these calls.",
            _examples(habit),
        )
    return Claim(advice, evidence, _examples(habit))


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
