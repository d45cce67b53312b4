"""The calls to compare, from files or from the store."""

from datetime import UTC, datetime
from typing import Any

from pydantic import AwareDatetime, Field, ValidationError

from aftercall.files import JsonRecords
from agents.markers.features import MarkedCall, figures_of, from_import, joined
from agents.markers.importing import read_import
from agents.reports.rows import Row
from schemas.base import BadRecord
from schemas.call import Mode
from schemas.disposition import Headline
from schemas.markers import Aggregate, MarkerProfile
from schemas.state import CallState


class _Record(MarkerProfile):
    """As much of a call record, or of an event's data, as a comparison reads."""

    call_id: str
    revision: int = 0
    headline: Headline
    source: str | None = None
    mode: Mode = "real"
    keys: dict[str, str] = Field(default={})
    ended_at: AwareDatetime | None = None


def calls_in_files(files: JsonRecords) -> list[MarkedCall]:
    """Each call once: its highest revision, with any markers that came for it on another line."""
    decided: dict[str, tuple[int, MarkedCall]] = {}
    imported: dict[str, MarkedCall] = {}
    for where, line in files:
        faults: list[str] = []
        try:
            fields = _unwrapped(line)
            if "headline" in fields:
                record, faults = _read_record(fields)
                known = decided.get(record.call_id)
                if known is None or record.revision >= known[0]:
                    decided[record.call_id] = record.revision, _from_record(record)
            elif "markers" in fields:
                markers, faults = read_import(fields)
                imported[markers.call_id] = from_import(markers)
            else:
                raise BadRecord("no headline or markers; put calls through `aftercall run --json`")
        except BadRecord as error:
            faults = [str(error)]
        for fault in faults:
            files.report(where, fault)
    calls = [
        joined(call, imported.pop(call_id)) if call_id in imported else call
        for call_id, (_, call) in decided.items()
    ]
    return [*calls, *imported.values()]


def call_in_row(call_id: str, row: Row) -> MarkedCall:
    """A stored call, without its markers."""
    ended = datetime.fromtimestamp(row.ended, UTC)
    return MarkedCall(
        call_id, row.headline, None, campaign=row.campaign_id, agent=row.agent_id, ended_at=ended
    )


def call_in_store(state: CallState) -> MarkedCall | None:
    """None for a call that is neither decided nor imported."""
    imported = from_import(state.imported) if state.imported else None
    if state.resolved is None or state.current is None:
        return imported
    facts = state.resolved.call
    call = MarkedCall(
        call_id=state.call_id,
        outcome=state.current.headline,
        figures=figures_of(state.resolved.answer.profile),
        reviewed=bool(state.applied_reviews),
        rehearsal=facts.mode == "rehearsal",
        campaign=facts.campaign,
        agent=facts.keys.get("agent_id"),
        ended_at=facts.ended_at or state.first_received_at,
        has_transcript=bool(facts.turns),
    )
    return joined(call, imported) if imported else call


def _unwrapped(line: dict[str, Any]) -> dict[str, Any]:
    data = line.get("data")
    return data if "specversion" in line and isinstance(data, dict) else line


def _read_record(fields: dict[str, Any]) -> tuple[_Record, list[str]]:
    try:
        record = _Record.model_validate(fields)
    except ValidationError as error:
        raise BadRecord.from_validation(error) from None
    if not record.markers or isinstance(record.aggregate, Aggregate):
        return record, []
    # Version 2, or markers that were added to the record without their aggregate.
    markers, faults = read_import(fields)
    profile = {"markers": markers.markers, "aggregate": markers.aggregate}
    return record.model_copy(update=profile), faults


def _from_record(record: _Record) -> MarkedCall:
    return MarkedCall(
        call_id=record.call_id,
        outcome=record.headline,
        figures=figures_of(record),
        reviewed=record.source == "reviewer",
        rehearsal=record.mode == "rehearsal",
        campaign=record.keys.get("campaign_id"),
        agent=record.keys.get("agent_id"),
        ended_at=record.ended_at,
    )
