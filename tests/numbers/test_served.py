"""The routes and the commands, on a real embedded `serve`."""

import json
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from tests.support.calls import OPT_OUT, REFUSAL, retell
from tests.support.servers import SECRET, Aftercall

NOON, NIGHT = "2026-12-01T12:00:00-08:00", "2026-12-01T23:00:00-08:00"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("numbers")
    (exceptions := folder / "exceptions.toml").write_text(
        '[[exception]]\narea_codes = [212]\nhours = "00:00-24:00"'
    )
    settings = {"api_token": "a-token", "vapi_secret": SECRET, "calling_exceptions": exceptions}
    with Aftercall(folder, **settings) as running:
        yield running


def ring(served, phone, *lines, **fields):
    ended = datetime.now(UTC) - timedelta(minutes=1)
    served.post(retell(*lines, call_id=phone, to_number=phone, ended=ended, **fields))
    return served.record(phone)


def reasons(served, phone):
    return served.http.get(f"/api/numbers/{phone}").json()["reasons"]


def test_one_number(served):
    reply = served.http.get("/api/numbers/(415) 555-0100", params={"at": NIGHT})
    assert reply.json() == {
        "phone": "+14155550100",
        "allowed": False,
        "reasons": ["quiet_hours"],
        "not_before": "2026-12-02T08:00:00-08:00",
        "calls": [],
    }
    unescaped = served.http.get("/api/numbers/+14155550100?at=2026-12-01T20:00:00+00:00")
    assert unescaped.json()["allowed"]
    assert reasons(served, "415/555") == ["unreadable_number"]
    for bad in ({"at": "tomorrow"}, {"at": "2026-12-01T12:00"}, {"timezone": "Mars"}):
        reply = served.http.get("/api/numbers/4155550100", params=bad)
        assert (reply.status_code, next(iter(bad)) in reply.json()["detail"]) == (422, True)


@pytest.mark.parametrize("path", ["numbers/4155550100", "dnc", "dnc/4155550100"])
def test_each_needs_the_token(served, path):
    assert httpx.get(f"{served.url}/api/{path}", trust_env=False).status_code == 401


def test_many_numbers_come_back_in_order_up_to_ten_thousand(served):
    elsewhere = {"phone": "4155550100", "timezone": "Asia/Tokyo", "lead_id": 7}
    phones = ["nonsense", None, 4155550100, elsewhere]
    reply = served.http.post("/api/numbers/check", json={"phones": phones, "at": NOON})
    results = reply.json()["results"]
    unreadable = ["unreadable_number"]
    assert [one["reasons"] for one in results] == [unreadable, unreadable, [], ["quiet_hours"]]
    assert "calls" not in results[0]
    too_many = served.http.post("/api/numbers/check", json={"phones": ["4155550100"] * 10_001})
    assert (too_many.status_code, "10000" in too_many.text) == (422, True)


def test_vapi_is_told_whom_its_campaign_may_ring(served):
    ring(served, "+12125550110", *REFUSAL, metadata={"campaign_id": "fees"})

    def predial(campaign, number="+12125550110"):
        contact = {"id": "c1", "number": number, "name": "Dana"}
        message = {"type": "campaign.predial", "campaignId": campaign, "contact": contact}
        return served.post({"message": message}, "vapi").json()

    answers = [predial("fees"), predial("solar"), predial("solar", None)]
    assert answers == [{"eligible": False}, {"eligible": True}, {"eligible": False}]
    unsigned = served.http.post("/webhooks/vapi", json={"message": {"type": "campaign.predial"}})
    assert unsigned.status_code == 401


def test_the_list_over_the_api(served):
    options = {"list": "registry", "replace": True}
    body = b"\xef\xbb\xbfphone\n2125550120\noops\n2125550121\n"
    imported = served.http.post("/api/dnc/import", params=options, content=body).json()
    assert (imported["numbers"], [one["line"] for one in imported["problems"]]) == (2, [3])
    served.http.post("/api/dnc/import", params=options, json={"phones": ["2125550121"]})
    assert [reasons(served, f"212555012{n}") for n in (0, 1)] == [[], ["listed"]]

    added = served.http.post("/api/dnc/2125550122", headers={"x-reviewer": "ana"}).json()
    assert (added["suppressed"], added["entries"][0]["author"]) == (True, "api:ana")
    assert "+12125550122,listed," in served.http.get("/api/dnc").text
    lifts = [{}, {"reason": "Consent."}, {"reason": "Again."}]
    replies = [served.http.post("/api/dnc/2125550122/lift", json=body) for body in lifts]
    assert [reply.status_code for reply in replies] == [422, 200, 409]
    assert len(served.http.get("/api/dnc/2125550122").json()["entries"]) == 2


def test_an_import_can_report_a_header_that_is_not_utf_8(served):
    reply = served.http.post("/api/dnc/import", content=b"Cell\xa0Phone,Home\xa0Phone\n1,2\n")
    assert reply.status_code == 422
    assert "Cell?Phone, Home?Phone" in reply.json()["problems"][0]["cause"]


def test_the_commands(served):
    ring(served, "+12125550130", *OPT_OUT)
    (served.folder / "complaints.csv").write_text("Phone\n212-555-0131\n212-555\n")
    imported = served.command("dnc", "import", "complaints.csv")
    assert (imported.returncode, imported.stderr.splitlines()) == (
        1,
        ["complaints.csv:3: no whole phone number", "1 number listed; 1 unreadable"],
    )

    leads = served.folder / "leads.csv"
    leads.write_text("\ufeffphone\n2125550130\n2125550131\n2125550132\n")
    scrubbed = served.command("scrub", leads, "-o", leads)
    assert leads.read_text().splitlines() == [
        "\ufeffphone,allowed,reasons,not_before",
        "2125550130,false,opted_out,",
        "2125550131,false,listed,",
        "2125550132,true,,",
    ]
    assert scrubbed.stderr.split() == [
        "3",
        "rows,",
        "1",
        "allowed",
        "1",
        "opted_out",
        "1",
        "listed",
    ]

    served.command("dnc", "lift", "2125550130", "--reason", "Signed up again.", "--author", "ana")
    shown = served.command("dnc", "show", "212 555 0130").stdout
    for part in ('"Take me off your list."', "announced 20", "lifted by ana", "Signed up again."):
        assert part in shown
    exported = served.command("dnc", "export", "--format", "jsonl").stdout.splitlines()
    sources = {row["phone"]: row["source"] for row in map(json.loads, exported)}
    assert (sources["+12125550131"], "+12125550130" in sources) == ("complaints.csv", False)
    assert "+12125550130" not in served.command("export", "--suppressions").stdout
