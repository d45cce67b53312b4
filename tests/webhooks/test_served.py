"""The commands and the metrics, as an operator meets them."""

import json

from tests.support.calls import WRONG_NUMBER, retell
from tests.support.receiver import SECRET, Receiver
from tests.support.servers import Aftercall, wait_for


def test_an_event_fails_is_shown_and_is_sent_again(tmp_path):
    with Receiver(lambda event: 400) as receiver:
        url = receiver.url.replace("//", "//crm:hunter2@")
        settings = {"webhook_url": url, "webhook_secret": SECRET, "webhook_retry_hours": 1e-5}
        with Aftercall(tmp_path, **settings) as served:
            served.post(retell(*WRONG_NUMBER))
            wait_for(lambda: served.metric("aftercall_endpoint_events", state="failed"))
            status = served.command("webhooks", "status").stdout
            assert "call_1, revision 1: HTTP 400" in status

            receiver.respond = lambda event: 200
            assert served.command("webhooks", "resend").stdout == "default: 1 event queued\n"
            [event] = wait_for(lambda: receiver.accepted)
            assert [event] == served.http.get("/api/dispositions").json()["events"]
            assert served.command("webhooks", "test").returncode == 0
            assert receiver.accepted[-1]["sample"] is True
            assert served.metric("aftercall_endpoint_requests_total", result="delivered") == 1
    assert receiver.requests[0].headers["authorization"].startswith("Basic ")
    assert not [text for text in ("hunter2", "/hook", SECRET) if text in served.logs + status]
    assert json.loads(receiver.requests[0].body) == event
