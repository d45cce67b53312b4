"""Search, lists, and the figures that lead to them."""

import csv
import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.console.browser.steps import click_and_load, listed, open_call, search, send
from tests.support.calls import OPT_OUT, REFUSAL, WRONG_NUMBER


def test_search_finds_a_number_in_any_spelling_a_lead_and_a_call(served, page):
    ids = [f"tried-{n}" for n in range(8)]
    for n, call_id in enumerate(ids):
        fields = {"to_number": "+14155550140", "metadata": {"lead_id": f"lead-{n % 2}"}}
        send(served, call_id, REFUSAL, ago=timedelta(days=n + 1), **fields)
    assert all(map(served.record, ids))
    addresses = []
    page.on("request", record := lambda request: addresses.append(request.url))
    page.goto("/no-such-page")
    for spelling in ("(415) 555-0140", "+1 415 555 0140", "tel:4155550140"):
        search(page, spelling)
        assert listed(page) == ids
    search(page, " lead-1")
    assert listed(page) == ids[1::2]
    search(page, "tried-3")
    click_and_load(page.get_by_role("link", name="Every call to this number"))
    assert listed(page) == ids
    search(page, "nobody")
    expect(page.locator(".empty")).to_contain_text("Nothing found")
    page.remove_listener("request", record)
    assert not re.search(r"555\W*0140", "".join([served.logs, *addresses]))


def test_each_figure_on_the_overview_equals_its_list(stocked, page):
    for call_id, days in (("last-week", 7.1), ("misdated", -300)):
        send(stocked, call_id, WRONG_NUMBER, timedelta(days), metadata={"campaign_id": "edges"})
        stocked.record(call_id)
    send(stocked, "this-week", OPT_OUT, to_number="+14155550141", metadata={"campaign_id": "edges"})
    stocked.record("this-week")
    page.goto("/")
    figures = page.evaluate(
        """() => [...document.querySelectorAll("main a[href^='/calls?']")].map((link) => {
          const figure = link.querySelector(".value")
            ?? (link.closest("th") ? link.closest("tr").querySelector(".figure") : link);
          return [link.getAttribute("href"), parseInt(figure.textContent)];
        })"""
    )
    assert len(figures) > 30 and sum(count for _, count in figures) > 300
    for address, count in figures:
        # The heading's total comes from an index. The download reads the calls themselves.
        download = page.request.get(address.replace("/calls", "/calls/download")).text()
        assert len(list(csv.DictReader(download.splitlines(True)))) == count, address
        assert f'id="total">{count} call' in page.request.get(address).text(), address


def test_a_list_keeps_its_filters_and_its_place_and_can_be_downloaded(stocked, page):
    first_day = (datetime.now(UTC) - timedelta(days=4)).date()
    page.goto("/calls")
    page.get_by_label("First day").fill(str(first_day))
    click_and_load(page.get_by_role("button", name="Filter"))
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    with download.value.path().open(newline="") as file:
        rows = [row["call_id"] for row in csv.DictReader(file)]
    click_and_load(page.get_by_role("link", name="Older"))
    second_page = listed(page)
    assert rows[50 : 50 + len(second_page)] == second_page

    click_and_load(page.locator(".rows .id").nth(40))
    click_and_load(page.locator("#review .primary"))
    click_and_load(page.get_by_role("link", name="Back to the list"))
    assert listed(page) == second_page
    expect(page.locator(".rows .id").nth(40)).to_be_in_viewport()
    click_and_load(page.get_by_role("link", name="Rehearsal", exact=True))
    expect(page.get_by_label("First day")).to_have_value(str(first_day))


def test_campaigns_that_look_alike_are_told_apart(served, page):
    long = "a campaign whose name goes on and on " * 3
    names = ["Fall  Sale", "fall sale", f"{long}east", f"{long}west"]
    for n, name in enumerate(names):
        send(served, f"alike-{n}", REFUSAL, metadata={"campaign_id": name})
        served.record(f"alike-{n}")
    page.goto("/")
    for n, shown in enumerate(["Fall\u2423\u2423Sale", *names[1:]]):
        click_and_load(page.get_by_role("link", name=shown, exact=True))
        click_and_load(page.get_by_role("button", name="Filter"))
        assert listed(page) == [f"alike-{n}"]
        expect(page.locator(".rows .name")).to_contain_text(shown[-4:])
        page.goto("/")
    page.goto("/calls?campaign=FALL+SALE+")
    found = listed(page)
    click_and_load(page.locator(".notice.warn a"))
    assert sorted(found + listed(page)) == ["alike-0", "alike-1"]


def test_a_verdict_with_no_quote_says_why(served, page):
    open_call(served, page, "engaged", (), disconnection_reason="dial_busy")
    expect(page.locator("#why")).to_contain_text("Retell ended the call with dial_busy")
    open_call(served, page, "curt", ("A: Hi, I'm calling about your fees.", "U: Hello?"))
    expect(page.locator("#why")).to_contain_text("said almost nothing, so it counts as a hang-up")


def test_a_numbers_page_says_why_not_and_keeps_its_history(served, page):
    send(served, "asked", OPT_OUT, timedelta(days=1), to_number="+14155550160")
    served.record("asked")
    page.goto("/")
    search(page, "415.555.0160")
    expect(page.locator("#check")).to_contain_text("No. They asked not to be called.")
    page.get_by_label("Reason").fill("Signed a new <form>")
    click_and_load(page.get_by_role("button", name="Lift"))
    expect(page.locator("#check")).not_to_contain_text("asked not to be called")
    click_and_load(page.get_by_role("button", name="Add to the do-not-call list"))
    expect(page.locator("#check")).to_contain_text("It is on a do-not-call list.")
    expect(page.locator("#do-not-call > p")).to_contain_text(
        ["Take me off your list", "Lifted by dana: Signed a new <form>", "Listed by dana"]
    )
    assert "listed" in served.http.get("/api/numbers/+14155550160").json()["reasons"]
