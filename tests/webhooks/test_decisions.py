"""Signing, pacing and settings, with no server."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook

from aftercall.settings import load_settings
from schemas.webhooks import Endpoint, Undelivered
from streams.errors import Refusal
from streams.webhooks.request import retry_after_s, signed_headers
from streams.webhooks.sample import sample_event
from streams.webhooks.schedule import Pace, Reply, after_failure
from streams.webhooks.selection import Announcement, first_body
from tests.support.calls import NOW
from tests.support.receiver import SECRET

URL = "http://user:hunter2@127.0.0.1:9/hunter2"
DOWN = Reply(None, "connection refused")


def test_either_of_two_secrets_verifies():
    secrets, body = [SECRET, "whsec_" + "B" * 43], b'{"a":1}'
    endpoint = Endpoint(url=URL, secret=",".join(secrets))
    headers = signed_headers(endpoint, "evt_1", body, datetime.now(UTC))
    assert [Webhook(secret).verify(body, headers) for secret in secrets] == [{"a": 1}] * 2
    assert endpoint.origin == "http://127.0.0.1:9" and "hunter2" not in repr(endpoint)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), ("Tue, 01 Dec 2026 17:02:00 GMT", 120), ("soon", None), ("-1", None), ("", None)],
)
def test_retry_after_is_seconds_or_a_date(header, seconds):
    assert retry_after_s(header, NOW) == seconds


def test_retries_grow_from_a_second_to_an_hour_and_end():
    event, waits = Undelivered(call_id="c", revision=1, since=NOW, due_at=NOW), []
    while now := event.due_at:
        event = after_failure(event, DOWN, now, timedelta(hours=72))
        waits += [(event.due_at - now).total_seconds()] if event.due_at else []
    assert waits[0] < 2 and waits[:12] == sorted(waits[:12]) and 3600 < max(waits) < 4700
    assert sum(waits) == pytest.approx(72 * 3600)


def test_a_days_outage_admits_about_one_new_event_a_minute():
    pace, admitted = Pace(NOW), 0
    for second in range(86_400):
        while pace.admits_new(now := NOW + timedelta(seconds=second)):
            pace.failed(DOWN, now, new=True)
            admitted += 1
    assert 1400 < admitted < 1600
    assert pace.delivered(now) and pace.admits_new(now)


def test_only_a_429_or_new_events_hold_an_endpoint_back():
    pace = Pace(NOW)
    for _ in range(500):
        pace.failed(DOWN, NOW, new=False)
        pace.failed(Reply(422, "HTTP 422"), NOW, new=True)
    assert pace.admits_new(NOW)
    pace.failed(Reply(429, "HTTP 429", 30), NOW, new=False)
    assert [pace.admits_new(NOW + timedelta(seconds=s)) for s in (29, 30)] == [False, True]


@pytest.mark.parametrize(
    ("filters", "facts", "sent"),
    [
        ({"campaigns": ["sample-campaign"], "next_actions": ["stop"]}, {}, True),
        ({"campaigns": ["other"], "next_actions": ["stop"]}, {}, False),
        ({"campaigns": ["other"]}, {"next_action": "suppress"}, True),
        ({"opt_outs": False}, {"next_action": "suppress"}, False),
        ({}, {"backfilled": True}, False),
        ({}, {"mode": "rehearsal"}, False),
        ({"rehearsals": True}, {"mode": "rehearsal"}, True),
    ],
)
def test_filters(filters, facts, sent):
    event = sample_event(NOW).model_dump()
    event["data"] |= {"mode": "real", **facts}
    endpoint = Endpoint(url=URL, secret=SECRET, **filters)
    assert bool(first_body(endpoint, b"{}", Announcement(**event), None)) is sent


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"URL": URL}, "set both"),
        ({"URL": URL, "SECRET": "hunter2"}, "AFTERCALL_WEBHOOK_SECRET: should be whsec_"),
        ({"URL": "hunter2", "SECRET": SECRET}, "AFTERCALL_WEBHOOK_URL: should be an http"),
        ({"ENDPOINTS": "{hunter2"}, "should be a JSON object"),
        ({"ENDPOINTS": json.dumps({"a": {"url": URL, "secret": SECRET, "tags": []}})}, "a: tags"),
    ],
)
def test_a_bad_setting_is_named_and_not_quoted(values, cause, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name, value in values.items():
        monkeypatch.setenv(f"AFTERCALL_WEBHOOK_{name}", value)
    with pytest.raises(Refusal, match=cause) as refusal:
        load_settings()
    assert "hunter2" not in str(refusal.value)
