"""Delivery to one endpoint, for as long as this worker holds its lease.

1. Each event in the outbox gets one attempt, several at a time, and a call's revisions in order.
2. An event that fails becomes an `Undelivered` record, and is retried apart from the new ones.
3. Twice a second those records are saved, and after them the position.

So a stored position never passes an event that is neither delivered nor recorded, and a crash can
only repeat events.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from datetime import timedelta
from functools import partial

import structlog
from pydantic import ValidationError

from schemas.call import Mode
from schemas.state import CallState
from schemas.webhooks import Endpoint, Health, Position, Undelivered
from streams.backend import Backend
from streams.clock import Clock, every
from streams.errors import Unavailable, retry_while_unavailable
from streams.state.deliveries import event_name
from streams.webhooks.follower import Follower, Taken, enrol
from streams.webhooks.outcomes import Outcomes, states_of
from streams.webhooks.schedule import Pace, Reply, after_failure
from streams.webhooks.selection import Announcement, first_body, retry_body

log = structlog.get_logger()

# From an event's id and body to the endpoint's reply.
Post = Callable[[str, bytes], Awaitable[Reply]]

# Requests in flight. Retries have their own, so that slow ones leave room for new events.
_NEW_AT_ONCE = 16
_RETRIES_AT_ONCE = 8
_RETRIES_TAKEN = 200
# New events wait if this many outcomes cannot be saved.
_MOST_UNSAVED = 5000
_POLL_S = 0.2
_SAVE_S = 0.5
_FINISH_S = 5


class Sender:
    def __init__(
        self,
        name: str,
        endpoint: Endpoint,
        backend: Backend,
        post: Post,
        retry_for: timedelta,
        clock: Clock,
    ) -> None:
        self._name = name
        self._endpoint = endpoint
        self._backend = backend
        self._post = post
        self._retry_for = retry_for
        self._clock = clock
        self._log = log.bind(endpoint=name)
        self._pace = Pace(clock())
        self._health = Health()
        self._outcomes = Outcomes(backend, name)
        self._tasks = asyncio.TaskGroup()
        # First attempts in flight, and the last of them for each call.
        self._attempts: set[asyncio.Task[None]] = set()
        self._last_attempt: dict[str, asyncio.Task[None]] = {}
        self._attempt_ended = asyncio.Event()
        self._retries: dict[str, asyncio.Task[None]] = {}
        self._retry_slots = asyncio.Semaphore(_RETRIES_AT_ONCE)
        # True at a start and when an outage ends: all that waits is then tried at once.
        self._all_due = True

    async def run(self, stopping: asyncio.Event) -> None:
        """Once `stopping` is set, requests in flight finish and the position is saved."""
        starts = await retry_while_unavailable(self._load)
        followers = [Follower(self._backend, m, at, self._clock) for m, at in starts.items()]
        async with self._tasks:
            loops = [self._start(every(_POLL_S, partial(self._follow, f))) for f in followers]
            loops.append(self._start(every(_SAVE_S, partial(self._save_and_retry, followers))))
            await stopping.wait()
            for task in (*loops, *self._retries.values()):
                task.cancel()
            if self._attempts:
                await asyncio.wait(self._attempts, timeout=_FINISH_S)
            for task in self._attempts:
                task.cancel()
        with suppress(Unavailable):
            await self._outcomes.save(followers, self._health)

    async def _load(self) -> dict[Mode, Position]:
        starts = await enrol(self._backend, self._name, self._endpoint, self._clock)
        self._health = (await self._backend.deliveries.summary(self._name)).health
        return starts

    def _start(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        return self._tasks.create_task(work)

    async def _follow(self, follower: Follower) -> float | None:
        """Start as many first attempts as there is room for. Returns 0 if more may be waiting."""
        while self._pace.admits_new(self._clock()) and len(self._outcomes) < _MOST_UNSAVED:
            if len(self._attempts) >= (1 if self._pace.down else _NEW_AT_ONCE):
                self._attempt_ended.clear()
                await self._attempt_ended.wait()
                return 0
            if not (taken := await follower.take()):
                break
            try:
                event = Announcement.model_validate_json(taken.body)
            except ValidationError:
                self._log.error("skipped a message in the outbox that is not an event")
                follower.finish(taken)
                continue
            earlier = self._last_attempt.get(event.subject)
            attempt = self._start(self._attempt_first(follower, taken, event, earlier))
            self._attempts.add(attempt)
            self._last_attempt[event.subject] = attempt
            attempt.add_done_callback(partial(self._forget_attempt, event.subject))
        return None

    async def _attempt_first(
        self,
        follower: Follower,
        taken: Taken,
        event: Announcement,
        earlier: asyncio.Task[None] | None,
    ) -> None:
        if earlier:
            await asyncio.wait([earlier])
        call_id, revision = event.subject, event.data.revision
        state = await self._state(call_id, revision)
        if body := first_body(self._endpoint, taken.body, event, state):
            now = self._clock()
            await self._send(
                Undelivered(call_id=call_id, revision=revision, since=now, due_at=now),
                body,
                new=True,
            )
        follower.finish(taken)

    def _forget_attempt(self, call_id: str, attempt: asyncio.Task[None]) -> None:
        self._attempts.discard(attempt)
        if self._last_attempt.get(call_id) is attempt:
            del self._last_attempt[call_id]
        self._attempt_ended.set()

    async def _save_and_retry(self, followers: list[Follower]) -> None:
        """These take turns, so that a retry never starts from a record that is out of date."""
        finished = [name for name, retry in self._retries.items() if retry.done()]
        await self._outcomes.save(followers, self._health)
        for name in finished:
            del self._retries[name]

        deliveries = self._backend.deliveries
        if self._all_due:
            await deliveries.make_all_due(self._name)
            self._all_due = False
        for name, kept in (await deliveries.due(self._name, self._clock(), _RETRIES_TAKEN)).items():
            if name not in self._retries and len(self._retries) < _RETRIES_TAKEN:
                self._retries[name] = self._start(self._retry(kept))

    async def _retry(self, kept: Undelivered) -> None:
        name = event_name(kept.call_id, kept.revision)
        if kept.not_before and kept.not_before > self._clock():
            self._outcomes.keep(name, kept.model_copy(update={"due_at": kept.not_before}))
            return
        if kept.due_at and kept.due_at > self._clock():
            # It was brought forward after an outage or a restart, so its waits start short again.
            kept = kept.model_copy(update={"attempts": 0})
        async with self._retry_slots:
            while self._clock() < self._pace.paused_until:
                await asyncio.sleep(_POLL_S)
            state = await self._state(kept.call_id, kept.revision)
            if body := retry_body(self._endpoint, kept.revision, state):
                await self._send(kept, body, new=False)
            else:
                self._outcomes.drop(name)

    async def _send(self, event: Undelivered, body: bytes, *, new: bool) -> None:
        reply = await self._post(Announcement.model_validate_json(body).id, body)
        now, was_down = self._clock(), self._pace.down
        if reply.result == "delivered":
            self._outcomes.delivered(event.call_id, event.revision)
            self._all_due |= self._pace.delivered(now)
            self._health = self._health.model_copy(update={"delivered_at": now})
            if was_down:
                self._log.info("the endpoint is back")
            return

        kept = after_failure(event, reply, now, self._retry_for)
        self._outcomes.keep(event_name(kept.call_id, kept.revision), kept)
        self._pace.failed(reply, now, new=new)
        self._health = self._health.model_copy(update={"error": kept.error, "error_at": now})
        if not kept.due_at:
            self._log.error("gave up on an event", call_id=kept.call_id, cause=kept.error)
        elif self._pace.down and not was_down:
            self._log.warning("the endpoint is down; events wait in the outbox", cause=kept.error)
        elif new and not was_down:
            self._log.warning("an event will be retried", call_id=kept.call_id, cause=kept.error)

    async def _state(self, call_id: str, revision: int) -> CallState | None:
        """Read just before each request, so that nothing goes out for a call since erased."""
        wanted = [(call_id, revision)]
        return (await retry_while_unavailable(partial(states_of, self._backend, wanted)))[0]
