"""Every page, at a desktop's width and a phone's."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from agents.markers.importing import read_import
from schemas.messages import MarkersImported
from tests.console.browser.steps import (
    DESKTOP,
    PHONE,
    choose,
    click_and_load,
    in_store,
    listed,
    open_call,
    save,
    search,
    send,
)
from tests.console.rules import report, rule
from tests.support.calls import REFUSAL, WRONG_NUMBER
from tests.support.marked_calls import commitment, constraint

PAGES = [
    "/",
    "/calls?only=reached",
    "/call?id=laid-out",
    "/number?call=laid-out",
    "/queue",
    "/reports?by=campaign",
    "/compare",
    "/playbook",
    "/rules",
    "/rule?id=laid-out",
    "/deliveries",
    "/no-such-page",
]
LONG_CALL = (*("A: We went over the fees again.", "U: Right, and the terminals?") * 20, *REFUSAL)


@pytest.fixture(scope="module")
def full(stocked):
    fields = {
        "to_number": "+14155550150",
        "metadata": {"campaign_id": "unbroken" * 20, "lead_id": "laid-out-lead"},
    }
    send(stocked, "laid-out", WRONG_NUMBER, analysis={"call_successful": True}, **fields)
    stocked.record("laid-out")
    candidate = rule("laid-out", campaign="layout", gate=report("inconclusive"), bar={})
    marked, _ = read_import({"call_id": "laid-out", "markers": [constraint(3), commitment(9)]})
    in_store(stocked, lambda backend: backend.submit([MarkersImported(imported=marked)]))
    in_store(stocked, lambda backend: backend.save_rule(candidate))
    return stocked


def check_layout(page):
    for size, scheme in ((DESKTOP, "light"), (PHONE, "dark")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        violations = Axe().run(page).response["violations"]
        serious = [each for each in violations if each["impact"] in ("serious", "critical")]
        assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == [], scheme


@pytest.mark.parametrize("address", PAGES)
def test_a_page_fits_and_axe_finds_nothing_serious(full, page, address):
    page.goto(address)
    expect(page.get_by_text("Reading the calls")).to_have_count(0, timeout=90_000)
    check_layout(page)
    expect(page.locator(".top nav a").last).to_be_in_viewport()


def test_so_do_a_searchs_results_and_signing_in(full, lees_page):
    search(lees_page, "laid-out-lead")
    assert listed(lees_page) == ["laid-out"]
    check_layout(lees_page)
    click_and_load(lees_page.get_by_role("button", name="Sign out"))
    check_layout(lees_page)


def test_a_phone_shows_headlines_and_findings_at_once(full, page):
    page.set_viewport_size(PHONE)
    page.goto("/calls")
    expect(page.locator(".rows td .badge").first).to_be_in_viewport(ratio=1)
    page.goto("/compare")
    expect(page.locator(".answer")).to_be_in_viewport(ratio=1, timeout=90_000)


def test_on_a_phone_the_form_is_near_the_words_and_easy_to_press(served, page):
    page.set_viewport_size(PHONE)
    open_call(served, page, "long", LONG_CALL)
    evidence = page.locator(".by-user mark").first
    expect(evidence).to_be_in_viewport()
    distance = page.locator("#review").bounding_box()["y"] - evidence.bounding_box()["y"]
    assert 0 < distance < PHONE["height"] / 2
    heights = page.locator("#review :is(.choice, .actions button)").evaluate_all(
        "(targets) => targets.map((target) => target.offsetHeight)"
    )
    assert min(heights) >= 44
    choose(page, "d4Outcome", "CALLBACK")
    expect(page.locator("#review .primary")).to_be_in_viewport()
    save(page)
    assert served.record("long", 2)["headline"] == "callback"
