"""Our own call shape, for any other source. docs/providers.md describes it."""

from typing import get_args

from schemas.base import BadRecord
from schemas.call import Call, Direction, Ending
from schemas.providers.assemble import assemble, identifier
from schemas.providers.fields import Json, after, between, code, flag, moment, seconds, text, word
from schemas.providers.transcript import SPEAKERS, Spoken, read_turns, spoken

ENDINGS: dict[str, Ending] = {ending: ending for ending in get_args(Ending)}
_DIRECTIONS: dict[str, Direction] = {direction: direction for direction in get_args(Direction)}


def recognises(record: Json) -> bool:
    return "turns" in record or "ending" in record


def read(record: Json) -> Call:
    call_id = identifier("call_id", record.get("call_id", record.get("id")))
    turns = read_turns([(field, record.get(field)) for field in ("turns", "transcript")], _turn)
    said = word(record.get("ending")).replace(" ", "_").replace("-", "_")
    if not said and any(turn.speaker == "user" for turn in turns or ()):
        said = "answered"
    started_at, ended_at = moment(record.get("started_at")), moment(record.get("ended_at"))
    duration_s = seconds(record.get("duration_s"))
    return assemble(
        "generic",
        call_id,
        direction=_DIRECTIONS.get(word(record.get("direction")), "outbound"),
        phone=record.get("phone"),
        ended_at=ended_at or after(started_at, duration_s),
        duration_s=between(started_at, ended_at) if duration_s is None else duration_s,
        sent_at=moment(record.get("sent_at")),
        ending=ENDINGS.get(said, "unknown"),
        end_reason=code(word(record.get("end_reason"))),
        handed_over=any(turn.speaker == "transfer_target" for turn in turns or ()),
        turns=turns,
        summary=record.get("summary"),
        successful=flag(record.get("successful")),
        in_voicemail=flag(record.get("in_voicemail")),
        variables={
            "agent_id": text(record.get("agent_id")),
            "mode": {"rehearsal": word(record.get("mode")) == "rehearsal" or None},
            "metadata": record.get("metadata"),
            "dynamic": record.get("variables"),
        },
    )


def _turn(entry: Json) -> Spoken | None:
    role = word(entry.get("speaker", entry.get("role")))
    # No provider adds roles to this shape, so a new one is a slip that would mute the callee.
    if role not in SPEAKERS:
        raise BadRecord('speaker should be "agent", "user" or "transfer_target"')
    if "text" not in entry and "content" not in entry:
        raise BadRecord("a turn has no text field")
    speaker, words = SPEAKERS[role], entry.get("text", entry.get("content"))
    return spoken(speaker, words, seconds(entry.get("time"))) if speaker else None
