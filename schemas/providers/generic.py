"""Our own call shape, for any other source. docs/providers.md describes it."""

from typing import get_args

from schemas.base import BadRecord
from schemas.call import Direction, Ending, Provider
from schemas.providers.fields import (
    Json,
    after,
    between,
    code,
    dollars,
    flag,
    moment,
    seconds,
    text,
    word,
)
from schemas.providers.report import Report, identifier
from schemas.providers.transcript import MEDIA, SPEAKERS, Line, as_texts, line, read_lines

ENDINGS: dict[str, Ending] = {ending: ending for ending in get_args(Ending)}
_DIRECTIONS: dict[str, Direction] = {direction: direction for direction in get_args(Direction)}


def recognises(record: Json) -> bool:
    return "turns" in record or "ending" in record


def read(record: Json) -> Report:
    call_id = identifier("call_id", record.get("call_id", record.get("id")))
    lines = read_lines([(field, record.get(field)) for field in ("turns", "transcript")], _line)
    return in_envelope("generic", call_id, record, lines)


def in_envelope(provider: Provider, call_id: str, record: Json, lines: list[Line] | None) -> Report:
    """A transcript, with the rest of the call from the fields of our own shape."""
    if MEDIA.get(word(record.get("channel"))) == "text":
        lines = as_texts(lines)
    speakers = {said["speaker"] for said in lines or ()}
    direction = _DIRECTIONS.get(word(record.get("direction")), "outbound")
    far_end, near_end = ("from", "to") if direction == "inbound" else ("to", "from")
    said = word(record.get("ending")).replace(" ", "_").replace("-", "_")
    if not said and "user" in speakers:
        said = "answered"
    started_at, ended_at = moment(record.get("started_at")), moment(record.get("ended_at"))
    duration_s = seconds(record.get("duration_s"))
    return Report(
        provider=provider,
        call_id=call_id,
        direction=direction,
        phones=tuple(map(record.get, ("phone", "phone_number", far_end, "mobile"))),
        ended_at=ended_at or after(started_at, duration_s),
        duration_s=between(started_at, ended_at) if duration_s is None else duration_s,
        sent_at=moment(record.get("sent_at")),
        ending=ENDINGS.get(said, "unknown"),
        end_reason=code(word(record.get("end_reason"))),
        handed_over="transfer_target" in speakers,
        lines=lines,
        summary=record.get("summary"),
        successful=flag(record.get("successful")),
        in_voicemail=flag(record.get("in_voicemail")),
        analysis=record.get("analysis"),
        agent_version=record.get("agent_version"),
        own_number=record.get("own_number") or record.get(near_end),
        cost_usd=dollars(record.get("provider_cost_usd")),
        recording_url=record.get("recording_url"),
        variables={
            "agent_id": text(record.get("agent_id")),
            "mode": {"rehearsal": word(record.get("mode")) == "rehearsal" or None},
            "metadata": record.get("metadata"),
            "keys": record.get("keys"),
            "dynamic": record.get("variables"),
            "analysis": record.get("analysis"),
        },
    )


def _line(entry: Json) -> Line | None:
    role = word(entry.get("speaker", entry.get("role")))
    # No provider adds roles to this shape, so a new one is a slip that would mute the callee.
    if role not in SPEAKERS:
        raise BadRecord('speaker should be "agent", "user" or "transfer_target"')
    if {"text", "content", "digit"}.isdisjoint(entry):
        raise BadRecord("a turn has no text field")
    words, medium = (
        entry.get("text", entry.get("content", entry.get("digit"))),
        MEDIA.get(word(entry.get("medium"))),
    )
    return line(role, words, seconds(entry.get("time")), medium)
