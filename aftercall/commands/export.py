"""`aftercall export`: records, labelled calls or the suppression list, in flat memory."""

import sqlite3
from collections.abc import AsyncIterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, Literal

from agents.aggregation import ended_at, final_disposition
from schemas.disposition import RECORDINGS, VALUES
from schemas.state import CallState
from streams.state import indexes
from streams.state.tables import Tables

Kind = Literal["records", "reviewed", "suppressions"]
Row = dict[str, Any]

_FACTS = ("call_id", "revision", "provider", "mode", "direction", "ended_at", "duration_s", "phone")
_VERDICT = ("headline", "source", "next_action", "needs_review", "review_status", "after_opt_out")
_EXTRAS = ("review_reasons", "callback_when", "rules_version", "summary", "transcript")
_SUPPRESSION = ("phone", "call_id", "opted_out_at")


@dataclass(frozen=True, slots=True)
class Selection:
    campaign: str | None = None
    # Days in UTC, both included.
    since: date | None = None
    until: date | None = None
    rehearsals: bool = False

    def covers(self, at: datetime) -> bool:
        return (self.since or date.min) <= at.astimezone(UTC).date() <= (self.until or date.max)

    def takes(self, state: CallState) -> bool:
        if state.resolved is None or state.current is None:
            return False
        call = state.resolved.call
        wanted = self.campaign in (None, call.campaign) and (self.rehearsals or call.mode == "real")
        return wanted and self.covers(ended_at(state))


def dialled_columns(kind: Kind) -> tuple[str, ...]:
    """The list of suppressions is for a dialer, and the others are for spreadsheets."""
    return ("phone",) if kind == "suppressions" else ()


def csv_columns(kind: Kind, keys: Sequence[str]) -> Sequence[str]:
    """`keys` are the metadata keys that the settings keep."""
    if kind == "suppressions":
        return _SUPPRESSION
    return (*_FACTS, *keys, *_VERDICT, *VALUES, *_EXTRAS)


async def rows(
    tables: Tables, kind: Kind, selection: Selection, *, flat: bool
) -> AsyncIterator[Row]:
    """With `flat`, a record has a plain value for each of its `csv_columns`."""
    async for row in _ROWS[kind](tables, selection):
        yield flattened(row) if flat and kind == "records" else row


async def _records(tables: Tables, selection: Selection) -> AsyncIterator[Row]:
    async for state in _each_once(tables, None, selection):
        if record := state.record():
            yield record.model_dump(mode="json")


async def _reviewed(tables: Tables, selection: Selection) -> AsyncIterator[Row]:
    """Our own call shape, with all that the steps decide from, and no phone number."""
    async for state in _each_once(tables, indexes.REVIEWED, selection):
        if state.text != "kept" or state.resolved is None:
            continue
        call, reviewed = state.resolved.call, final_disposition(state)
        facts = {"call_id", "direction", "ended_at", "duration_s", "ending", "end_reason"}
        facts |= {"successful", "in_voicemail", "summary", "agent_version"}
        # No turns at all is how the shape says that there was no transcript.
        if not call.transcript_missing:
            facts.add("turns")
        yield call.model_dump(mode="json", include=facts) | {
            "metadata": call.keys,
            "analysis": {"do_not_call": call.opt_out_signal not in (None, "unclear_key")},
            "expected": {
                "d2": reviewed.vector.value("d2Party") or "UNKNOWN",
                "machine": reviewed.vector.value("d1Connection") in RECORDINGS,
                "do_not_call": reviewed.headline == "do_not_call",
                "headline": reviewed.headline,
            },
        }


async def _suppressions(tables: Tables, selection: Selection) -> AsyncIterator[Row]:
    """Each number's first opt-out, oldest first. The call's text may be long gone."""
    with _scratch("opt_outs (phone, call_id, at)") as scratch:
        async for state in tables.states(indexes.OPT_OUTS):
            if state.resolved and state.resolved.call.phone and state.opted_out:
                found = state.resolved.call.phone, state.call_id, ended_at(state).timestamp()
                scratch.execute("INSERT INTO opt_outs VALUES (?, ?, ?)", found)
        # SQLite takes the bare column from the row that holds the minimum.
        firsts = "SELECT phone, call_id, min(at) FROM opt_outs GROUP BY phone ORDER BY 3, 1"
        for phone, call_id, seconds in scratch.execute(firsts):
            if selection.covers(at := datetime.fromtimestamp(seconds, UTC)):
                when = at.isoformat().replace("+00:00", "Z")
                yield {"phone": phone, "call_id": call_id, "opted_out_at": when}


_ROWS = {"records": _records, "reviewed": _reviewed, "suppressions": _suppressions}


async def _each_once(
    tables: Tables, index: str | None, selection: Selection
) -> AsyncIterator[CallState]:
    with _scratch("seen (call_id PRIMARY KEY) WITHOUT ROWID") as scratch:
        async for state in tables.states(index):
            if selection.takes(state):
                added = scratch.execute("INSERT OR IGNORE INTO seen VALUES (?)", [state.call_id])
                if added.rowcount:
                    yield state


def _scratch(table: str) -> closing[sqlite3.Connection]:
    """A table that spills to a temporary file, which goes when it is closed."""
    connection = sqlite3.connect("")
    connection.execute(f"CREATE TABLE {table}")
    return closing(connection)


def flattened(record: Row) -> Row:
    vector = record["disposition_vector"]
    return {
        **record["keys"],
        **record,
        **{dimension: entry and entry["value"] for dimension, entry in vector.items()},
        "review_reasons": " ".join(record["review_reasons"]),
        "callback_when": record["callback"] and record["callback"]["when"],
        "rules_version": record["extraction"]["rules_version"],
        "transcript": "\n".join(f"{t['speaker'].title()}: {t['text']}" for t in record["turns"]),
    }
