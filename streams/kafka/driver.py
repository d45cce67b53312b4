"""Runs the Faust apps of the chosen stages, and watches over them."""

import asyncio
from collections.abc import Collection
from functools import partial

from faust.contrib.asgi import bind_to_running_loop

from streams.clock import every, utc_now
from streams.errors import Refusal, retry_while_unavailable
from streams.kafka.backend import KafkaBackend
from streams.kafka.faust_runtime.app import StageApp
from streams.kafka.lag import Lag, open_lag
from streams.metrics import Metrics, Stage
from streams.problems import heed
from streams.settings import PipelineSettings
from streams.state.filling import fill_indexes
from streams.state.server_checks import redis_problems

_START_S = 90
_STOP_S = 8


class KafkaDriver:
    def __init__(
        self,
        backend: KafkaBackend,
        apps: dict[Stage, StageApp],
        roles: Collection[str],
        settings: PipelineSettings,
        metrics: Metrics,
    ) -> None:
        self._backend = backend
        self._all_apps = apps
        self._apps = [app for stage, app in apps.items() if stage in roles]
        self._uses_tables = bool({"web", "extraction", "aggregation"} & set(roles))
        backend.tables.unverified = self._uses_tables
        self._answers_checks = "web" in roles
        self._settings = settings
        self._metrics = metrics
        self._started = False

    @property
    def stuck_for_s(self) -> float:
        if self._backend.states.advancing:  # A long catch-up is not a stall.
            for app in self._apps:
                app.delivery.progress()
        return max((app.delivery.stuck_for_s for app in self._apps), default=0)

    @property
    def working(self) -> bool:
        return self._started and not any(app.rebalancing for app in self._apps)

    @property
    def ages_s(self) -> dict[Stage, float]:
        return {app.delivery.stage: app.delivery.oldest_age_s for app in self._apps}

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(every(0.25, self._raise_failures))
            tasks.create_task(every(5, self._follow_lag))
            if self._answers_checks:
                tasks.create_task(every(2, lambda: self._backend.unread.measure(utc_now())))
            # Other roles do not wait for this, since they can start while Redis is away.
            checked = tasks.create_task(retry_while_unavailable(self._check_redis))
            if self._uses_tables:
                await checked
                await retry_while_unavailable(self._backend.states.catch_up)
                self._backend.tables.unverified = False
                tasks.create_task(every(2, self._backend.states.watch))
                fill = partial(fill_indexes, self._backend.tables.store)
                await retry_while_unavailable(fill)
                # In a rolling upgrade, workers of the earlier release write for a while yet.
                tasks.create_task(every(5, fill))
            await self._start_apps()

    async def drain(self) -> None:
        self._started = False
        for app in self._apps:
            app.delivery.stop_taking()
        await asyncio.gather(*(app.delivery.settle() for app in self._apps))
        for app in self._apps:
            app.delivery.abandon()
        # Stopping commits what was finished. With the broker away it would never return.
        if stopping := [asyncio.create_task(app.stop()) for app in self._apps]:
            await asyncio.wait(stopping, timeout=_STOP_S)

    async def _check_redis(self) -> None:
        heed(await redis_problems(self._backend.tables.store))

    async def _start_apps(self) -> None:
        for app in self._apps:
            bind_to_running_loop(app)
            app.finalize()
        try:
            async with asyncio.timeout(_START_S):
                await asyncio.gather(*(app.maybe_start() for app in self._apps))
        except TimeoutError:
            raise Refusal(f"the agents did not join their groups in {_START_S} s") from None
        self._started = True

    async def _raise_failures(self) -> None:
        """A Faust app that crashes inside another's loop would stay up and do nothing."""
        if self._backend.publisher.broken:
            raise self._backend.publisher.broken
        for app in self._apps:
            if app.delivery.failure:
                raise app.delivery.failure
            if app.crashed:
                raise Refusal(f"Faust crashed in {app.delivery.stage}")

    async def _follow_lag(self) -> None:
        """Lag is asked of the broker, so that it also shows a stage that has no worker at all."""
        async with open_lag(self._settings) as lag:
            await every(5, partial(self._measure, lag))

    async def _measure(self, lag: Lag) -> None:
        for stage, app in self._all_apps.items():
            self._metrics.lag.labels(stage).set(await lag(app.group, app.sources))
