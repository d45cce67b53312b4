"""A process's part in one endpoint: serve it while holding its lease, and measure it always."""

import asyncio
from contextlib import suppress
from datetime import timedelta
from functools import partial
from time import monotonic
from typing import get_args

import aiohttp
import structlog

from schemas.webhooks import Undelivered
from streams.backend import Backend
from streams.clock import Clock, every
from streams.errors import Unavailable, retry_while_unavailable
from streams.metrics import Metrics
from streams.settings import PipelineSettings
from streams.webhooks.follower import enrol
from streams.webhooks.outcomes import states_of
from streams.webhooks.request import open_session, post
from streams.webhooks.schedule import Reply, Result
from streams.webhooks.selection import outlived
from streams.webhooks.sender import Sender
from streams.webhooks.status import UNSERVED, endpoint_status

log = structlog.get_logger()

_RENEW_S = 1
_MEASURE_S = 2
_SWEEP_S = 2
_DRAIN_S = 8
_COMPLAIN_S = 600


class EndpointWorker:
    def __init__(
        self,
        name: str,
        backend: Backend,
        settings: PipelineSettings,
        metrics: Metrics,
        clock: Clock,
    ) -> None:
        self._name = name
        self._endpoint = settings.endpoints[name]
        self._backend = backend
        self._settings = settings
        self._metrics = metrics
        self._clock = clock
        self._lease_s = settings.kafka_session_timeout_s
        self._stopping = asyncio.Event()
        self._serving: asyncio.Task[None] | None = None
        self._sweep_cursor = 0
        # A killed worker's lease has to run out, and another must have had time to start.
        self._complain_at = monotonic() + self._lease_s

    async def enrol(self) -> None:
        """Call this before the process makes any event, so that a new endpoint misses none."""
        await retry_while_unavailable(
            partial(enrol, self._backend, self._name, self._endpoint, self._clock)
        )

    async def deliver(self) -> None:
        for result in get_args(Result):
            self._metrics.endpoint_requests.labels(self._name, result)  # To start at zero.
        async with asyncio.TaskGroup() as tasks:
            await every(_RENEW_S, partial(self._keep_lease, tasks))

    async def measure(self) -> None:
        await every(_MEASURE_S, self._measure)

    async def drain(self) -> None:
        self._stopping.set()
        if self._serving:
            await asyncio.wait([self._serving], timeout=_DRAIN_S)
            with suppress(Unavailable):
                await self._backend.deliveries.release_lease(self._name)

    async def _keep_lease(self, tasks: asyncio.TaskGroup) -> None:
        if self._stopping.is_set():
            return
        held = False
        with suppress(Unavailable):
            held = await self._backend.deliveries.hold_lease(self._name, self._lease_s)
        if held and not self._serving:
            self._serving = tasks.create_task(self._serve())
        elif self._serving and not held:
            self._serving.cancel()
            self._serving = None

    async def _serve(self) -> None:
        settings = self._settings
        log.info("delivering webhooks", endpoint=self._name, to=self._endpoint.origin)
        # A session of its own, so that no endpoint waits for another's connections.
        async with (
            open_session(settings.webhook_timeout_s) as session,
            asyncio.TaskGroup() as tasks,
        ):
            sweeping = tasks.create_task(every(_SWEEP_S, self._sweep))
            retry_for = timedelta(hours=settings.webhook_retry_hours)
            send = partial(self._post, session)
            sender = Sender(self._name, self._endpoint, self._backend, send, retry_for, self._clock)
            await sender.run(self._stopping)
            sweeping.cancel()

    async def _post(self, session: aiohttp.ClientSession, event_id: str, body: bytes) -> Reply:
        reply = await post(session, self._endpoint, event_id, body, self._clock())
        self._metrics.endpoint_requests.labels(self._name, reply.result).inc()
        return reply

    async def _sweep(self) -> None:
        """Look at the next few records, and remove those whose calls no longer need them."""
        deliveries = self._backend.deliveries
        await deliveries.catch_up()
        records, following = await deliveries.scan(self._name, self._sweep_cursor)
        kept = {name: one for name, one in records.items() if isinstance(one, Undelivered)}
        states = await states_of(self._backend, [(k.call_id, k.revision) for k in kept.values()])
        if ended := [
            name
            for name, state in zip(kept, states, strict=True)
            if outlived(self._endpoint, kept[name], state)
        ]:
            await deliveries.save(self._name, dict.fromkeys(ended))
        self._sweep_cursor = following

    async def _measure(self) -> None:
        status = await endpoint_status(self._backend, self._name, self._endpoint, self._clock())
        metrics, name = self._metrics, self._name
        metrics.endpoint_served.labels(name).set(status.served)
        metrics.endpoint_events.labels(name, "unread").set(status.unread)
        metrics.endpoint_events.labels(name, "waiting").set(status.waiting)
        metrics.endpoint_events.labels(name, "failed").set(status.failed)
        metrics.endpoint_behind.labels(name).set(status.behind_s)
        metrics.endpoint_missed.labels(name).set(status.missed_since is not None)
        if status.served:
            self._complain_at = monotonic() + self._lease_s
        elif monotonic() > self._complain_at:
            log.error(f"the webhook endpoint {name} gets nothing, since {UNSERVED}")
            self._complain_at = monotonic() + _COMPLAIN_S
