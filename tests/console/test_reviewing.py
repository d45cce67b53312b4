import asyncio
from datetime import timedelta

import pytest

from aftercall.web.console import review_queue
from schemas.disposition import Flag
from schemas.extraction import ModelAnswer
from schemas.messages import Extracted, Order
from tests.console.client import HINTED, MAILBOX, REVIEWERS, Console
from tests.support.calls import NOW, REFUSAL, UNCLEAR, WRONG_NUMBER, redacted, retell


async def two_reviewers(store):
    console = Console(store, reviewers=REVIEWERS)
    dana, lee = console.client(), console.client()
    await dana.sign_in()
    await lee.sign_in("lee", "second-password")
    return console, dana, lee


async def last_review(console, call_id="c"):
    return (await console.state(call_id)).reviews[-1].review


async def test_an_untouched_form_confirms(console, local):
    await console.add_call("c", WRONG_NUMBER)
    page = await local.review(await local.open("/call", id="c"))
    review = await last_review(console)
    assert (review.corrections, review.reviewer, review.base_revision) == ({}, "local", 1)
    assert "local confirmed the call" in page.text


async def test_a_correction_names_only_what_was_changed(console, local):
    await console.add_call("c", REFUSAL)
    page = await local.open("/call", id="c")
    await local.review(page, d3Interest="", d4Outcome="CALLBACK", reaction="off_track", note="Hm")
    review = await last_review(console)
    assert review.corrections == {"d3Interest": None, "d4Outcome": "CALLBACK"}
    assert (review.reaction, review.note) == ("off_track", "Hm")


@pytest.mark.parametrize(("offer", "headline"), [("on", "wrong_number"), ("", "voicemail")])
async def test_a_party_on_a_machines_call_makes_it_human_unless_declined(
    console, local, offer, headline
):
    await console.add_call("c", MAILBOX)
    page = await local.open("/call", id="c")
    assert page.fields["party_means_human"] == "on"
    await local.review(page, d2Party="WRONG_PERSON", party_means_human=offer)
    assert (await console.state("c")).current.headline == headline


async def test_the_preview_foretells_the_review_and_changes_nothing(console, local):
    await console.add_call("c", REFUSAL)
    page = await local.open("/call", id="c")
    assert "As it stands Not interested · next: stop" in page.text
    preview = await local.submit(page, "/call/preview?id=c", d5Compliance="DO_NOT_CALL")
    assert preview.text == "Do not call · next: suppress"
    assert not (await console.state("c")).reviews


@pytest.mark.parametrize(
    "fields", [{"d2Party": "BUSY"}, {"base_revision": ""}, {"note": "x" * 2001}, {"reaction": "?"}]
)
async def test_a_bad_form_names_its_fault_and_changes_nothing(console, local, fields):
    await console.add_call("c", REFUSAL)
    page = await local.review(await local.open("/call", id="c"), **fields)
    assert page.status == 400 and next(iter(fields)) in page.text
    assert not (await console.state("c")).reviews


async def test_the_longest_note_fits_in_any_script(console, local):
    await console.add_call("c", REFUSAL)
    page = await local.open("/call", id="c")
    assert (await local.review(page, note="🙂" * 1998 + "\r\n🙂")).status == 200


async def test_the_second_reviewer_sees_who_changed_what_and_keeps_their_typing(store):
    console, dana, lee = await two_reviewers(store)
    await console.add_call("c", UNCLEAR)
    danas, lees = await dana.open("/call", id="c"), await lee.open("/call", id="c")
    assert "dana has this call open" in lees.text
    await dana.review(danas, d2Party="GATEKEEPER")

    page = await lee.review(lees, d4Outcome="CALLBACK", reaction="gets_me", note="\nsaid <later>")
    assert page.status == 409
    assert "dana set party to gatekeeper" in page.text
    assert "Party was none, and is now gatekeeper" in page.text
    assert len((await console.state("c")).reviews) == 1

    await lee.review(page)
    review = await last_review(console)
    assert (review.corrections, review.reaction) == ({"d4Outcome": "CALLBACK"}, "gets_me")
    assert review.note == "\nsaid <later>"
    assert (await console.state("c")).current.party == "GATEKEEPER"


async def test_of_two_reviews_at_the_same_moment_one_is_told_so(store):
    console, dana, lee = await two_reviewers(store)
    await console.add_call("c", UNCLEAR)
    danas, lees = await dana.open("/call", id="c"), await lee.open("/call", id="c")
    pages = await asyncio.gather(
        dana.review(danas, d2Party="GATEKEEPER"), lee.review(lees, d2Party="REASSIGNED")
    )
    assert sorted(page.status for page in pages) == [200, 409]


async def test_a_call_erased_while_it_was_open_takes_no_review(console, local):
    await console.add_call("c", UNCLEAR)
    page = await local.open("/call", id="c")
    await console.backend.submit([Order(kind="erase", call_id="c")])
    assert (await local.review(page)).status == 410


async def test_the_queue_leads_by_harm_with_every_fifth_call_from_the_sample(store):
    console = Console(store, review_sample=1)
    for n in range(7):
        await console.add_call(f"unclear-{n}", UNCLEAR, ended=NOW - timedelta(hours=9 - n))
    await console.add_call("hinted", HINTED)
    await console.add(*(retell(*WRONG_NUMBER, call_id=f"sample-{n}") for n in range(3)))
    await console.add_call("rehearsed", HINTED, metadata={"rehearsal": True})
    expected = ["hinted", "unclear-0", "unclear-1", "unclear-2", "unclear-3", "sample-0"]
    expected += ["unclear-4", "unclear-5", "unclear-6", "sample-1", "sample-2"]

    local = console.client()
    queue = await local.open("/queue")
    assert queue.listed == expected
    assert "Possible opt-out 1" in queue.text and "No headline 7" in queue.text
    page, met = await local.start(), []
    while page.call_id:
        met.append(page.call_id)
        page = await local.review(page)
    assert met == expected
    assert "Nothing to review" in page.text


async def test_possible_opt_outs_and_holding_flags_come_before_older_doubts_and_the_sample(store):
    console = Console(store, review_sample=1)
    await console.add_call("old", UNCLEAR, ended=NOW - timedelta(hours=9))
    await console.add_call("sample", WRONG_NUMBER)
    await console.add(*(retell(*HINTED, call_id=f"hinted-{n}") for n in range(5)))
    call = redacted(retell(*REFUSAL, call_id="flagged"))
    [heard] = await console.steps.read([call])
    flag = Flag(name="attorney", source="local_model", confidence=0.9)
    heard, answer = (
        heard.model_copy(update={"flags": [flag], "local_model_version": "1"}),
        ModelAnswer(status="off"),
    )
    extracted = Extracted(call=call, heard=heard, answer=answer)
    await console.backend.submit([console.steps.resolve(extracted)])

    local, met = console.client(), []
    listed, page = (await local.open("/queue")).listed, await local.start()
    while page.call_id:
        met.append(page.call_id)
        page = await local.skip(page)
    assert met == listed == [*(f"hinted-{n}" for n in range(5)), "flagged", "old", "sample"]
    assert "Local model Attorney 0.90" in (await local.open("/call", id="flagged")).text


async def test_reviewers_who_start_together_get_different_calls(store):
    console, dana, lee = await two_reviewers(store)
    await console.add(*(retell(*UNCLEAR, call_id=f"c{n}") for n in range(3)))
    danas, lees = await asyncio.gather(dana.start(), lee.start())
    assert {danas.call_id, lees.call_id} == {"c0", "c1"}
    assert (await dana.review(danas)).call_id == "c2"


async def test_a_skipped_call_goes_to_someone_else_and_comes_back_on_a_new_start(store):
    console, dana, lee = await two_reviewers(store)
    await console.add(*(retell(*UNCLEAR, call_id=f"c{n}") for n in range(2)))
    second = await dana.skip(await dana.start())
    assert second.call_id == "c1"
    assert (await lee.start()).call_id == "c0"
    assert "skipped by you, or are open with another" in (await dana.skip(second)).text
    assert await review_queue.holders(console.backend.tables, ["c0", "c1"]) == ["lee", None]
    assert (await dana.start()).call_id == "c1"


async def test_a_review_that_the_pipeline_has_not_reached_leads_on(console, local, monkeypatch):
    await console.add(*(retell(*UNCLEAR, call_id=f"c{n}") for n in range(2)))
    page = await local.start()
    monkeypatch.setattr("aftercall.commands.review._WAIT_S", 0.05)
    monkeypatch.setattr(console.backend, "submit", lambda changes: asyncio.sleep(0))
    page = await local.review(page)
    assert page.call_id == "c1" and "will show once the pipeline reaches it" in page.text
