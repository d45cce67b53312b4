import asyncio
import json
from datetime import timedelta
from itertools import permutations

import pytest

from agents.resolution import Policy
from schemas.messages import Order, Parked, Redacted
from schemas.providers import read_call
from schemas.rules import Rule
from streams.backend import Arrival
from streams.embedded.backend import EmbeddedBackend, open_embedded
from streams.errors import Unavailable
from streams.metrics import Metrics
from streams.state import indexes
from streams.state.scrape import scrape
from streams.state.writer import CallStateWriter
from streams.workers.upkeep import Upkeep
from tests.support.calls import (
    NOW,
    OPT_OUT,
    REFUSAL,
    UNCLEAR,
    WRONG_NUMBER,
    decide,
    redacted,
    retell,
    settings,
)
from tests.support.changes import review

PHONE = {"to_number": "+14155550122"}
HOUR = timedelta(hours=1)


async def put(backend, *lines, **fields):
    await backend.submit([await decide(retell(*lines, **fields))])


async def gauge(backend, now=NOW):
    return {series: n for series, n in (await backend.tables.gauge(now)).items() if n}


async def record(backend, call_id="call_1"):
    return (await backend.tables.state(call_id)).record()


async def outbox(backend, mode="real"):
    return [json.loads(event) for event in (await backend.events("", mode, 1000)).events]


async def test_every_series_of_the_gauge_exists_from_the_start(backend, metrics):
    page = (await scrape(metrics, backend.tables, NOW)).decode().splitlines()
    series = [line for line in page if line.startswith("aftercall_d2_calls{")]
    assert len(series) == 10 and all(line.endswith(" 0.0") for line in series)


async def test_a_call_leaves_the_gauge_exactly_seven_days_after_it_ended(backend, clock):
    clock.now = NOW + timedelta(days=3)  # When it arrives makes no difference.
    await put(backend, *WRONG_NUMBER, ended=NOW)
    edge = NOW + timedelta(days=7)
    assert await gauge(backend, edge - timedelta(milliseconds=1)) == {("real", "WRONG_PERSON"): 1}
    assert await gauge(backend, edge) == {}


async def test_a_call_dated_in_the_future_counts_only_within_the_skew_of_clocks(backend):
    await put(backend, *WRONG_NUMBER, ended=NOW + timedelta(minutes=1))
    await put(backend, *WRONG_NUMBER, call_id="next-year", ended=NOW + timedelta(days=365))
    assert await gauge(backend) == {("real", "WRONG_PERSON"): 1}


async def test_a_call_with_no_end_counts_from_when_it_first_arrived(backend):
    resolved = await decide(retell(*WRONG_NUMBER, start_timestamp=None, end_timestamp=None))
    again = resolved.call.model_copy(
        update={"received_at": NOW + timedelta(days=2), "summary": "Hm."}
    )
    await backend.submit([resolved])
    await backend.submit([resolved.model_copy(update={"call": again})])
    assert await gauge(backend, NOW + timedelta(days=6)) == {("real", "WRONG_PERSON"): 1}
    assert await gauge(backend, NOW + timedelta(days=7)) == {}


async def test_the_gauge_counts_people_once_and_follows_corrections(backend):
    for _ in range(2):
        await put(backend, *WRONG_NUMBER)
    await put(backend, *UNCLEAR, call_id="unclear")
    await put(backend, *REFUSAL, call_id="rehearsal", metadata={"rehearsal": True})
    await put(backend, "U: Please leave a message", "U: after the tone.", call_id="mailbox")
    await put(backend, call_id="busy", disconnection_reason="dial_busy")
    others = {("real", "UNRECORDED"): 1, ("rehearsal", "DECISION_MAKER"): 1}
    assert await gauge(backend) == {("real", "WRONG_PERSON"): 1, **others}
    await backend.submit([review(d2Party="GATEKEEPER")])
    assert await gauge(backend) == {("real", "GATEKEEPER"): 1, **others}


async def test_rehearsals_have_their_own_outbox_and_no_place_in_the_queue(backend):
    await put(backend, *UNCLEAR, metadata={"rehearsal": True})
    assert (len(await outbox(backend)), len(await outbox(backend, "rehearsal"))) == (0, 1)
    assert await backend.tables.counts([indexes.QUEUE, indexes.SAMPLE]) == [0, 0]


async def test_a_write_from_a_stale_read_is_refused(backend):
    writer = CallStateWriter(backend.tables, Policy())
    plan = await writer.plan([await decide(retell(*REFUSAL))], NOW)
    await put(backend, *WRONG_NUMBER)
    assert not await writer.write(plan, {"embedded": 1})
    assert (await record(backend)).headline == "wrong_number"


async def test_writers_in_different_processes_lose_none_of_each_others_changes(backend, store):
    await put(backend, *UNCLEAR)
    writers = [EmbeddedBackend(store, settings(), Metrics()) for _ in range(6)]
    await asyncio.gather(*(writer.submit([review()]) for writer in writers))
    assert [event["data"]["revision"] for event in await outbox(backend)] == list(range(1, 8))


@pytest.mark.parametrize("order", list(permutations(["before", "opt_out", "later"])))
async def test_an_opt_out_belongs_to_the_number_in_any_order(backend, metrics, order):
    calls = {
        "before": (REFUSAL, -HOUR, "spring"),
        "opt_out": (OPT_OUT, 0 * HOUR, "spring"),
        "later": (REFUSAL, HOUR, "autumn"),
    }
    for name in order:
        lines, when, campaign = calls[name]
        await put(
            backend,
            *lines,
            call_id=name,
            ended=NOW + when,
            metadata={"campaign_id": campaign},
            **PHONE,
        )
    records = [await record(backend, name) for name in calls]
    assert [one.next_action for one in records] == ["suppress"] * 3
    assert [one.after_opt_out for one in records] == [False, False, True]
    counted = metrics.registry.get_sample_value(
        "aftercall_calls_after_opt_out_total", {"mode": "real"}
    )
    assert counted == 1


async def test_lifting_an_opt_out_frees_the_later_calls(backend):
    await put(backend, *OPT_OUT, **PHONE)
    await put(backend, *REFUSAL, call_id="later", ended=NOW + HOUR, **PHONE)
    await backend.submit([review(d5Compliance=None)])
    assert (await record(backend, "later")).next_action == "stop"


async def test_an_erased_opt_out_still_suppresses_and_a_rehearsed_one_never_does(backend):
    await put(backend, *OPT_OUT, call_id="rehearsed", metadata={"rehearsal": True}, **PHONE)
    await put(backend, *OPT_OUT, ended=NOW + 2 * HOUR, **PHONE)
    await backend.submit([Order(kind="erase", call_id="call_1")])
    await put(backend, *REFUSAL, call_id="between", ended=NOW + HOUR, **PHONE)
    await put(backend, *REFUSAL, call_id="later", ended=NOW + 3 * HOUR, **PHONE)
    assert not (await record(backend, "between")).after_opt_out
    assert (await record(backend, "later")).after_opt_out


async def test_upkeep_releases_a_parked_call_when_its_wait_is_over(backend, clock):
    call = redacted(retell(*REFUSAL, event="call_ended"))
    await backend.submit([Parked(call=call, until=NOW + timedelta(seconds=120))])
    upkeep = Upkeep(backend, settings(), clock)
    for seconds, waiting in ((119, []), (120, [Redacted(call=call, released=True)])):
        clock.now = NOW + timedelta(seconds=seconds)
        await upkeep.sweep()
        assert [entry.read() async for entry in backend.backlog.entries()] == waiting


async def test_upkeep_times_out_reviews_then_expires_text_then_records(backend, clock):
    await put(backend, *UNCLEAR, metadata={"campaign_id": "spring"}, **PHONE)
    upkeep = Upkeep(backend, settings(record_retention_days=400), clock)

    async def on_day(days):
        clock.now = NOW + timedelta(days=days)
        await upkeep.sweep()
        state = await backend.tables.state("call_1")
        return state and (state.record().review_status, state.text, len(state.record().turns))

    assert await on_day(1) == ("queued", "kept", 2)
    assert await on_day(2) == ("timed_out", "kept", 2)
    assert await on_day(90) == ("timed_out", "expired", 0)
    assert await on_day(400) is None
    store = backend.tables.store
    left = {key.decode() for key in await store.run("KEYS", store.key("*"))}
    kept = ["positions", "indexed:2", "campaigns:real", "outbox:real", "outbox:real:events"]
    assert left == set(map(store.key, kept))


async def test_the_highest_version_of_a_rule_wins(backend):
    rule = Rule(rule_id="r", campaign=None, text="A rule.", created_at=NOW)
    for version, status in ((2, "live"), (3, "retired"), (1, "candidate"), (2, "live")):
        await backend.save_rule(rule.model_copy(update={"version": version, "status": status}))
    assert [stored.status for stored in await backend.tables.rules()] == ["retired"]
    assert await backend.tables.rules(live_only=True) == []


async def test_a_wipe_takes_only_our_keys_and_one_cut_short_stops_all_writes(backend, store):
    await put(backend, *REFUSAL)
    await store.run("SET", "somebody-elses", 1)
    await store.run("HSET", store.key("positions"), "wiping", 1)
    with pytest.raises(Unavailable, match="rebuild"):
        await put(backend, *REFUSAL, call_id="call_2")
    await CallStateWriter(backend.tables, Policy()).wipe()
    assert await store.run("KEYS", store.key("*")) == []
    assert await store.run("GET", "somebody-elses") == b"1"


@pytest.mark.parametrize(
    ("stored", "today"),
    [
        ("07700900123", "+447700900123"),
        ("+4407700900123", "+447700900123"),
        ("+34960000", "+441134960000"),
    ],
)
async def test_an_opt_out_under_an_earlier_spelling_still_holds(store, metrics, stored, today):
    backend = EmbeddedBackend(store, settings(region="GB"), metrics)
    old = await decide(retell(*OPT_OUT))
    await backend.submit(
        [old.model_copy(update={"call": old.call.model_copy(update={"phone": stored})})]
    )
    await put(backend, *REFUSAL, call_id="later", ended=NOW + HOUR, to_number=today)
    assert (await record(backend, "later")).after_opt_out
    assert await backend.calls_to(today) == {"call_1", "later"}


async def test_raw_text_that_could_not_be_redacted_keeps_its_short_retention(
    metrics, clock, tmp_path
):
    def broken(*_):
        raise KeyError

    def on_disk():
        return any(b"xylophones" in p.read_bytes() for p in tmp_path.rglob("*") if p.is_file())

    body = retell("U: We sell xylophones.")
    async with open_embedded(settings(data_dir=tmp_path), metrics, clock, create=True) as backend:
        backend.stages.steps.redact = broken
        await backend.accept([Arrival(json.dumps(body).encode(), read_call(body))])
        for hours, kept in ((71, True), (73, False)):
            clock.now = NOW + hours * HOUR
            await backend.expire_raw_letters()
            assert (bool(await backend.backlog.letters()), on_disk()) == (kept, kept)
