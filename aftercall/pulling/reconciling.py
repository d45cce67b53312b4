"""On a timer, fetches the recent calls whose webhook never came. They are live calls."""

import asyncio
from datetime import timedelta
from functools import partial

import structlog

from aftercall.pulling.api import open_api
from aftercall.pulling.missing import Fetcher, Tally
from aftercall.settings import PULLED_PROVIDERS, PulledProvider, Settings
from streams.backend import Arrival, Backend, accept_those_that_fit
from streams.clock import Clock, every
from streams.errors import Refusal, Unavailable, cause_of
from streams.metrics import Metrics

log = structlog.get_logger()

# A call that ended more recently than this may still have its webhook on the way.
_WEBHOOK_GRACE = timedelta(minutes=1)
_LONGEST_PAUSE_S = 10


class Reconciler:
    def __init__(
        self, backend: Backend, settings: Settings, metrics: Metrics, clock: Clock
    ) -> None:
        self._backend = backend
        self._settings = settings
        self._metrics = metrics
        self._clock = clock

    async def run(self) -> None:
        """Until cancelled. Each provider has its own timer, so a slow one delays no other."""
        pause_s = min(self._settings.reconcile_every_s, _LONGEST_PAUSE_S)
        async with asyncio.TaskGroup() as tasks:
            for provider in PULLED_PROVIDERS:
                if self._settings.api_key(provider) and self._settings.reconcile_hours:
                    tasks.create_task(every(pause_s, partial(self._if_due, provider)))

    async def reconcile(self, provider: PulledProvider) -> Tally:
        now, tally = self._clock(), Tally()
        since = now - timedelta(hours=self._settings.reconcile_hours)
        accept, report = partial(self._accept, provider), partial(self._report, provider)
        await self._backend.catch_up()
        async with open_api(self._settings, provider) as api:
            fetcher = Fetcher(api, self._backend.tables, self._settings, accept, report, tally)
            await fetcher.add_missing(since, now - _WEBHOOK_GRACE, now)
        return tally

    async def _if_due(self, provider: PulledProvider) -> None:
        """Of several replicas, the first to set the key takes this round."""
        store, period_ms = self._backend.tables.store, int(self._settings.reconcile_every_s * 1000)
        if not await store.run(
            "SET", store.key(f"reconciling:{provider}"), 1, "NX", "PX", period_ms
        ):
            return
        try:
            tally = await self.reconcile(provider)
        except Exception as error:
            # Webhooks must go on being served, whatever the provider's API does.
            cause = str(error) if isinstance(error, Refusal | Unavailable) else cause_of(error)
            self._metrics.reconcile_failures.labels(provider).inc()
            log.error("could not reconcile", provider=provider, cause=cause)
        else:
            if tally.added:
                log.warning("fetched calls with no webhook", provider=provider, calls=tally.added)

    async def _accept(self, provider: PulledProvider, arrivals: list[Arrival]) -> dict[str, str]:
        refused = await accept_those_that_fit(self._backend, arrivals)
        self._metrics.missed_webhooks.labels(provider).inc(len(arrivals) - len(refused))
        return dict(refused)

    def _report(self, provider: PulledProvider, call_id: str, cause: str) -> None:
        self._metrics.reconcile_failures.labels(provider).inc()
        log.warning("could not fetch a call", provider=provider, call_id=call_id, cause=cause)
