"""Bland: the flat call record, which is both its post-call webhook and its API's reply."""

import re
from datetime import datetime
from functools import partial

from schemas.call import Ending
from schemas.providers.fields import (
    Json,
    after,
    between,
    code,
    dollars,
    flag,
    mapping,
    moment,
    seconds,
    text,
    word,
)
from schemas.providers.report import Report, identifier
from schemas.providers.transcript import Line, line, read_lines

STATUSES: dict[str, Ending] = {
    "completed": "answered",
    "no-answer": "no_answer",
    "busy": "busy",
    "failed": "error",
    "canceled": "unknown",
}
# Why a call failed is told only in free text. What matches none of these stays an error, which
# is retried: a lead is given up only where the message is plainly about the number dialled.
_FAILURES: dict[Ending, re.Pattern[str]] = {
    "busy": re.compile(r"\bbusy\b"),
    "no_answer": re.compile(r"\bno.answer\b|\btemporarily unavailable\b"),
    "invalid_number": re.compile(
        r"\bnumber (?:you dialed )?(?:is|was) (?:not found|not in service|unallocated)"
        r"|\bunallocated number|\binvalid (?:'?to'? |destination )(?:phone )?number"
    ),
    "blocked": re.compile(r"\bblocked\b|\bblacklisted\b"),
}
_LATER_EVENTS = ("citations", "post_transfer_transcript", "evals", "multiple")
_UNDER_WAY = ("new", "queued", "allocated", "started", "ringing", "in-progress")
_OWN_FIELDS = frozenset(
    """c_id transcripts concatenated_transcript call_length corrected_duration answered_by
    queue_status call_ended_by event_type log_level""".split()  # noqa: SIM905
)


def recognises(record: Json) -> bool:
    return not _OWN_FIELDS.isdisjoint(record) or {"call_id", "category", "message"} <= record.keys()


def read(record: Json) -> Report | None:
    status = word(record.get("status"))
    if word(record.get("event_type")) in _LATER_EVENTS:
        return None
    if not status and ("category" in record or "event_type" in record):
        return None
    call_id = identifier("call_id", record.get("call_id") or record.get("c_id"))
    if (status or word(record.get("queue_status"))) in _UNDER_WAY:
        return None

    started_at = moment(record.get("started_at"))
    # `end_at` is when the call would have been cut off, not when it ended.
    duration_s = seconds(record.get("corrected_duration"))
    if duration_s is None:
        duration_s = seconds(record.get("call_length"), unit_s=60)
    inbound = flag(record.get("inbound"))
    copies = [(field, record.get(field)) for field in ("transcripts", "concatenated_transcript")]
    given = mapping(record.get("variables"))
    return Report(
        provider="bland",
        call_id=call_id,
        direction="inbound" if inbound else "outbound" if record.get("to") else "web",
        phones=(record.get("from" if inbound else "to"), given.get("from" if inbound else "to")),
        ended_at=after(started_at or moment(record.get("created_at")), duration_s),
        duration_s=duration_s,
        ending=_ending(record, status),
        end_reason=code(status, STATUSES),
        lines=read_lines(copies, partial(_line, started_at)),
        summary=record.get("summary"),
        analysis=record.get("analysis"),
        agent_version=record.get("pathway_version")
        or record.get("version_number")
        or record.get("agent_version_id"),
        own_number=record.get("to" if inbound else "from"),
        cost_usd=dollars(record.get("price")),
        recording_url=record.get("recording_url"),
        variables={
            "agent_id": text(record.get("pathway_id")),
            "metadata": record.get("metadata"),
            "request": record.get("request_data"),
            "dynamic": given,
            "batch": {"batch_id": record.get("batch_id"), "campaign_id": record.get("campaign_id")},
            "analysis": record.get("analysis"),
        },
    )


def _line(started_at: datetime | None, entry: Json) -> Line | None:
    time = between(started_at, moment(entry.get("created_at")))
    return line(entry.get("user"), entry.get("text"), time)


def _ending(record: Json, status: str) -> Ending:
    if word(record.get("disposition_tag")) == "do_not_contact":
        return "opt_out"
    if record.get("transferred_to"):
        return "transferred"
    answered_by, error = word(record.get("answered_by")), word(record.get("error_message"))[:500]
    if answered_by == "voicemail":
        return "voicemail"
    if status == "failed" or (error and not status):
        return next((ending for ending, says in _FAILURES.items() if says.search(error)), "error")
    if answered_by == "no-answer":
        return "no_answer"
    return STATUSES.get(status, "answered" if answered_by == "human" else "unknown")
