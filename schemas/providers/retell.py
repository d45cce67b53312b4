"""Retell: `call_ended` and `call_analyzed` webhooks, and bare call objects."""

from schemas.base import BadRecord
from schemas.call import Call, Direction, Ending, Speaker, Turn
from schemas.providers.assemble import assemble, identifier
from schemas.providers.fields import (
    Json,
    after,
    between,
    code,
    flag,
    mapping,
    moment,
    objects,
    seconds,
    text,
    word,
)
from schemas.providers.transcript import Spoken, read_turns, spoken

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

# A text sent during the call is the callee's own words, and "STOP" is an opt-out.
_SPEAKERS: dict[str, Speaker] = {
    "agent": "agent",
    "user": "user",
    "sms": "user",
    "transfer_target": "transfer_target",
}
_OWN_FIELDS = frozenset(
    """call_status call_type disconnection_reason call_analysis transcript_object
    transcript_with_tool_calls scrubbed_transcript_with_tool_calls start_timestamp end_timestamp
    retell_llm_dynamic_variables to_number""".split()  # noqa: SIM905
)


def recognises(record: Json) -> bool:
    return (
        "event" in record
        or "call_id" in mapping(record.get("call"))
        or not _OWN_FIELDS.isdisjoint(record)
    )


def read(record: Json) -> Call | None:
    event = word(record.get("event"))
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
    copies = ["transcript_object", "transcript_with_tool_calls", "transcript"]
    if "sms" in [entry.get("role") for entry in log]:
        copies.insert(0, "transcript_with_tool_calls")
    copies.append("scrubbed_transcript_with_tool_calls")
    turns = read_turns([(field, call.get(field)) for field in copies], _turn)

    analysis = mapping(call.get("call_analysis") or call.get("scrubbed_call_analysis"))
    in_voicemail = flag(analysis.get("in_voicemail"))
    if reason == "transfer_cancelled" and in_voicemail:
        in_voicemail = None  # The mailbox was the one that the transfer rang.

    direction = _direction(call)
    started_at, ended_at = moment(call.get("start_timestamp")), moment(call.get("end_timestamp"))
    duration_s = seconds(call.get("duration_ms"), unit_s=0.001)
    return assemble(
        "retell",
        call_id,
        direction=direction,
        phone=call.get("from_number" if direction == "inbound" else "to_number"),
        ended_at=ended_at or after(started_at, duration_s),
        duration_s=between(started_at, ended_at) if duration_s is None else duration_s,
        sent_at=moment(record.get("event_timestamp")),
        final=event != "call_ended",
        ending=_ending(reason, status),
        end_reason=code(reason, ENDINGS),
        handed_over=_handed_over(call, log, turns or []),
        turns=turns,
        summary=analysis.get("call_summary"),
        successful=flag(analysis.get("call_successful")),
        in_voicemail=in_voicemail,
        variables={
            "agent_id": text(call.get("agent_id")),
            "metadata": call.get("metadata") or call.get("scrubbed_metadata"),
            "dynamic": call.get("retell_llm_dynamic_variables"),
            "contact": call.get("contact_dynamic_variables"),
            "collected": call.get("collected_dynamic_variables"),
            "analysis": analysis.get("custom_analysis_data"),
        },
    )


def _turn(entry: Json) -> Spoken | None:
    speaker = _SPEAKERS.get(word(entry.get("role")))
    if not speaker:
        return None
    words = entry.get("words")
    start = mapping(words[0]).get("start") if words and isinstance(words, list) else None
    return spoken(speaker, entry.get("content"), seconds(entry.get("time_sec", start)))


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


def _handed_over(call: Json, log: list[Json], turns: list[Turn]) -> bool:
    tools = [entry["type"] for entry in log if "type" in entry]
    return (
        bool(call.get("transfer_end_timestamp") or call.get("transfer_destination"))
        or "transfer_target" in [turn.speaker for turn in turns]
        or "transfer_call" in tools
        or "bridge_transfer" in tools
    )
