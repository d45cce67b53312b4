"""A reviewer outranks every step."""

from collections.abc import Sequence

from agents.resolution.waterfall import walk, with_default
from schemas.disposition import (
    FLAG_NAMES,
    Dimension,
    Disposition,
    Entry,
    Finding,
    Flag,
    ReviewReason,
    Value,
    Vector,
)
from schemas.review import KeptReview


def with_reviews(
    decided: Disposition, reviews: Sequence[KeptReview], *, said_little: bool
) -> Disposition:
    """A confirmation pins the headline; a correction pins the dimensions that it names."""
    if not reviews:
        return decided

    pins: dict[Dimension, Value | None] = {}
    for kept in reviews:
        pins |= kept.review.corrections
    confirmed = _confirmation(decided, reviews)
    if confirmed and confirmed.decided_by:
        pins[confirmed.decided_by] = confirmed.vector.value(confirmed.decided_by)

    # A default rests on the other dimensions, so it is worked out again.
    vector = {name: e for name, e in decided.vector.entries().items() if e.source != "default"}
    for dimension, value in pins.items():
        beaten = vector.pop(dimension, None)
        if value is not None:
            vector[dimension] = _pinned(value, beaten)
    if "d3Interest" not in pins:
        silent = decided.headline == "hung_up" and not decided.vector.d1Connection
        vector = with_default(vector, said_little=said_little, picked_up=silent)

    headline, decided_by = walk(vector)
    if confirmed and headline != "do_not_call":
        headline, decided_by = confirmed.headline, confirmed.decided_by

    # A possible opt-out that came to light after the reviewer looked still needs a look.
    unseen_opt_out = (
        "possible_opt_out" in decided.review_reasons
        and "d5Compliance" not in pins
        and not any(k.seen and "possible_opt_out" in k.seen.review_reasons for k in reviews)
    )
    reasons: dict[ReviewReason, bool] = {
        "possible_opt_out": unseen_opt_out,
        "flagged": "flagged" in decided.review_reasons and _has_unseen_flag(decided, reviews),
    }
    party = vector.get("d2Party")
    # A time that rests on a callback would go on holding the number after a reviewer denied it.
    heard_callback = decided.vector.value("d4Outcome") == "CALLBACK"
    denied_callback = heard_callback and pins.get("d4Outcome", "CALLBACK") != "CALLBACK"
    return Disposition(
        headline=headline,
        decided_by=decided_by,
        vector=Vector(**vector),
        review_reasons=[reason for reason, holds in reasons.items() if holds],
        callback=None if denied_callback else decided.callback,
        flags=_reviewed_flags(decided, reviews),
        business_remains=decided.business_remains and bool(party and party.value == "REASSIGNED"),
    )


def _reviewed_flags(decided: Disposition, reviews: Sequence[KeptReview]) -> list[Flag]:
    """A flag that a reviewer saw stays until one removes it, even if a new reading misses it."""
    shown = [flag for kept in reviews if kept.seen for flag in kept.seen.flags]
    flags = {flag.name: flag for flag in [*shown, *decided.flags]}
    wanted = {name: on for kept in reviews for name, on in kept.review.flags.items()}
    for name, on in wanted.items():
        found = flags.pop(name, None)
        if on:
            evidence = found.evidence if found else []
            flags[name] = Flag(name=name, source="reviewer", confidence=1, evidence=evidence)
    return [flags[name] for name in FLAG_NAMES if name in flags]


def _has_unseen_flag(decided: Disposition, reviews: Sequence[KeptReview]) -> bool:
    seen = {flag.name for kept in reviews if kept.seen for flag in kept.seen.flags}
    seen.update(*(kept.review.flags for kept in reviews))
    return any(flag.name not in seen for flag in decided.flags)


def is_corrected(decided: Disposition, reviews: Sequence[KeptReview]) -> bool:
    """False if the call was only confirmed, or every correction since then has been undone."""
    if _confirmation(decided, reviews) is None:
        return True
    last = max(n for n, kept in enumerate(reviews) if not kept.review.corrections)
    return last > 0 and is_corrected(decided, reviews[:last])


def _confirmation(decided: Disposition, reviews: Sequence[KeptReview]) -> Disposition | None:
    """What was last confirmed, unless a correction made since then still stands."""
    confirmed: Disposition | None = None
    changed: set[Dimension] = set()
    for kept in reviews:
        if not kept.review.corrections:
            confirmed, changed = kept.seen or decided, set()
        for dimension, value in kept.review.corrections.items():
            if confirmed and value != confirmed.vector.value(dimension):
                changed.add(dimension)
            elif dimension in changed:
                changed.remove(dimension)
            else:
                # Choosing a value that was already there asks for its headline instead.
                confirmed = None
    return None if changed else confirmed


def _pinned(value: Value, beaten: Entry | None) -> Entry:
    return Entry(
        value=value,
        confidence=1,
        source="reviewer",
        evidence=beaten.evidence if beaten and beaten.value == value else [],
        outranked=[Finding(**vars(beaten)), *beaten.outranked] if beaten else [],
    )
