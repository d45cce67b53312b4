"""The counts that a report is made from, and each group's rates."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from agents.rates import wilson_interval
from schemas.report import Interval, ReportGroup


@dataclass(slots=True)
class Tally:
    group: str | None
    calls: int
    reached: int
    won: int
    opt_outs: int = 0
    faulty: int = 0
    # These three cover only the calls whose provider gave a cost.
    costed: int = 0
    costed_won: int = 0
    cost_usd: float | None = None
    first: datetime | None = None
    last: datetime | None = None
    faults: Counter[str] = field(default_factory=Counter)
    # Calls by campaign and `list_id`.
    lists: Counter[str] = field(default_factory=Counter)


def with_rates(tally: Tally) -> ReportGroup:
    reached = tally.reached
    per_win, per_win_interval = _cost_per_win(tally)
    return ReportGroup(
        group=tally.group,
        calls=tally.calls,
        reached=reached,
        reach_rate=reached / tally.calls,
        reach_interval=wilson_interval(reached, tally.calls),
        won=tally.won,
        win_rate=tally.won / reached if reached else None,
        win_interval=wilson_interval(tally.won, reached) if reached else None,
        opt_outs=tally.opt_outs,
        opt_out_rate=tally.opt_outs / reached if reached else None,
        opt_out_interval=wilson_interval(tally.opt_outs, reached) if reached else None,
        conduct_faults=tally.faulty,
        conduct_rate=tally.faulty / tally.calls,
        conduct_interval=wilson_interval(tally.faulty, tally.calls),
        conduct=dict(tally.faults.most_common()),
        cost_usd=tally.cost_usd,
        cost_per_win_usd=per_win,
        cost_per_win_interval=per_win_interval,
    )


def _cost_per_win(tally: Tally) -> tuple[float | None, Interval | None]:
    """The interval takes the cost of a call as known, and the share of wins as uncertain."""
    if tally.cost_usd is None or not tally.costed_won:
        return None, None
    per_call = tally.cost_usd / tally.costed
    fewest, most = wilson_interval(tally.costed_won, tally.costed)
    return tally.cost_usd / tally.costed_won, (per_call / most, per_call / fewest)
