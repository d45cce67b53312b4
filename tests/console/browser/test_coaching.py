"""Reports, the comparison, the playbook, markers and rules."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from agents.markers.importing import read_import
from schemas.messages import MarkersImported
from tests.console.browser.steps import click_and_load, in_store, open_call, send
from tests.console.rules import report, rule
from tests.support.calls import REFUSAL
from tests.support.marked_calls import constraint


def test_compare_and_playbook_lead_with_the_same_findings(stocked, page):
    page.goto("/compare")
    expect(page.locator(".answer")).to_contain_text(
        "trust constraint was met with social proof, calls were won more often", timeout=90_000
    )
    expect(page.locator("#effects tbody tr").first).to_contain_text("social proof, against trust")
    findings = page.locator("#findings :is(.answer, li)").all_text_contents()
    click_and_load(page.get_by_role("link", name="Playbook"))
    expect(page.locator(".advised").first).to_contain_text("Try social proof")
    assert page.locator(".finding").all_text_contents() == findings
    expect(page.locator("#scope")).to_contain_text("Worked out")
    # These markers were imported without their calls.
    expect(page.locator(".claim .id")).to_have_count(0)


def test_filters_that_find_nothing_say_so(stocked, page):
    page.goto("/compare?campaign=<b>none")
    expect(page.locator(".empty")).to_contain_text("No call matches these filters", timeout=90_000)
    expect(page.locator("#scope")).to_contain_text("campaign <b>none")
    for path in ("/playbook", "/calls"):
        page.goto(f"{path}?since=2026-11-09&until=2026-11-02")
        expect(page.locator(".empty")).to_contain_text("The first day is later than the last")
    click_and_load(page.get_by_role("link", name="Show 2026-11-02 to 2026-11-09"))
    expect(page.get_by_label("First day")).to_have_value("2026-11-02")


@pytest.mark.parametrize(
    "marker", [constraint(10), {"signalType": "stall_event", "time": 9}], ids=["v3", "v2"]
)
def test_a_marker_with_only_a_time_leads_to_its_turn(served, page, marker):
    call_id = f"marked-at-{marker['time']}"
    imported, _ = read_import({"call_id": call_id, "markers": [marker]})
    in_store(served, lambda backend: backend.submit([MarkersImported(imported=imported)]))
    open_call(served, page, call_id, REFUSAL)
    assert page.locator(".marks a").get_attribute("href") == "#turn-3"
    page.locator(".lanes a").click()
    expect(page.locator(":target")).to_contain_text("not interested")


def test_a_rule_is_promoted_and_retired_from_its_page(served, page):
    async def propose(backend):
        gate = report("passed") | {"at": datetime.now(UTC)}
        for rule_id in ("first", "second"):
            await backend.save_rule(rule(rule_id, gate=gate, bar={}))

    in_store(served, propose)
    promote = page.get_by_role("button", name="Promote")
    page.goto("/rule?id=first")
    click_and_load(promote)
    expect(page.locator("#standing")).to_contain_text("This rule is live")

    # It passed too, but beside other live rules than today's.
    page.goto("/rule?id=second")
    expect(page.locator("#standing")).to_contain_text("cannot be promoted: the live rules have")
    expect(promote).to_have_count(0)

    page.goto("/rule?id=first")
    page.get_by_text("Retire…").click()
    page.get_by_label("Reason").fill("Too broad")
    click_and_load(page.get_by_role("button", name="Retire this rule"))
    expect(page.locator("#standing")).to_contain_text("retired after its last evaluation")
    expect(page.locator("main")).to_contain_text("Retired by danaToo broad")


def test_a_report_says_which_version_wins_and_plots_the_intervals(served, page):
    for n in range(40):
        version, won = 1 + n % 2, n % 2 and n > 4
        fields = {"agent_version": version, "metadata": {"campaign_id": "versions"}}
        lines = REFUSAL[:2] if won else REFUSAL
        send(served, f"version-{n}", lines, analysis={"call_successful": bool(won)}, **fields)
    assert all(served.record(f"version-{n}") for n in range(40))
    page.goto("/reports?campaign=Versions")
    winner = page.locator("#won tr", has_text="Wins most")
    expect(winner).to_contain_text("90.0% 18 of 20", timeout=90_000)
    expect(winner).to_contain_text("69.9% to 97.2%")
    expect(winner.locator("svg.is-better")).to_be_visible()
    expect(page.locator("#won tr", has_text="Wins less")).to_contain_text("0 of 20")
