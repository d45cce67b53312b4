"""What a table's columns mean. A row becomes the JSON record that a provider's reader takes."""

import re
from dataclasses import dataclass
from datetime import datetime

from aftercall.files.dates import Dates
from schemas.base import BadRecord
from schemas.call import Ending
from schemas.providers import generic, retell, vapi
from schemas.providers.body import parse_body
from schemas.providers.fields import Json, dollars, flag, seconds

# Our name for a column, and the names it goes by, best first. Case and punctuation are ignored.
_NAMES = {
    "call_id": ("call_id", "conversation_id", "id"),
    "log": ("transcript_with_tool_calls", "scrubbed_transcript_with_tool_calls"),
    "transcript": ("transcript", "transcription", "transcript_text", "conversation", "turns"),
    "started_at": (
        "started_at",
        "start_time",
        "time",
        "timestamp",
        "date_time",
        "datetime",
        "date",
    ),
    "ended_at": ("ended_at", "end_time"),
    "duration": ("duration_s", "call_duration", "duration", "duration_seconds", "duration_sec"),
    "phone": ("phone", "phone_number", "number"),
    "to": ("to", "to_number", "called_number", "number_dialed", "dialed_number"),
    "from": ("from", "from_number", "caller_id", "caller_number"),
    "own_number": (
        "own_number",
        "our_number",
        "agent_number",
        "agent_phone_number",
        "assistant_phone_number",
    ),
    "direction": ("direction",),
    "ending": ("ending",),
    "reason": ("disconnection_reason", "end_reason", "ended_reason"),
    "status": ("call_status",),
    "type": ("call_type", "type"),
    "summary": ("summary", "call_summary"),
    "successful": ("successful", "call_successful"),
    "in_voicemail": ("in_voicemail", "voicemail"),
    "agent_id": ("agent_id",),
    "agent_version": ("agent_version", "assistant_version", "prompt_version"),
    "cost": ("provider_cost_usd", "cost", "cost_usd", "call_cost", "total_cost"),
    "recording_url": ("recording_url", "recording", "recording_link"),
    "channel": ("channel", "medium"),
}
_CONTENT = {"transcript", "log", "reason", "ending"}
# Any other column that may hold the callee's number, such as "Mobile" or "Customer Phone 2".
_PHONE_COLUMN = re.compile(
    r"(?:(?:customer|contact|lead|callee|client|prospect|user|recipient|destination|primary|main"
    r"|home|work|business|direct|cell|mobile)_?)*"
    r"(?:phone|telephone|tel|mobile|cell|msisdn)_?(?:number|num|no|e164)?_?[0-9]?"
    r"|(?:customer|contact|callee|recipient|destination)_?(?:number|no)"
)
# A team may have these among its join keys.
_ALSO_METADATA = {"own_number", "agent_version", "cost", "channel"}
_EXACT = ("call_id", "phone", "to", "from")
_TOTALS = {"total", "totals", "grand_total", "subtotal", "sum"}
_BLANKS = ("", "-", "n/a", "#n/a", "na", "nan", "null", "none", "\\n")
_CLOCK = re.compile(r"(?:(\d{1,2}):)?(\d{1,4}):(\d\d(?:\.\d+)?)")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")


def plain_name(name: str) -> str:
    """One spelling for "Lead ID", "leadId" and "lead_id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def is_phone_column(name: str) -> bool:
    """Whether a column with this plain name may hold a person's number."""
    return name == "number" or bool(_PHONE_COLUMN.fullmatch(name))


@dataclass(frozen=True, slots=True)
class Columns:
    names: list[str]
    ours: dict[str, str]  # Our name for a column, to the file's.
    dates: Dates

    @classmethod
    def named(cls, cells: list[str], dates: Dates) -> "Columns | None":
        names = [plain_name(cell) for cell in cells]
        spelled = {name.replace("_", ""): name for name in names}
        ours: dict[str, str] = {}
        for our_name, aliases in _NAMES.items():
            for alias in aliases:
                if name := spelled.get(alias.replace("_", "")):
                    ours.setdefault(our_name, name)
        if "call_id" in ours and ours.keys() & _CONTENT:
            return cls(names, ours, dates)
        return None

    def record(self, cells: list[str]) -> Json | None:
        """None for a blank row, a row of totals, or the header again where exports were joined."""
        cells = [cell.strip() for cell in cells]
        if not any(cells):
            return None
        if any(cells[len(self.names) :]):
            raise BadRecord("the row has more cells than the header; is a transcript unquoted?")
        others: dict[str, str] = {}
        for name, cell in zip(self.names, cells, strict=False):
            if name and cell.lower() not in _BLANKS:
                others.setdefault(name, cell)
        row = {ours: others[name] for ours, name in self.ours.items() if name in others}
        for ours in row.keys() - _ALSO_METADATA:
            del others[self.ours[ours]]
        if self.ours.get("started_at") == "time" and "date" in others:
            row["started_at"] = f"{others.pop('date')} {row.get('started_at', '')}"
        has_call = bool(row.keys() & _CONTENT)
        row_id = plain_name(row.get("call_id", ""))
        if row_id == self.ours["call_id"] or (
            not has_call and _TOTALS & {row_id, plain_name(cells[0])}
        ):
            return None
        if len(cells) < len(self.names) and not has_call:
            raise BadRecord("the row has fewer cells than the header")
        numbers = {name: cell for name, cell in others.items() if is_phone_column(name)}
        exact = {self.ours[field]: row[field] for field in _EXACT if field in row}
        for name, cell in (exact | numbers).items():
            if _ROUNDED.fullmatch(cell):
                raise BadRecord(
                    f"{name}: a spreadsheet has rounded this; format the column as text"
                )
        _settle_numbers(row, list(numbers.values()))
        from_retell = "log" in self.ours or self.ours.get("reason") == "disconnection_reason"
        labels = _labels(others)
        return (self._retell if from_retell else self._generic)(row, others) | labels

    def _retell(self, row: dict[str, str], others: dict[str, str]) -> Json:
        started_at, ended_at = self._times(row, usual_order="mdy")
        duration_s, cost = self._duration(row), _cost(row)
        analysis = self._analysis(row, "call_summary", "call_successful")
        return {
            "call_id": row.get("call_id"),
            "agent_id": row.get("agent_id"),
            "call_type": plain_name(row.get("type", "")),
            "call_status": plain_name(row.get("status", "")),
            "direction": "inbound" if _inbound(row) else row.get("direction"),
            "from_number": row.get("phone" if _inbound(row) else "own_number"),
            "to_number": row.get("own_number" if _inbound(row) else "phone"),
            "agent_version": row.get("agent_version"),
            "call_cost": {"combined_cost": cost and cost * 100},
            "recording_url": row.get("recording_url"),
            "start_timestamp": started_at and round(started_at.timestamp() * 1000),
            "end_timestamp": ended_at and round(ended_at.timestamp() * 1000),
            "duration_ms": duration_s and round(duration_s * 1000),
            "disconnection_reason": _reason(row.get("reason", "")),
            "transcript_with_tool_calls": self._transcript(row, "log"),
            "transcript": self._transcript(row, "transcript"),
            "call_analysis": analysis | {"custom_analysis_data": _metadata(others)},
            "metadata": _metadata(others),
        }

    def _generic(self, row: dict[str, str], others: dict[str, str]) -> Json:
        started_at, ended_at = self._times(row)
        ending = plain_name(row.get("ending", ""))
        if ending and ending not in generic.ENDINGS:
            raise BadRecord(f"ending: should be one of {', '.join(generic.ENDINGS)}")
        return {
            "call_id": row.get("call_id"),
            "agent_id": row.get("agent_id"),
            "direction": "inbound" if _inbound(row) else row.get("direction"),
            "phone": row.get("phone"),
            "own_number": row.get("own_number"),
            "agent_version": row.get("agent_version"),
            "provider_cost_usd": _cost(row),
            "recording_url": row.get("recording_url"),
            "channel": row.get("channel", row.get("type")),
            "started_at": started_at and started_at.isoformat(),
            "ended_at": ended_at and ended_at.isoformat(),
            "duration_s": self._duration(row),
            "ending": ending or _ending_of(row.get("reason", "")),
            "end_reason": _reason(row.get("reason", "")),
            "transcript": self._transcript(row, "transcript"),
            **self._analysis(row, "summary", "successful"),
            "metadata": _metadata(others),
            "analysis": _metadata(others),
        }

    def _times(
        self, row: dict[str, str], usual_order: str | None = None
    ) -> tuple[datetime | None, ...]:
        return tuple(
            self.dates.read(self.ours[field], row[field], usual_order=usual_order)
            if field in row
            else None
            for field in ("started_at", "ended_at")
        )

    def _duration(self, row: dict[str, str]) -> float | None:
        written = row.get("duration")
        if written is None:
            return None
        if clock := _CLOCK.fullmatch(written):
            return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3])
        duration_s = seconds(written.removesuffix("s").replace(",", "."))
        if duration_s is None or re.fullmatch(r"\d+,\d{3}", written):
            raise BadRecord(f"{self.ours['duration']}: should be seconds, or minutes:seconds")
        return duration_s

    def _transcript(self, row: dict[str, str], field: str) -> object:
        written = row.get(field)
        if written is None or not re.match(r"\[\s*[{\]]", written):
            return written
        try:
            return parse_body(written.encode(errors="surrogateescape"))
        except BadRecord as error:
            # A spreadsheet cuts a cell at 32,767 characters; another copy may be whole.
            if field == "log" and "transcript" in row:
                return None
            raise BadRecord(f"{self.ours[field]}: {error}") from None

    def _analysis(self, row: dict[str, str], summary: str, successful: str) -> Json:
        return {
            summary: row.get("summary"),
            successful: self._flag(row, "successful"),
            "in_voicemail": self._flag(row, "in_voicemail"),
        }

    def _flag(self, row: dict[str, str], field: str) -> bool | None:
        written = row.get(field, "unknown")
        value = flag(written)
        if value is None and written.lower() != "unknown":
            raise BadRecord(f"{self.ours[field]}: should be true or false")
        return value


def _inbound(row: dict[str, str]) -> bool:
    return (row.get("direction") or row.get("type", "")).lower().startswith("inbound")


def _settle_numbers(row: dict[str, str], others: list[str]) -> None:
    """Leaves the far end's number under `phone`, and ours under `own_number`."""
    far_end, near_end = ("from", "to") if _inbound(row) else ("to", "from")
    if phone := row.get("phone") or row.get(far_end) or next(iter(others), None):
        row["phone"] = phone
    if near_end in row:
        row.setdefault("own_number", row[near_end])


def _cost(row: dict[str, str]) -> float | None:
    written = row.get("cost", "").upper().replace("USD", "").strip("US$ ")
    return dollars(written.replace(",", "" if "." in written else "."))


def _ending_of(reason: str) -> Ending | None:
    """What Retell's or Vapi's end reason proves, as a code or as a dashboard prints it."""
    plain = plain_name(reason)
    known = generic.ENDINGS.get(plain) or retell.ENDINGS.get(plain)
    ending = known or vapi.ending_of("-".join(reason.lower().replace("_", " ").split()))
    return None if ending == "unknown" else ending


def _reason(written: str) -> str:
    """A dashboard may print "User Hangup". Other words stay as they are, and are not a code."""
    plain = plain_name(written)
    if plain in retell.ENDINGS or plain.startswith("error_"):
        return plain
    return (
        plain.replace("_", "-")
        if plain.startswith(("customer_", "assistant_")) and _ending_of(written)
        else written
    )


def _labels(others: dict[str, str]) -> Json:
    """Takes out the columns that `aftercall eval` reads: `tags`, and `expected_d2` and its like."""
    labels: Json = {}
    if "tags" in others:
        labels["tags"] = re.findall(r"[^\s,;]+", others.pop("tags"))
    for name in [name for name in others if name.startswith("expected_")]:
        written = others.pop(name)
        value = flag(written) if written.lower() != "success" else None
        labels.setdefault("expected", {})[name.removeprefix("expected_")] = (
            written if value is None else value
        )
    return labels


def _metadata(others: dict[str, str]) -> Json:
    """Every other column. A cell that holds a JSON object, as Retell's metadata does, is opened."""
    metadata: Json = dict(others)
    for name, written in others.items():
        if written.startswith("{"):
            try:
                metadata[name] = parse_body(written.encode(errors="surrogateescape"))
            except BadRecord:
                continue
    return metadata
