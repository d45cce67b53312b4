import json
import runpy
import sqlite3
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import permutations
from types import SimpleNamespace

import pytest
from confluent_kafka.admin import NewTopic

from schemas.disposition import HEADLINES
from tests.shipping.programs import ROOT, attempt, run
from tests.shipping.published import check_event, sample, validator
from tests.support.calls import OPT_OUT, REFUSAL, WRONG_NUMBER, retell
from tests.support.servers import Aftercall, environment

FOLDER = ROOT / "examples/consumer"
leads = SimpleNamespace(**runpy.run_path(FOLDER / "leads.py"))

PHONE, OTHER_PHONE = "+14155550122", "+14155550199"


def event(call_id, headline, action, *, hour=9, lead="L-1", **fields):
    made = sample("no-answer")
    made["data"] |= {
        "call_id": call_id,
        "headline": headline,
        "next_action": action,
        "ended_at": f"2026-12-01T{hour:02}:00:00Z",
        "keys": {"lead_id": lead} if lead else {},
        "phone": PHONE,
        **fields,
    }
    validator("disposition-event").validate(made)
    return made


def statuses(db):
    return dict(db.execute("SELECT lead_id, status FROM leads"))


OPTED_OUT = event("a", "do_not_call", "suppress")
RANG_OUT_LATER = event("b", "no_answer", "retry", hour=12)

STORIES = {
    "a correction gives a lead back": (
        [event("a", "wrong_number", "stop"), event("a", "unavailable", "retry", revision=2)],
        {"L-1": "NA"},
    ),
    "correcting an old call does not displace a newer one": (
        [
            event("a", "callback", "callback"),
            event("a", "busy", "retry", revision=2),
            RANG_OUT_LATER,
        ],
        {"L-1": "NA"},
    ),
    "times are compared as times, whatever their zone": (
        [event("a", "busy", "retry", ended_at="2026-12-01T08:00:00-08:00"), RANG_OUT_LATER],
        {"L-1": "B"},
    ),
    "a sale found late outlasts a later call that rang out": (
        [
            event("a", "hung_up", "retry"),
            event("a", "success", "follow_up", revision=2),
            RANG_OUT_LATER,
        ],
        {"L-1": "SALE"},
    ),
    "a doubt holds the lead until it is reviewed": (
        [event("a", "not_interested", "review"), RANG_OUT_LATER],
        {"L-1": "HOLD"},
    ),
    "a wrong number does not follow the lead to its new one": (
        [
            event("a", "wrong_number", "stop"),
            event("b", "busy", "retry", hour=12, phone=OTHER_PHONE),
        ],
        {"L-1": "B"},
    ),
    "no later call lifts an opt-out": (
        [OPTED_OUT, event("b", "success", "follow_up", hour=12, revision=5)],
        {"L-1": "DNC"},
    ),
    "an opt-out covers every lead on its number, and no other": (
        [
            OPTED_OUT,
            event("b", "busy", "retry", lead="L-2"),
            event("c", "busy", "retry", lead="L-3", phone=OTHER_PHONE),
        ],
        {"L-1": "DNC", "L-2": "DNC", "L-3": "B"},
    ),
    "an opt-out with no lead still covers its number": (
        [event("a", "do_not_call", "suppress", lead=None), RANG_OUT_LATER],
        {"L-1": "DNC"},
    ),
    "a later revision of the same call lifts an opt-out": (
        [
            OPTED_OUT,
            event("a", "not_interested", "stop", revision=2),
            event("b", "busy", "retry", lead="L-2"),
        ],
        {"L-1": "NI", "L-2": "B"},
    ),
    "lifting one opt-out leaves another in force": (
        [
            OPTED_OUT,
            event("a", "not_interested", "stop", revision=2),
            event("b", "do_not_call", "suppress", lead="L-2"),
        ],
        {"L-1": "DNC", "L-2": "DNC"},
    ),
    "erasing a call does not lift its opt-out": (
        [
            event("a", "do_not_call", "suppress", phone=None),
            event("a", "do_not_call", "suppress", revision=2, lead=None, phone=None),
        ],
        {"L-1": "DNC"},
    ),
    "a call after an opt-out is enough, where the opt-out itself was missed": (
        [sample("after-opt-out")],
        {sample("after-opt-out")["data"]["keys"]["lead_id"]: "DNC"},
    ),
    "a rehearsal changes nothing": (
        [event("a", "do_not_call", "suppress", mode="rehearsal"), RANG_OUT_LATER],
        {"L-1": "NA"},
    ),
}


@pytest.mark.parametrize("story", STORIES)
def test_the_lead_table_is_right_in_any_order_and_through_repeats(story):
    events, expected = STORIES[story]
    for order in permutations(events):
        with closing(leads.open_leads(":memory:")) as db:
            for arrived in order:
                leads.apply(db, arrived)
            assert statuses(db) == expected
            for repeated in order:
                leads.apply(db, repeated)
                assert statuses(db) == expected


def test_a_lead_that_was_never_rung_follows_its_numbers_opt_out():
    with closing(leads.open_leads(":memory:")) as db:
        leads.add_lead(db, "before", PHONE)
        leads.apply(db, OPTED_OUT)
        leads.add_lead(db, "after", PHONE)
        assert statuses(db) == {"before": "DNC", "after": "DNC", "L-1": "DNC"}
        assert [phone for (phone,) in db.execute("SELECT * FROM do_not_call")] == [PHONE]

        leads.apply(db, event("a", "not_interested", "stop", revision=2))
        assert statuses(db) == {"before": "NEW", "after": "NEW", "L-1": "NI"}


def test_every_headline_has_a_code_and_the_readme_lists_it():
    assert leads.CODES.keys() == set(HEADLINES)
    readme = (FOLDER / "README.md").read_text()
    assert all(f"| `{code}` |" in readme for code in leads.CODES.values())


def stored_statuses(database):
    with closing(sqlite3.connect(database)) as db:
        return statuses(db)


def test_it_follows_an_embedded_aftercall_and_resumes_where_it_stopped(tmp_path):
    database, now = tmp_path / "leads.db", datetime.now(UTC)

    def ring(number, lines, phone):
        ended = now - timedelta(minutes=10 - number)
        lead = {"lead_id": f"L-{number}"}
        server.post(
            retell(*lines, call_id=f"call_{number}", ended=ended, to_number=phone, metadata=lead)
        ).raise_for_status()
        validator("call-record").validate(server.record(f"call_{number}"))

    def consume(token="a-token"):
        # Without site-packages, so that an import of ours would fail.
        command = ["-S", FOLDER / "consume.py", database, "--url", server.url, "--once"]
        return attempt(sys.executable, *command, env=environment(api_token=token))

    with Aftercall(tmp_path, api_token="a-token") as server:
        ring(1, WRONG_NUMBER, PHONE)
        ring(2, OPT_OUT, OTHER_PHONE)
        refused = consume("another-token")
        assert refused.returncode == 1 and "401" in refused.stderr
        assert consume().returncode == 0
        assert stored_statuses(database) == {"L-1": "WN", "L-2": "DNC"}

        review = {"corrections": {"d2Party": "GATEKEEPER", "d4Outcome": "CALLBACK"}}
        validator("review-request").validate(review)
        server.http.post("/api/calls/call_1/review", json=review).raise_for_status()
        ring(3, REFUSAL, OTHER_PHONE)
        assert consume().returncode == 0
        assert stored_statuses(database) == {"L-1": "CALLBK", "L-2": "DNC", "L-3": "DNC"}

        page = server.http.get("/api/dispositions").json()
    assert len([check_event(json.dumps(sent)) for sent in page["events"]]) == 4
    with closing(sqlite3.connect(database)) as db:
        assert db.execute("SELECT cursor FROM cursors").fetchall() == [(page["next"],)]


def test_it_follows_kafka_and_commits_what_it_has_stored(kafka, tmp_path):
    topic, admin = "example.dispositions.outbox", kafka.admin()
    admin.create_topics([NewTopic(topic, 3)])[topic].result(60)

    def consume(database, *names):
        events = map(sample, names)
        kafka.produce(topic, [(event["subject"], json.dumps(event)) for event in events])
        options = ["--kafka", kafka.address, "--topic", topic, "--once"]
        run(sys.executable, FOLDER / "consume.py", tmp_path / database, *options)
        return sorted(stored_statuses(tmp_path / database).values())

    assert consume("first.db", "corrected", "wrong-number", "opt-out", "opt-out") == ["DNC", "NA"]
    assert consume("second.db", "success") == ["SALE"]
