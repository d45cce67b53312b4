"""Pipecat: a list of OpenAI-style messages, with the rest in the fields of our own call shape."""

from functools import partial

from schemas.providers import vapi
from schemas.providers.fields import Json, moment
from schemas.providers.generic import in_envelope
from schemas.providers.messages import message_line, started, with_keys
from schemas.providers.report import Report, identifier
from schemas.providers.transcript import read_lines


def recognises(record: Json) -> bool:
    return "messages" in record and not (
        "turns" in record or "transcript" in record or vapi.recognises(record)
    )


def read(record: Json) -> Report:
    call_id = identifier("call_id", record.get("call_id", record.get("id")))
    messages = record.get("messages")
    if isinstance(messages, list):
        messages = with_keys(messages, record.get("keypad"))
    start = moment(record.get("started_at")) or started(messages)
    lines = read_lines([("messages", messages)], partial(message_line, start))
    known = {"ending": "answered" if lines else None, "started_at": start and start.timestamp()}
    given = {name: value for name, value in record.items() if value is not None}
    return in_envelope("pipecat", call_id, known | given, lines)
