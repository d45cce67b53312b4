"""The sorted sets that stand beside the stored calls, each holding call ids.

A call's place in all of them is a function of its state alone. So a count cannot drift, a call is
never counted twice, and replaying the states rebuilds everything.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Literal, get_args

from agents.aggregation import ended_at, final_disposition
from agents.reports.history import is_attempt
from schemas.call import Mode
from schemas.disposition import NEVER_TIME_OUT, UNRECORDED, Disposition, Headline, ReviewReason
from schemas.state import CallState

# Raised by each release that adds an index, so that `streams.state.filling` fills it on upgrade.
VERSION = 2

WINDOW = timedelta(days=7)
_CLOCK_SKEW = timedelta(minutes=10)

Facet = Literal["calls", "contact", "wrong_number", "opt_out"]

# Scored by the call's end, in epoch seconds, as are those named by the functions below.
OPT_OUTS = "opt-outs"
MODEL_FAILED = "model-failed"
WITH_MARKERS = "with-markers"
SAMPLE = "sample"
# Scored by harm, then by the call's end.
QUEUE = "queue"
# Scored by the time of the last review.
REVIEWED = "reviewed"
# Scored by `CallState.changed_at`. It leaves out a call that last changed within `SETTLING` of its
# end, as most do, since such a call can be found by its end.
CHANGED_LATE = "changed-late"
SETTLING = timedelta(hours=1)
# Work that falls due, scored by when its clock started; PARKED, by when it runs out.
PARKED = "due:parked"
UNREVIEWED = "due:review"
UNLEARNED = "due:learning"
WITH_TEXT = "due:text"
WITH_QUOTE = "due:quote"
AWAITING_MODEL = "due:model"
# A possible opt-out goes to the model first, as if it had come this much earlier.
_HEAD_START = timedelta(days=365)

_HARM: tuple[ReviewReason, ...] = get_args(ReviewReason)
# Further apart than any two times in epoch seconds.
HARM_STEP = 10**12


def queue_floor(reason: ReviewReason) -> float:
    """Calls whose first reason is this one score between this and one `HARM_STEP` above it."""
    return (_HARM.index(reason) - 0.5) * HARM_STEP


def by_headline(mode: Mode, headline: Headline) -> str:
    return f"headline:{mode}:{headline}"


def by_party(mode: Mode, party: str) -> str:
    """Only calls that reached a person: the gauge."""
    return f"party:{mode}:{party}"


def by_campaign(mode: Mode, campaign: str, facet: Facet = "calls") -> str:
    return f"campaign:{mode}:{facet}:{campaign}"


def by_phone(phone: str) -> str:
    return f"phone:{phone}"


def not_attempts(phone: str) -> str:
    """The few in `by_phone` that we did not dial: inbound calls, web calls and rehearsals."""
    return f"not-attempts:{phone}"


def report_rows(ended: float) -> str:
    """Not a sorted set: the hash of report rows, by call id, for this epoch second's UTC day."""
    return f"report-rows:{ended // 86_400:.0f}"


def by_lead(lead_id: str) -> str:
    return f"lead:{lead_id}"


def opt_outs_of(mode: Mode, phone: str) -> str:
    return f"opt-outs:{mode}:{phone}"


def wrong_numbers_of(mode: Mode, phone: str) -> str:
    return f"wrong-numbers:{mode}:{phone}"


def by_verdict(source: str, *, sampled: bool, right: bool) -> str:
    """Reviewed calls by who gave the headline that the first reviewer saw, and whether it stood.

    `source` is `provider`, `phrase_list`, `llm` or `default`. Scored by the time of that review.
    """
    return f"verdict:{source}:{'sampled' if sampled else 'picked'}:{'right' if right else 'wrong'}"


def window_start(now: datetime) -> float:
    """A call counts while it ended after this moment: at seven days exactly, it has left."""
    return (now - WINDOW).timestamp()


def window_end(now: datetime) -> float:
    """A provider's clock may run a little ahead of ours; a call dated next year must not count."""
    return (now + _CLOCK_SKEW).timestamp()


def places(state: CallState | None) -> dict[str, float]:
    """Each index that holds this call, with its score there."""
    if state is None:
        return {}
    found: dict[str, float] = {}
    if state.parked:
        found[PARKED] = state.parked.until.timestamp()
        if state.parked.call.phone:
            found[by_phone(state.parked.call.phone)] = state.parked.call.received_at.timestamp()
    if state.awaits_model and state.resolved and state.first_received_at:
        urgent = "possible_opt_out" in state.resolved.disposition.review_reasons
        found[AWAITING_MODEL] = (state.first_received_at - urgent * _HEAD_START).timestamp()
        if phone := state.resolved.call.phone:
            found[by_phone(phone)] = ended_at(state).timestamp()
    if state.imported:
        found[WITH_MARKERS] = 0
    if state.current and state.resolved:
        found |= dict.fromkeys(_by_end(state), ended_at(state).timestamp())
        if state.resolved.call.mode == "real":
            found |= _for_reviewers(state)
        call = state.resolved.call
        if state.text == "kept" and (
            call.turns or call.summary or call.recording_url or state.reviews
        ):
            found[WITH_TEXT] = call.received_at.timestamp()
        if state.opt_out_words:
            found[WITH_QUOTE] = ended_at(state).timestamp()
    return found | _for_reports(state, found)


def _for_reports(state: CallState, others: dict[str, float]) -> dict[str, float]:
    found: dict[str, float] = {}
    for call in (message.call for message in (state.parked, state.resolved) if message):
        if call.phone and not is_attempt(call) and by_phone(call.phone) in others:
            found[not_attempts(call.phone)] = others[by_phone(call.phone)]
    changed = state.changed_at
    if changed and not (state.current and state.resolved and changed - ended_at(state) < SETTLING):
        found[CHANGED_LATE] = changed.timestamp()
    return found


def _by_end(state: CallState) -> Iterator[str]:
    assert state.current and state.resolved
    current, call, answer = state.current, state.resolved.call, state.resolved.answer
    yield by_headline(call.mode, current.headline)
    if current.reached_person:
        yield by_party(call.mode, current.party or UNRECORDED)
    if call.campaign:
        facets: dict[Facet, bool] = {
            "calls": True,
            "contact": current.reached_person,
            "wrong_number": current.headline == "wrong_number",
            "opt_out": state.opted_out,
        }
        yield from (by_campaign(call.mode, call.campaign, f) for f in facets if facets[f])
    if call.phone:
        yield by_phone(call.phone)
        if state.opted_out:
            yield opt_outs_of(call.mode, call.phone)
        if current.headline == "wrong_number":
            yield wrong_numbers_of(call.mode, call.phone)
    if lead_id := call.keys.get("lead_id"):
        yield by_lead(lead_id)
    if call.mode == "real":
        if call.phone and state.opted_out:
            yield OPT_OUTS
        if answer.status == "failed" and state.text == "kept":
            yield MODEL_FAILED
        if answer.profile.aggregate:
            yield WITH_MARKERS


def _for_reviewers(state: CallState) -> dict[str, float]:
    assert state.current
    found: dict[str, float] = {}
    ended = ended_at(state).timestamp()
    reviews = state.applied_reviews
    if state.text != "erased":
        if doubts := state.current.doubts:
            found[QUEUE] = _HARM.index(doubts[0]) * HARM_STEP + ended
        elif state.sampled and not reviews and not state.timed_out:
            found[SAMPLE] = ended
        if found and NEVER_TIME_OUT.isdisjoint(doubts):
            found[UNREVIEWED] = state.current.at.timestamp()
    if reviews:
        first = reviews[0]
        found[REVIEWED] = reviews[-1].review.at.timestamp()
        if any(kept.learned is None for kept in reviews) and state.text == "kept":
            found[UNLEARNED] = found[REVIEWED]
        if first.seen and (source := _source(first.seen)):
            right = first.seen.headline == final_disposition(state).headline
            index = by_verdict(source, sampled=first.sampled, right=right)
            found[index] = first.review.at.timestamp()
    return found


def _source(seen: Disposition) -> str | None:
    if seen.decided_by is None:
        return None
    source = seen.vector.entries()[seen.decided_by].source
    return "provider" if source.endswith("_analysis") else source
