"""What is left of a call once its text has expired or been erased."""

from typing import Literal

from agents.aggregation.merge import opted_out
from agents.aggregation.record import final_disposition, is_held_back, may_hold_opt_out, was_quiet
from agents.fields import without_words
from schemas.conduct import ConductFault
from schemas.disposition import Disposition, Entry, Vector
from schemas.extraction import Heard, ModelAnswer
from schemas.markers import MarkerProfile
from schemas.messages import Resolved
from schemas.review import KeptReview, LearningNote
from schemas.state import CallState

_MARKERS_WORDS: dict[str, object] = {"markers": [], "outcome_reasoning": None}
_PRESUMED_OPT_OUT = Entry(value="DO_NOT_CALL", confidence=0.7, source="default")


def without_text(state: CallState, why: Literal["expired", "erased"]) -> CallState:
    """Keep the verdicts, drop the words. The caller writes the event again.

    Expiry keeps the markers' figures, for comparison. Erasure also takes those and the way back to
    the lead, save the number of an opt-out, which must never be rung again.
    """
    erased, imported = why == "erased", state.imported
    if is_held_back(state) and not may_hold_opt_out(state):
        state = state.model_copy(update={"resolved": None})  # Nobody has been told of it.
    return state.model_copy(
        update={
            "text": why,
            "resolved": state.resolved and _bare(state, state.resolved, erased),
            "parked": None,
            "opt_out_words": () if erased else opt_out_words(state),
            "reviews": [without_notes(kept) for kept in state.reviews],
            "imported": imported.model_copy(update=_MARKERS_WORDS)
            if imported and not erased
            else None,
        }
    )


def opt_out_words(state: CallState) -> tuple[str, ...]:
    """The turns in which the callee opted out. They are proof, and so outlast the transcript."""
    if state.text != "kept" or state.resolved is None:
        return state.opt_out_words
    if not (opt_out := final_disposition(state).vector.d5Compliance):
        return ()
    # Where a reviewer or the provider found the opt-out, a hint may be all that points to it.
    hints = [hint.evidence for hint in state.resolved.heard.hints if hint.kind == "opt_out"]
    found = opt_out.evidence or [e for other in opt_out.outranked for e in other.evidence] or hints
    turns = dict(enumerate(turn.text for turn in state.resolved.call.turns))
    said = (turns.get(e.turn, "") if e.quote in turns.get(e.turn, "") else e.quote for e in found)
    return tuple(dict.fromkeys(filter(None, said)))


def without_notes(kept: KeptReview) -> KeptReview:
    return kept.model_copy(
        update={
            "review": kept.review.model_copy(update={"note": None}),
            "seen": kept.seen and _unquoted(kept.seen),
            "learned": LearningNote(),
        }
    )


def _bare(state: CallState, resolved: Resolved, erased: bool) -> Resolved:
    final, decided, answer = final_disposition(state), resolved.disposition, resolved.answer
    # With the words gone nobody can settle a possible opt-out, so it is taken for one.
    presumed = "possible_opt_out" in final.review_reasons
    gone: dict[str, object] = {"turns": [], "summary": None, "recording_url": None}
    gone["fields"] = {} if erased else without_words(resolved.call.fields)
    if erased:
        suppressed = presumed or final.headline == "do_not_call"
        gone |= {"keys": {}, "phone": resolved.call.phone if suppressed else None}
        gone["timezone"] = None
    bare = _unquoted(opted_out(decided, _PRESUMED_OPT_OUT) if presumed else decided)
    if decided.callback and decided.callback.not_before and not erased:
        # A callback may be promised for later than the words are kept.
        timed = decided.callback.model_copy(update={"when": None})
        bare = bare.model_copy(update={"callback": timed})
    return Resolved(
        call=resolved.call.model_copy(update=gone),
        heard=Heard(
            dictionary_version=resolved.heard.dictionary_version,
            local_model_version=resolved.heard.local_model_version,
            flags=_unquoted(decided).flags,
            said_little=was_quiet(state),
        ),
        answer=ModelAnswer(
            status="not_needed" if answer.status == "pending" else answer.status,
            failure=answer.failure,
            model=answer.model,
            usage=answer.usage,
            rules_version=answer.rules_version,
            fields={} if erased else without_words(answer.fields),
            profile=MarkerProfile() if erased else answer.profile.model_copy(update=_MARKERS_WORDS),
        ),
        attempt=resolved.attempt,
        disposition=bare,
        conduct=[ConductFault(name=fault.name) for fault in resolved.conduct],
    )


def _unquoted(disposition: Disposition) -> Disposition:
    bare = {
        dimension: Entry(value=entry.value, confidence=entry.confidence, source=entry.source)
        for dimension, entry in disposition.vector.entries().items()
    }
    flags = [flag.model_copy(update={"evidence": []}) for flag in disposition.flags]
    return disposition.model_copy(
        update={"vector": Vector(**bare), "callback": None, "flags": flags}
    )
