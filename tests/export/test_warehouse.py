"""Parquet, and nightly loads."""

from datetime import UTC, datetime, timedelta

import duckdb

from aftercall.commands.export import Selection, rows
from streams.clock import utc_now
from streams.state import indexes
from tests.learning.floor import AS_GATEKEEPER, fern_call


async def changed(floor, since, **selection):
    chosen = Selection(changed_since=since, **selection)
    found = rows(floor.tables, floor.settings, "records", chosen, flat=True)
    return {row["call_id"]: row async for row in found}


async def test_a_nightly_load_picks_up_new_calls_corrections_and_erasures(floor):
    lead = {"lead_id": "L-77"}
    names = ("untouched", "corrected", "erased", "erased-and-expired")
    await floor.store(*(fern_call(name, metadata=lead, to_number="+14155550122") for name in names))
    last_load = utc_now()
    assert await changed(floor, last_load) == {}

    await floor.review("corrected", corrections=AS_GATEKEEPER)
    await floor.order("erase", "erased")
    await floor.order("erase", "erased-and-expired")
    await floor.order("expire_record", "erased-and-expired")
    await floor.store(fern_call("just-ended", ended=utc_now() - timedelta(minutes=1)))
    await floor.store(fern_call("backfilled"), fern_call("elsewhere", campaign="autumn"))

    found = await changed(floor, last_load, campaign="spring")
    assert found.keys() == {*names[1:], "just-ended", "backfilled"}
    assert (found["corrected"]["headline"], found["corrected"]["revision"]) == ("unavailable", 2)
    erased = found["erased"]
    assert [erased[name] for name in ("text", "phone", "lead_id")] == ["erased", None, None]
    assert found["erased-and-expired"]["text"] == "erased"
    # Most calls are stored as they end and never change, and those need no entry.
    assert "just-ended" not in dict(await floor.tables.members(indexes.CHANGED_LATE))


async def test_the_command_writes_typed_parquet_in_place_of_the_old_file(floor, tmp_path):
    await floor.store(
        fern_call("0012", metadata={"lead_id": "007"}, call_cost={"combined_cost": 5})
    )
    target = tmp_path / "it's [here]" / "calls.parquet"
    target.parent.mkdir()
    target.write_text("yesterday's")
    result = floor.command(
        "export", "--format", "parquet", "--output", target, "--changed-since", "2026-01-01"
    )
    assert (result.stderr, list(target.parent.iterdir())) == ("1 exported\n", [target])

    calls = duckdb.read_parquet(str(target.rename(tmp_path / "calls.parquet")))
    row = dict(zip(calls.columns, calls.fetchall()[0], strict=True))
    assert (row["call_id"], row["lead_id"], row["revision"]) == ("0012", "007", 1)
    assert row["ended_at"] == datetime(2026, 12, 1, 17, tzinfo=UTC)
    assert (row["provider_cost_usd"], row["reached"], row["won"]) == (0.05, True, False)
    assert {str(kind) for kind in calls.types} == {
        *("VARCHAR", "INTEGER", "DOUBLE", "BOOLEAN", "TIMESTAMP WITH TIME ZONE")
    }
