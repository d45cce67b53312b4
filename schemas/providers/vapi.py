"""Vapi: `end-of-call-report` messages, bare call objects, and text threads."""

import re
from fnmatch import translate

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
from schemas.providers.transcript import Line, as_texts, line, read_lines

# Vapi has some 600 reasons, in families. The first group that matches wins.
_REASONS: dict[Ending, str] = {
    "transferred": "assistant-forwarded-call",
    "voicemail": "voicemail",
    "answered": """customer-ended-call* assistant-ended-call* assistant-said-end-call-phrase
        exceeded-max-duration silence-timed-out *-completed-call vonage-completed
        call.forwarding.* *-transfer-failed *error-warm-transfer-*""",
    "no_answer": """customer-did-not-answer *sip-408-request-timeout
        *sip-480-temporarily-unavailable *caller-hungup-before-call-connect""",
    "busy": "customer-busy",
    "invalid_number": "twilio-reported-customer-misdialed *sip-outbound-unallocated-number",
    "blocked": """vonage-rejected *sip-403-forbidden *sip-outbound-carrier-released-call
        call.start.error-fraud-check-failed""",
    # Cancelled or scripted: these prove nothing about the far end.
    "unknown": "manually-canceled *call-deleted *.hook-executed-*",
    "error": """*error* *failed* call.start.* call.in-progress.* call.ringing.* assistant-request-*
        assistant-not-* assistant-join-timed-out phone-call-provider-* vonage-disconnected
        worker-shutdown customer-did-not-give-microphone-permission""",
}
_PATTERNS = {
    ending: re.compile("|".join(map(translate, reasons.split())))
    for ending, reasons in _REASONS.items()
}
_DIRECTIONS: dict[str, Direction] = {
    "outboundphonecall": "outbound",
    "inboundphonecall": "inbound",
    "webcall": "web",
    "vapi.websocketcall": "web",
}
_UNCONNECTED = ("no_answer", "busy", "invalid_number", "blocked")
_NEVER_STARTED = re.compile(r".*failed-to-connect|call[.-]start[.-]error|call\.ringing\.")
_BUILT_IN = ("call", "phoneNumber", "transport", "assistant", "customer")


def recognises(record: Json) -> bool:
    return (
        isinstance(record.get("message"), dict)
        or word(record.get("type")) in (*_DIRECTIONS, "end-of-call-report")
        or any(field in record for field in ("endedReason", "orgId", "artifact", "assistantId"))
    )


def read(record: Json) -> Report | None:
    if "message" in record or "call" in record:
        report = record.get("message", record)
        if not isinstance(report, dict) or not word(report.get("type")):
            raise BadRecord("message: should be an object with a type")
        if word(report.get("type")) in ("session.created", "session.updated"):
            return _text_thread(report)
        if not _is_last_word(report):
            return None
        # The nested call is a snapshot from the start, so the report's own fields come first.
        snapshot = mapping(report.get("call"))
        call_id = identifier("message.call.id", snapshot.get("id"))
        call = snapshot | {key: value for key, value in report.items() if value is not None}
        call["type"] = snapshot.get("type")
        call["customer"] = mapping(snapshot.get("customer")) | mapping(report.get("customer"))
        # An error in a status may be a failed transfer's, and then the report says more.
        final = word(report["type"]) != "status-update" or _never_answered(report)
    else:
        call, call_id = record, identifier("id", record.get("id"))
        final = True
        if word(call.get("status")) not in ("ended", "") and not call.get("endedReason"):
            return None

    artifact, analysis = mapping(call.get("artifact")), mapping(call.get("analysis"))
    customer, overrides = mapping(call.get("customer")), mapping(call.get("assistantOverrides"))
    reason = word(call.get("endedReason"))
    started_at, ended_at = moment(call.get("startedAt")), moment(call.get("endedAt"))
    duration_s = between(started_at, ended_at) or seconds(call.get("durationSeconds"))
    copies = [
        ("artifact.messages", artifact.get("messages")),
        ("messages", call.get("messages")),
        ("artifact.transcript", artifact.get("transcript")),
        ("transcript", call.get("transcript")),
    ]
    found = {
        "structuredData": analysis.get("structuredData"),
        "structuredDataMulti": analysis.get("structuredDataMulti"),
        "structuredOutputs": _outputs(artifact) | _outputs(analysis),
    }
    recording = mapping(mapping(artifact.get("recording")).get("mono")).get("combinedUrl")
    return Report(
        provider="vapi",
        call_id=call_id,
        direction=_DIRECTIONS.get(word(call.get("type")), "outbound"),
        phones=(customer.get("number"), customer.get("sipUri")),
        # A call that never connected has no times of its own.
        ended_at=ended_at or after(started_at, duration_s) or moment(call.get("createdAt")),
        duration_s=duration_s,
        sent_at=moment(call.get("timestamp")),
        final=final,
        ending=ending_of(reason),
        end_reason=code(reason, ("voicemail",)),
        handed_over=bool(artifact.get("transfers")),
        lines=read_lines(copies, _line),
        summary=analysis.get("summary") or call.get("summary"),
        successful=_passed(analysis.get("successEvaluation")),
        analysis=found,
        agent_version=call.get("assistantVersion"),
        own_number=mapping(call.get("phoneNumber")).get("number"),
        cost_usd=dollars(call.get("cost")),
        recording_url=artifact.get("recordingUrl") or call.get("recordingUrl") or recording,
        variables={
            "agent_id": text(call.get("assistantId") or mapping(call.get("assistant")).get("id")),
            "metadata": call.get("metadata"),
            "overrides": overrides.get("metadata"),
            "dynamic": overrides.get("variableValues"),
            "customer": {
                "contact_name": customer.get("name"),
                "campaign_id": call.get("campaignId"),
                "external_id": customer.get("externalId"),
                "email": customer.get("email"),
            },
            "collected": _own(artifact.get("variableValues")) | _own(artifact.get("variables")),
            "analysis": analysis.get("structuredData"),
            "outputs": {"analysis": found["structuredOutputs"]},
        },
    )


def ending_of(reason: str) -> Ending:
    matches = (ending for ending, pattern in _PATTERNS.items() if pattern.match(reason[:200]))
    return next(matches, "unknown")


def _is_last_word(report: Json) -> bool:
    """A call that never connected may get no report, and its last status says all there is."""
    kind = word(report.get("type"))
    if kind == "status-update" and word(report.get("status")) == "ended":
        reason = word(report.get("endedReason"))[:200]
        return _never_answered(report) or bool(_NEVER_STARTED.match(reason))
    return kind == "end-of-call-report"


def _never_answered(report: Json) -> bool:
    return ending_of(word(report.get("endedReason"))) in _UNCONNECTED


def _text_thread(report: Json) -> Report | None:
    """A thread stays open for a day, so each update is read, and a STOP does not wait."""
    session = mapping(report.get("session"))
    customer = mapping(report.get("customer")) | mapping(session.get("customer"))
    messages = objects(session.get("messages"))
    if not customer.get("number") or "user" not in [word(said.get("role")) for said in messages]:
        return None
    return Report(
        provider="vapi",
        call_id=identifier("message.session.id", session.get("id")),
        direction="inbound" if word(messages[0].get("role")) == "user" else "outbound",
        phones=(customer["number"],),
        ended_at=moment(session.get("updatedAt")),
        duration_s=None,
        sent_at=moment(report.get("timestamp")),
        final=word(session.get("status")) == "completed",
        ending="answered",
        end_reason="text_thread",
        lines=as_texts(read_lines([("message.session.messages", messages)], _line)),
        own_number=mapping(report.get("phoneNumber")).get("number"),
        cost_usd=dollars(session.get("cost")),
        variables={
            "agent_id": text(session.get("assistantId")),
            "customer": {"contact_name": customer.get("name"), "email": customer.get("email")},
        },
    )


def _line(entry: Json) -> Line | None:
    words = entry.get("message", entry.get("content"))
    return line(entry.get("role"), words, seconds(entry.get("secondsFromStart")))


def _outputs(holder: Json) -> Json:
    """Structured outputs under their names. Vapi keys them by id."""
    outputs = mapping(holder.get("structuredOutputs"))
    return {
        text(mapping(output).get("name")) or key: mapping(output).get("result", output)
        for key, output in outputs.items()
    }


def _passed(evaluation: object) -> bool | None:
    """Only the pass-or-fail rubric is a verdict: a "1" is the lowest of a scale of ten."""
    return None if text(evaluation).strip().isdigit() else flag(evaluation)


def _own(variables: object) -> Json:
    """Without Vapi's built-in objects, whose `name` is a phone line's or an assistant's."""
    return {key: value for key, value in mapping(variables).items() if key not in _BUILT_IN}
