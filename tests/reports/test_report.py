"""Reports on a real store, held against the records, the Parquet export and files."""

import csv
import json
import random
from collections import Counter
from datetime import date, timedelta

import duckdb
import pytest

from aftercall.cli.output.report import print_csv, print_report
from aftercall.commands import export
from aftercall.commands.coaching.loading import load_comparison
from aftercall.commands.export.parquet import write_parquet
from aftercall.commands.reports.loading import load_report, report_on_files
from aftercall.commands.run import decide_all
from aftercall.files import JsonRecords
from agents.dialing.zones import area_length, likeliest_zone, possible_zones, zones_of_number
from schemas.comparison import Filters
from schemas.providers import read_call
from schemas.report import Report, ReportRequest
from streams.errors import Refusal
from streams.state import filling, indexes
from streams.state.attempts import read_records
from streams.steps import Steps
from tests.support.calls import NOW, OPT_OUT, REFUSAL, retell, settings
from tests.support.servers import Aftercall

# San Francisco, New York, an area code with two zones, London, and Florida.
PHONES = ["+14155550122", "+12125550134", "+15415550145", "+442079460958", "+13055550156"]
EXCEPTIONS = """
[[exception]]
area_codes = [305]
hours = "10:30-20:00"
caps = "2/24h"

[[exception]]
days = ["sun"]
hours = "closed"
caps = "none"
"""
FIELDS = '[keen]\ntype = "yes_no"\nfrom_analysis = "keen"\n'


def dial(call_id, hours=0.0, *, phone=PHONES[0], said=(), won=False, version=1, **fields):
    fields = {"metadata": {"campaign_id": "spring"}, "from_number": "+14155550100"} | fields
    analysis = {"call_successful": won, "custom_analysis_data": {"keen": won}}
    return retell(
        *said,
        call_id=call_id,
        ended=NOW + timedelta(hours=hours),
        to_number=phone,
        agent_version=version,
        call_cost={"combined_cost": 25},
        **({"analysis": analysis} if said else {"disconnection_reason": "dial_no_answer"}),
        **fields,
    )


def a_fortnight():
    """With ties, calls in, rehearsals and opt-outs among the attempts."""
    chance = random.Random(3)
    for n in range(160):
        phone = chance.choice(PHONES)
        said = chance.choice([(), (), REFUSAL, ("A: Shall I book it?", "U: Yes, book it.")])
        metadata = {"campaign_id": chance.choice(["spring", "autumn"]), "list_id": f"l{n % 3}"}
        yield dial(
            f"call-{chance.randrange(10**6)}",
            chance.randrange(14 * 8) * 3 + 0.5,
            phone=phone,
            said=OPT_OUT if n == 77 else said,
            won=len(said) == 2,
            version=chance.choice([1, 2]),
            metadata=metadata | ({"rehearsal": True} if n % 20 == 0 else {}),
            **({"direction": "inbound", "from_number": phone} if n % 11 == 0 else {}),
        )


async def store(floor, *bodies):
    steps = Steps(floor.settings)
    calls = [steps.redact(read_call(body), NOW) for body in bodies]
    await floor.backend.submit([await steps.decide(call) for call in calls])


async def report(floor, **request):
    return await load_report(floor.tables, floor.settings, ReportRequest(**request))


async def records(floor, *call_ids):
    states = await floor.tables.get(call_ids)
    return await read_records(floor.tables.store, states, floor.settings.calling_rules)


async def to_parquet(floor, path, **selection):
    chosen = export.Selection(**selection)
    rows = export.rows(floor.tables, floor.settings, "records", chosen, flat=True)
    await write_parquet(rows, path, export.column_types("records", floor.settings))
    return duckdb.read_parquet(str(path))


def with_files(floor, folder):
    (folder / "rules.toml").write_text(EXCEPTIONS)
    (folder / "fields.toml").write_text(FIELDS)
    floor.settings = settings(
        calling_exceptions=folder / "rules.toml", fields=folder / "fields.toml"
    )


def figures(found):
    return {
        g.group: (g.calls, g.reached, g.won, g.opt_outs, g.conduct_faults, g.cost_usd, g.conduct)
        for g in found.groups
    }


async def test_the_report_agrees_with_a_query_on_the_parquet_export(floor, tmp_path):
    with_files(floor, tmp_path)
    await store(floor, *a_fortnight())
    calls = await to_parquet(floor, tmp_path / "calls.parquet")
    late = {"since": date(2026, 12, 12), "until": date(2026, 12, 14), "campaign": "spring"}
    day = "timezone('UTC', ended_at)::DATE"
    is_late = f"{day} BETWEEN '2026-12-12' AND '2026-12-14' AND campaign_id = 'spring'"

    seen = Counter()
    for by, column, request, where in [
        ("agent_version", "agent_version", {}, "true"),
        ("list_id", "list_id", late, is_late),
        ("attempt", "attempt", late, is_late),
        ("hour", "local_hour", {}, "true"),
        ("day", day, {}, "true"),
        ("keen", "CASE field_keen WHEN true THEN 'yes' WHEN false THEN 'no' END", {}, "true"),
    ]:
        counted = calls.filter(where).aggregate(
            f"""({column})::VARCHAR, count(*), count(*) FILTER (reached), count(*) FILTER (won),
            count(*) FILTER (headline = 'do_not_call'), count(*) FILTER (conduct != ''),
            sum(provider_cost_usd), string_agg(conduct, ' ')"""
        )
        expected = {row[0]: (*row[1:-1], Counter(row[-1].split())) for row in counted.fetchall()}
        assert figures(await report(floor, by=by, **request)) == expected and len(expected) > 1
        seen.update(name for *_, faults in expected.values() for name in faults)
    assert {"called_after_opt_out", "called_outside_hours", "called_too_often"} <= set(seen)


async def test_run_and_a_report_on_its_records_or_on_events_agree_with_the_store(floor, tmp_path):
    with_files(floor, tmp_path)
    bodies = list(a_fortnight())
    await store(floor, *bodies)
    run = decide_all(map(read_call, bodies), Steps(floor.settings), lambda: NOW, print)
    ran = [record async for record in run]
    stored = await records(floor, *(record.call_id for record in ran))
    assert [(r.attempt, r.conduct) for r in ran] == [(r.attempt, r.conduct) for r in stored]

    (tmp_path / "records.jsonl").write_text("\n".join(r.model_dump_json() for r in ran))
    events = [state.event async for state in floor.tables.states()]
    (tmp_path / "events.jsonl").write_text("\n".join(events * 2))
    expected = await report(floor, by="attempt")
    for name in ("records.jsonl", "events.jsonl"):
        files = JsonRecords([tmp_path / name])
        assert report_on_files(files, floor.settings, ReportRequest(by="attempt")) == expected


def test_one_number_can_stand_for_its_area():
    chance, seen = random.Random(1), {}
    starts = {
        "+1208": 7,
        "+1541": 7,
        "+1850": 7,
        "+1800": 7,
        "+44": 10,
        "+34": 9,
        "+614": 8,
        "+618": 8,
    }
    for start, digits in chance.choices(list(starts.items()), k=2000):
        phone = start + str(chance.randrange(10 ** (digits - 1), 10**digits))
        zones = set(possible_zones(phone)), likeliest_zone(phone, None)
        if start.startswith("+1") or zones_of_number(phone):
            assert seen.setdefault(phone[: area_length(phone)], zones) == zones, phone


async def test_a_late_call_changes_the_history_of_others_and_makes_no_revision(floor):
    await store(floor, dial("b", 1), dial("c", 2), dial("d", 3))
    [last] = await records(floor, "d")
    assert (last.attempt, last.conduct) == (3, [])

    # 07:59 in San Francisco.
    await store(floor, dial("a", -1))
    first, last = await records(floor, "a", "d")
    assert (last.attempt, last.revision, last.next_action) == (4, 1, "retry")
    assert [fault.name for fault in last.conduct] == ["called_too_often"]
    assert [(fault.name, fault.detail) for fault in first.conduct] == [
        ("called_outside_hours", "It began at Tue 07:59, America/Los_Angeles.")
    ]


async def test_correction_erasure_and_retention_reach_the_rows(floor):
    lead = {"campaign_id": "spring", "lead_id": "L-77"}
    await store(floor, dial("one", said=REFUSAL, metadata=lead), dial("two", 30, phone=PHONES[1]))
    await floor.review("one", corrections={"d4Outcome": "SUCCESS"})
    assert [(g.group, g.won) for g in (await report(floor, by="lead_id")).groups] == [
        ("L-77", 1),
        (None, 0),
    ]

    await floor.order("erase", "one")
    await floor.order("expire_record", "two")
    redis = floor.tables.store
    names = await redis.run("KEYS", redis.key("report-rows:*"))
    [[row]] = [await redis.run("HVALS", name) for name in names]
    assert b"L-77" not in row and PHONES[0].encode() not in row
    assert [(g.calls, g.won) for g in (await report(floor)).groups] == [(1, 1)]


async def test_a_call_whose_end_moves_to_another_day_counts_once(floor):
    undated = dial("one", said=REFUSAL)
    del undated["call"]["end_timestamp"], undated["call"]["start_timestamp"]
    await store(floor, undated)
    await store(floor, dial("one", -48, said=REFUSAL), dial("two"))
    assert [(g.group, g.calls) for g in (await report(floor, by="day")).groups] == [
        ("2026-11-29", 1),
        ("2026-12-01", 1),
    ]


async def test_calls_from_before_the_upgrade_get_their_rows(floor):
    await store(floor, dial("one"), dial("two", 30))
    redis = floor.tables.store
    rows = await redis.run("KEYS", redis.key("report-rows:*"))
    await redis.run("DEL", redis.key(filling.INDEXED), *rows)
    await floor.backend.catch_up()
    assert [g.group for g in (await report(floor, by="weekday")).groups] == ["Tuesday", "Wednesday"]


async def test_only_the_days_asked_for_and_the_caps_week_are_read(floor):
    await store(floor, dial("old", -24 * 30), dial("new"))
    redis = floor.tables.store
    await redis.run(
        "HSET", redis.key(indexes.report_rows(NOW.timestamp() - 30 * 86400)), "old", "{"
    )
    [group] = (await report(floor, by="attempt", since=NOW.date())).groups
    assert (group.group, group.calls) == ("2", 1)


async def test_compare_and_export_unpack_no_call_from_other_days(floor):
    drill = dial("drill", metadata={"rehearsal": True})
    await store(floor, dial("old", -24, said=REFUSAL), dial("new", said=REFUSAL), drill)
    redis, today = floor.tables.store, NOW.date()
    await redis.run("HSET", redis.key("calls"), "old", "unreadable")

    compared = await load_comparison(floor.tables, floor.settings, Filters(since=today))
    assert compared.left_out == {"filtered": 1, "no_markers": 1, "rehearsal": 1}
    chosen = export.Selection(since=today)
    rows = export.rows(floor.tables, floor.settings, "records", chosen, flat=False)
    assert [(row["call_id"], row["attempt"]) async for row in rows] == [("new", 2)]


def test_the_api_gives_the_history_and_the_event_does_not(tmp_path):
    with Aftercall(tmp_path) as served:
        for call_id, hours in [("first", 0), ("at-night", 14)]:
            served.post(dial(call_id, hours))
            record = served.record(call_id)
        [_, event] = served.http.get("/api/dispositions").json()["events"]
    assert (record["attempt"], record["conduct"][0]["name"]) == (2, "called_outside_hours")
    assert (event["data"]["conduct"], event["data"]["revision"]) == ([], record["revision"])


async def test_an_empty_store_gives_an_empty_report_and_an_unknown_key_is_refused(floor):
    assert (await report(floor)).groups == []
    await store(floor, dial("one"))
    with pytest.raises(Refusal, match="group by one of agent_version, campaign"):
        await report(floor, by="x'); DROP TABLE calls; --")


async def test_the_command_prints_a_table_csv_and_json(floor, capsys):
    booked = ("A: Shall I book it?", "U: Yes, book it.")
    hostile = {"campaign_id": "=cmd|[bold]\x1b[2J"}
    await store(floor, dial("one", said=booked, won=True, metadata=hostile), dial("two", 1))
    as_json = floor.command("report", "--by", "campaign", "--json")
    print_report(found := Report.model_validate_json(as_json.stdout))
    table = capsys.readouterr().out
    assert "[bold]" in table and "\x1b" not in table and "$0.25" in table
    print_csv(found)
    first = next(csv.DictReader(capsys.readouterr().out.splitlines()))
    assert (first["group"][:2], first["won"], first["win_high"]) == ("'=", "1", "1.0")
    group = json.loads(as_json.stdout)["groups"][1]
    assert [group[name] for name in ("group", "calls", "reached", "won")] == ["spring", 1, 0, 0]
