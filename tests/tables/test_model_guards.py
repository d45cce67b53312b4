"""What stands between the calls and the model: the breaker and the cap."""

import asyncio
from contextlib import suppress
from datetime import timedelta

import pytest

from agents.model import ModelUnavailable, Reply
from schemas.extraction import Usage
from streams.errors import Unavailable
from streams.metrics import Metrics
from streams.model.breaker import FAILURES_TO_OPEN, FIRST_COOL_DOWN_S, Breaker
from streams.model.spending import MeteredModel
from streams.state.tables import Tables


class Model:
    name = "m"

    def __init__(self):
        self.requests, self.down = 0, False

    async def ask(self, prompt):
        self.requests += 1
        if self.down:
            raise ModelUnavailable("unreachable")
        return Reply("{}", Usage(cost_usd=0.4))


async def failure_of(model):
    with pytest.raises(ModelUnavailable) as raised:
        await model.ask(None)
    return raised.value.failure


async def test_the_breaker_opens_probes_once_a_cool_down_and_closes():
    model, now = Model(), [0.0]
    breaker = Breaker(model, lambda: now[0])
    model.down = True
    for _ in range(FAILURES_TO_OPEN + 10):
        with suppress(ModelUnavailable):
            await breaker.ask(None)
    assert (model.requests, breaker.is_open) == (FAILURES_TO_OPEN, True)

    now[0] += FIRST_COOL_DOWN_S
    assert [await failure_of(breaker), await failure_of(breaker)] == ["unreachable", "breaker_open"]
    model.down = False
    now[0] += FIRST_COOL_DOWN_S
    assert await failure_of(breaker) == "breaker_open"
    now[0] += FIRST_COOL_DOWN_S
    await breaker.ask(None)
    assert not breaker.is_open


async def test_the_daily_cap_is_shared_by_workers_and_lifts_at_midnight(store, metrics, clock):
    model = Model()
    one = MeteredModel(model, store, 1.0, metrics, clock)
    other = MeteredModel(model, store, 1.0, Metrics(), clock)
    for _ in range(3):
        await one.ask(None)
    assert [await failure_of(one), await failure_of(other)] == ["cap_reached"] * 2
    assert await Tables(store).spent_usd([clock.now.date()]) == [pytest.approx(1.2)]
    held_back = {"result": "cap_reached"}
    assert metrics.registry.get_sample_value("aftercall_model_requests_total", held_back) == 1

    clock.now += timedelta(days=1)
    await other.ask(None)
    assert model.requests == 4


async def test_answers_that_come_together_share_a_write_and_an_outage_loses_no_cost(
    store, metrics, clock, monkeypatch
):
    model = MeteredModel(Model(), store, 100.0, metrics, clock)
    await model.ask(None)
    run_all, writes = store.run_all, []

    async def fails_once(commands):
        writes.append(commands)
        if len(writes) == 1:
            raise Unavailable("Redis: ConnectionError")
        return await run_all(commands)

    monkeypatch.setattr(store, "run_all", fails_once)
    for _ in range(2):
        await asyncio.gather(*(model.ask(None) for _ in range(10)))
    assert len(writes) == 2
    assert await Tables(store).spent_usd([clock.now.date()]) == [pytest.approx(21 * 0.4)]
