"""Giving a review, from the console or the API, and learning what came of it."""

import asyncio
import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from agents.redaction import redact_text
from agents.resolution import Policy
from schemas.record import CallRecord
from schemas.review import Review, ReviewRequest
from schemas.state import CallState
from streams.backend import Backend
from streams.state.writer import CallStateWriter

_WAIT_S = 5
_POLL_S = 0.02


@dataclass(frozen=True, slots=True)
class ReviewResult:
    # `pending`: the review is durable, and aggregation has not reached it yet.
    status: Literal["applied", "pending", "stale", "unknown_call", "erased"]
    state: CallState | None


async def give_review(
    backend: Backend, call_id: str, request: ReviewRequest, reviewer: str, now: datetime
) -> ReviewResult:
    state = await backend.tables.state(call_id)
    if state and state.text == "erased":
        return ReviewResult("erased", state)
    if not (state and state.current):
        return ReviewResult("unknown_call", None)
    if request.base_revision not in (None, state.current.number):
        return ReviewResult("stale", state)

    note = redact_text(request.note) if request.note and request.note.strip() else None
    review = Review(
        **(dict(request) | {"note": note}),
        review_id=uuid.uuid4().hex,
        call_id=call_id,
        reviewer=reviewer,
        at=now,
    )
    async with asyncio.timeout(_WAIT_S):
        await backend.submit([review])

    # Two reviewers can both pass the check above. Aggregation takes the first, and tells here.
    with suppress(TimeoutError):
        async with asyncio.timeout(_WAIT_S):
            while True:
                state = await backend.tables.state(call_id)
                for kept in state.reviews if state else ():
                    if kept.review.review_id == review.review_id:
                        return ReviewResult("applied" if kept.applied else "stale", state)
                await asyncio.sleep(_POLL_S)
    return ReviewResult("pending", state)


async def preview_review(
    backend: Backend, policy: Policy, call_id: str, request: ReviewRequest, now: datetime
) -> CallRecord | None:
    """The record that aggregation would make of this review now. Nothing is stored."""
    fields = dict(request) | {"base_revision": None, "note": None}
    review = Review(**fields, review_id="preview", call_id=call_id, reviewer="", at=now)
    plan = await CallStateWriter(backend.tables, policy).plan([review], now)
    after = next((update.after for update in plan.updates if update.call_id == call_id), None)
    return after.record() if after else None
