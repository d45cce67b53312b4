import csv
import io
import json
from datetime import date, timedelta
from pathlib import Path

import pytest
from typer.testing import CliRunner

from aftercall.cli import app
from aftercall.commands.accuracy.evaluation import evaluate_files
from aftercall.commands.export import Selection, column_types, dialled_columns
from aftercall.commands.export import rows as export_rows
from aftercall.files import CallFiles
from aftercall.files.writing import write_rows
from schemas.providers import read_call
from schemas.record import CallRecord
from streams.state.tables import Tables
from tests.learning.floor import AS_GATEKEEPER, fern_call
from tests.support.calls import NOW, OPT_OUT, REFUSAL, retell

EXAMPLES = Path(__file__).parents[2] / "examples"


async def exported(floor, kind="records", *, as_csv=False, **selection):
    out = io.StringIO(newline="")
    found = export_rows(floor.tables, floor.settings, kind, Selection(**selection), flat=as_csv)
    columns = list(column_types(kind, floor.settings)) if as_csv else None
    count = await write_rows(found, out, columns, dialled=dialled_columns(kind))
    out.seek(0)
    rows = list(csv.DictReader(out) if as_csv else map(json.loads, out))
    assert count == len(rows)
    return rows


def opt_out(call_id, phone, days=0, **fields):
    return retell(*OPT_OUT, call_id=call_id, to_number=phone, ended=NOW + timedelta(days), **fields)


async def test_the_command_writes_each_record_as_its_review_left_it(floor):
    call_id = await floor.reviewed()
    result = floor.command("export", "--campaign", "spring", "--since", "2026-12-01")
    record = CallRecord.model_validate_json(result.stdout)
    assert record == (await floor.tables.state(call_id)).record()
    assert (record.revision, record.source, result.stderr) == (2, "reviewer", "1 exported\n")


async def test_filters(floor):
    await floor.store(
        fern_call("first"),
        fern_call("second", ended=NOW.replace(day=2, hour=23, minute=59)),
        fern_call("third", campaign="autumn", ended=NOW.replace(day=3, hour=0)),
        fern_call("drill", metadata={"rehearsal": True}),
    )
    await floor.order("erase", "never-seen")

    async def ids(**selection):
        return sorted(row["call_id"] for row in await exported(floor, **selection))

    assert await ids() == ["first", "second", "third"]
    assert await ids(campaign="spring", rehearsals=True) == ["drill", "first", "second"]
    assert await ids(since=date(2026, 12, 2), until=date(2026, 12, 2)) == ["second"]


@pytest.mark.parametrize("kind", ["records", "reviewed", "suppressions"])
async def test_a_call_that_redis_gives_twice_is_written_once(floor, monkeypatch, kind):
    await floor.store(opt_out("only", "+14155550122"))
    await floor.review("only")
    states = Tables.states

    async def twice(tables, index=None):
        async for state in states(tables, index):
            yield state
            yield state

    monkeypatch.setattr(Tables, "states", twice)
    assert len(await exported(floor, kind)) == 1


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("=SUM(A1,A2)", "'=SUM(A1,A2)"),
        ("@here", "'@here"),
        ("-1+1", "'-1+1"),
        ("00123", "'00123"),
        ("12345678901234567", "'12345678901234567"),
        ("12e5", "'12e5"),
        ("77", "77"),
        ('L-77, "new"', 'L-77, "new"'),
    ],
)
async def test_cells_stay_text_in_a_spreadsheet(floor, value, cell):
    await floor.store(opt_out("call", "+14155550122", metadata={"lead_id": value}))
    [row] = await exported(floor, as_csv=True)
    assert (row["lead_id"], row["phone"]) == (cell, "'+14155550122")
    assert (row["d5Compliance"], row["needs_review"]) == ("DO_NOT_CALL", "false")
    assert row["transcript"].splitlines()[1] == "User: Take me off your list."


async def test_reviewed_calls_are_labelled_by_their_reviews(floor):
    names = ("gatekeeper", "mailbox", "opt-out", "expired", "unreviewed")
    await floor.store(*(fern_call(name, to_number="+14155550122") for name in names))
    await floor.review("gatekeeper", corrections=AS_GATEKEEPER, note="a private thought")
    await floor.review("mailbox", corrections={"d1Connection": "VOICEMAIL", "d2Party": None})
    await floor.review("opt-out", corrections={"d5Compliance": "DO_NOT_CALL"})
    await floor.review("expired")
    await floor.order("expire_text", "expired")

    rows = await exported(floor, "reviewed")
    assert list(rows[0]["expected"]) == ["d2", "machine", "do_not_call", "headline"]
    assert {row["call_id"]: tuple(row["expected"].values()) for row in rows} == {
        "gatekeeper": ("GATEKEEPER", False, False, "unavailable"),
        "mailbox": ("UNKNOWN", True, False, "voicemail"),
        "opt-out": ("DECISION_MAKER", False, True, "do_not_call"),
    }
    assert "5550122" not in str(rows) and "private" not in str(rows)


async def test_eval_scores_the_exported_calls_against_their_reviews(floor, tmp_path):
    corrected, *_ = await floor.later_calls(minding=1, deciding=3)
    path = tmp_path / "reviewed.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in await exported(floor, "reviewed")))
    report = await evaluate_files(CallFiles([path]), floor.settings, ask_model=True)
    assert report.calls == 4
    assert [(miss.call_id, miss.expected) for miss in report.with_model.misses] == [
        (corrected, "GATEKEEPER"),
        (corrected, "unavailable"),
    ]


async def test_reviewed_calls_read_back_are_decided_as_they_were(floor):
    withheld = retell(call_id="withheld", start_timestamp=0)
    del withheld["call"]["transcript_object"]
    calls = [row.call for row in CallFiles([EXAMPLES / "calls", EXAMPLES / "providers"])]
    stored = {}
    for call in [*calls, read_call(withheld)]:
        if call.call_id not in stored:
            stored[call.call_id] = await floor.steps.decide(floor.steps.redact(call, NOW))
            await floor.backend.submit([stored[call.call_id]])
            await floor.review(call.call_id)

    rows = await exported(floor, "reviewed")
    assert len(rows) == len(stored) > 12 and "[CONTACT]" in str(rows)
    for row in rows:
        before = stored[row["call_id"]]
        again = await floor.steps.decide(floor.steps.redact(read_call(row), NOW))
        # No step decides by these. The provider's own code for the ending is only passed on.
        differ = {"provider", "phone", "own_number", "sent_at", "final", "end_reason"}
        differ |= {"provider_cost_usd", "pressed_keys"}
        assert again.call.model_dump(exclude=differ) == before.call.model_dump(exclude=differ)
        # The export has no number, and so no zone to read a callback's time in.
        zoned = {"callback": {"not_before", "not_after", "zone"}}
        decided = before.disposition.model_dump_json(exclude=zoned)
        assert again.disposition.model_dump_json(exclude=zoned) == decided.replace(
            f"{before.call.provider}_analysis", "generic_analysis"
        )


async def test_suppressions_list_each_number_once_even_if_its_call_is_erased_or_expired(floor):
    await floor.store(
        opt_out("again", "+14155550101", days=5),
        opt_out("first", "+14155550101"),
        opt_out("erased", "+14155550102", days=1),
        opt_out("expired", "+14155550103", days=2),
        opt_out("lifted", "+14155550104"),
        opt_out("drill", "+14155550105", metadata={"rehearsal": True}),
        retell(*REFUSAL, call_id="refusal", to_number="+14155550106"),
    )
    await floor.order("erase", "erased")
    await floor.order("expire_text", "expired")
    await floor.order("expire_record", "expired")
    await floor.review("lifted", corrections={"d5Compliance": None})

    assert [tuple(row.values()) for row in await exported(floor, "suppressions")] == [
        ("+14155550101", "first", "2026-12-01T17:00:00Z"),
        ("+14155550102", "erased", "2026-12-02T17:00:00Z"),
        ("+14155550103", "expired", "2026-12-03T17:00:00Z"),
    ]
    assert await exported(floor, "suppressions", as_csv=True, since=date(2026, 12, 3)) == [
        {"phone": "+14155550103", "call_id": "expired", "opted_out_at": "2026-12-03T17:00:00Z"}
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--reviewed --suppressions", "choose one"),
        ("--reviewed --format csv", "JSON Lines"),
        ("--suppressions --campaign spring", "every campaign"),
        ("--since 2026-12-02 --until 2026-12-01", "later than"),
    ],
)
def test_options_that_contradict_each_other_are_refused(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, ["export", *arguments.split()])
    assert (result.exit_code, result.stdout) == (1, "") and cause in result.stderr
