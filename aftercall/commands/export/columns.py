"""A call record as one flat row, for CSV and Parquet."""

from datetime import datetime, timedelta
from typing import Any

from agents.dialing.zones import likeliest_zone, zone_info
from agents.reports.history import length_s
from schemas.disposition import VALUES
from schemas.fields import FieldType
from schemas.record import CallRecord
from streams.settings import PipelineSettings
from streams.steps import custom_fields

_TEXT, _FLAG, _COUNT, _NUMBER, _TIME = "VARCHAR", "BOOLEAN", "INTEGER", "DOUBLE", "TIMESTAMPTZ"
_FIELD_TYPES: dict[FieldType, str] = {
    "yes_no": _FLAG,
    "choice": _TEXT,
    "number": _NUMBER,
    "text": _TEXT,
}

_BEFORE_KEYS = {
    "call_id": _TEXT,
    "revision": _COUNT,
    **dict.fromkeys(("provider", "mode", "direction"), _TEXT),
    "ended_at": _TIME,
    "duration_s": _NUMBER,
    "phone": _TEXT,
}
# A new column goes at the end, since a spreadsheet may know the others by position.
_AFTER_KEYS = {
    **dict.fromkeys(("headline", "source", "next_action"), _TEXT),
    "needs_review": _FLAG,
    "review_status": _TEXT,
    "after_opt_out": _FLAG,
    **dict.fromkeys(VALUES, _TEXT),
    **dict.fromkeys(("review_reasons", "callback_when", "rules_version"), _TEXT),
    **dict.fromkeys(("summary", "transcript", "text"), _TEXT),
    "changed_at": _TIME,
    "reached": _FLAG,
    "won": _FLAG,
    "attempt": _COUNT,
    "local_hour": _COUNT,
    "agent_version": _TEXT,
    "own_number": _TEXT,
    "provider_cost_usd": _NUMBER,
    "model_cost_usd": _NUMBER,
    "conduct": _TEXT,
    "flags": _TEXT,
    "callback_not_before": _TIME,
    "callback_not_after": _TIME,
    "end_reason": _TEXT,
    "provider_call_id": _TEXT,
    "recording_url": _TEXT,
    "backfilled": _FLAG,
}


class Columns:
    def __init__(self, settings: PipelineSettings) -> None:
        self._won = settings.won
        self._fields = custom_fields(settings)
        ours = {name.lower() for name in _BEFORE_KEYS | _AFTER_KEYS}
        self._keys = {key: f"key_{key}" if key.lower() in ours else key for key in settings.keys}
        # Each column's name, with its type in DuckDB.
        self.types = {
            **_BEFORE_KEYS,
            **dict.fromkeys(self._keys.values(), _TEXT),
            **_AFTER_KEYS,
            **{f"field_{name}": _FIELD_TYPES[one.type] for name, one in self._fields.items()},
        }

    def of(self, record: CallRecord, changed_at: datetime | None) -> dict[str, Any]:
        vector, callback = record.disposition_vector, record.callback
        won = record.headline in self._won
        spoke = vector.value("d1Connection") == "HUMAN" or record.headline == "do_not_call"
        return {
            **record.model_dump(mode="json", include=_BEFORE_KEYS.keys() | _AFTER_KEYS.keys()),
            **{column: record.keys.get(key) for key, column in self._keys.items()},
            **{dimension: vector.value(dimension) for dimension in VALUES},
            "review_reasons": " ".join(record.review_reasons),
            "callback_when": callback and callback.when,
            "rules_version": record.extraction.rules_version,
            "transcript": "\n".join(f"{t.speaker.title()}: {t.text}" for t in record.turns),
            "changed_at": iso(changed_at),
            "reached": spoke or won,
            "won": won,
            "local_hour": _local_hour(record),
            "model_cost_usd": record.extraction.cost_usd,
            "conduct": " ".join(fault.name for fault in record.conduct),
            "flags": " ".join(flag.name for flag in record.flags),
            "callback_not_before": iso(callback.not_before if callback else None),
            "callback_not_after": iso(callback.not_after if callback else None),
            # A value from before its field changed type would not fit the column.
            **{
                f"field_{name}": one.value
                for name, one in record.fields.items()
                if name in self._fields and self._fields[name].type == one.type
            },
        }


def iso(at: datetime | None) -> str | None:
    return at.isoformat().replace("+00:00", "Z") if at else None


def _local_hour(record: CallRecord) -> int | None:
    zone, length = likeliest_zone(record.phone, record.timezone), length_s(record)
    if zone is None or length is None:
        return None
    return (record.ended_at - timedelta(seconds=length)).astimezone(zone_info(zone)).hour
