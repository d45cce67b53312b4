"""The overview's figures. Each is a ZCOUNT, so they cost about the same for any number of calls."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from math import nextafter
from typing import get_args

from agents.rates import wilson_interval
from schemas.call import Mode
from schemas.disposition import HEADLINES, PARTIES
from streams.state import indexes
from streams.state.tables import Tables

SOURCES = ("provider", "phrase_list", "local_model", "llm", "default")
MAX_CAMPAIGNS = 50


@dataclass(frozen=True, slots=True)
class Accuracy:
    right: int
    wrong: int

    @property
    def calls(self) -> int:
        return self.right + self.wrong

    @property
    def rate(self) -> float:
        return self.right / self.calls

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.right, self.calls)


@dataclass(frozen=True, slots=True)
class Day:
    day: date
    calls: int
    contacts: int
    spent_usd: float


async def mode_to_show(tables: Tables, asked: Mode | None) -> Mode:
    """Unasked, real calls, unless there are only rehearsals, as in a first demo."""
    if asked:
        return asked
    if any(await tables.counts(all_calls("real"))):
        return "real"
    return "rehearsal" if any(await tables.counts(all_calls("rehearsal"))) else "real"


def all_calls(mode: Mode) -> list[str]:
    """Indexes that between them hold each decided call once."""
    return [indexes.by_headline(mode, headline) for headline in HEADLINES]


def all_contacts(mode: Mode) -> list[str]:
    return [indexes.by_party(mode, party) for party in PARTIES]


async def headlines(tables: Tables, mode: Mode, now: datetime) -> dict[str, int]:
    return dict(zip(HEADLINES, await _in_window(tables, all_calls(mode), now), strict=True))


async def parties(tables: Tables, mode: Mode, now: datetime) -> dict[str, int]:
    counts = await _in_window(tables, all_contacts(mode), now)
    return dict(zip(PARTIES, counts, strict=True))


async def _in_window(tables: Tables, names: Sequence[str], now: datetime) -> list[int]:
    """The gauge's window, so that the page and the metric agree."""
    start, end = indexes.window_start(now), indexes.window_end(now)
    return await tables.counts(names, after=start, until=end)


async def campaigns(tables: Tables, mode: Mode, now: datetime) -> dict[str, dict[str, int]]:
    """Each facet's count for the campaigns that called last, the busiest first."""
    facets = get_args(indexes.Facet)
    recent = await tables.campaigns(mode, MAX_CAMPAIGNS)
    names = [indexes.by_campaign(mode, name, facet) for name in recent for facet in facets]
    counts = iter(await _in_window(tables, names, now))
    rows = {name: {facet: next(counts) for facet in facets} for name in recent}
    busiest = sorted(rows, key=lambda name: -rows[name]["calls"])
    return {name: rows[name] for name in busiest if rows[name]["calls"]}


async def days(tables: Tables, mode: Mode, now: datetime) -> list[Day]:
    """The last seven UTC days, today included."""
    week = [now.date() - timedelta(days=back) for back in range(6, -1, -1)]
    calls = await _daily(tables, all_calls(mode), week)
    contacts = await _daily(tables, all_contacts(mode), week)
    return list(map(Day, week, calls, contacts, await tables.spent_usd(week)))


async def _daily(tables: Tables, names: Sequence[str], week: Sequence[date]) -> list[int]:
    since = []
    for day in (*week, week[-1] + timedelta(days=1)):
        midnight = datetime.combine(day, time.min, UTC).timestamp()
        since.append(sum(await tables.counts(names, after=nextafter(midnight, 0))))
    return [earlier - later for earlier, later in pairwise(since)]


async def accuracy(tables: Tables) -> dict[str, tuple[Accuracy, Accuracy]]:
    """By source: on the random sample, and on the calls that were picked."""
    names = [
        indexes.by_verdict(source, sampled=sampled, right=right)
        for source in SOURCES
        for sampled in (True, False)
        for right in (True, False)
    ]
    counts = await tables.counts(names)
    tallies = list(map(Accuracy, counts[::2], counts[1::2]))
    return dict(zip(SOURCES, zip(tallies[::2], tallies[1::2], strict=True), strict=True))
