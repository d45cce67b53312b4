"""Retell: `call_ended` and `call_analyzed` webhooks, bare call objects, and text threads."""

from schemas.base import BadRecord
from schemas.call import Direction, Ending
from schemas.providers.fields import (
    Json,
    after,
    between,
    code,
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

_REASONS: dict[Ending, str] = {
    "opt_out": "user_requested_dnc",
    "callback": "user_requested_callback",
    "transferred": "call_transfer transfer_bridged",
    "answered": """user_hangup agent_hangup transfer_cancelled call_take_over inactivity
        max_duration_reached manual_stopped""",
    "voicemail": "voicemail_reached machine_detected",
    "ivr": "ivr_reached",
    "no_answer": "dial_no_answer user_declined",
    "busy": "dial_busy",
    "invalid_number": "invalid_destination",
    "blocked": "marked_as_spam network_blocked scam_detected",
    "error": """dial_failed concurrency_limit_reached no_concurrency_fallback no_valid_payment
        credit_exhausted budget_reached telephony_provider_permission_denied
        telephony_provider_unavailable sip_routing_error registered_call_timeout""",
}
ENDINGS = {reason: ending for ending, reasons in _REASONS.items() for reason in reasons.split()}

_OWN_FIELDS = frozenset(
    """call_status call_type disconnection_reason call_analysis transcript_object
    transcript_with_tool_calls scrubbed_transcript_with_tool_calls start_timestamp end_timestamp
    retell_llm_dynamic_variables to_number""".split()  # noqa: SIM905
)


def recognises(record: Json) -> bool:
    return (
        "event" in record
        or "chat_type" in record
        or "call_id" in mapping(record.get("call"))
        or not _OWN_FIELDS.isdisjoint(record)
    )


def read(record: Json) -> Report | None:
    event = word(record.get("event"))
    if event in ("chat_ended", "chat_analyzed") or "chat_id" in record:
        return _text_thread(mapping(record.get("chat")) or record, record)
    if "call" in record or (event and "call_id" not in record):
        if event not in ("call_ended", "call_analyzed", ""):
            return None
        call, id_field = record.get("call"), "call.call_id"
        if not isinstance(call, dict):
            raise BadRecord("call: should be an object")
    else:
        call, id_field = record, "call_id"
    call_id = identifier(id_field, call.get("call_id"))
    status, reason = word(call.get("call_status")), word(call.get("disconnection_reason"))
    if not event and not reason and status in ("registered", "ongoing"):
        return None

    log = objects(call.get("transcript_with_tool_calls"))
    lines = _transcript(call, log or objects(call.get("scrubbed_transcript_with_tool_calls")))
    analysis = mapping(call.get("call_analysis") or call.get("scrubbed_call_analysis"))
    in_voicemail = flag(analysis.get("in_voicemail"))
    if reason == "transfer_cancelled" and in_voicemail:
        in_voicemail = None  # The mailbox was the one that the transfer rang.

    direction = _direction(call)
    started_at, ended_at = moment(call.get("start_timestamp")), moment(call.get("end_timestamp"))
    duration_s = seconds(call.get("duration_ms"), unit_s=0.001)
    return Report(
        provider="retell",
        call_id=call_id,
        direction=direction,
        phones=(call.get("from_number" if direction == "inbound" else "to_number"),),
        ended_at=ended_at or after(started_at, duration_s),
        duration_s=between(started_at, ended_at) if duration_s is None else duration_s,
        sent_at=moment(record.get("event_timestamp")),
        final=event != "call_ended",
        ending=_ending(reason, status),
        end_reason=code(reason, ENDINGS),
        handed_over=_handed_over(call, log, lines or []),
        lines=lines,
        summary=analysis.get("call_summary"),
        successful=flag(analysis.get("call_successful")),
        in_voicemail=in_voicemail,
        analysis=analysis.get("custom_analysis_data"),
        agent_version=call.get("agent_version"),
        own_number=call.get("to_number" if direction == "inbound" else "from_number"),
        cost_usd=dollars(mapping(call.get("call_cost")).get("combined_cost"), unit_usd=0.01),
        recording_url=call.get("recording_url") or call.get("scrubbed_recording_url"),
        variables={
            "agent_id": text(call.get("agent_id")),
            "metadata": call.get("metadata") or call.get("scrubbed_metadata"),
            "dynamic": call.get("retell_llm_dynamic_variables"),
            "contact": call.get("contact_dynamic_variables"),
            "collected": call.get("collected_dynamic_variables"),
            "analysis": analysis.get("custom_analysis_data"),
        },
    )


def _transcript(call: Json, log: list[Json]) -> list[Line] | None:
    fields = ["transcript_object", "transcript_with_tool_calls", "transcript"]
    fields.append("scrubbed_transcript_with_tool_calls")
    lines = read_lines([(field, call.get(field)) for field in fields], _line)
    if not lines:
        unstored = call.get("data_storage_setting") == "basic_attributes_only"
        return None if unstored or call.get("opt_out_sensitive_data_storage") is True else lines

    # Keys and texts are only in the log, whose order ties a key to the agent's offer.
    roles = [entry.get("role") for entry in log]
    if not any(word(role) in MEDIA for role in roles if role not in ("agent", "user")):
        return lines
    speech = [said for said in lines if said["medium"] == "speech"]
    logged = read_lines([("transcript_with_tool_calls", log)], _line) or []
    unspoken = [said for said in logged if said["medium"] != "speech"]
    return logged if len(logged) - len(unspoken) >= len(speech) else speech + unspoken


def _line(entry: Json) -> Line | None:
    words = entry.get("words")
    start = mapping(words[0]).get("start") if words and isinstance(words, list) else None
    said = entry.get("digit", entry.get("content"))
    return line(entry.get("role"), said, seconds(entry.get("time_sec", start)))


def _text_thread(chat: Json, record: Json) -> Report | None:
    """Retell's type for a thread has no number, so it is also sought among the variables."""
    if word(chat.get("chat_type")) != "sms_chat":
        return None
    given, analysis = (
        mapping(chat.get("retell_llm_dynamic_variables")),
        mapping(chat.get("chat_analysis")),
    )
    inbound = word(chat.get("direction")) == "inbound"
    copies = [(field, chat.get(field)) for field in ("message_with_tool_calls", "transcript")]
    return Report(
        provider="retell",
        call_id=identifier("chat_id", chat.get("chat_id")),
        direction="inbound" if inbound else "outbound",
        phones=(given.get("user_number"), chat.get("from_number" if inbound else "to_number")),
        ended_at=moment(chat.get("end_timestamp")),
        duration_s=None,
        sent_at=moment(record.get("event_timestamp")),
        final=word(record.get("event")) != "chat_ended",
        ending="answered",
        end_reason="text_thread",
        lines=as_texts(read_lines(copies, _line)),
        summary=analysis.get("chat_summary"),
        successful=flag(analysis.get("chat_successful")),
        analysis=analysis.get("custom_analysis_data"),
        agent_version=chat.get("version"),
        own_number=given.get("agent_number"),
        cost_usd=dollars(mapping(chat.get("chat_cost")).get("combined_cost"), unit_usd=0.01),
        variables={
            "agent_id": text(chat.get("agent_id")),
            "metadata": chat.get("metadata"),
            "dynamic": given,
            "collected": chat.get("collected_dynamic_variables"),
            "analysis": analysis.get("custom_analysis_data"),
        },
    )


def _direction(call: Json) -> Direction:
    if word(call.get("call_type")) == "web_call":
        return "web"
    return "inbound" if word(call.get("direction")) == "inbound" else "outbound"


def _ending(reason: str, status: str) -> Ending:
    ending = ENDINGS.get(reason, "unknown")
    if ending == "unknown" and (reason.startswith("error_") or status == "error"):
        return "error"
    if ending == "answered" and status == "not_connected":
        return "no_answer"
    return ending


def _handed_over(call: Json, log: list[Json], lines: list[Line]) -> bool:
    tools = [entry["type"] for entry in log if "type" in entry]
    return (
        bool(call.get("transfer_end_timestamp") or call.get("transfer_destination"))
        or "transfer_target" in [said["speaker"] for said in lines]
        or "transfer_call" in tools
        or "bridge_transfer" in tools
    )
