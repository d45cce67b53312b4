"""Repeats change nothing, and later knowledge wins in any order of arrival."""

import json
from datetime import timedelta
from itertools import count, permutations

import pytest

from agents.aggregation import apply_changes, conclude
from agents.resolution import Policy
from schemas.disposition import Finding
from schemas.extraction import ModelAnswer
from schemas.messages import Extracted, Order, Parked
from schemas.state import CallState
from streams.steps import Steps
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

SUCCESS = {"call_successful": True, "call_summary": "Booked a demo."}


class Call:
    """One call's state, taking batches of changes."""

    def __init__(self):
        self.state, self.sent, self._ticks = None, [], count()

    def take(self, *changes):
        state = apply_changes(self.state or CallState(call_id="call_1"), changes, Policy())
        now = NOW + timedelta(seconds=next(self._ticks))
        update = conclude(self.state, state, changes, {}, Policy(), now)
        # Through JSON, as it is stored.
        self.state = update.after and CallState.model_validate_json(update.after.model_dump_json())
        self.sent += [update.after.event] if update.announce else []
        return self

    @property
    def record(self):
        return self.state.record()


def after(*changes):
    call = Call()
    for change in changes:
        call.take(change)
    return call


def order(kind):
    return Order(kind=kind, call_id="call_1")


def answered(resolved, value, attempt=0):
    findings = [Finding(value=value, confidence=0.9, source="llm")]
    answer = ModelAnswer(status="ok", model="m", findings=findings)
    read = Extracted(call=resolved.call, heard=resolved.heard, answer=answer, attempt=attempt)
    return Steps(settings()).resolve(read)


async def test_a_repeat_resends_the_same_event():
    resolved = await decide(retell(*WRONG_NUMBER))
    later = resolved.call.model_copy(update={"received_at": NOW + timedelta(minutes=5)})
    call = after(resolved, resolved, resolved.model_copy(update={"call": later}))
    assert (len(call.sent), len(set(call.sent)), call.state.version) == (3, 1, 1)


async def test_a_late_analysis_is_a_new_revision_with_a_new_id():
    ended = await decide(retell(*UNCLEAR, event="call_ended"))
    call = after(ended, await decide(retell(*UNCLEAR, analysis=SUCCESS)))
    first, second = map(json.loads, call.sent)
    assert first["id"] != second["id"]
    assert [second["data"][name] for name in ("revision", "previous_headline", "headline")] == [
        2, "needs_review", "success",
    ]  # fmt: skip


async def test_an_analysis_that_adds_nothing_is_no_revision():
    busy = {"disconnection_reason": "dial_busy"}
    filler = {"call_summary": "", "in_voicemail": False, "call_successful": False}
    ended = await decide(retell(event="call_ended", **busy))
    assert after(ended, await decide(retell(analysis=filler, **busy))).record.revision == 1


async def test_every_order_of_arrival_ends_the_same():
    ended = await decide(retell(*REFUSAL, event="call_ended"))
    changes = [
        Parked(call=ended.call, until=NOW),
        ended,
        await decide(retell(*REFUSAL, analysis=SUCCESS)),
        review(d2Party="GATEKEEPER", d4Outcome="CALLBACK"),
    ]
    calls = [after(*shuffled, *shuffled) for shuffled in permutations(changes)]
    calls += [Call().take(*shuffled) for shuffled in permutations(changes)]
    assert len({call.record.model_dump_json(exclude={"revision"}) for call in calls}) == 1
    assert (calls[0].record.headline, calls[0].record.summary) == ("callback", "Booked a demo.")
    assert not any(call.state.parked for call in calls)


async def test_an_analysis_without_the_transcript_does_not_lose_the_words():
    ended = await decide(retell(*WRONG_NUMBER, event="call_ended"))
    bare = await decide(retell(analysis={"call_summary": "A short call."}))
    assert after(Parked(call=ended.call, until=NOW), bare).state.parked
    for shuffled in permutations([ended, bare]):
        record = after(*shuffled).record
        assert (record.headline, record.summary) == ("wrong_number", "A short call.")


async def test_only_a_reviewers_correction_of_compliance_lifts_an_opt_out():
    opted_out = await decide(retell(*OPT_OUT, event="call_ended"))
    retold = await decide(retell(*REFUSAL, analysis=SUCCESS))
    assert after(retold, opted_out).record.next_action == "suppress"
    call = after(opted_out, retold, retold.model_copy(update={"attempt": 1}))
    assert call.take(review(d3Interest="INTERESTED")).record.next_action == "suppress"
    assert call.take(review(d5Compliance=None)).record.headline == "success"


async def test_a_second_model_answer_cannot_flip_the_first_unless_it_is_a_replay():
    resolved = await decide(retell(*UNCLEAR))
    first = answered(resolved, "INTERESTED")
    call = after(first, answered(resolved, "NOT_INTERESTED"))
    assert (call.record.revision, call.record.headline) == (1, "interested")
    call.take(answered(resolved, "NOT_INTERESTED", attempt=1)).take(first)
    assert (call.record.revision, call.record.headline) == (2, "not_interested")


async def test_a_confirmation_pins_the_headline_against_a_later_analysis():
    call = after(await decide(retell(*REFUSAL, event="call_ended")), review())
    assert (call.record.revision, call.record.source) == (2, "reviewer")
    record = call.take(await decide(retell(*REFUSAL, analysis=SUCCESS))).record
    assert (record.headline, record.review_status) == ("not_interested", "confirmed")


async def test_a_confirmation_pins_what_was_shown_not_what_came_with_it():
    call = after(await decide(retell(*REFUSAL, event="call_ended")))
    call.take(await decide(retell(*REFUSAL, analysis=SUCCESS)), review(base_revision=1))
    assert call.record.headline == "not_interested"


async def test_an_opt_out_found_later_takes_the_headline_from_a_confirmation():
    call = after(await decide(retell(*REFUSAL, event="call_ended")), review())
    assert call.take(await decide(retell(*OPT_OUT))).record.next_action == "suppress"


async def test_a_correction_runs_the_waterfall_again_with_its_defaults():
    call = after(await decide(retell(*WRONG_NUMBER)), review(d2Party="GATEKEEPER"))
    party = call.record.disposition_vector.d2Party
    assert (call.record.headline, party.source) == ("unavailable", "reviewer")
    assert [beaten.value for beaten in party.outranked] == ["WRONG_PERSON"]
    record = call.take(review(d2Party=None, d3Interest=None)).record
    assert (record.headline, record.needs_review, record.next_action) == (
        "needs_review",
        False,
        "retry",
    )


@pytest.mark.parametrize("together", [True, False])
async def test_of_two_reviews_of_one_revision_the_second_is_kept_and_not_applied(together):
    call = after(await decide(retell(*UNCLEAR)))
    both = (
        review(base_revision=1, d3Interest="INTERESTED"),
        review(base_revision=1, d4Outcome="SUCCESS"),
    )
    call.take(*both) if together else call.take(both[0]).take(both[1])
    assert [kept.applied for kept in call.state.reviews] == [True, False]
    assert (call.record.revision, call.record.headline) == (2, "interested")


async def test_an_unreviewed_call_takes_its_default_action_but_a_possible_opt_out_never_does():
    resolved = await decide(retell(*UNCLEAR))
    record = after(resolved, order("time_out")).record
    assert (record.review_status, record.next_action, record.revision) == ("timed_out", "retry", 2)

    doubted = resolved.disposition.model_copy(update={"review_reasons": ["possible_opt_out"]})
    record = after(resolved.model_copy(update={"disposition": doubted}), order("time_out")).record
    assert (record.review_status, record.next_action, record.revision) == ("queued", "review", 1)


@pytest.mark.parametrize("kind", ["erase", "expire_text"])
async def test_text_that_has_gone_does_not_come_back(kind):
    body = retell(*WRONG_NUMBER, analysis={"call_summary": "A zebra."}, to_number="+14155550122")
    resolved = await decide(body)
    call = after(resolved, review(note="A giraffe."), order(kind))
    call.take(resolved).take(Parked(call=redacted(body), until=NOW))
    stored = call.state.model_dump_json()
    assert [word for word in ("zebra", "giraffe", "wrong number", "owner") if word in stored] == []
    assert ("5550122" in stored) is (kind == "expire_text")
    assert (len(call.sent), call.record.headline) == (2, "wrong_number")


async def test_an_opt_out_keeps_its_number_through_erasure_and_expiry():
    resolved = await decide(retell(*OPT_OUT, to_number="+14155550122"))
    record = after(resolved, order("erase"), order("expire_record")).record
    assert (record.phone, record.next_action, record.turns) == ("+14155550122", "suppress", [])


async def test_an_expired_record_goes_but_the_mark_of_an_erasure_stays():
    resolved = await decide(retell(*WRONG_NUMBER))
    assert after(resolved, order("expire_record")).state is None
    assert after(resolved, order("erase"), order("expire_record"), resolved).record is None


HINT = ("A: Hi, about your card fees.", "U: Why do you people keep calling me?")


@pytest.mark.parametrize("said", [OPT_OUT, HINT])
@pytest.mark.parametrize("erased_first", [True, False])
async def test_erasure_loses_no_opt_out_nor_what_may_be_one(said, erased_first):
    changes = [await decide(retell(*said, to_number="+14155550122")), order("erase")]
    call = after(*(changes[::-1] if erased_first else changes))
    data = json.loads(call.sent[-1])["data"]
    assert (data["next_action"], data["phone"], call.record.turns) == (
        "suppress",
        "+14155550122",
        [],
    )
    assert data["revision"] == (1 if erased_first else 2)


async def test_a_possible_opt_out_does_not_expire_before_it_is_reviewed():
    call = after(await decide(retell(*HINT)), order("expire_text"), order("expire_record"))
    assert (call.record.text, call.record.review_reasons[0]) == ("kept", "possible_opt_out")


async def test_expiry_undoes_no_review_and_what_it_rewords_is_never_sent():
    correction = review(d1Connection="HUMAN")
    call = after(
        await decide(
            retell(
                "U: Hello?",
                disconnection_reason="voicemail_reached",
                analysis={"call_summary": "Hm."},
            )
        ),
        correction,
    )
    call.take(order("expire_text")).take(correction).take(order("recheck"))
    assert (call.record.headline, call.record.revision, len(call.sent)) == ("hung_up", 2, 2)
    call.take(review(note="A giraffe.", d3Interest="UNAVAILABLE"))
    assert (len(call.sent), "giraffe" in call.state.model_dump_json()) == (3, False)


@pytest.mark.parametrize("forget", ["expire_text", "erase"])
async def test_an_event_whose_sending_died_is_not_lost_when_the_text_goes(forget):
    correction = review(d2Party="GATEKEEPER")
    call = after(await decide(retell(*UNCLEAR, analysis={"call_summary": "Hm."})), correction)
    del call.sent[1:]
    call.take(correction, order(forget))
    data = json.loads(call.sent[-1])["data"]
    assert (data["revision"], data["source"], data["summary"]) == (3, "reviewer", None)


async def test_news_that_comes_with_an_expiry_is_still_announced():
    call = after(await decide(retell(*REFUSAL, event="call_ended")))
    call.take(await decide(retell(*OPT_OUT)), order("expire_text"))
    assert (json.loads(call.sent[-1])["data"]["headline"], call.state.opted_out) == (
        "do_not_call",
        True,
    )


async def test_a_hint_that_only_one_transcript_holds_stays_open():
    for first, second in ((HINT, REFUSAL), (REFUSAL, HINT)):
        ended, analysed = (
            await decide(retell(*first, event="call_ended")),
            await decide(retell(*second)),
        )
        dismissed = ModelAnswer(status="ok", no_opt_out=True)
        call = after(ended.model_copy(update={"answer": dismissed}), analysed)
        assert "possible_opt_out" in call.record.review_reasons


async def test_a_retry_of_an_older_body_is_not_later_knowledge():
    async def at(minute, **analysis):
        resolved = await decide(retell(*UNCLEAR, analysis=analysis))
        call = resolved.call.model_copy(update={"received_at": NOW + timedelta(minutes=minute)})
        return resolved.model_copy(update={"call": call})

    call = after(
        await at(1, call_successful=False),
        await at(2, call_successful=True),
        await at(3, call_successful=False),
    )
    assert (call.record.revision, call.record.headline) == (2, "success")


async def test_a_new_doubt_is_queued_even_after_an_old_one_timed_out():
    call = after(await decide(retell(*WRONG_NUMBER, event="call_ended")), order("time_out"))
    assert call.take(await decide(retell(*WRONG_NUMBER, analysis=SUCCESS))).record.needs_review
