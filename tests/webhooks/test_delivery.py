"""Delivery from a real store to a real receiver, with the workers in this process."""

import asyncio
import time
import uuid
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from functools import partial

import pytest

from aftercall.commands import do_not_call
from aftercall.commands.webhooks import (
    discard_failed,
    endpoint_statuses,
    forget_endpoint,
    resend_calls,
    resend_failed,
    resend_since,
)
from schemas.messages import Order
from schemas.webhooks import Endpoint, Undelivered
from streams.clock import utc_now
from streams.embedded.backend import EmbeddedBackend
from streams.errors import Refusal, retry_while_unavailable
from streams.metrics import Metrics
from streams.state.store import Store
from streams.webhooks.selection import outlived
from streams.webhooks.worker import EndpointWorker
from tests.support.calls import NOW, OPT_OUT, REFUSAL, WRONG_NUMBER, decide, retell, settings
from tests.support.changes import review
from tests.support.receiver import SECRET, Receiver

PHONE = "+14155550122"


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
    fields = {"call_id": call_id, "to_number": number} | fields
    await backend.submit([await decide(retell(*lines, **fields))])


async def lift(backend):
    details = {"author": "ana", "source": "web form", "reason": "Signed up again."}
    await do_not_call.lift(backend, settings(), PHONE, NOW + timedelta(days=1), **details)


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


async def test_a_lift_of_a_number_reaches_a_filtered_endpoint_for_each_of_its_calls(backend):
    with Receiver() as receiver:
        config = configured(receiver, {"headlines": ["wrong_number"]})
        async with delivering(backend, config):
            await put(backend, "refusal", to_number=PHONE)
            await put(backend, "opt_out", OPT_OUT, to_number=PHONE)
            await lift(backend)
            await status_reaches(backend, config, unread=0)
    told = {call_id: [] for call_id in receiver.calls}
    for data in (event["data"] for event in receiver.accepted):
        told[data["call_id"]].append((data["next_action"], bool(data["opt_out_lifted_at"])))
    assert told == {
        "opt_out": [("suppress", False), ("retry", True)],
        "refusal": [("suppress", False), ("stop", True)],
    }


async def test_a_failed_opt_out_or_lift_is_kept_after_its_transcript_has_expired(backend):
    await put(backend, "refusal")
    await put(backend, "opt_out", OPT_OUT)
    await put(backend, "lifted", OPT_OUT, to_number=PHONE)
    call_ids, endpoint = ["refusal", "opt_out", "lifted"], Endpoint(url="http://crm", secret=SECRET)
    await backend.submit([Order(kind="expire_text", call_id=call_id) for call_id in call_ids])
    await lift(backend)

    def is_kept(state):
        revision = state.current.number
        failed = Undelivered(call_id=state.call_id, revision=revision, since=NOW, due_at=None)
        return not outlived(endpoint, failed, state)

    assert list(map(is_kept, await backend.tables.get(call_ids))) == [False, True, True]


async def test_resend_by_call_sends_its_latest_event_if_it_passes_the_filters(backend):
    for call_id, lines in (("named", REFUSAL), ("unnamed", REFUSAL), ("filtered", WRONG_NUMBER)):
        await put(backend, call_id, lines)
    await backend.submit([review("named")])
    with Receiver() as receiver:
        config = configured(receiver, {"headlines": ["not_interested"]})
        resend = partial(resend_calls, backend, "crm", config.endpoints["crm"], now=utc_now())
        with pytest.raises(Refusal, match="no such call"):
            await resend(["unnamed", "unknown"])
        assert await resend(["named", "filtered"]) == 1
        async with delivering(backend, config):
            await status_reaches(backend, config, waiting=0)
    assert [(e["subject"], e["data"]["revision"]) for e in receiver.accepted] == [("named", 2)]


async def test_resend_since_sends_the_calls_decided_or_revised_since_then(backend):
    await put(backend, "old")
    await put(backend, "revised")
    since = utc_now()
    await put(backend, "new")
    await put(backend, "erased")
    await backend.submit([review("revised"), Order(kind="erase", call_id="erased")])
    with Receiver() as receiver:
        config = configured(receiver)
        assert await resend_since(backend, "crm", config.endpoints["crm"], since, utc_now()) == 2
        async with delivering(backend, config):
            await status_reaches(backend, config, waiting=0)
    assert receiver.calls == ["new", "revised"]


async def test_discard_drops_the_failed_events_and_not_those_that_wait(backend):
    with Receiver(lambda event: 422) as receiver:
        config = configured(receiver, webhook_retry_hours=1e-5)
        endpoint = config.endpoints["crm"]
        await put(backend, "waits")
        async with delivering(backend, config):
            await put(backend, "failed")
            await status_reaches(backend, config, failed=1)
    await resend_calls(backend, "crm", endpoint, ["waits"], utc_now())
    assert await discard_failed(backend, "crm", utc_now()) == 1
    [status] = await endpoint_statuses(backend, config, utc_now())
    assert (status.failed, status.waiting) == (0, 1)
    assert await resend_failed(backend, "crm", endpoint, utc_now()) == 0
