"""Reading the model's reply. Each part is checked alone, so that a wrong one costs only itself."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from pydantic import Field, ValidationError
from pydantic_core import from_json

from agents.extraction.prompt import MAX_MARKERS, NO_OPT_OUT, QUESTIONS, Question, Wanted
from agents.extraction.quotes import CalleeWords
from agents.extraction.transcript import Excerpt
from agents.fields import CustomFields, typed
from agents.markers.profile import build_profile, count_signals
from agents.markers.reading import clip, read_auxiliary, read_marker
from agents.redaction import redact_text
from schemas.base import Contract
from schemas.call import RedactedCall
from schemas.disposition import Callback, Finding
from schemas.extraction import ModelAnswer
from schemas.fields import FieldValue
from schemas.markers import (
    MAX_DESCRIPTION_CHARS,
    Marker,
    MarkerProfile,
    MarkerVersion,
    SignalType,
)

MAX_REASON_CHARS = 300
# A less confident "no opt-out" leaves a hint of one open for a reviewer.
SURE_ENOUGH = 0.7

# A marker on the other speaker's turn has the wrong time, and would spoil every latency.
_SPEAKER = {"customer_constraint": "user", "agent_response_strategy": "agent"}
_NUMBER_GIVEN = re.compile(r"\[PHONE|\d|\b(?:number|cell|mobile|line|extension)\b")


class _Answer(Contract):
    quote: str | None = None
    value: str
    confidence: float = Field(ge=0, le=1)


class _Signal(Contract):
    signalType: SignalType
    description: str
    time: float | None
    confidence: float = Field(ge=0, le=1)


def parse_object(text: str) -> dict[str, Any]:
    """A JSON object as far as it is sound, even inside a code fence; else an empty one."""
    body = text[max(text.find("{"), 0) :]
    try:
        parsed = from_json(_before_any_break(body), allow_partial=True)
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _before_any_break(body: str) -> str:
    try:
        json.loads(body)
    except json.JSONDecodeError as error:
        # A number at the break may be half of one, as 0 is of 0.95.
        return body[: error.pos].rstrip("0123456789.")
    return body


def read_reply(
    reply: Mapping[str, Any], call: RedactedCall, shown: Excerpt, wanted: Wanted
) -> ModelAnswer:
    words = CalleeWords(call.turns)
    answers = dict(_answers(reply))
    profile = _profile(reply, call, shown, wanted.markers)
    fields = dict(_fields(reply.get("fields"), wanted.fields, words))
    # With no question open, a sound reply may hold nothing but its reason.
    answered = answers if wanted.questions else "reason" in reply
    if not (answered or profile.markers or fields):
        return ModelAnswer(status="failed", failure="unreadable")

    findings = []
    for name, answer in answers.items():
        turn = reply[name].get("turn")
        evidence = words.find(answer.quote or "", turn if isinstance(turn, int) else 0)
        findings += [
            Finding(value=value, confidence=answer.confidence, source="llm", evidence=evidence)
            for value in QUESTIONS[name]
            if value == answer.value and evidence and answer.confidence > 0
        ]
    values = {finding.value for finding in findings}
    denied = "opt_out" in answers and answers["opt_out"].value == NO_OPT_OUT
    reason = reply.get("reason")
    return ModelAnswer(
        status="ok",
        findings=findings,
        # A model that read only part of the call cannot vouch for the rest.
        no_opt_out=denied and answers["opt_out"].confidence >= SURE_ENOUGH and shown.whole,
        callback=_callback(reply, call, words),
        business_remains="REASSIGNED" in values and reply.get("business_remains") is True,
        reasoning=clip(reason, MAX_REASON_CHARS) if reason and isinstance(reason, str) else None,
        profile=profile,
        fields=fields,
    )


def _answers(reply: Mapping[str, Any]) -> Iterator[tuple[Question, _Answer]]:
    for name in QUESTIONS:
        with suppress(ValidationError):
            yield name, _Answer.model_validate(reply.get(name))


def _fields(
    claimed: object, asked: CustomFields, words: CalleeWords
) -> Iterator[tuple[str, FieldValue]]:
    for name, field in asked.items():
        match claimed.get(name) if isinstance(claimed, dict) else None:
            case {"quote": str(quote), "value": given, **rest}:
                turn = rest.get("turn")
                evidence = words.find(quote, turn if isinstance(turn, int) else 0)
                if evidence and (value := typed(field, given, redact_text)) is not None:
                    found = FieldValue(
                        type=field.type, value=value, source="llm", evidence=evidence
                    )
                    yield name, found


def _callback(reply: Mapping[str, Any], call: RedactedCall, words: CalleeWords) -> Callback | None:
    claimed = reply.get("callback_when")
    said = words.find(claimed) if isinstance(claimed, str) else []
    when = " ".join(part.quote for part in said) or None
    other_number = reply.get("other_number") is True and any(
        _NUMBER_GIVEN.search(turn.text) for turn in call.turns if turn.speaker == "user"
    )
    return Callback(when=when, other_number=other_number) if when or other_number else None


def _profile(
    reply: Mapping[str, Any], call: RedactedCall, shown: Excerpt, version: MarkerVersion
) -> MarkerProfile:
    claimed = reply.get("markers")
    if version == "off" or not isinstance(claimed, list):
        return MarkerProfile()
    moments = _placed(claimed, call, shown)
    if version == "v2":
        signals = list(_signals(moments))[:MAX_MARKERS]
        counts = {"schemaVersion": 2, "signal_counts": count_signals(signals)}
        profile = MarkerProfile(markers=list(signals), aggregate=counts)
    else:
        # A small model can repeat one marker until it runs out of tokens.
        distinct = list(dict.fromkeys(_markers(moments)))[:MAX_MARKERS]
        profile = build_profile(distinct, read_auxiliary(reply)[0])
    # With every marker wrong, an aggregate of zeros would pass for a call without constraints.
    return MarkerProfile() if claimed and not profile.markers else profile


def _placed(claimed: list[Any], call: RedactedCall, shown: Excerpt) -> Iterator[dict[str, Any]]:
    """The markers that name a fitting turn, with that turn's time in place of any guess."""
    for fields in claimed:
        index = fields.get("turn") if isinstance(fields, dict) else None
        if type(index) is not int or index not in shown.turns:
            continue
        # Held to a schema, a weak model fills the list with markers that it does not believe.
        if fields.get("confidence") == 0:
            continue
        turn = call.turns[index]
        if _SPEAKER.get(str(fields.get("type")), turn.speaker) == turn.speaker:
            fields = fields | {"time": turn.time}
            fields.pop("time_from_last_constraint", None)
            yield fields


def _markers(moments: Iterator[dict[str, Any]]) -> Iterator[Marker]:
    for fields in moments:
        with suppress(ValidationError):
            yield read_marker(fields)


def _signals(moments: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for fields in sorted(moments, key=lambda fields: fields["turn"]):
        with suppress(ValidationError):
            signal = _Signal.model_validate(fields)
            description = clip(signal.description, MAX_DESCRIPTION_CHARS)
            yield signal.model_dump() | {"description": description}
