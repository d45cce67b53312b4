"""The page of outgoing webhooks."""

from datetime import UTC, datetime

from playwright.sync_api import expect

from schemas.webhooks import Undelivered
from streams.state.deliveries import event_name
from tests.console.browser.steps import click_and_load, in_store, send
from tests.support.calls import REFUSAL
from tests.support.servers import wait_for


def test_a_failed_event_is_shown_and_sent_again(served, page):
    def shows(text):
        page.goto("/deliveries")
        return text in page.locator("main").inner_text()

    send(served, "refused", REFUSAL, metadata={"campaign_id": "sent-on"})
    wait_for(lambda: shows("just now"), every_s=0.3)
    now = datetime.now(UTC)
    failed = Undelivered(call_id="refused", revision=1, since=now, due_at=None, error="HTTP 422")
    in_store(served, lambda store: store.deliveries.save("crm", {event_name("refused", 1): failed}))

    assert shows("Needs attention") and "a-secret-path" not in page.content()
    expect(page.locator("tbody tr")).to_contain_text("HTTP 422")
    click_and_load(page.get_by_role("button", name="Send them again"))
    expect(page.get_by_role("status")).to_have_text("1 event will be sent again.")
    wait_for(lambda: shows("Delivering"), every_s=0.3)
