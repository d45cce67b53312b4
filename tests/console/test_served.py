"""A real `aftercall serve`, in a real Chromium."""

import json
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.client import HINTED, MAILBOX
from tests.support.calls import REFUSAL, UNCLEAR, retell
from tests.support.marked_calls import campaign, proof_beats_distrust
from tests.support.servers import wait_for

OFF_THE_NETWORK = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
HOSTILE = "</textarea></title>\"'><img src=x onerror=alert(1)><script>alert(1)</script>{{7*7}}"


@pytest.fixture(scope="module")
def chromium():
    if not (binary := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=binary, args=OFF_THE_NETWORK)


def signed_in(context):
    page = context.new_page()
    page.goto("/")
    page.get_by_label("Name").fill("dana")
    page.get_by_label("Password").fill("first-password")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()
    return page


@pytest.fixture
def page(chromium, served):
    """Any script error, breach of the policy or request to elsewhere fails the test."""
    trouble = []
    with chromium.new_context(base_url=served.url) as context:
        context.on("console", lambda message: trouble.append(message.text))
        context.on("weberror", lambda error: trouble.append(error.error))
        context.on("request", lambda r: r.url.startswith(served.url) or trouble.append(r.url))
        yield signed_in(context)
    assert trouble == []


def send(served, call_id, lines, **fields):
    ended = datetime.now(UTC) - timedelta(minutes=1)
    served.post(retell(*lines, call_id=call_id, ended=ended, **fields)).raise_for_status()


def press_and_load(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_a_review_by_keyboard_moves_the_gauge_and_reaches_the_outbox(served, page):
    def gauge(party):
        return served.metric("aftercall_d2_calls", party=party, mode="real")

    send(served, "unclear", UNCLEAR)
    send(served, "hinted", HINTED)
    assert served.record("unclear")["needs_review"] and served.record("hinted")["needs_review"]
    before = gauge("UNRECORDED"), gauge("WRONG_PERSON")
    cursor = served.http.get("/api/dispositions").json()["next"]

    page.goto("/queue")
    press_and_load(page, "j")
    assert "id=hinted" in page.url
    press_and_load(page, "j")
    assert "id=unclear" in page.url
    page.keyboard.type("gw1")
    expect(page.locator("output")).to_have_text("Wrong number · next: stop")
    page.keyboard.type("nnot their shop, call 415 555 0199")
    page.keyboard.press("Escape")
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


def test_a_stray_second_press_does_not_confirm_a_call_unseen(served, page):
    send(served, "unseen", REFUSAL)
    served.record("unseen")
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.goto("/call?id=unseen")
    page.keyboard.press("c")
    page.clock.run_for(1000)
    page.keyboard.press("2")
    press_and_load(page, "c")
    expect(page.locator(".review")).to_have_count(1)
    expect(page.locator(".review")).to_contain_text("confirmed the call Gets me")


def test_a_review_needs_no_javascript(served, chromium):
    send(served, "plain", REFUSAL)
    served.record("plain")
    with chromium.new_context(base_url=served.url, java_script_enabled=False) as context:
        page = signed_in(context)
        page.goto("/call?id=plain")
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
    shows_as_text("main")
    page.goto("/")
    shows_as_text("#campaigns-table")
    page.get_by_role("link", name=HOSTILE).click()
    expect(page.get_by_label("Campaign")).to_have_value(HOSTILE)
    link.click()
    shows_as_text(".transcript")
    page.get_by_label("Note").fill(HOSTILE)
    page.get_by_role("button", name="Confirm").click()
    shows_as_text(".review blockquote")
    expect(page.locator(".heading code")).to_have_text(call_id)


def test_compare_and_playbook_find_a_planted_effect(served, page):
    lines = "\n".join(map(json.dumps, campaign(400, proof_beats_distrust)))
    assert served.command("markers", "--store", "-", stdin=lines).returncode == 0
    page.goto("/compare")
    strongest = page.locator("#effects tbody tr").first
    expect(strongest).to_contain_text("social proof, against trust", timeout=90_000)
    expect(strongest.locator("svg.is-better")).to_be_visible()
    page.get_by_role("link", name="Playbook").click()
    expect(page.locator(".advised").first).to_contain_text("Try social proof")
    page.get_by_label("Campaign").fill(HOSTILE)
    page.get_by_label("Markers").select_option("3")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator(".empty")).to_contain_text(f"0 lost calls, campaign {HOSTILE}")


def test_serving_does_not_load_scipy():
    check = "import sys, aftercall.web.console; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
