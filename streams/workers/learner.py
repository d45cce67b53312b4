"""The learning agent: one request a review, which gives a note and sometimes a candidate rule.

Its work is the index of reviews that have no note yet. A call leaves that index only when the note
is in its state, so any number of workers can share it, and one that dies has lost nothing.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from functools import partial

import structlog

from agents.learning.lifecycle import proposed
from agents.learning.notes import CONTEXT_REVIEWS, Lesson, lesson_of, write_note
from agents.model import Model, ModelUnavailable
from schemas.messages import Learned
from schemas.rules import Rule
from schemas.state import CallState
from streams.backend import Backend
from streams.clock import Clock
from streams.errors import Unavailable, cause_of, retry_while_unavailable
from streams.state import indexes
from streams.state.tables import Tables

log = structlog.get_logger()

# Fewer than the failures that open the breaker, which learning shares with extraction.
_BATCH = 4
# Long enough for a request, and for its note to get through a backlog.
_LEASE_S = 600
_OUTAGE_PAUSE_S = 5
_SOONEST_RETRY_S = 10
_LATEST_RETRY_S = 3600
# How many of the latest reviewed calls, in all campaigns, are searched for a note's context.
_LOOK_BACK = 2000
_PAGE = 50
_MOST_WRITES = 10


class Learner:
    def __init__(self, backend: Backend, model: Model, clock: Clock) -> None:
        self._backend = backend
        self._tables = backend.tables
        self._model = model
        self._clock = clock
        self._proposing = asyncio.Lock()

    async def sweep(self) -> float | None:
        """One round. Returns the seconds to wait before the next, or None if it found no work."""
        call_ids = await self._tables.claim(
            indexes.UNLEARNED, due=self._clock().timestamp(), lease_s=_LEASE_S, limit=_BATCH
        )
        done = await asyncio.gather(*map(self._attempt, call_ids))
        return None if not done else 0 if any(done) else _OUTAGE_PAUSE_S

    async def _attempt(self, call_id: str) -> bool:
        try:
            state = await retry_while_unavailable(partial(self._tables.state, call_id))
            if state is None or state.text != "kept":
                return True
            for kept in state.applied_reviews:
                if kept.learned is None and not await self._learn(lesson_of(state, kept)):
                    return False
        except Exception as error:
            # Learning must never stop the calls. This one comes round again when its lease ends.
            log.error("could not learn", call_id=call_id, cause=cause_of(error), error=error)
            return False
        return True

    async def _learn(self, lesson: Lesson) -> bool:
        review = lesson.review
        earlier = await retry_while_unavailable(partial(earlier_lessons, self._tables, lesson))
        try:
            note = await write_note(lesson, earlier, self._model)
        except ModelUnavailable as outage:
            await self._put_off(lesson, outage)
            return False
        # The rule goes first, since the note is what marks the review as done.
        if note.prediction_rule:
            await retry_while_unavailable(partial(self._propose, lesson, note.prediction_rule))
        learned = Learned(call_id=review.call_id, review_id=review.review_id, note=note)
        await retry_while_unavailable(partial(self._backend.submit, [learned]))
        return True

    async def _propose(self, lesson: Lesson, text: str) -> None:
        state = await self._tables.state(lesson.review.call_id)
        if state is None or state.text == "erased":
            return  # While the model was writing.
        campaign, now = lesson.call.campaign, self._clock()
        async with self._proposing:
            await amend_rule(
                self._backend, lambda rules: proposed(rules, text, campaign, lesson.review, now)
            )

    async def _put_off(self, lesson: Lesson, outage: ModelUnavailable) -> None:
        """A review waits as long again as it has so far, so one that always fails costs little."""
        now, review = self._clock(), lesson.review
        wait_s = min(max((now - review.at).total_seconds(), _SOONEST_RETRY_S), _LATEST_RETRY_S)
        if outage.failure not in ("breaker_open", "cap_reached"):
            log.warning("learning later", call_id=review.call_id, cause=outage.failure)
        with suppress(Unavailable):
            due = now.timestamp() + wait_s
            await self._tables.postpone(indexes.UNLEARNED, [review.call_id], due)


async def amend_rule(
    backend: Backend, amend: Callable[[Sequence[Rule]], Rule | None]
) -> Rule | None:
    """Store what `amend` makes of the stored rules. If another writer got in first, ask again."""
    rules = await backend.tables.rules()
    for _ in range(_MOST_WRITES):
        if (rule := amend(rules)) is None:
            return None
        await backend.save_rule(rule)
        if rule in (rules := await backend.tables.rules()):
            return rule
    raise Unavailable("others keep changing the same rule")


async def amend_rules(backend: Backend, amend: Callable[[Rule], Rule | None]) -> None:
    """Change every rule for which `amend` gives a new one."""

    def as_stored_now(rule_id: str, rules: Sequence[Rule]) -> Rule | None:
        return next((amend(rule) for rule in rules if rule.rule_id == rule_id), None)

    for rule in filter(amend, await backend.tables.rules()):
        await amend_rule(backend, partial(as_stored_now, rule.rule_id))


async def earlier_lessons(tables: Tables, lesson: Lesson) -> list[Lesson]:
    """The campaign's last reviews with a reaction before this one, newest first."""
    found: list[Lesson] = []
    until = lesson.review.at.timestamp()
    async for state in reviewed_calls(tables, lesson.call.campaign, high=until, limit=_LOOK_BACK):
        if state.call_id != lesson.review.call_id:
            reviews = reversed(state.applied_reviews)
            found += [lesson_of(state, kept) for kept in reviews if kept.review.reaction]
        if len(found) >= CONTEXT_REVIEWS:
            break
    return found[:CONTEXT_REVIEWS]


async def reviewed_calls(
    tables: Tables,
    campaign: str | None,
    *,
    low: float = float("-inf"),
    high: float = float("inf"),
    limit: int = -1,
) -> AsyncIterator[CallState]:
    """A campaign's calls that were last reviewed in this span and still have their text.

    Newest first. `limit` bounds the calls looked at, in any campaign.
    """
    found = await tables.members(indexes.REVIEWED, low=low, high=high, limit=limit, descending=True)
    call_ids = [call_id for call_id, _ in found]
    if campaign and call_ids:
        # Far cheaper than unpacking other campaigns' calls.
        its_calls = tables.store.key(indexes.by_campaign("real", campaign))
        scores = await tables.store.run("ZMSCORE", its_calls, *call_ids)
        call_ids = [call_id for call_id, score in zip(call_ids, scores, strict=True) if score]
    for start in range(0, len(call_ids), _PAGE):
        for state in filter(None, await tables.get(call_ids[start : start + _PAGE])):
            if state.text == "kept" and state.resolved and state.resolved.call.campaign == campaign:
                yield state
