"""ElevenLabs Agents: post-call and failed-call webhooks, and bare conversations."""

from datetime import datetime

from schemas.base import BadRecord
from schemas.call import Direction, Ending
from schemas.providers.fields import (
    Json,
    after,
    dollars,
    flag,
    mapping,
    moment,
    objects,
    seconds,
    text,
    word,
)
from schemas.providers.report import Report, identifier
from schemas.providers.transcript import MEDIA, Line, as_texts, line, read_lines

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


def read(record: Json) -> Report | None:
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


def _conversation(call_id: str, data: Json, sent_at: datetime | None = None) -> Report:
    # A row of the list reply has these fields at the top.
    metadata, analysis = (
        mapping(data.get("metadata")) or data,
        mapping(data.get("analysis")) or data,
    )
    phone_call, sms, whatsapp = (
        mapping(metadata.get(k)) for k in ("phone_call", "sms", "whatsapp")
    )
    given = mapping(
        mapping(data.get("conversation_initiation_client_data")).get("dynamic_variables")
    )
    results = mapping(analysis.get("data_collection_results"))
    collected = {name: mapping(found).get("value", found) for name, found in results.items()}
    for found in objects(analysis.get("data_collection_results_list")):
        collected.setdefault(text(found.get("data_collection_id")), found.get("value"))
    batch = mapping(metadata.get("batch_call"))
    campaign = mapping(metadata.get("campaign") or batch.get("campaign"))
    duration_s = seconds(metadata.get("call_duration_secs"))
    ending, end_reason = _ending(data, metadata, word(phone_call.get("call_result")))

    inbound = word((phone_call or sms or whatsapp or data).get("direction")) == "inbound"
    dialled, dialling = given.get("system__called_number"), given.get("system__caller_id")
    far_end, near_end = (dialling, dialled) if inbound else (dialled, dialling)
    whatsapp_id = text(whatsapp.get("whatsapp_user_id")).removeprefix("+")
    phones = (
        phone_call.get("external_number"),
        sms.get("sms_user_phone_number"),
        whatsapp_id and f"+{whatsapp_id}",
        data.get("user_phone_number"),
        far_end,
    )
    direction: Direction = "inbound" if inbound else "outbound"

    lines = read_lines([("transcript", data.get("transcript"))], _line)
    if sms or flag(metadata.get("text_only")) or flag(given.get("system__is_text_only")):
        lines = as_texts(lines)
    return Report(
        provider="elevenlabs",
        call_id=call_id,
        direction=direction if phone_call or any(phones) else "web",
        phones=phones,
        ended_at=after(moment(metadata.get("start_time_unix_secs")), duration_s),
        duration_s=duration_s,
        sent_at=sent_at,
        ending=ending,
        end_reason=end_reason,
        # The type always has a list, so an empty one after an answer has been withheld.
        lines=None if not lines and ending == "answered" and duration_s else lines,
        summary=analysis.get("transcript_summary"),
        successful=flag(analysis.get("call_successful")),
        analysis=collected,
        agent_version=data.get("version_id"),
        own_number=phone_call.get("agent_number")
        or (sms or data).get("agent_phone_number")
        or near_end,
        cost_usd=dollars(metadata.get("cost_fiat")),
        variables={
            "agent_id": text(data.get("agent_id")),
            "dynamic": {k: v for k, v in given.items() if not text(k).startswith("system__")},
            "batch": {
                "batch_id": batch.get("batch_call_id"),
                "campaign_id": campaign.get("campaign_id"),
                "lead_id": campaign.get("campaign_lead_id"),
            },
            "collected": collected,
        },
    )


def _failure(call_id: str, data: Json, sent_at: datetime | None) -> Report:
    reply = mapping(mapping(data.get("metadata")).get("body"))
    reason = word(data.get("failure_reason"))
    status = text(reply.get("sip_status_code") or reply.get("SipResponseCode"))
    ending: Ending = "error"
    end_reason = "call_initiation_failure"
    if RESULTS.get(reason) in ("busy", "no_answer"):
        ending, end_reason = RESULTS[reason], reason
    elif status in _SIP:
        ending, end_reason = _SIP[status], f"sip_{status}"
    return Report(
        provider="elevenlabs",
        call_id=call_id,
        direction="outbound",
        phones=(reply.get("to_number"), reply.get("To")),
        own_number=reply.get("from_number") or reply.get("From"),
        agent_version=data.get("version_id"),
        ended_at=sent_at,
        duration_s=0,
        sent_at=sent_at,
        ending=ending,
        end_reason=end_reason,
        lines=[],
        variables={"agent_id": text(data.get("agent_id"))},
    )


def _line(entry: Json) -> Line | None:
    words = entry.get("message")
    if not words and (entry.get("tool_calls") or entry.get("tool_results")):
        return None
    medium = MEDIA.get(word(entry.get("source_medium")))
    return line(entry.get("role"), words, seconds(entry.get("time_in_call_secs")), medium)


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
