"""The rows of each kind of export."""

from collections.abc import AsyncIterator, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from aftercall.commands.export.columns import Columns, iso
from aftercall.commands.export.selection import Selection, scratch_table, selected
from agents.aggregation import ended_at, final_disposition
from schemas.disposition import RECORDINGS
from schemas.state import CallState
from streams.settings import PipelineSettings
from streams.state import indexes
from streams.state.attempts import read_records
from streams.state.tables import Tables

Kind = Literal["records", "reviewed", "suppressions"]
Row = dict[str, Any]

_SUPPRESSION = {"phone": "VARCHAR", "call_id": "VARCHAR", "opted_out_at": "TIMESTAMPTZ"}


def dialled_columns(kind: Kind) -> tuple[str, ...]:
    """The list of suppressions is for a dialer, and the others are for spreadsheets."""
    return ("phone",) if kind == "suppressions" else ()


def column_types(kind: Kind, settings: PipelineSettings) -> dict[str, str]:
    """The columns of a flat row, in order, each with its type in DuckDB."""
    return _SUPPRESSION if kind == "suppressions" else Columns(settings).types


def rows(
    tables: Tables, settings: PipelineSettings, kind: Kind, selection: Selection, *, flat: bool
) -> AsyncIterator[Row]:
    """With `flat`, a record has a plain value for each of its columns."""
    if kind == "records":
        return _records(tables, settings, selection, Columns(settings) if flat else None)
    return (_reviewed if kind == "reviewed" else _suppressions)(tables, selection)


async def _records(
    tables: Tables, settings: PipelineSettings, selection: Selection, columns: Columns | None
) -> AsyncIterator[Row]:
    async for states in selected(tables, selection):
        for row in await record_rows(tables, settings, states, columns):
            yield row


async def record_rows(
    tables: Tables, settings: PipelineSettings, states: Sequence[CallState], columns: Columns | None
) -> list[Row]:
    """Flat if there are `columns`. A call that was erased and has no record gives only its id."""
    changed, found = {state.call_id: state.changed_at for state in states}, []
    for record in await read_records(tables.store, states, settings.calling_rules):
        at = changed.pop(record.call_id)
        found.append(columns.of(record, at) if columns else record.model_dump(mode="json"))
    gone = ({"call_id": one, "text": "erased", "changed_at": iso(changed[one])} for one in changed)
    return [*found, *gone]


async def _reviewed(tables: Tables, selection: Selection) -> AsyncIterator[Row]:
    async for states in selected(tables, selection, indexes.REVIEWED):
        for state in states:
            if state.text == "kept":
                yield _labelled(state)


def _labelled(state: CallState) -> Row:
    """Our own call shape, with all that the steps decide from, and no phone number."""
    assert state.resolved is not None
    call, reviewed = state.resolved.call, final_disposition(state)
    facts = {"call_id", "direction", "ended_at", "duration_s", "ending", "end_reason"}
    facts |= {"successful", "in_voicemail", "summary", "agent_version"}
    # No turns at all is how the shape says that there was no transcript.
    if not call.transcript_missing:
        facts.add("turns")
    return call.model_dump(mode="json", include=facts) | {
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
    with scratch_table("opt_outs (phone, call_id, at)") as scratch:
        async for state in tables.states(indexes.OPT_OUTS):
            stands = state.opted_out and not state.lifted_at
            if state.resolved and state.resolved.call.phone and stands:
                found = state.resolved.call.phone, state.call_id, ended_at(state).timestamp()
                scratch.execute("INSERT INTO opt_outs VALUES (?, ?, ?)", found)
        # SQLite takes the bare column from the row that holds the minimum.
        firsts = "SELECT phone, call_id, min(at) FROM opt_outs GROUP BY phone ORDER BY 3, 1"
        for phone, call_id, seconds in scratch.execute(firsts):
            if selection.span.covers(seconds):
                when = iso(datetime.fromtimestamp(seconds, UTC))
                yield {"phone": phone, "call_id": call_id, "opted_out_at": when}
