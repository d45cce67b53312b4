"""Listing, lifting, and what can be shown of an opt-out years later."""

import json
from datetime import timedelta

import pytest

from aftercall.commands import do_not_call
from aftercall.commands.list_import import import_rows, rows_of_texts
from aftercall.files.sources import Fault
from aftercall.web.console.review_queue import waiting_by_reason
from schemas.base import BadRecord
from schemas.messages import Order
from streams.state.do_not_call import NUMBERS
from tests.support.calls import NOW, OPT_OUT

PHONE = "+14155550122"
BOOKING = ("A: Thanks for calling. Shall I book you a demo?", "U: Yes, that works, book me in.")


async def import_list(number, rows, name="registry", replace=False):
    number.now += timedelta(seconds=1)
    entry = do_not_call.new_entry("listed", number.now, source="f", author="a", list_name=name)
    return await import_rows(number.backend, entry, rows, lambda bad: None, replace=replace)


async def events(number):
    page = await number.backend.events("", "real", 100)
    return [json.loads(event)["data"] for event in page.events]


async def test_a_listing_holds_the_number_and_revises_no_call(number):
    await number.call()
    await import_list(number, [PHONE])
    assert (await number.reasons(), len(await events(number))) == (["listed"], 1)
    await number.lift()
    assert (await number.reasons(), len(await events(number))) == ([], 1)
    await import_list(number, [PHONE])
    assert await number.reasons() == ["listed"]


async def test_replacing_a_list_never_allows_a_number_that_stays_on_it(number):
    leaves, on_two_lists = "+14155550101", "+14155550102"
    await import_list(number, [PHONE, leaves, on_two_lists])
    await import_list(number, [on_two_lists], name="complaints")
    store, seen = number.backend.tables.store, []
    run = store.run

    async def check_after_each_write(*command):
        reply, store.run = await run(*command), run
        seen.append(await number.reasons())
        store.run = check_after_each_write
        return reply

    store.run = check_after_each_write
    joining = [f"+1212555{n:04}" for n in range(2500)]
    assert (await import_list(number, [*joining, PHONE], replace=True)).replaced
    store.run = run
    assert len(seen) > 4 and all(reasons == ["listed"] for reasons in seen)
    assert [await number.reasons(phone=one) for one in (leaves, on_two_lists)] == [[], ["listed"]]
    assert await store.run("HLEN", store.key(NUMBERS)) == 2502


@pytest.mark.parametrize(
    "rows",
    [[], list(rows_of_texts(["4.1E+09", "2125550100", "4.2E+09"], "US")), [Fault(9, "cut")]],
    ids=["empty", "mostly unreadable", "cut short"],
)
async def test_a_damaged_file_replaces_nothing(number, rows):
    await import_list(number, [PHONE])
    assert (await import_list(number, rows, replace=True)).not_replaced
    assert await number.reasons() == ["listed"]


async def test_a_lift_revises_the_suppressed_calls_and_a_later_opt_out_holds_again(number):
    calls = [await number.call(hours=-60), await number.call(*OPT_OUT, hours=-50)]
    calls.append(await number.call(hours=-40))
    sent = len(await events(number))
    await number.lift()
    told = sorted((await events(number))[sent:], key=lambda data: data["call_id"])
    assert [(d["call_id"], d["next_action"]) for d in told] == [(c, "retry") for c in calls]
    assert {data["opt_out_lifted_at"] for data in told} == {"2026-12-01T17:00:00Z"}
    assert [data["after_opt_out"] for data in told] == [False, False, True]
    assert await number.reasons() == []

    lawful = await number.record(await number.call(hours=1))
    assert (lawful.next_action, lawful.after_opt_out) == ("retry", False)
    await number.call(*OPT_OUT, hours=2)
    assert {(await number.record(call_id)).next_action for call_id in calls} == {"suppress"}
    history = await number.history()
    assert [opt_out.lifted_at for opt_out in history.opt_outs] == [NOW, None]
    assert [call.suppressed for call in history.calls_since] == [True, False, False]
    assert (history.suppressed, history.entries[0].reason) == (True, "Signed up again.")


async def test_a_lift_whose_command_was_killed_is_announced_by_upkeep(number):
    opt_out = await number.call(*OPT_OUT)
    entry = do_not_call.new_entry("lifted", NOW, source="form", author="ana", reason="Consent.")
    await do_not_call.import_numbers(number.backend, entry, [PHONE])
    assert (await number.record(opt_out)).next_action == "suppress"
    await number.wait(days=0)
    assert (await number.record(opt_out)).next_action == "retry"


async def test_a_lift_needs_a_reason_a_past_date_and_something_to_lift(number):
    await number.call(*OPT_OUT)
    for options, cause in [
        ({"reason": " "}, "needs a reason"),
        ({"at": NOW + timedelta(days=1)}, "future"),
        ({"at": NOW - timedelta(days=1)}, "no opt-out or listing of that date"),
    ]:
        with pytest.raises(BadRecord, match=cause):
            await number.lift(**options)
    assert await number.reasons() == ["opted_out"]


async def test_someone_who_opted_out_and_rings_in_to_book_waits_for_a_person(number):
    booking = await number.call(*BOOKING, direction="inbound")
    await number.call(*OPT_OUT, hours=-48)
    await number.wait(days=10)
    record = await number.record(booking)
    assert (record.headline, record.next_action) == ("success", "suppress")
    assert (record.review_status, record.review_reasons) == ("queued", ["back_after_opt_out"])
    await number.review(booking)
    assert await number.reasons() == ["opted_out"]
    await number.lift()
    assert (await number.record(booking)).next_action == "follow_up"


async def test_a_lesser_doubt_does_not_move_their_call_down_the_queue(number):
    await number.call(*OPT_OUT, hours=-48)
    turns = [
        {"role": role, "content": line[3:]}
        for role, line in zip(("agent", "speaker_1"), BOOKING, strict=True)
    ]
    booking = await number.call(*BOOKING, direction="inbound", transcript_object=turns)
    record = await number.record(booking)
    assert record.review_reasons == ["back_after_opt_out", "unknown_speaker"]
    assert (await waiting_by_reason(number.backend.tables))["back_after_opt_out"] == 1


@pytest.mark.parametrize("ending", ["five years", "erasure"])
async def test_the_words_of_an_opt_out_outlast_its_transcript(number, ending):
    opt_out = await number.call(*OPT_OUT)
    await number.wait(days=5 * 365)
    assert (await number.record(opt_out)).turns == []
    [kept] = (await number.history()).opt_outs
    assert (kept.words, kept.announced_at) == (["Take me off your list."], NOW)

    if ending == "erasure":
        await number.backend.submit([Order(kind="erase", call_id=opt_out)])
    else:
        await number.wait(days=6)
    assert "your list" not in (await number.backend.tables.state(opt_out)).model_dump_json()
    assert await number.reasons() == ["opted_out"]


async def test_the_export_has_each_suppressed_number_once(number):
    await number.call(*OPT_OUT)
    await number.lift()
    opt_out = await number.call(*OPT_OUT, phone="+14155550101")
    await import_list(number, ["+14155550102", "+14155550101"])
    rows = [row async for row in do_not_call.export(number.backend, number.settings)]
    assert [(row["phone"], row["reason"], row["call_id"], row["list"]) for row in rows] == [
        ("+14155550101", "opted_out", opt_out, None),
        ("+14155550102", "listed", None, "registry"),
    ]
