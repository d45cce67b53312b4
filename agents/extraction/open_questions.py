"""What is left for the hosted model to answer, once the provider and the local readers are done."""

from agents.extraction.prompt import QUESTIONS, Question
from schemas.disposition import DIMENSION_OF, Disposition, Entry, ReviewReason

# The model cannot remove a flag or supply a missing number, so those doubts are not among these.
_DOUBTS_OF_READING: frozenset[ReviewReason] = frozenset(
    {
        "possible_opt_out",
        "possible_wrong_number",
        "steps_disagree",
        "low_confidence",
        "no_headline",
        "unreadable_language",
    }
)


def is_settled(decided: Disposition, *, said_little: bool) -> bool:
    """The call has a headline that nobody doubts, and we know who answered, if words can tell."""
    if decided.headline == "do_not_call":
        return True
    known = said_little or decided.vector.d2Party is not None
    return known and _DOUBTS_OF_READING.isdisjoint(decided.review_reasons)


def open_questions(decided: Disposition) -> tuple[Question, ...]:
    """`decided` is the disposition without the model. Unless an opt-out has been found, that
    question is always among them: it costs least, and missing one costs most."""
    doubts, found = set(decided.review_reasons), decided.vector.entries()
    if doubts & {"steps_disagree", "low_confidence"}:
        return tuple(QUESTIONS)
    answered = {
        name for name, values in QUESTIONS.items() if _was_read(found.get(DIMENSION_OF[values[0]]))
    }
    if "party" in answered:
        answered.add("connection")
    if "possible_wrong_number" in doubts:
        answered.discard("party")
    return tuple(name for name in QUESTIONS if name not in answered)


def _was_read(entry: Entry | None) -> bool:
    """A default is no answer, nor is the HUMAN that a provider infers from a hang-up."""
    if entry is None or entry.source == "default":
        return False
    return entry.value != "HUMAN" or bool(entry.evidence)
