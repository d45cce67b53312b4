"""What is left of a call once its text has expired or been erased."""

from typing import Literal

from agents.aggregation.record import final_disposition
from schemas.disposition import Disposition, Entry, Vector
from schemas.extraction import Heard, ModelAnswer
from schemas.review import KeptReview, LearningNote
from schemas.state import CallState

_MARKERS_WORDS: dict[str, object] = {"markers": [], "outcome_reasoning": None}


def without_text(state: CallState, why: Literal["expired", "erased"]) -> CallState:
    """Keep the verdicts, drop the words. The caller writes the event again.

    Expiry keeps the markers' figures, for comparison. Erasure also takes the markers and the way
    back to the lead, save the number of an opt-out, which must never be rung again.
    """
    erased = why == "erased"
    resolved = state.resolved
    if resolved:
        opted_out = final_disposition(state).headline == "do_not_call"
        gone: dict[str, object] = {"turns": [], "summary": None}
        if erased:
            gone |= {"keys": {}, "phone": resolved.call.phone if opted_out else None}
        answer = resolved.answer
        figures = answer.profile.model_copy(update=_MARKERS_WORDS)
        resolved = resolved.model_copy(
            update={
                "call": resolved.call.model_copy(update=gone),
                "heard": Heard(dictionary_version=resolved.heard.dictionary_version),
                "answer": ModelAnswer(
                    status=answer.status,
                    failure=answer.failure,
                    model=answer.model,
                    usage=answer.usage,
                    rules_version=answer.rules_version,
                ).model_copy(update={} if erased else {"profile": figures}),
                "disposition": _unquoted(resolved.disposition),
            }
        )
    imported = state.imported
    return state.model_copy(
        update={
            "text": why,
            "resolved": resolved,
            "parked": None,
            "reviews": [_without_notes(kept) for kept in state.reviews],
            "imported": None
            if erased or not imported
            else imported.model_copy(update=_MARKERS_WORDS),
        }
    )


def _unquoted(disposition: Disposition) -> Disposition:
    bare = {
        dimension: Entry(value=entry.value, confidence=entry.confidence, source=entry.source)
        for dimension, entry in disposition.vector.entries().items()
    }
    return disposition.model_copy(update={"vector": Vector(**bare), "callback": None})


def _without_notes(kept: KeptReview) -> KeptReview:
    return kept.model_copy(
        update={
            "review": kept.review.model_copy(update={"note": None}),
            "seen": kept.seen and _unquoted(kept.seen),
            "learned": LearningNote(),
        }
    )
