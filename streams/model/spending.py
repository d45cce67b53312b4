"""The daily cap on what the model may cost, shared by all workers through Redis."""

from contextlib import suppress
from time import monotonic

from agents.model import Model, ModelUnavailable, Prompt, Reply
from streams.batches import BatchSender
from streams.clock import Clock, utc_now
from streams.errors import Unavailable
from streams.metrics import Metrics
from streams.model.breaker import Breaker
from streams.settings import PipelineSettings
from streams.state.store import Store
from streams.state.tables import SPENT

_KEPT_S = 35 * 24 * 3600
_FRESH_S = 5


def metered(
    model: Model | None,
    store: Store,
    settings: PipelineSettings,
    metrics: Metrics | None = None,
    clock: Clock = utc_now,
) -> Model | None:
    metrics = metrics or Metrics()
    metrics.daily_cap.set(settings.model_daily_cap_usd)
    if isinstance(model, Breaker):
        metrics.breaker_open.set_function(lambda: model.is_open)
    return model and MeteredModel(model, store, settings.model_daily_cap_usd, metrics, clock)


class MeteredModel:
    """Counts every request, and refuses new ones once the day's cap is spent.

    Requests already in flight finish, so the cap is passed by at most their cost.
    """

    def __init__(
        self,
        model: Model,
        store: Store,
        cap_usd: float,
        metrics: Metrics,
        clock: Clock = utc_now,
    ) -> None:
        self._model = model
        self._store = store
        self._cap_usd = cap_usd
        self._metrics = metrics
        self._clock = clock
        self._day = clock().date()
        self._spent_usd = 0.0
        self._unreported_usd = 0.0
        self._fresh_until = 0.0
        # Answers that come together share one write.
        self._costs = BatchSender(self._report)

    @property
    def name(self) -> str:
        return self._model.name

    async def ask(self, prompt: Prompt) -> Reply:
        if monotonic() > self._fresh_until or self._clock().date() != self._day:
            await self._tally(0)
        started = monotonic()
        try:
            if self._spent_usd >= self._cap_usd:
                raise ModelUnavailable("cap_reached")
            reply = await self._model.ask(prompt)
        except ModelUnavailable as outage:
            self._metrics.model_failed(outage.failure)
            raise
        self._metrics.model_replied(reply.usage, monotonic() - started)
        await self._tally(reply.usage.cost_usd)
        return reply

    async def _tally(self, cost_usd: float) -> None:
        if (today := self._clock().date()) != self._day:
            self._day, self._spent_usd = today, 0.0
        self._spent_usd += cost_usd
        await self._costs.send([cost_usd])

    async def _report(self, costs_usd: list[float]) -> None:
        day, owed = self._day, self._unreported_usd + sum(costs_usd)
        key = self._store.key(f"{SPENT}{day}")
        # An answer that was paid for must not be lost to an outage; its cost is reported later.
        with suppress(Unavailable):
            total, _ = await self._store.run_all(
                [("INCRBYFLOAT", key, f"{owed:.12f}"), ("EXPIRE", key, _KEPT_S)]
            )
            owed = 0.0
            if day == self._day:
                self._spent_usd = max(self._spent_usd, float(total))
                self._fresh_until = monotonic() + _FRESH_S
        self._unreported_usd = owed
