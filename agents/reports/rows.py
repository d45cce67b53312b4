"""The few facts of a call that a report reads, kept beside its state so that none is unpacked."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import orjson

from agents.aggregation import ended_at
from agents.dialing.zones import area_length
from agents.reports.history import length_s
from schemas.call import RedactedCall
from schemas.conduct import ConductFault
from schemas.disposition import Headline
from schemas.fields import FieldValue
from schemas.record import CallRecord
from schemas.state import CallState

# Most calls have these join keys, so each has a column and its name is not stored.
COMMON_KEYS = ("campaign_id", "agent_id", "lead_id")


class Row(NamedTuple):
    """Stored as a JSON array without its trailing nulls, so what is rarest comes last.

    A new column goes at the end. Any other change needs a new `indexes.VERSION`.
    """

    # Epoch seconds.
    ended: float
    # None where the call came with no end, so that its start is unknown.
    duration_s: int | None
    headline: Headline
    # 0 or 1, which are shorter than false and true.
    person: int
    outbound: int
    phone: str | None
    # So much of `phone` decides its time zones, and a report looks up one number for each area.
    area_length: int
    caller_id: str | None
    agent_version: str | None
    cost_usd: float | None
    campaign_id: str | None
    agent_id: str | None
    lead_id: str | None
    keys: dict[str, str] | None = None
    timezone: str | None = None
    fields: dict[str, str] | None = None
    conduct: list[str] | None = None
    after_opt_out: int | None = None
    # Only for a record from a file. A stored call's is worked out on reading.
    attempt: int | None = None

    def encoded(self) -> bytes:
        columns: list[Any] = list(self)
        while columns[-1] is None:
            columns.pop()
        return orjson.dumps(columns)

    @classmethod
    def decoded(cls, encoded: bytes) -> "Row":
        columns = orjson.loads(encoded)
        return cls._make((columns + [None] * len(cls._fields))[: len(cls._fields)])


def row_of_state(state: CallState | None) -> Row | None:
    """None for a rehearsal, and for a call that has not been decided."""
    if not (state and state.current and state.resolved) or state.resolved.call.mode != "real":
        return None
    current, resolved = state.current, state.resolved
    return _row(
        resolved.call,
        ended_at(state),
        current.headline,
        resolved.answer.fields | resolved.call.fields,
        resolved.conduct,
        person=current.reached_person,
        after_opt_out=state.after_opt_out,
    )


def row_of_record(record: CallRecord) -> Row:
    return _row(
        record,
        record.ended_at,
        record.headline,
        record.fields,
        record.conduct,
        person=record.disposition_vector.value("d1Connection") == "HUMAN",
        after_opt_out=record.after_opt_out,
    )._replace(attempt=record.attempt)


def _row(
    call: RedactedCall | CallRecord,
    ended: datetime,
    headline: Headline,
    fields: Mapping[str, FieldValue],
    conduct: Sequence[ConductFault],
    *,
    person: bool,
    after_opt_out: bool,
) -> Row:
    return Row(
        ended=ended.timestamp(),
        duration_s=length_s(call),
        headline=headline,
        person=int(person),
        outbound=int(call.direction == "outbound"),
        phone=call.phone,
        area_length=area_length(call.phone or ""),
        caller_id=call.own_number,
        agent_version=call.agent_version,
        cost_usd=call.provider_cost_usd,
        campaign_id=call.keys.get("campaign_id"),
        agent_id=call.keys.get("agent_id"),
        lead_id=call.keys.get("lead_id"),
        keys={name: key for name, key in call.keys.items() if name not in COMMON_KEYS} or None,
        timezone=call.timezone,
        fields={name: _group_name(field) for name, field in fields.items()} or None,
        conduct=[fault.name for fault in conduct] or None,
        after_opt_out=int(after_opt_out) or None,
    )


def _group_name(field: FieldValue) -> str:
    if isinstance(field.value, bool):
        return "yes" if field.value else "no"
    return field.value if isinstance(field.value, str) else f"{field.value:.15g}"
