"""Two tellings of one call become one, the same in either order of arrival."""

import hashlib
from datetime import datetime

from agents.resolution import Policy, resolve
from schemas.call import RedactedCall
from schemas.disposition import Disposition, Entry
from schemas.extraction import Heard, Hint, ModelAnswer
from schemas.messages import Resolved

_MAX_SUPERSEDED = 20
_BORROWED = (
    *("turns", "summary", "phone", "ended_at", "keys", "opt_out_signal", "pressed_keys"),
    *("agent_version", "own_number", "provider_cost_usd", "recording_url", "fields", "timezone"),
)


def fingerprint(call: RedactedCall) -> str:
    """The same for every delivery of one telling."""
    told = call.model_dump_json(exclude={"received_at"})
    return hashlib.blake2b(told.encode(), digest_size=8).hexdigest()


def merge_calls(stored: RedactedCall, incoming: RedactedCall) -> RedactedCall:
    """The later telling wins, but borrows from the other what it lacks, an opt-out above all.

    Returns `stored` itself where the other adds nothing.
    """
    earlier, later = sorted((incoming, stored), key=_knowledge)
    borrowed = {
        name: getattr(earlier, name)
        for name in _BORROWED
        if getattr(earlier, name) and not getattr(later, name)
    }
    if "turns" in borrowed:
        borrowed["transcript_missing"] = False
    if earlier.ending == "opt_out":
        borrowed["ending"] = "opt_out"
    if earlier.opt_out_signal and later.opt_out_signal == "unclear_key":
        borrowed["opt_out_signal"] = earlier.opt_out_signal
    borrowed["backfilled"] = earlier.backfilled and later.backfilled
    merged = later.model_copy(update=borrowed)
    return stored if fingerprint(merged) == fingerprint(stored) else merged


def merge(stored: Resolved, incoming: Resolved, policy: Policy) -> Resolved:
    seen_before = incoming.call == stored.call or fingerprint(incoming.call) in stored.superseded
    call = stored.call if seen_before else merge_calls(stored.call, incoming.call)
    replayed = incoming.attempt > stored.attempt
    other_words = incoming.call.turns != stored.call.turns
    reads_these_words = call.turns == incoming.call.turns
    fresh = reads_these_words and (replayed or other_words)

    heard = incoming.heard if fresh else stored.heard
    retold = call is not stored.call and reads_these_words
    new_answer = _replaces(incoming.answer, stored.answer, replayed, fresh or retold)
    answer = incoming.answer if new_answer else stored.answer
    if other_words:
        heard, answer = _keeping_doubt(stored if fresh else incoming, heard, answer)
    if fresh or other_words:
        heard = _keeping_flags(
            stored.heard if fresh else incoming.heard, heard, other_words, policy
        )

    unchanged = call is stored.call and (heard, answer) == (stored.heard, stored.answer)
    stands = unchanged and not replayed
    decided = stored.disposition if stands else _decided(call, heard, answer, incoming, policy)
    opt_out = stored.disposition.vector.d5Compliance or incoming.disposition.vector.d5Compliance
    superseded = stored.superseded + ([] if call is stored.call else [fingerprint(stored.call)])
    return Resolved(
        call=call,
        heard=heard,
        answer=answer,
        attempt=max(stored.attempt, incoming.attempt),
        disposition=opted_out(decided, opt_out) if opt_out else decided,
        conduct=stored.conduct if stands or not reads_these_words else incoming.conduct,
        superseded=superseded[-_MAX_SUPERSEDED:],
    )


def _decided(
    call: RedactedCall, heard: Heard, answer: ModelAnswer, incoming: Resolved, policy: Policy
) -> Disposition:
    """The model's answer comes with its disposition, which holds if the merge adds nothing.

    A failure does not: where asking raised, it still carries the pending call's disposition.
    """
    answered = answer is incoming.answer and answer.status == "ok"
    if answered and (call, heard) == (incoming.call, incoming.heard):
        return incoming.disposition
    return resolve(call, heard, answer, policy)


def _replaces(new: ModelAnswer, old: ModelAnswer, replayed: bool, reread: bool) -> bool:
    """A call gets one request, so that no repeat can flip its answer. Only a replay asks again."""
    if old.status == "ok":
        return replayed and new.status == "ok"
    if new.status == "pending":
        return old.status == "off" or (reread and old.status != "failed")
    if old.status == "pending":
        return reread or new.status in ("ok", "failed")
    return reread or new.status == "ok"


def limited_to_what_was_read(answer: ModelAnswer, call: RedactedCall, heard: Heard) -> ModelAnswer:
    """The model cannot rule out an opt-out that only another transcript of the call hinted at."""
    read = all(any(quote in turn.text for turn in call.turns) for quote in _opt_out_hints(heard))
    return answer if read else answer.model_copy(update={"no_opt_out": False})


def opted_out(decided: Disposition, opt_out: Entry) -> Disposition:
    """Only a reviewer lifts an opt-out: no later analysis, dictionary or model does."""
    if decided.vector.d5Compliance:
        return decided
    return Disposition(
        headline="do_not_call",
        decided_by="d5Compliance",
        vector=decided.vector.model_copy(update={"d5Compliance": opt_out}),
        review_reasons=[reason for reason in decided.review_reasons if reason == "flagged"],
        flags=decided.flags,
    )


def _knowledge(call: RedactedCall) -> tuple[bool, datetime]:
    return call.final, call.sent_at or call.received_at


def _keeping_doubt(other: Resolved, heard: Heard, answer: ModelAnswer) -> tuple[Heard, ModelAnswer]:
    """A hint of an opt-out that only one transcript holds stays open: the model saw only one."""
    ours, theirs = _opt_out_hints(heard), _opt_out_hints(other.heard)
    if ours.keys() == theirs.keys() or not other.call.turns:
        return heard, answer
    carried = [hint for quote, hint in theirs.items() if quote not in ours]
    return (
        heard.model_copy(update={"hints": heard.hints + carried}),
        answer.model_copy(update={"no_opt_out": False}),
    )


def _keeping_flags(other: Heard, heard: Heard, other_words: bool, policy: Policy) -> Heard:
    """Only a reviewer removes a holding flag: no other transcript or later reading does."""
    missing = policy.holding_flags - {flag.name for flag in heard.flags}
    carried = [
        # Evidence points into the turns of the transcript that it was found in.
        flag.model_copy(update={"evidence": []}) if other_words else flag
        for flag in other.flags
        if flag.name in missing
    ]
    return heard.model_copy(update={"flags": heard.flags + carried}) if carried else heard


def _opt_out_hints(heard: Heard) -> dict[str, Hint]:
    return {hint.evidence.quote: hint for hint in heard.hints if hint.kind == "opt_out"}
