"""ElevenLabs Agents: post-call and failed-call webhooks, and bare conversations."""

from datetime import datetime

from schemas.base import BadRecord
from schemas.call import Call, Direction, Ending
from schemas.providers.assemble import assemble, identifier
from schemas.providers.fields import (
    Json,
    after,
    flag,
    mapping,
    moment,
    objects,
    seconds,
    text,
    word,
)
from schemas.providers.transcript import SPEAKERS, Spoken, read_turns, spoken

RESULTS: dict[str, Ending] = {
    "answered": "answered",
    "voicemail": "voicemail",
    "busy": "busy",
    "no_answer": "no_answer",
    "no-answer": "no_answer",
    "failed": "error",
}
# The carrier's reply is the only hint of a number that is invalid or blocked.
_SIP: dict[str, Ending] = {
    **dict.fromkeys(("404", "410", "484", "604"), "invalid_number"),
    **dict.fromkeys(("486", "600"), "busy"),
    **dict.fromkeys(("408", "480", "487", "603"), "no_answer"),
    **dict.fromkeys(("403", "607", "608"), "blocked"),
}


def recognises(record: Json) -> bool:
    return ("type" in record and "data" in record) or (
        "conversation_id" in record and "call_id" not in record
    )


def read(record: Json) -> Call | None:
    if "conversation_id" in record or "type" not in record:
        if word(record.get("status")) in ("initiated", "in-progress"):
            return None
        return _conversation(identifier("conversation_id", record.get("conversation_id")), record)

    kind, data = word(record.get("type")), record.get("data")
    if kind not in ("post_call_transcription", "call_initiation_failure"):
        return None
    if not isinstance(data, dict):
        raise BadRecord("data: should be an object")
    call_id = identifier("data.conversation_id", data.get("conversation_id"))
    read_data = _conversation if kind == "post_call_transcription" else _failure
    return read_data(call_id, data, moment(record.get("event_timestamp")))


def _conversation(call_id: str, data: Json, sent_at: datetime | None = None) -> Call:
    # A row of the list reply has these fields at the top.
    metadata, analysis = (
        mapping(data.get("metadata")) or data,
        mapping(data.get("analysis")) or data,
    )
    line = mapping(metadata.get("phone_call"))
    given = mapping(
        mapping(data.get("conversation_initiation_client_data")).get("dynamic_variables")
    )
    collected = mapping(analysis.get("data_collection_results"))
    duration_s = seconds(metadata.get("call_duration_secs"))
    ending, end_reason = _ending(data, metadata, word(line.get("call_result")))
    direction: Direction = "inbound" if word(line.get("direction")) == "inbound" else "outbound"
    return assemble(
        "elevenlabs",
        call_id,
        direction=direction if line else "web",
        phone=line.get("external_number"),
        ended_at=after(moment(metadata.get("start_time_unix_secs")), duration_s),
        duration_s=duration_s,
        sent_at=sent_at,
        ending=ending,
        end_reason=end_reason,
        turns=read_turns([("transcript", data.get("transcript"))], _turn),
        summary=analysis.get("transcript_summary"),
        successful=flag(analysis.get("call_successful")),
        variables={
            "agent_id": text(data.get("agent_id")),
            "dynamic": {k: v for k, v in given.items() if not text(k).startswith("system__")},
            "collected": {name: mapping(found).get("value") for name, found in collected.items()},
        },
    )


def _failure(call_id: str, data: Json, sent_at: datetime | None) -> Call:
    reply = mapping(mapping(data.get("metadata")).get("body"))
    reason = word(data.get("failure_reason"))
    status = text(reply.get("sip_status_code") or reply.get("SipResponseCode"))
    ending: Ending = "error"
    end_reason = "call_initiation_failure"
    if RESULTS.get(reason) in ("busy", "no_answer"):
        ending, end_reason = RESULTS[reason], reason
    elif status in _SIP:
        ending, end_reason = _SIP[status], f"sip_{status}"
    return assemble(
        "elevenlabs",
        call_id,
        direction="outbound",
        phone=reply.get("to_number") or reply.get("To"),
        ended_at=sent_at,
        duration_s=0,
        sent_at=sent_at,
        ending=ending,
        end_reason=end_reason,
        turns=[],
        variables={"agent_id": text(data.get("agent_id"))},
    )


def _turn(entry: Json) -> Spoken | None:
    speaker, words = SPEAKERS.get(word(entry.get("role"))), entry.get("message")
    only_a_tool = not words and (entry.get("tool_calls") or entry.get("tool_results"))
    if not speaker or only_a_tool or word(entry.get("source_medium")) == "dtmf":
        return None
    return spoken(speaker, words, seconds(entry.get("time_in_call_secs")))


def _ending(data: Json, metadata: Json, result: str) -> tuple[Ending, str | None]:
    """`termination_reason` is free text, so it is read for hints and never passed on."""
    said = word(metadata.get("termination_reason"))
    tools = [
        word(mapping(tool.get("result")).get("result_type"))
        for entry in objects(data.get("transcript"))
        for tool in objects(entry.get("tool_results"))
        if not tool.get("is_error")
    ]
    if "transferred to number" in said or any(
        tool.startswith("transfer_to_number") and tool.endswith("success") for tool in tools
    ):
        return "transferred", "transfer_to_number"
    if "voicemail_detection_success" in tools or said.startswith("voicemail_detection"):
        return "voicemail", "voicemail_detection"
    if RESULTS.get(result, "answered") != "answered":
        return RESULTS[result], result
    status = word(data.get("status"))
    if status == "failed":
        return "error", status
    if result in RESULTS:
        return RESULTS[result], result
    return ("answered", status) if status in ("done", "processing") else ("unknown", None)
