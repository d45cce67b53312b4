"""Removes personal data from what was said, and leaves placeholders that keep who is who."""

import re
from collections import Counter
from collections.abc import Collection
from datetime import datetime

from schemas.call import Call, CallFacts, RedactedCall, Turn

DEFAULT_KEYS = ("lead_id", "campaign_id", "agent_id")

_PLACEHOLDER = re.compile(r"\[(CONTACT|BUSINESS|NAME|PHONE)(?:_\d+)?\]")
_PHONE = re.compile(r"\d(?:[ .-]?\d){6,14}")
_NAMES = re.compile(r"(?<![\w\[])[A-Z][a-z]+(?: [A-Z][a-z]+)?")
_INTRODUCED = re.compile(r"(?:[Tt]his is|I'm|[Ii]t's|name is|Hi|speak (?:with|to)) $")


def _redact(text: str, contact: list[str], business: list[str], names: dict[str, int]) -> str:
    for size in range(len(business), min(1, len(business) - 1), -1):
        if size:
            words = re.escape(" ".join(business[:size]))
            text = re.sub(rf"\b{words}\b", "[BUSINESS]", text, flags=re.I)

    def name(found: re.Match[str]) -> str:
        words = found[0].split()
        introduced = _INTRODUCED.search(text[max(0, found.start() - 12) : found.start()])
        namesake = len(words) == 2 and words[0] in contact
        if set(words) <= set(contact) or not (introduced or namesake):
            return found[0]
        return f"[NAME_{names.setdefault(words[0], len(names) + 1)}]"

    text = _NAMES.sub(name, text)
    if contact:
        part = "|".join(map(re.escape, contact))
        text = re.sub(rf"\b(?:{part})(?: (?:{part}))*\b", "[CONTACT]", text, flags=re.I)
    return _PHONE.sub("[PHONE_1]", text)


def redact_call(
    call: Call, *, received_at: datetime, key_names: Collection[str] = DEFAULT_KEYS
) -> RedactedCall:
    contact = call.variables.get("contact_name", "").split()
    business = call.variables.get("business_name", "").split()
    names: dict[str, int] = {}
    facts = {name: getattr(call, name) for name in CallFacts.model_fields}
    facts["turns"] = [
        Turn(
            speaker=turn.speaker, text=_redact(turn.text, contact, business, names), time=turn.time
        )
        for turn in call.turns
    ]
    facts["summary"] = call.summary and _redact(call.summary, contact, business, names)
    keys = {name: call.variables[name] for name in key_names if name in call.variables}
    return RedactedCall(**facts, received_at=received_at, keys=keys)


def redact_text(text: str) -> str:
    return _redact(text, [], [], {})


def count_placeholders(call: RedactedCall) -> Counter[str]:
    texts = [turn.text for turn in call.turns] + [call.summary or ""]
    return Counter(kind for text in texts for kind in _PLACEHOLDER.findall(text))
