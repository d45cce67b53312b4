"""One request for each call, however many workers there are and whatever Redis loses."""

import asyncio
from contextlib import asynccontextmanager
from functools import partial
from time import monotonic

from agents.model import Reply
from schemas.disposition import Evidence
from schemas.extraction import Heard, Hint, Usage
from schemas.messages import Extracted, Order
from streams.clock import utc_now
from streams.state.indexes import AWAITING_MODEL
from streams.steps import PENDING, Steps
from streams.workers import model_queue
from streams.workers.model_queue import ModelWorker
from tests.support.calls import NOW, UNCLEAR, redacted, retell, settings
from tests.support.openai_server import answer


class Model:
    name = "m"

    def __init__(self):
        self.requests, self.may_answer = 0, asyncio.Event()

    async def ask(self, prompt):
        self.requests += 1
        await self.may_answer.wait()
        return Reply(answer(), Usage())


async def pending(body):
    steps, call = Steps(settings()), redacted(body)
    [heard] = await steps.read([call])
    return steps.resolve(Extracted(call=call, heard=heard, answer=PENDING))


@asynccontextmanager
async def workers(backend, model, count=1):
    steps = Steps(settings(), model)
    tasks = [asyncio.create_task(ModelWorker(backend, steps, utc_now).run()) for _ in range(count)]
    yield
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)


async def until(condition):
    async with asyncio.timeout(30):
        while not await condition():
            await asyncio.sleep(0.01)


async def decided(backend):
    async def has_a_record():
        return (await backend.tables.state("call_1")).record()

    await until(has_a_record)
    return await has_a_record()


async def test_repeats_and_several_workers_make_one_request(backend):
    model, call = Model(), await pending(retell(*UNCLEAR))
    model.may_answer.set()
    async with workers(backend, model, 3):
        await backend.submit([call, call])
        assert (await decided(backend)).extraction.status == "ok"
        await backend.submit([call])
        assert await backend.tables.counts([AWAITING_MODEL]) == [0]
    assert model.requests == 1


async def test_a_call_that_is_erased_in_the_queue_is_never_asked_about_or_announced(backend):
    await backend.submit([await pending(retell(*UNCLEAR))])
    await backend.submit([Order(kind="erase", call_id="call_1")])
    assert await backend.tables.counts([AWAITING_MODEL]) == [0]
    assert (await backend.events("", "real", 10)).events == []


async def test_calls_left_in_the_queue_are_decided_once_the_model_is_switched_off(backend):
    await backend.submit([await pending(retell(*UNCLEAR))])
    async with workers(backend, None):
        assert (await decided(backend)).extraction.status == "off"


async def test_a_possible_opt_out_goes_first(backend):
    call = await pending(retell(*UNCLEAR, call_id="z"))
    doubt = call.disposition.model_copy(update={"review_reasons": ["possible_opt_out"]})
    await backend.submit([await pending(retell(*UNCLEAR))])
    await backend.submit([call.model_copy(update={"disposition": doubt})])
    assert [call_id for call_id, _ in await backend.tables.members(AWAITING_MODEL)] == [
        "z",
        "call_1",
    ]


async def test_a_new_doubt_does_not_undo_a_workers_claim(backend):
    await backend.submit([await pending(retell(*UNCLEAR))])
    claim = partial(backend.tables.claim, AWAITING_MODEL, due=NOW.timestamp(), lease_s=15, limit=9)
    assert await claim() == ["call_1"]
    longer = await pending(retell(*UNCLEAR, "U: And then there are these calls."))
    hint = Hint(kind="opt_out", evidence=Evidence(turn=2, quote="these calls"))
    update = {
        "heard": Heard(dictionary_version="1", hints=[hint]),
        "call": longer.call.model_copy(update={"sent_at": NOW.replace(year=2027)}),
    }
    await backend.submit([longer.model_copy(update=update)])
    state = await backend.tables.state("call_1")
    assert "possible_opt_out" in state.resolved.disposition.review_reasons
    assert await claim() == []


async def test_a_claim_that_redis_loses_is_made_again_and_not_taken_by_another(backend, store):
    model = Model()
    await backend.submit([await pending(retell(*UNCLEAR))])
    unclaimed = await backend.tables.members(AWAITING_MODEL)

    async def both_at_work():
        return model.requests and len(await store.run("KEYS", store.key("worker:*"))) == 2

    async def claimed_again():
        return await backend.tables.members(AWAITING_MODEL) != unclaimed

    async with workers(backend, model, 2):
        await until(both_at_work)
        counters = await store.run("KEYS", store.key("worker:*"))
        await store.run_all(
            [("DEL", *counters), ("ZADD", store.key(AWAITING_MODEL), unclaimed[0][1], "call_1")]
        )
        await until(claimed_again)
        await asyncio.sleep(0.3)
        model.may_answer.set()
        await decided(backend)
    assert model.requests == 1


async def test_a_worker_that_wakes_does_not_shorten_anothers_claim(backend):
    await backend.submit([await pending(retell(*UNCLEAR))])
    model = Model()

    async def asked():
        return model.requests

    async with workers(backend, model):
        await until(asked)
        # As another worker does once it has taken the call over and sent its answer.
        sent_until = utc_now().timestamp() + 600
        await backend.tables.postpone(AWAITING_MODEL, ["call_1"], sent_until)
        await asyncio.sleep(1.3)
        assert await backend.tables.members(AWAITING_MODEL) == [("call_1", sent_until)]


async def test_a_claim_that_lapsed_while_the_worker_stood_still_is_not_used(backend, monkeypatch):
    await backend.submit([await pending(retell(*UNCLEAR))])
    model, get, frozen_s = Model(), backend.tables.get, []

    async def get_then_freeze(call_ids):
        states = await get(call_ids)
        frozen_s.append(3600)
        return states

    async def woken():
        return frozen_s

    monkeypatch.setattr(backend.tables, "get", get_then_freeze)
    monkeypatch.setattr(model_queue, "monotonic", lambda: monotonic() + sum(frozen_s))
    async with workers(backend, model):
        await until(woken)
        await asyncio.sleep(0.3)
    assert model.requests == 0
