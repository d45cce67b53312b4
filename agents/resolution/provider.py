"""Step 1: what the provider's end reason and analysis say."""

import re

from agents.resolution.policy import Policy
from schemas.call import CallFacts, Ending
from schemas.disposition import Finding, Value
from schemas.extraction import Heard

_PROVEN_BY_ENDING: dict[Ending, Value] = {
    "transferred": "TRANSFERRED",
    "opt_out": "DO_NOT_CALL",
    "callback": "CALLBACK",
    "voicemail": "VOICEMAIL",
    "ivr": "IVR",
    "no_answer": "NO_ANSWER",
    "busy": "BUSY",
    "invalid_number": "INVALID_NUMBER",
    "blocked": "BLOCKED",
    "error": "PLATFORM_ERROR",
}
_PERSON_ENDINGS: frozenset[Ending] = frozenset({"transferred", "opt_out", "callback"})

_WRONG_NUMBER = re.compile(r"\bwrong\s+(?:number|person)\b", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.;:!?,]|\b(?:but|and|because|so|as)\b", re.IGNORECASE)
_NEGATION = re.compile(
    r"\b(?:not|no|never|neither|nor|without|rather than|instead of)\b|n['\u2019]t\b", re.IGNORECASE
)
# How far back, in characters, a negation can stand and still govern the phrase.
_NEGATION_REACH = 40


def provider_findings(call: CallFacts, heard: Heard, policy: Policy) -> list[Finding]:
    """At most one finding a dimension. `heard` only tells which mailboxes a person led to."""
    found: dict[Value, float] = {}
    reached_person = call.ending in _PERSON_ENDINGS or heard.person_before_machine
    by_ending = _PROVEN_BY_ENDING.get(call.ending)
    if by_ending and not (reached_person and by_ending in ("VOICEMAIL", "IVR")):
        found[by_ending] = 0.95

    connected = call.ending == "answered" or (
        call.ending in ("unknown", "error") and call.callee_spoke
    )
    if reached_person or connected:
        found["VOICEMAIL" if call.in_voicemail and not reached_person else "HUMAN"] = 0.9
    elif call.ending == "unknown" and call.in_voicemail:
        found["VOICEMAIL"] = 0.9

    if "HUMAN" in found or not found:
        if call.successful is False and says_wrong_number(call.summary or ""):
            found["WRONG_PERSON"] = 0.8
        outcome_open = not found.keys() & {"TRANSFERRED", "CALLBACK"}
        if call.successful and policy.trust_provider_success and outcome_open:
            found["SUCCESS"] = 0.8

    source = f"{call.provider}_analysis"
    return [Finding(value=value, confidence=sure, source=source) for value, sure in found.items()]


def says_wrong_number(summary: str) -> bool:
    for match in _WRONG_NUMBER.finditer(summary):
        before = summary[max(0, match.start() - _NEGATION_REACH) : match.start()]
        if not _NEGATION.search(_CLAUSE_END.split(before)[-1]):
            return True
    return False
