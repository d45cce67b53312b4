"""Step 1: what the provider's end reason and analysis say."""

import re

from agents.resolution.inbound import handed_over
from agents.resolution.policy import Policy
from schemas.call import CallFacts, Ending
from schemas.disposition import RECORDINGS, Finding, Value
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
# What a provider makes of a carrier's announcement, which it hears but does not understand.
_NOT_REACHED: frozenset[Value] = frozenset({"VOICEMAIL", "IVR", "NO_ANSWER", "BUSY"})
# The phrase list is this sure of words that only a recording says.
_PLAINLY_RECORDED = 0.95

_WRONG_NUMBER = re.compile(r"\bwrong\s+(?:number|person)\b", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.;:!?,]|\b(?:but|and|because|so|as)\b", re.IGNORECASE)
_NEGATION = re.compile(
    r"\b(?:not|no|never|neither|nor|without|rather than|instead of)\b|n['\u2019]t\b", re.IGNORECASE
)
# How far back, in characters, a negation can stand and still govern the phrase.
_NEGATION_REACH = 40


def provider_findings(call: CallFacts, heard: Heard, policy: Policy) -> list[Finding]:
    """At most one finding a dimension. `heard` only tells what kind of voice the provider met."""
    found: dict[Value, float] = {}
    reached_person = call.ending in _PERSON_ENDINGS or heard.person_before_machine
    by_ending = _PROVEN_BY_ENDING.get(call.ending)
    if call.direction == "inbound" and call.ending in ("answered", "unknown") and handed_over(call):
        by_ending = "TRANSFERRED"
    if by_ending and not (reached_person and by_ending in ("VOICEMAIL", "IVR")):
        found[by_ending] = 0.95

    connected = call.ending == "answered" or (
        call.ending in ("unknown", "error") and call.callee_spoke
    )
    if not reached_person and call.in_voicemail and (connected or call.ending == "unknown"):
        found["VOICEMAIL"] = 0.9
    elif reached_person or (connected and not call.callee_was_silent):
        found["HUMAN"] = 0.9

    recording = next((finding for finding in heard.findings if finding.value in RECORDINGS), None)
    if recording and recording.value == "INVALID_NUMBER":
        found = {value: sure for value, sure in found.items() if value not in _NOT_REACHED}
    nobody_there = not reached_person and (
        call.callee_was_silent or bool(recording and recording.confidence >= _PLAINLY_RECORDED)
    )

    if "HUMAN" in found or not found:
        if call.successful is False and says_wrong_number(call.summary or ""):
            found["WRONG_PERSON"] = 0.8
        outcome_open = not found.keys() & {"TRANSFERRED", "CALLBACK"}
        if call.successful and policy.trust_provider_success and outcome_open and not nobody_there:
            found["SUCCESS"] = 0.8

    source = f"{call.provider}_analysis"
    findings = [Finding(value=v, confidence=sure, source=source) for v, sure in found.items()]
    if "DO_NOT_CALL" not in found and call.opt_out_signal not in (None, "unclear_key"):
        told_by = source if call.opt_out_signal == "analysis" else call.opt_out_signal
        findings.append(Finding(value="DO_NOT_CALL", confidence=0.95, source=str(told_by)))
    return findings


def says_wrong_number(summary: str) -> bool:
    for match in _WRONG_NUMBER.finditer(summary):
        before = summary[max(0, match.start() - _NEGATION_REACH) : match.start()]
        if not _NEGATION.search(_CLAUSE_END.split(before)[-1]):
            return True
    return False
