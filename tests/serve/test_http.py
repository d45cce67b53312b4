"""Webhooks and the API of a real, embedded `serve`."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from retell.lib.webhook_auth import symmetric

from aftercall.web.signatures import sign
from schemas.providers.limits import MAX_BODY_BYTES
from tests.support.calls import OPT_OUT, REFUSAL, UNCLEAR, WRONG_NUMBER, long_call, retell
from tests.support.servers import SECRET, wait_for


def revisions(served, call_id):
    events = served.http.get("/api/dispositions", params={"limit": 1000}).json()["events"]
    return [event["data"] for event in events if event["subject"] == call_id]


def test_a_webhook_signed_by_retells_sdk_becomes_a_record_an_event_and_a_count(served):
    body = json.dumps(retell(*WRONG_NUMBER, call_id="sdk/é 1", ended=datetime.now(UTC)))
    headers = {"x-retell-signature": symmetric["sign"](body, SECRET)}
    assert served.http.post("/webhooks/retell", content=body, headers=headers).status_code == 200
    assert served.record("sdk/é 1")["headline"] == "wrong_number"
    assert [data["next_action"] for data in revisions(served, "sdk/é 1")] == ["stop"]
    assert served.metric("aftercall_d2_calls", party="WRONG_PERSON", mode="real") == 1


def test_forged_stale_and_unsigned_webhooks_are_refused(served):
    body, now = json.dumps(retell(*REFUSAL, call_id="forged")).encode(), datetime.now(UTC)
    for headers in (
        {},
        sign("retell", "another-secret", body, now),
        sign("retell", SECRET, body + b" ", now),
        sign("retell", SECRET, body, now - timedelta(minutes=6)),
    ):
        assert (
            served.http.post("/webhooks/retell", content=body, headers=headers).status_code == 401
        )
    assert served.http.get("/api/calls/forged").status_code == 404


def test_a_provider_with_no_secret_is_off(served):
    reply = served.post({"call_id": "x"}, "bland")
    assert (reply.status_code, "AFTERCALL_BLAND_SECRET" in reply.text) == (401, True)
    assert served.http.post("/webhooks/nobody", content=b"{}").status_code == 404


def test_other_events_are_acknowledged_and_skipped(served):
    reply = served.post(retell(call_id="started", event="call_started"))
    assert (reply.status_code, reply.json()) == (200, {"status": "skipped"})


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "JSON"),
        (b'{"event": "call_ended", "call": {}}', 400, "call_id"),
        (b"[" * 5000 + b"]" * 5000, 400, "nested"),
        (b" " * (MAX_BODY_BYTES + 1), 413, "limit"),
    ],
    ids=["broken", "no id", "deep", "large"],
)
def test_a_malformed_webhook_is_named_with_its_cause(served, body, status, cause):
    reply = served.post(body)
    assert (reply.status_code, cause in reply.json()["detail"]) == (status, True)


def test_an_answered_call_waits_for_its_analysis_and_is_announced_once(served):
    served.post(retell(*UNCLEAR, call_id="raced", event="call_ended"))
    wait_for(lambda: served.metric("aftercall_parked_calls") == 1)
    served.post(retell(*UNCLEAR, call_id="raced", analysis={"call_successful": True}))
    wait_for(lambda: served.metric("aftercall_parked_calls") == 0)
    assert [data["headline"] for data in revisions(served, "raced")] == ["success"]


def test_a_call_goes_on_without_an_analysis_and_a_late_one_revises_it(served):
    served.post(retell(*UNCLEAR, call_id="late", event="call_ended"))
    served.post(retell(*OPT_OUT, call_id="urgent", event="call_ended"))
    served.record("urgent")
    assert revisions(served, "late") == []
    served.record("late")
    served.post(retell(*UNCLEAR, call_id="late", analysis={"call_successful": True}))
    assert served.record("late", revision=2)["headline"] == "success"


def test_a_review_gives_a_revision_and_its_note_is_redacted(served):
    served.post(retell(*UNCLEAR, call_id="reviewed"))
    served.record("reviewed")
    review = {
        "corrections": {"d2Party": "GATEKEEPER"},
        "note": "Try 415-555-0199.",
        "base_revision": 1,
    }
    reply = served.http.post("/api/calls/reviewed/review", json=review)
    assert (reply.status_code, reply.json()["revision"]) == (200, 2)
    assert revisions(served, "reviewed")[-1]["source"] == "reviewer"
    assert served.http.post("/api/calls/reviewed/review", json=review).status_code == 409
    files = [path for path in (served.folder / "data").rglob("*") if path.is_file()]
    assert not any(b"555-0199" in path.read_bytes() for path in files)


def test_of_reviewers_who_race_one_wins_and_the_others_are_told(served):
    served.post(retell(*UNCLEAR, call_id="contested"))
    served.record("contested")
    with ThreadPoolExecutor(5) as pool:
        replies = pool.map(
            lambda _: served.http.post("/api/calls/contested/review", json={"base_revision": 1}),
            range(5),
        )
    assert sorted(reply.status_code for reply in replies) == [200, 409, 409, 409, 409]


@pytest.mark.parametrize(
    ("review", "status"),
    [({}, 404), ({"corrections": {"d2Party": "BUSY"}}, 422), ({"correction": {}}, 422)],
)
def test_a_review_that_cannot_be_meant_is_refused(served, review, status):
    assert served.http.post("/api/calls/nothing/review", json=review).status_code == status


def test_the_api_needs_its_token(served):
    for headers in ({}, {"authorization": "Bearer wrong"}):
        reply = httpx.get(f"{served.url}/api/dispositions", headers=headers, trust_env=False)
        assert reply.status_code == 401


def test_a_two_hour_call_goes_through(served):
    served.post(two_hours := json.dumps(long_call("long")).encode())
    assert len(two_hours) > 3_000_000
    assert len(served.record("long")["turns"]) == 2400


def test_logs_are_json_and_carry_the_call_id_but_none_of_the_call(served):
    lines = ("A: Is that Zebulon?", "U: Zebulon sells xylophones.")
    served.post(retell(*lines, call_id="logged", to_number="+14155550177"))
    served.post(b'{"event": "call_ended", "call": {"transcript": "User: xylophones"}}')
    served.record("logged")
    assert "logged" in [json.loads(line).get("call_id") for line in served.logs.splitlines()]
    assert [
        w for w in ("Zebulon", "xylophones", "5550177", SECRET, "a-token") if w in served.logs
    ] == []
