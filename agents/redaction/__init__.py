"""Removes personal data from what was said, and leaves placeholders that keep who is who."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime

from agents.dialing.zones import named_zone
from agents.fields import CustomFields, from_analysis
from agents.redaction.known import Known, join_keys, read_known
from agents.redaction.line import PLACEHOLDER, PLACEHOLDER_KINDS, Line
from agents.redaction.redactor import Redactor
from schemas.call import Call, CallFacts, RedactedCall

__all__ = ["DEFAULT_KEYS", "PLACEHOLDER_KINDS", "count_placeholders", "redact_call", "redact_text"]

DEFAULT_KEYS = ("lead_id", "campaign_id", "agent_id", "contact_id", "list_id", "batch_id")

_ALLOWED = tuple(CallFacts.model_fields)
_ZONE_KEYS = ("timezone", "contact_timezone", "lead_timezone", "customer_timezone", "tz")
_MOST_PASSES = 5


def redact_call(
    call: Call,
    *,
    received_at: datetime,
    key_names: Collection[str] = DEFAULT_KEYS,
    fields: CustomFields | None = None,
) -> RedactedCall:
    """The call's allow-listed fields, turn for turn, with the variables in `key_names` as keys."""
    told = vars(call)
    facts = {name: told[name] for name in _ALLOWED}
    if call.turns or call.summary or (fields and call.analysis):
        redactor = Redactor(read_known(call.variables, call.phone))
        texts = redactor.redact([Line(t.text, t.speaker == "user") for t in call.turns])
        facts["turns"] = [
            turn if text == turn.text else vars(turn) | {"text": text}
            for turn, text in zip(call.turns, texts, strict=True)
        ]
        # The summary goes last, so that one which arrives later leaves the turns as they were.
        if call.summary:
            [facts["summary"]] = redactor.redact([Line(call.summary)])
        if fields:
            facts["fields"] = from_analysis(fields, call, lambda t: redactor.redact([Line(t)])[0])
    facts["received_at"] = received_at
    facts["keys"] = join_keys(call.variables, key_names)
    zones = map(named_zone, join_keys(call.variables, _ZONE_KEYS).values())
    facts["timezone"] = named_zone(call.timezone) or next(filter(None, zones), None)
    return RedactedCall.model_validate(facts)


def redact_text(text: str) -> str:
    """A reviewer's note without its personal data. Redacting the result changes nothing."""
    # Taking one value out can bring a cue within reach of another.
    for _ in range(_MOST_PASSES):
        [redacted] = Redactor(Known()).redact([Line(text)])
        if redacted == text:
            break
        text = redacted
    return text


def count_placeholders(call: RedactedCall) -> Counter[str]:
    """Mentions removed from the turns and the summary, by kind: "NAME", "PHONE" and so on."""
    texts = [turn.text for turn in call.turns] + [call.summary or ""]
    return Counter([kind for kind, _ in PLACEHOLDER.findall(" ".join(texts))])
