"""Which calls an export takes, and how to find them without reading the others."""

import sqlite3
from collections.abc import AsyncIterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime

from agents.aggregation import ended_at
from agents.reports.rows import Row
from schemas.disposition import HEADLINES
from schemas.state import CallState
from streams.state import indexes
from streams.state.report_rows import Span, row_pages
from streams.state.tables import Tables

_PAGE = 500


@dataclass(frozen=True, slots=True)
class Selection:
    campaign: str | None = None
    # Days in UTC, both included.
    since: date | None = None
    until: date | None = None
    rehearsals: bool = False
    changed_since: datetime | None = None

    @property
    def span(self) -> Span:
        return Span.of_days(self.since, self.until)

    def takes(self, state: CallState) -> bool:
        erased = False
        if self.changed_since:
            if state.changed_at is None or state.changed_at < self.changed_since:
                return False
            # An erased call has lost its campaign, and perhaps its record. A copy must hear of it.
            erased = state.text == "erased"
        if state.resolved is None or state.current is None:
            return erased
        call = state.resolved.call
        in_campaign = erased or self.campaign in (None, call.campaign)
        in_mode = self.rehearsals or call.mode == "real"
        return in_campaign and in_mode and self.span.covers(ended_at(state).timestamp())


async def selected(
    tables: Tables, selection: Selection, index: str | None = None
) -> AsyncIterator[list[CallState]]:
    """Pages of the calls selected, each call once. With `index`, only those that are in it."""
    narrowed = selection != Selection(rehearsals=selection.rehearsals) and index is None
    page: list[CallState] = []
    with scratch_table("seen (call_id PRIMARY KEY) WITHOUT ROWID") as scratch:
        async for state in _candidates(tables, selection) if narrowed else tables.states(index):
            if selection.takes(state):
                added = scratch.execute("INSERT OR IGNORE INTO seen VALUES (?)", [state.call_id])
                page += [state] * added.rowcount
            if len(page) == _PAGE:
                yield page
                page = []
    yield page


async def _candidates(tables: Tables, selection: Selection) -> AsyncIterator[CallState]:
    """Every call that the selection could take, and few others."""
    span, campaign = selection.span, selection.campaign
    changed_late: list[tuple[str, float]] = []
    if since := selection.changed_since:
        span = Span(max(span.low, (since - indexes.SETTLING).timestamp()), span.high)
        campaign = None

    async for rows in row_pages(tables, span):
        decoded = ((call_id.decode(), Row.decoded(row)) for call_id, row in rows.items())
        wanted = [
            call_id
            for call_id, row in decoded
            if span.covers(row.ended) and campaign in (None, row.campaign_id)
        ]
        async for state in tables.each(wanted):
            yield state
    if since:
        changed_late = await tables.members(indexes.CHANGED_LATE, low=since.timestamp())
    async for state in tables.each([call_id for call_id, _ in changed_late]):
        yield state
    for headline in HEADLINES if selection.rehearsals else ():
        async for state in tables.states(indexes.by_headline("rehearsal", headline)):
            yield state


def scratch_table(table: str) -> closing[sqlite3.Connection]:
    """A table that spills to a temporary file, which goes when it is closed."""
    connection = sqlite3.connect("")
    connection.execute(f"CREATE TABLE {table}")
    return closing(connection)
