"""Delivery from a real store to a real receiver, with the workers in this process."""

import asyncio
import time
import uuid
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from functools import partial

import pytest

from aftercall.commands.webhooks import endpoint_statuses, forget_endpoint, resend_failed
from schemas.messages import Order
from streams.clock import utc_now
from streams.embedded.backend import EmbeddedBackend
from streams.errors import Refusal, retry_while_unavailable
from streams.metrics import Metrics
from streams.state.store import Store
from streams.webhooks.worker import EndpointWorker
from tests.support.calls import OPT_OUT, REFUSAL, WRONG_NUMBER, decide, retell, settings
from tests.support.changes import review
from tests.support.receiver import SECRET, Receiver


@pytest.fixture
async def backend(redis_server):
    store = Store(redis_server.url, f"t{uuid.uuid4().hex[:8]}.")
    yield EmbeddedBackend(store, settings(), Metrics())
    await store.close()


def configured(receiver, filters=None, **values):
    endpoint = {"url": receiver.url, "secret": SECRET, **(filters or {})}
    return settings(webhook_endpoints={"crm": endpoint}, **values)


@asynccontextmanager
async def delivering(backend, config):
    worker = EndpointWorker("crm", backend, config, Metrics(), utc_now)
    await worker.enrol()
    task = asyncio.create_task(worker.deliver())
    try:
        yield
    finally:
        await worker.drain()
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def put(backend, call_id, lines=REFUSAL, **fields):
    number = f"+1415555{uuid.uuid5(uuid.NAMESPACE_OID, call_id).int % 9000 + 1000}"
    await backend.submit(
        [await decide(retell(*lines, call_id=call_id, to_number=number, **fields))]
    )


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.02)


async def status_reaches(backend, config, **expected):
    async with asyncio.timeout(30):
        while True:
            asking = partial(endpoint_statuses, backend, config, utc_now())
            [status] = await retry_while_unavailable(asking)
            if expected.items() <= {name: getattr(status, name) for name in expected}.items():
                return status
            await asyncio.sleep(0.05)


async def test_a_refused_or_slow_event_delays_no_other_and_retry_after_is_heeded(backend):
    def respond(event):
        time.sleep(3 if event["subject"] == "slow" else 0)
        answers = {"busy": (503, {"retry-after": "60"}), "moved": (307, {"location": "/other"})}
        return answers.get(event["subject"], 200)

    def tries(call_id):
        return [request for request in receiver.requests if request.event["subject"] == call_id]

    await put(backend, "before")
    with Receiver(respond) as receiver:
        config = configured(receiver, webhook_timeout_s=0.5)
        async with delivering(backend, config):
            for call_id in ("busy", "moved", "slow", "fine"):
                await put(backend, call_id)
            await status_reaches(backend, config, unread=0, waiting=3, served=True)
            assert receiver.calls == ["fine"]
            await until(lambda: len(tries("moved")) > 1)
        receiver.respond = lambda event: 200
        async with delivering(backend, config):
            await status_reaches(backend, config, waiting=1)
    assert (receiver.calls, len(tries("busy"))) == (["fine", "moved", "slow"], 1)
    assert {(r.path, r.signed) for r in receiver.requests} == {("/hook", True)}
    assert len({request.body for request in tries("moved")}) == 1


async def test_opt_outs_and_lifts_pass_a_filter_and_rehearsals_and_backfill_do_not(backend):
    with Receiver() as receiver:
        config = configured(receiver, {"headlines": ["wrong_number"]})
        async with delivering(backend, config):
            await put(backend, "refusal")
            await put(backend, "wrong", WRONG_NUMBER)
            await put(backend, "rehearsed", OPT_OUT, metadata={"rehearsal": True})
            await put(backend, "opt_out", OPT_OUT)
            await backend.submit([review("opt_out", d5Compliance=None)])
            for n, (call_id, lines) in enumerate(
                {"old": WRONG_NUMBER, "old_opt_out": OPT_OUT}.items()
            ):
                old = await decide(retell(*lines, call_id=call_id, to_number=f"+1415555010{n}"))
                call = old.call.model_copy(update={"backfilled": True})
                await backend.submit([old.model_copy(update={"call": call})])
            await status_reaches(backend, config, unread=0)
    sent = [(e["subject"], e["data"]["next_action"] == "suppress") for e in receiver.accepted]
    assert [one for one in sent if one[0] == "opt_out"] == [("opt_out", True), ("opt_out", False)]
    assert receiver.calls == ["old_opt_out", "opt_out", "wrong"]


async def test_failed_events_are_kept_until_they_are_erased_or_resent(backend):
    with Receiver(lambda event: 422) as receiver:
        config = configured(receiver, webhook_retry_hours=1e-5)
        async with delivering(backend, config):
            for call_id, lines in (("kept", REFUSAL), ("erased", REFUSAL), ("opt_out", OPT_OUT)):
                await put(backend, call_id, lines, metadata={"lead_id": "L-1"})
            status = await status_reaches(backend, config, failed=3)
            assert (status.last_error, len(status.problems)) == ("HTTP 422", 1)
            receiver.respond = lambda event: 200
            await backend.submit([Order(kind="erase", call_id=c) for c in ("erased", "opt_out")])
            await status_reaches(backend, config, failed=1)
            assert await resend_failed(backend, "crm", config.endpoints["crm"], utc_now()) == 1
            await status_reaches(backend, config, failed=0, waiting=0, unread=0)
    keys = {event["subject"]: event["data"]["keys"] for event in receiver.accepted}
    assert keys == {"kept": {"lead_id": "L-1"}, "opt_out": {}}


async def test_an_outage_leaves_events_in_the_outbox_and_resend_mends_one_that_outlasts_it(backend):
    receiver = Receiver()
    config = configured(receiver)
    decided = await decide(retell(*REFUSAL))
    calls = [decided.call.model_copy(update={"call_id": f"call_{n}"}) for n in range(120)]
    async with delivering(backend, config):
        await backend.submit([decided.model_copy(update={"call": call}) for call in calls])
        await status_reaches(backend, config, last_error="connection refused")
    status = await status_reaches(backend, config, served=False)
    assert status.waiting < 70 and status.waiting + status.unread == 120

    await backend.outbox.trim(utc_now() + timedelta(seconds=1), "real")
    with receiver:
        async with delivering(backend, config):
            assert (await status_reaches(backend, config, waiting=0, served=True)).missed_since
            assert len(receiver.calls) == status.waiting
            await resend_failed(backend, "crm", config.endpoints["crm"], utc_now())
            await status_reaches(backend, config, waiting=0, missed_since=None)
    assert len(receiver.calls) == 120

    assert await forget_endpoint(backend, "crm") == 0
    with pytest.raises(Refusal, match="nothing is stored"):
        await forget_endpoint(backend, "crm")
