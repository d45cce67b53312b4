"""The review form saves what the reviewer meant, and nothing else."""

from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.console.browser.steps import (
    PAUSE_MS,
    choose,
    click_and_load,
    listed,
    open_call,
    press_and_load,
    save,
    send,
    sign_in,
)
from tests.console.client import HINTED, MAILBOX
from tests.support.calls import REFUSAL, UNCLEAR, WRONG_NUMBER
from tests.support.servers import wait_for

HOSTILE = "</textarea></title>\"'><img src=x onerror=alert(1)><script>alert(1)</script>{{7*7}}"
SUCCESSFUL = {"analysis": {"call_successful": True}}
IN_VOICEMAIL = {"disconnection_reason": "voicemail_reached"}


def test_a_review_by_keyboard_moves_the_gauge_and_reaches_the_outbox(served, page):
    def gauge(party):
        return served.metric("aftercall_d2_calls", party=party, mode="real")

    send(served, "unclear", UNCLEAR)
    send(served, "hinted", HINTED, ago=timedelta(days=30))
    assert served.record("unclear")["needs_review"] and served.record("hinted")["needs_review"]
    before = gauge("UNRECORDED"), gauge("WRONG_PERSON")
    cursor = served.http.get("/api/dispositions?after=now").json()["next"]

    page.goto("/queue")
    press_and_load(page, "j")
    assert "id=hinted" in page.url
    press_and_load(page, "j")
    assert "id=hinted" not in page.url
    page.goto("/call?id=unclear&queue=1")
    page.keyboard.type("gw1")
    expect(page.locator("output")).to_have_text("Wrong number · next: stop")
    page.keyboard.type("nnot their shop, call 415 555 0199")
    page.keyboard.press("Escape")
    page.wait_for_timeout(PAUSE_MS)
    press_and_load(page, "c")
    expect(page.get_by_text("Saved.")).to_contain_text("unclear is wrong number, revision 2")

    assert (gauge("UNRECORDED"), gauge("WRONG_PERSON")) == (before[0] - 1, before[1] + 1)
    [event] = served.http.get("/api/dispositions", params={"after": cursor}).json()["events"]
    expected = {"call_id": "unclear", "revision": 2, "source": "reviewer", "next_action": "stop"}
    assert expected.items() <= event["data"].items()
    page.goto("/")
    expect(page.locator("#gauge tr", has_text="Wrong person")).to_contain_text(f"{before[1] + 1:g}")
    page.goto("/call?id=unclear")
    expect(page.locator(".review")).to_contain_text("dana set party to wrong person Off track")
    expect(page.locator(".review blockquote")).to_contain_text("not their shop, call [PHONE")


def test_the_other_keys(served, page):
    send(served, "mailbox", MAILBOX)
    served.record("mailbox")
    page.goto("/call?id=mailbox")
    page.keyboard.press("g")
    expect(page.locator("[value=HUMAN]")).to_be_checked()
    expect(page.locator("output")).to_have_text("Unavailable · next: retry")
    page.keyboard.press("o")
    expect(page.locator("output")).to_have_text("Do not call · next: suppress")
    page.keyboard.press("Shift+O")
    expect(page.locator("output")).to_have_text("Unavailable · next: retry")

    page.keyboard.press("?")
    page.get_by_label("Use single keys").uncheck()
    page.keyboard.press("Escape")
    expect(page.locator("#help")).to_be_hidden()
    page.keyboard.press("w")
    press_and_load(page, "Control+Enter")
    vector = served.record("mailbox", 2)["disposition_vector"]
    assert (vector["d1Connection"]["value"], vector["d2Party"]["value"]) == ("HUMAN", "GATEKEEPER")


def test_a_stray_second_press_does_not_confirm_a_call_unseen(served, lees_page):
    page = lees_page
    send(served, "unseen", REFUSAL)
    served.record("unseen")
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.goto("/call?id=unseen")
    page.keyboard.press("c")
    page.clock.run_for(1000)
    page.keyboard.type("2c")
    with page.expect_navigation():
        page.clock.run_for(PAUSE_MS)
    expect(page.locator(".review")).to_have_count(1)
    expect(page.locator(".review")).to_contain_text("confirmed the call Gets me")


def test_a_review_needs_no_javascript(served, chromium):
    send(served, "plain", REFUSAL)
    served.record("plain")
    with chromium.new_context(base_url=served.url, java_script_enabled=False) as context:
        page = context.new_page()
        page.goto("/call?id=plain")
        sign_in(page)
        page.get_by_role("radio", name="Callback").check()
        page.get_by_role("button", name="Confirm or save").click()
    assert served.record("plain", 2)["headline"] == "callback"


@pytest.mark.parametrize("call_id", [f"../{HOSTILE}?#%2F&id=x", ".."])
def test_hostile_text_stays_text(served, page, call_id):
    def shows_as_text(selector):
        expect(page.locator(selector).first).to_contain_text(HOSTILE)
        assert page.locator("main :is(img, script)").count() == 0

    lines = (UNCLEAR[0], f"{UNCLEAR[1]} {HOSTILE}")
    send(served, call_id, lines, metadata={"campaign_id": HOSTILE})
    link = page.get_by_title(call_id, exact=True)
    wait_for(lambda: page.goto("/queue") and link.count())
    assert page.locator("main :is(img, script)").count() == 0
    page.goto("/")
    shows_as_text("#campaigns-table")
    page.locator("#campaigns-table").get_by_role("link", name=HOSTILE).click()
    expect(page.get_by_label("Campaign")).to_have_value(HOSTILE)
    link.click()
    shows_as_text(".transcript")
    page.get_by_label("Note").fill(HOSTILE)
    page.get_by_role("button", name="Confirm").click()
    shows_as_text(".review blockquote")
    expect(page.locator(".heading code")).to_have_text(call_id)


def test_typing_a_word_changes_and_saves_nothing(served, page):
    open_call(served, page, "typed-at", REFUSAL)
    for word in ("doc", "call", "4155550122"):
        page.wait_for_timeout(PAUSE_MS)
        page.keyboard.type(word, delay=40)
        expect(page.locator("#key-message")).to_contain_text("looked like typing")
        expect(page.locator("output")).to_have_text("Not interested · next: stop")
    page.keyboard.type(" oc", delay=PAUSE_MS)
    expect(page.locator("#key-message")).to_contain_text("This changes do-not-call")
    assert served.record("typed-at")["revision"] == 1


def test_keys_in_a_dialog_or_the_search_box_save_nothing(served, page):
    open_call(served, page, "elsewhere", REFUSAL)
    page.keyboard.press("?")
    page.wait_for_timeout(PAUSE_MS)
    for key in ("o", "c", "Control+Enter"):
        page.keyboard.press(key)
    page.wait_for_timeout(PAUSE_MS)
    page.keyboard.press("Escape")
    page.keyboard.press("/")
    page.keyboard.press("Control+Enter")
    page.keyboard.press("c")
    page.wait_for_timeout(PAUSE_MS)
    expect(page.get_by_role("searchbox")).to_have_value("c")
    expect(page.locator("[value=DO_NOT_CALL]")).not_to_be_checked()
    assert served.record("elsewhere")["revision"] == 1


def test_the_conflict_page_saves_what_it_previews(served, page):
    open_call(served, page, "contested", MAILBOX)
    page.get_by_label("Choosing a party").uncheck()
    choose(page, "d2Party", "WRONG_PERSON")
    served.http.post("/api/calls/contested/review", json={}).raise_for_status()
    save(page)
    expect(page.get_by_role("alert")).to_contain_text("this call changed")
    expect(page.locator("output")).to_have_text("Voicemail · next: retry")
    save(page)
    record = served.record("contested", 3)
    party = record["disposition_vector"]["d2Party"]["value"]
    assert (record["headline"], party) == ("voicemail", "WRONG_PERSON")


def test_a_review_survives_signing_in_again(served, lees_page):
    page = lees_page
    open_call(served, page, "lapsed", REFUSAL)
    page.get_by_label("Note").fill("Said\nlater")
    page.context.clear_cookies()
    choose(page, "d4Outcome", "CALLBACK")
    expect(page.locator("output")).to_have_text("No preview just now")
    save(page)
    expect(page.get_by_text("your review is not saved yet")).to_be_visible()
    sign_in(page, "lee", "a slip")
    sign_in(page, "lee", "second-password")
    expect(page.get_by_label("Note")).to_have_value("Said\nlater")
    assert served.record("lapsed")["revision"] == 1
    save(page)
    assert served.record("lapsed", 2)["headline"] == "callback"


@pytest.mark.parametrize(
    ("lines", "claim", "dimension", "lit", "headline"),
    [
        (WRONG_NUMBER, SUCCESSFUL, "d2Party", "WRONG_PERSON", "wrong_number"),
        (WRONG_NUMBER, SUCCESSFUL, "d4Outcome", "SUCCESS", "success"),
        (REFUSAL, SUCCESSFUL, "d3Interest", "NOT_INTERESTED", "not_interested"),
        (REFUSAL, IN_VOICEMAIL, "d3Interest", "NOT_INTERESTED", "not_interested"),
    ],
)
def test_where_steps_disagree_the_chosen_value_holds(
    served, page, lines, claim, dimension, lit, headline
):
    call_id = f"disputed-{lit}-{next(iter(claim))}"
    open_call(served, page, call_id, lines, **claim)
    assert "steps_disagree" in served.record(call_id)["review_reasons"]
    choose(page, dimension, lit)
    save(page)
    assert served.record(call_id, 2)["headline"] == headline


def test_undoing_do_not_call_brings_the_confirmation_back(served, page):
    open_call(served, page, "undone", WRONG_NUMBER, to_number="+14155550171", **SUCCESSFUL)
    save(page)
    for value in ("DO_NOT_CALL", ""):
        choose(page, "d5Compliance", value)
        save(page)
    record = served.record("undone", 4)
    assert (record["headline"], record["review_status"]) == ("success", "confirmed")


def test_a_party_that_is_taken_back_leaves_the_call_as_it_was(served, page):
    open_call(served, page, "slip", MAILBOX)
    choose(page, "d2Party", "GATEKEEPER")
    expect(page.locator("[type=radio][value=HUMAN]")).to_be_checked()
    choose(page, "d2Party", "")
    expect(page.locator("[type=radio][value=VOICEMAIL]")).to_be_checked()
    save(page)
    record = served.record("slip", 2)
    assert (record["headline"], record["review_status"]) == ("voicemail", "confirmed")


def test_signing_out_frees_the_call(served, page, lees_page):
    open_call(served, lees_page, "held", UNCLEAR)
    page.goto("/call?id=held")
    expect(page.get_by_text("has this call open")).to_be_visible()
    click_and_load(lees_page.get_by_role("button", name="Sign out"))
    page.reload()
    expect(page.get_by_text("has this call open")).to_have_count(0)
    save(page)
    expect(page.locator("h1")).to_have_text("No clear outcome")


def test_a_flag_is_added_found_in_the_list_and_removed(served, page):
    def reasons():
        return served.http.get("/api/numbers/+14155550172").json()["reasons"]

    open_call(served, page, "flagged", REFUSAL, to_number="+14155550172")
    page.get_by_text("Add a flag").click()
    page.get_by_label("Attorney").check()
    expect(page.locator("output")).to_contain_text("held by a flag")
    save(page)
    save(page)
    assert "flagged" in reasons()
    page.goto("/calls?flag=attorney")
    assert listed(page) == ["flagged"]
    page.goto("/call?id=flagged")
    page.get_by_label("Attorney").uncheck()
    save(page)
    expect(page.locator(".review").first).to_contain_text("dana removed the flag attorney")
    assert "flagged" not in reasons()
