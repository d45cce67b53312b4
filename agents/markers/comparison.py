"""What sets won calls apart from lost ones, and how far the calls bear it out."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from statistics import fmean
from typing import Any, TypeVar, get_args

from agents.markers import statistics
from agents.markers.features import LABELS, MATCHUP, RECOVERY_FIRST, RED_FLAG, Figures, MarkedCall
from agents.rates import p_of_rates, wilson_interval
from schemas.comparison import (
    ALPHA,
    MIN_CALLS,
    Comparison,
    Differentiator,
    Filters,
    Group,
    Habit,
    LeftOut,
    Matchup,
    Profile,
    Tested,
    WinRate,
)
from schemas.markers import ConstraintType, StrategyType

T = TypeVar("T", bound=Tested)

EXAMPLES = 3
# What other systems call an outcome, beside our headlines.
_WON_WORDS = {"won"}
_LOST_WORDS = {"lost", "failure"}
_FEATURE_OF = {"recovery_before_commitment": RECOVERY_FIRST, "red_flag": RED_FLAG}


@dataclass(frozen=True, slots=True)
class _Scored:
    call: MarkedCall
    figures: Figures
    won: bool


def compare(
    calls: Iterable[MarkedCall], *, won: Collection[str], lost: Collection[str], filters: Filters
) -> Comparison:
    """`won` and `lost` are the headlines that count as each."""
    scored, left_out = _score(calls, {*won, *_WON_WORDS}, {*lost, *_LOST_WORDS}, filters)
    versions = {each.figures.version for each in scored}
    version = filters.schema_version or max(versions, default=3)
    alike = [each for each in scored if each.figures.version == version]
    left_out["other_version"] = len(scored) - len(alike)

    winners, losers = _split(alike, lambda each: each.won)
    won_values, lost_values = _values(winners), _values(losers)
    differentiators = list(_differentiators(winners, losers, won_values, lost_values))
    matchups = list(_matchups(alike))
    habits = list(_habits(alike)) if version == 3 else []
    # These two features are the same counts as two of the habits, so they get the same verdict.
    habit_p = {_FEATURE_OF[habit.name]: habit.p for habit in habits if habit.name in _FEATURE_OF}
    differentiators = [
        each.model_copy(update={"p": habit_p.get(each.feature, each.p)}) for each in differentiators
    ]

    # One family for all three: a reader acts on whichever claim they meet.
    tested: list[Tested] = [*differentiators, *matchups, *habits]
    p_values = [each.p for each in tested if each.p is not None]
    adjusted = dict(zip(p_values, statistics.holm(p_values), strict=True))
    matchups = _judged(matchups, adjusted)
    ranked = [*_judged(differentiators, adjusted), *_winning_answers(matchups)]
    return Comparison(
        filters=filters,
        schema_version=version,
        enough_calls=min(len(winners), len(losers)) >= MIN_CALLS,
        tests=len(p_values),
        won=Profile(calls=len(winners), features={n: _group(v) for n, v in won_values.items()}),
        lost=Profile(calls=len(losers), features={n: _group(v) for n, v in lost_values.items()}),
        differentiators=sorted(ranked, key=lambda each: (each.p is None, -abs(each.cohens_d))),
        matchups=matchups,
        habits=_judged(habits, adjusted),
        left_out=+left_out,
    )


def _score(
    calls: Iterable[MarkedCall], won: set[str], lost: set[str], filters: Filters
) -> tuple[list[_Scored], Counter[LeftOut]]:
    scored = []
    left_out: Counter[LeftOut] = Counter()
    for call in calls:
        outcome = (call.outcome or "").strip().casefold()
        if call.rehearsal:
            left_out["rehearsal"] += 1
        elif not _selected(call, filters):
            left_out["filtered"] += 1
        elif outcome not in won and outcome not in lost:
            left_out["neither_won_nor_lost"] += 1
        elif call.figures is None:
            left_out["no_markers"] += 1
        else:
            scored.append(_Scored(call, call.figures, outcome in won))
    return scored, left_out


def _selected(call: MarkedCall, filters: Filters) -> bool:
    if filters.campaign not in (None, call.campaign) or filters.agent not in (None, call.agent):
        return False
    if call.ended_at is None:
        return not (filters.since or filters.until)
    first = datetime.combine(filters.since or date.min, time.min, UTC)
    last = datetime.combine(filters.until or date.max, time.max, UTC)
    return first <= call.ended_at <= last


def _values(calls: Sequence[_Scored]) -> dict[str, list[float]]:
    values = defaultdict(list)
    for each in calls:
        for feature, value in each.figures.features.items():
            values[feature].append(float(value))
    return {feature: sorted(values[feature]) for feature in sorted(values)}


def _group(values: Sequence[float]) -> Group:
    return Group(calls=len(values), mean=fmean(values) if values else None)


def _differentiators(
    winners: Sequence[_Scored],
    losers: Sequence[_Scored],
    won_values: dict[str, list[float]],
    lost_values: dict[str, list[float]],
) -> Iterator[Differentiator]:
    for feature, won in won_values.items():
        lost = lost_values.get(feature, [])
        fewest = min(len(won), len(lost))
        if fewest < 2 or max(won[-1], lost[-1]) - min(won[0], lost[0]) < 1e-9:
            continue
        d, interval = statistics.cohens_d(won, lost)
        side, most = (winners, won[-1]) if d > 0 else (losers, lost[-1])
        yield Differentiator(
            feature=feature,
            label=LABELS.get(feature, feature),
            won=_group(won),
            lost=_group(lost),
            cohens_d=d,
            interval=interval,
            examples=_latest(each for each in side if each.figures.features.get(feature) == most),
            p=statistics.p_of_difference(won, lost) if fewest >= MIN_CALLS else None,
        )


def _matchups(calls: Sequence[_Scored]) -> Iterator[Matchup]:
    raised = defaultdict(list)
    for each in calls:
        for constraint in {constraint for constraint, _ in each.figures.exchanges}:
            raised[constraint].append(each)
    for constraint in get_args(ConstraintType):
        answers = (_matchup(raised[constraint], constraint, s) for s in _ANSWERS)
        yield from sorted(
            (matchup for matchup in answers if matchup.those.calls),
            key=lambda matchup: matchup.those.interval or (0, 0),
            reverse=True,
        )


_ANSWERS: tuple[StrategyType | None, ...] = (*get_args(StrategyType), None)


def _matchup(
    raised: Sequence[_Scored], constraint: ConstraintType, strategy: StrategyType | None
) -> Matchup:
    those, others = _split(raised, lambda each: (constraint, strategy) in each.figures.exchanges)
    # Almost any answer beats none, so a strategy has to beat other answers where there are enough.
    answered = [each for each in others if (constraint, None) not in each.figures.exchanges]
    rivals = strategy is not None and len(answered) >= MIN_CALLS
    return Matchup(
        constraint=constraint,
        strategy=strategy,
        against="other_strategies" if rivals else "all_others",
        **_contrast(those, answered if rivals else others),
    )


def _winning_answers(matchups: Iterable[Matchup]) -> Iterator[Differentiator]:
    """A strategy that works against one constraint is diluted over all calls; here it is not.

    Only clear winners are ranked, or the noise of dozens of small groups would head the list.
    """
    for each in matchups:
        if each.support == "clear" and each.wins_more and each.against == "other_strategies":
            those, others = each.those, each.others
            won = [1.0] * those.won + [0.0] * others.won
            lost = [1.0] * (those.calls - those.won) + [0.0] * (others.calls - others.won)
            d, interval = statistics.cohens_d(won, lost)
            yield Differentiator(
                feature=f"{MATCHUP}{each.constraint}.{each.strategy}",
                label=f"Strategy: {each.strategy}, against {each.constraint}",
                won=_group(won),
                lost=_group(lost),
                cohens_d=d,
                interval=interval,
                examples=each.won_examples,
                **each.model_dump(include=set(Tested.model_fields)),
            )


def _habits(calls: Sequence[_Scored]) -> Iterator[Habit]:
    def having(feature: str, among: Iterable[_Scored]) -> dict[str, Any]:
        return _contrast(*_split(among, lambda each: each.figures.features[feature] > 0))

    slipped = [each for each in calls if each.figures.features.get("agent_control_ratio", 1) < 1]
    committed = [each for each in calls if each.figures.features["commitment_count"]]
    yield Habit(name="control_recovery", **having("control_recoveries", slipped))
    yield Habit(name="recovery_before_commitment", **having(RECOVERY_FIRST, committed))
    yield Habit(name="red_flag", **having(RED_FLAG, committed))


def _contrast(those: Sequence[_Scored], others: Sequence[_Scored]) -> dict[str, Any]:
    ours, theirs = _win_rate(those), _win_rate(others)
    enough = min(ours.calls, theirs.calls) >= MIN_CALLS
    won, lost = _split(those, lambda each: each.won)
    return {
        "those": ours,
        "others": theirs,
        "won_examples": _latest(won),
        "lost_examples": _latest(lost),
        "p": (p_of_rates(ours.won, ours.calls, theirs.won, theirs.calls) if enough else None),
    }


def _win_rate(calls: Sequence[_Scored]) -> WinRate:
    if not calls:
        return WinRate(calls=0, won=0, rate=None, interval=None)
    won = sum(each.won for each in calls)
    interval = wilson_interval(won, len(calls))
    return WinRate(calls=len(calls), won=won, rate=won / len(calls), interval=interval)


def _latest(calls: Iterable[_Scored]) -> list[str]:
    """Examples to read: the newest of the calls that have a transcript, and then of the rest."""
    ranked = (
        (call.has_transcript, call.ended_at.timestamp() if call.ended_at else 0, call.call_id)
        for call in (each.call for each in calls)
    )
    return [call_id for *_, call_id in heapq.nlargest(EXAMPLES, ranked)]


def _split(
    calls: Iterable[_Scored], test: Callable[[_Scored], bool]
) -> tuple[list[_Scored], list[_Scored]]:
    passed: list[_Scored] = []
    failed: list[_Scored] = []
    for each in calls:
        (passed if test(each) else failed).append(each)
    return passed, failed


def _judged(tested: Sequence[T], adjusted: dict[float, float]) -> list[T]:
    def judge(each: T) -> T:
        if each.p is None:
            return each
        support = "clear" if adjusted[each.p] < ALPHA else "could_be_chance"
        return each.model_copy(update={"p_adjusted": adjusted[each.p], "support": support})

    return [judge(each) for each in tested]
