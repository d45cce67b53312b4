"""Each reason against ringing a number: whom it holds for, and what ends it."""

from datetime import timedelta
from itertools import permutations

import pytest

from schemas.messages import Order, Parked, Redacted
from streams.embedded.backend import EmbeddedBackend
from streams.metrics import Metrics
from tests.support.calls import NOW, OPT_OUT, REFUSAL, UNCLEAR, WRONG_NUMBER, redacted, settings

CALLBACK = ("A: Is now a good time?", "U: I'm driving. Call me back tomorrow at 3 pm.")
OWNER = ("A: Am I speaking with the owner?", "U: Yes, I'm the owner. I'm busy right now.")


async def test_a_number_never_seen_is_allowed_in_any_spelling(number):
    assert (await number.check(phone="(415) 555-0122")).model_dump() == {
        "phone": "+14155550122",
        "allowed": True,
        "reasons": [],
        "not_before": None,
        "calls": [],
    }


@pytest.mark.parametrize("text", ["", "555-0122", "4.15556E+09", "call me", "1" * 500])
async def test_an_unreadable_number_is_not_allowed(number, text):
    answer = await number.check(phone=text)
    assert (answer.allowed, answer.reasons) == (False, ["unreadable_number"])


async def test_an_opt_out_holds_for_everyone_until_it_is_corrected(number):
    opt_out = await number.call(*OPT_OUT, lead="ana", campaign="fees")
    answer = await number.check(24 * 400, lead_id="bo", campaign_id="solar")
    assert (answer.reasons, answer.not_before) == (["opted_out"], None)
    assert [(call.call_id, call.headline) for call in answer.calls] == [(opt_out, "do_not_call")]
    await number.review(opt_out, d5Compliance=None, d3Interest="UNAVAILABLE")
    assert await number.reasons() == []


async def test_an_opt_out_is_found_under_the_spelling_that_the_first_release_stored(number):
    resolved = await number.decided(*OPT_OUT)
    call = resolved.call.model_copy(update={"phone": "02079460123"})
    await number.backend.submit([resolved.model_copy(update={"call": call})])
    assert "opted_out" in await number.reasons(phone="+44 20 7946 0123", using={"region": "GB"})


async def test_rehearsals_and_erased_calls_do_not_count_but_an_erased_opt_out_does(number):
    await number.call(*OPT_OUT, metadata={"rehearsal": True})
    await number.backend.submit([Order(kind="erase", call_id=await number.call(*REFUSAL))])
    assert await number.reasons() == []
    await number.backend.submit([Order(kind="erase", call_id=await number.call(*OPT_OUT))])
    assert await number.reasons() == ["opted_out"]


async def test_a_wrong_number_holds_for_its_lead_until_a_later_call_reaches_them(number):
    await number.call(*OWNER, lead="ana", hours=-90)
    await number.call(*WRONG_NUMBER, lead="ana", hours=-60)
    await number.call(*OWNER, lead="bo", hours=-30)
    held = [await number.reasons(lead_id=lead) for lead in ("ana", None, "bo")]
    assert held == [["wrong_number"], ["wrong_number"], []]
    await number.call(*OWNER, lead="ana", direction="inbound")
    assert await number.reasons(lead_id="ana") == []


@pytest.mark.parametrize("order", list(permutations(range(4))), ids=str)
async def test_a_no_answer_after_a_wrong_number_says_stop_in_any_order_of_arrival(number, order):
    calls = [
        await number.decided(*WRONG_NUMBER, lead="ana", hours=-4),
        await number.decided(lead="ana", hours=-3),
        await number.decided(*OWNER, lead="ana", hours=-2),
        await number.decided(lead="ana", hours=-1),
    ]
    for n in order:
        await number.backend.submit([calls[n]])
    actions = [(await number.record(call.call_id)).next_action for call in calls]
    assert actions == ["stop", "stop", "retry", "retry"]


async def test_a_wrong_number_changes_no_earlier_call_nor_another_leads_and_can_be_undone(number):
    earlier = await number.call(lead="ana", hours=-9)
    wrong = await number.call(*WRONG_NUMBER, lead="ana", hours=-5)
    later, other = await number.call(lead="ana"), await number.call(lead="bo")
    records = [await number.record(call_id) for call_id in (earlier, later, other)]
    assert [(r.next_action, r.after_wrong_number, r.revision) for r in records] == [
        ("retry", False, 1),
        ("stop", True, 1),
        ("retry", False, 1),
    ]
    await number.review(wrong, d2Party="GATEKEEPER")
    assert ((record := await number.record(later)).next_action, record.revision) == ("retry", 2)


async def test_a_dead_number_holds_for_90_days_or_until_a_call_connects(number):
    await number.call(disconnection_reason="invalid_destination", hours=-30)
    await number.call(hours=-2)
    answer = await number.check(using={"calling_hours": "00:00-24:00"})
    assert answer.reasons == ["invalid_number"]
    assert answer.not_before == NOW + timedelta(days=90, hours=-30)
    await number.call(disconnection_reason="voicemail_reached")
    assert await number.reasons() == []


async def test_a_refusal_holds_for_its_campaign_and_a_changed_setting_acts_at_once(number):
    await number.call(*REFUSAL, campaign="fees")
    held = [await number.reasons(campaign_id=name) for name in ("fees", None, "solar")]
    assert held == [["not_interested"], ["not_interested"], []]
    assert await number.reasons(90 * 24) == []
    assert await number.reasons(48, using={"not_interested_days": 1}) == []


async def test_a_call_in_doubt_holds_the_number_until_it_is_reviewed(number):
    unclear = await number.call(*UNCLEAR)
    assert await number.reasons() == ["in_review"]
    await number.review(unclear, d3Interest="UNAVAILABLE")
    assert await number.reasons() == []


async def test_a_sampled_call_does_not_hold_it(number):
    resolved, tables = await number.decided(*OWNER), number.backend.tables
    await EmbeddedBackend(tables.store, settings(review_sample=1), Metrics()).submit([resolved])
    assert (await tables.state(resolved.call_id)).sampled
    assert await number.reasons() == []


async def test_a_parked_call_holds_it_but_does_not_make_the_pipeline_behind(number):
    call = redacted(number.body(*REFUSAL, event="call_ended"))
    await number.backend.submit([Parked(call=call, until=NOW + timedelta(minutes=2))])
    await number.backend.release([Redacted(call=call, released=True)])
    number.now += timedelta(hours=1)
    answer = await number.check()
    assert (answer.reasons, answer.calls[0].headline) == (["in_review"], None)


async def test_a_waiting_call_holds_its_number_at_once_and_every_number_after_five_minutes(number):
    history = redacted(number.body(phone="+14155550199")).model_copy(update={"backfilled": True})
    await number.backend.release([Redacted(call=history)])
    number.now += timedelta(hours=1)
    await number.backend.release([Redacted(call=redacted(number.body(*OPT_OUT), number.now))])
    assert await number.reasons() == ["in_review"]
    assert await number.reasons(phone="+14155550100") == []
    number.now += timedelta(minutes=5)
    answer = await number.check(phone="+14155550100")
    assert (answer.reasons, answer.not_before) == (["behind"], None)


async def test_a_promise_holds_until_its_time_unless_they_have_talked_since(number):
    await number.call(*CALLBACK, hours=-0.5)
    await number.call(hours=-0.25)
    answer = await number.check(14)
    assert answer.reasons == ["callback_later", "quiet_hours"]
    assert answer.not_before.isoformat() == "2026-12-02T15:00:00-08:00"
    assert await number.reasons(30) == []
    await number.call(*OWNER, hours=0, direction="inbound")
    assert await number.reasons(1) == []


async def test_a_cap_counts_outbound_calls_and_not_before_is_also_within_hours(number):
    await number.call(*OWNER, direction="inbound")
    await number.call(hours=-11)
    await number.call(hours=-2)
    assert await number.reasons() == []
    await number.call(hours=-1)
    answer = await number.check()
    assert (answer.reasons, len(answer.calls)) == (["too_many_attempts"], 3)
    # The first of the three leaves the window at 22:00, which is too late to ring.
    assert answer.not_before.isoformat() == "2026-12-02T08:00:00-08:00"
    assert await number.reasons(using={"attempt_caps": "none"}) == []


async def test_a_holding_flag_never_times_out_and_only_its_removal_frees_the_number(number):
    flagged = await number.call(*OWNER, flags=["attorney", "wants_human"])
    await number.wait(days=100, record_retention_days=30)
    assert (await number.record(flagged)).next_action == "review"
    assert await number.reasons() == ["in_review", "flagged"]
    assert await number.reasons(using={"holding_flags": "dispute"}) == []

    await number.review(flagged)
    record = await number.record(flagged)
    assert (record.needs_review, record.next_action) == (False, "stop")
    assert await number.reasons() == ["flagged"]

    await number.review(flagged, flags={"attorney": False})
    record = await number.record(flagged)
    assert ([flag.name for flag in record.flags], record.next_action) == (["wants_human"], "retry")
    assert await number.reasons() == []


async def test_a_reviewer_can_add_a_flag(number):
    await number.review(call_id := await number.call(*OWNER), flags={"deceased": True})
    [flag] = (await number.record(call_id)).flags
    assert (flag.name, flag.source, await number.reasons()) == ("deceased", "reviewer", ["flagged"])


async def test_a_later_reading_that_misses_a_flag_does_not_remove_it(number):
    flagged = await number.call(*OWNER, flags=["bankruptcy"])
    replayed = await number.decided(*OWNER, call_id=flagged)
    await number.backend.submit([replayed.model_copy(update={"attempt": 1})])
    assert await number.reasons() == ["in_review", "flagged"]


async def test_a_flag_on_an_erased_opt_out_does_not_outlast_the_lift(number):
    opt_out = await number.call(*OPT_OUT, flags=["attorney"])
    await number.backend.submit([Order(kind="erase", call_id=opt_out)])
    assert await number.reasons() == ["opted_out"]
    await number.lift()
    assert await number.reasons() == []


async def test_a_promise_goes_when_a_reviewer_finds_that_there_was_no_callback(number):
    await number.review(promised := await number.call(*CALLBACK))
    assert await number.reasons() == ["callback_later"]
    await number.review(promised, d4Outcome=None, d3Interest="UNAVAILABLE")
    assert (await number.reasons(), (await number.record(promised)).callback) == ([], None)
    await number.review(promised, d4Outcome="CALLBACK")
    assert await number.reasons() == ["callback_later"]
