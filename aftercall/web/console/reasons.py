"""A sentence on why a call has its headline, whoever gave it."""

from aftercall.web.console.rendering import words
from agents.aggregation import final_disposition
from schemas.call import RedactedCall
from schemas.disposition import Entry
from schemas.state import CallState

_BY_SOURCE = {
    "keypad": "The callee pressed the key for opting out.",
    "text_reply": "The callee replied to a text with an opt-out keyword.",
}
_READERS = {
    "phrase_list": "The phrase list",
    "local_model": "The local model",
    "llm": "The hosted model",
}


def why_headline(state: CallState) -> str:
    assert state.resolved
    final, call = final_disposition(state), state.resolved.call
    if reviews := state.applied_reviews:
        last = reviews[-1].review
        did = "corrected" if last.corrections else "reviewed" if last.flags else "confirmed"
        return f"{last.reviewer} {did} this call."
    if final.decided_by is None:
        return "Neither the provider nor the words say how this call went."
    entry = final.vector.entries()[final.decided_by]
    if entry.source == "default":
        return _by_default(entry, call)
    if entry.source.endswith("_analysis"):
        return _by_provider(entry, call)
    if entry.source in _BY_SOURCE:
        return _BY_SOURCE[entry.source]
    reader = _READERS.get(entry.source, words(entry.source))
    said = f"\u201c{entry.evidence[0].quote}\u201d" if entry.evidence else "the call"
    return f"{reader} read {said} as {words(entry.value).lower()}."


def _by_default(entry: Entry, call: RedactedCall) -> str:
    if entry.value == "UNAVAILABLE":
        return "A gatekeeper answered and nothing else was settled, so the lead was unavailable."
    if call.transcript_missing:
        return "The call was short and came with no transcript, so it counts as a hang-up."
    amount = "almost nothing" if call.callee_spoke else "nothing"
    return f"The call was picked up and the callee said {amount}, so it counts as a hang-up."


def _by_provider(entry: Entry, call: RedactedCall) -> str:
    provider = "The provider" if call.provider == "generic" else words(call.provider)
    if entry.value == "SUCCESS":
        return f"{provider} marked the call as successful in its analysis."
    if entry.value == "WRONG_PERSON":
        return f"{provider} marked the call as unsuccessful, and its summary says wrong number."
    if entry.value == "VOICEMAIL" and call.ending != "voicemail":
        return f"{provider} detected a voicemail in its analysis."
    if entry.value == "DO_NOT_CALL" and call.ending != "opt_out":
        return f"{provider} recorded an opt-out in its analysis."
    reason = call.end_reason or call.ending
    return f"{provider} ended the call with {reason}, which means {words(entry.value).lower()}."
