"""Asks the hosted model about stored calls whose answer is `pending`, once for each call.

The queue is an index in Redis, so it holds up no other call and takes no memory here. A worker
claims calls for a few seconds at a time and renews its claims, so a killed worker's calls come
round again.
"""

import asyncio
import uuid
from datetime import datetime
from functools import partial
from time import monotonic

import structlog

from agents.learning.rule_set import rule_set
from schemas.extraction import ModelAnswer
from schemas.messages import Resolved
from schemas.rules import Rule
from streams.backend import Backend
from streams.batches import BatchSender
from streams.clock import Clock, every
from streams.errors import Unavailable, cause_of, retry_while_unavailable
from streams.state.indexes import AWAITING_MODEL
from streams.steps import Steps

log = structlog.get_logger()

_BUSY_POLL_S = 0.02
_IDLE_POLL_S = 0.1
# How long an answer waits for others, to share a write.
_SEND_WITHIN_S = 0.05
# How long a promoted or retired rule may take to reach the prompt of a busy worker.
_RULES_FRESH_S = 1
# A sent answer keeps its call claimed for long enough to get through a backlog.
_SENT_S = 600
# Redis can lose claims. Workers then make theirs again, as far back as this, before any takes more.
_REMEMBERED_S = 120
_RECLAIMING_S = 3


class ModelWorker:
    def __init__(self, backend: Backend, steps: Steps, clock: Clock) -> None:
        self._backend = backend
        self._tables = backend.tables
        self._steps = steps
        self._clock = clock
        self._lease_s = steps.settings.kafka_session_timeout_s
        self._sender = BatchSender(self._submit)
        # Claimed calls whose answer is not yet sent, each with when it was first received.
        self._held: dict[str, datetime] = {}
        self._requests = 0
        self._sent_at: dict[str, float] = {}
        # A count of this worker's writes, kept in Redis too. A mismatch shows that Redis lost some.
        self._counter_key, self._count = self._tables.store.key(f"worker:{uuid.uuid4().hex}"), 0
        self._claims_in_doubt = False
        self._rules: list[Rule] = []
        self._renew_at = self._resume_at = self._progress_at = self._rules_fresh_until = 0.0
        self._stopping = False

    @property
    def stuck_for_s(self) -> float:
        return monotonic() - self._progress_at if self._held else 0

    @property
    def oldest_age_s(self) -> float:
        now = self._clock()
        return (now - min(self._held.values(), default=now)).total_seconds()

    async def run(self) -> None:
        # With no model it still runs, to decide calls that were left pending when there was one.
        async with asyncio.TaskGroup() as tasks:
            await every(_IDLE_POLL_S if self._steps.model else 1, partial(self._poll, tasks))

    async def drain(self) -> None:
        """Requests in flight are paid for, so they finish. No others start."""
        self._stopping = True
        while self._held:
            await asyncio.sleep(_BUSY_POLL_S)

    async def _poll(self, tasks: asyncio.TaskGroup) -> float | None:
        try:
            await self._keep_claims()
            for pending, received_at in await self._claim():
                if not self._held:
                    self._progress_at = monotonic()
                self._held[pending.call_id] = received_at
                self._requests += 1
                tasks.create_task(self._answer(pending))
        except Unavailable:
            self._claims_in_doubt = True
        return _BUSY_POLL_S if self._held else None

    async def _keep_claims(self) -> None:
        if self._claims_in_doubt:
            await self._backend.catch_up()
            await self._extend([*self._sent_at], _SENT_S)
            await self._extend([*self._held], self._lease_s)
            self._claims_in_doubt, self._resume_at = False, monotonic() + _RECLAIMING_S
        if monotonic() > self._renew_at:
            await self._notice_lost_writes()
            await self._extend([*self._held], self._lease_s)
            recent = monotonic() - _REMEMBERED_S
            self._sent_at = {call_id: at for call_id, at in self._sent_at.items() if at > recent}
            self._renew_at = monotonic() + 1

    async def _notice_lost_writes(self) -> None:
        expected, self._count = self._count, self._count + 1
        stored = await self._tables.store.run(
            "SET", self._counter_key, self._count, "EX", 60, "GET"
        )
        if int(stored or 0) != expected:
            raise Unavailable("Redis has lost writes")

    async def _claim(self) -> list[tuple[Resolved, datetime]]:
        limit = self._steps.settings.model_concurrency
        # The second bound holds while answers cannot be sent.
        room = min(limit - self._requests, 2 * limit - len(self._held))
        if room <= 0 or self._stopping or monotonic() < self._resume_at:
            return []
        lapses_at = monotonic() + self._lease_s
        call_ids = await self._tables.claim(
            AWAITING_MODEL, due=self._clock().timestamp(), lease_s=self._lease_s, limit=room
        )
        if not call_ids:
            return []
        if monotonic() > self._rules_fresh_until:
            self._rules = await self._tables.rules(live_only=True)
            self._rules_fresh_until = monotonic() + _RULES_FRESH_S
        states, _ = await asyncio.gather(self._tables.get(call_ids), self._notice_lost_writes())
        if monotonic() > lapses_at:
            return []  # Another worker may have taken them by now.
        return [
            (state.resolved, state.first_received_at)
            for state in states
            if state and state.awaits_model and state.call_id not in self._held
            if state.resolved and state.first_received_at and not self._stopping
        ]

    async def _answer(self, pending: Resolved) -> None:
        try:
            answered = await self._steps.answer(
                pending, rule_set(self._rules, pending.call.campaign)
            )
        except Exception as error:
            log.error("could not ask", call_id=pending.call_id, cause=cause_of(error), error=error)
            failed = ModelAnswer(status="failed", failure="unreadable")
            answered = pending.model_copy(update={"answer": failed})
        if (failure := answered.answer.failure) not in (None, "breaker_open", "cap_reached"):
            log.warning("going on without the model", call_id=pending.call_id, cause=failure)
        self._requests -= 1
        await self._sender.send([answered], max_delay_s=_SEND_WITHIN_S)

    async def _submit(self, answers: list[Resolved]) -> None:
        await retry_while_unavailable(partial(self._backend.submit, answers))
        call_ids = [answer.call_id for answer in answers]
        self._progress_at = monotonic()
        for call_id in call_ids:
            self._sent_at[call_id] = self._progress_at
            del self._held[call_id]
        try:
            await self._extend(call_ids, _SENT_S)
        except Unavailable:
            self._claims_in_doubt = True

    async def _extend(self, call_ids: list[str], seconds: float) -> None:
        # If this worker stood still, another may have answered since, and holds a longer claim.
        until = self._clock().timestamp() + seconds
        await self._tables.postpone(AWAITING_MODEL, call_ids, until, never_sooner=True)
