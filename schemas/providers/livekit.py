"""LiveKit Agents: a session report, with what it lacks in the fields of our own call shape."""

import re
from datetime import datetime, timedelta
from functools import partial

from schemas.providers.fields import Json, mapping, moment, objects, seconds, text, word
from schemas.providers.generic import in_envelope
from schemas.providers.messages import message_line, started, with_keys
from schemas.providers.report import Report, identifier
from schemas.providers.transcript import Line, read_lines

# Directions to the voice, which the callee never heard as words.
_MARKUP = re.compile(r" ?</?expr\b[^<>]{0,200}>")


def recognises(record: Json) -> bool:
    report = _report(record)
    is_report = "chat_history" in report or {"job_id", "room_id"} <= report.keys()
    return is_report and "turns" not in record and "transcript" not in record


def read(record: Json) -> Report:
    report = _report(record)
    call_id = identifier("call_id", record.get("call_id") or report.get("job_id"))
    history = report.get("chat_history")
    items = history.get("items", history) if isinstance(history, dict) else history
    if items is None and "events" in report:
        added = (e for e in objects(report["events"]) if e.get("type") == "conversation_item_added")
        items = [event.get("item") for event in added]
    if isinstance(items, list):
        items = with_keys(items, record.get("keypad"))

    ended_at, duration_s = (
        moment(report.get("timestamp")),
        seconds(report.get("duration_ms"), unit_s=0.001),
    )
    start = ended_at - timedelta(seconds=duration_s) if ended_at and duration_s else started(items)
    lines = read_lines([("chat_history.items", items)], partial(_line, start))

    reason = word(report.get("close_reason")).removeprefix("cr_")
    tags = report["tags"] if isinstance(report.get("tags"), list) else []
    known = {
        "ending": "error" if reason == "error" else "answered" if lines else None,
        "end_reason": reason and f"close_{reason}",
        "started_at": start and start.timestamp(),
        "ended_at": report.get("timestamp"),
        "agent_id": text(report.get("agent_name")),
        "successful": True if "lk.success" in tags else False if "lk.fail" in tags else None,
    }
    given = {name: value for name, value in record.items() if value is not None}
    return in_envelope("livekit", call_id, known | given, lines)


def _report(record: Json) -> Json:
    return mapping(record.get("report") or record.get("session_report")) or record


def _line(start: datetime | None, item: Json) -> Line | None:
    if word(item.get("type")) not in ("message", ""):
        return None
    found = message_line(start, item)
    if found and found["speaker"] == "agent" and "<" in found["text"]:
        found["text"] = _MARKUP.sub("", found["text"]).strip()
    return found
