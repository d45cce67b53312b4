import csv
import io
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aftercall.files import CallFiles

EXAMPLES = Path(__file__).parents[2] / "examples" / "providers"
TALK = 'Agent: Hello?\nUser: Olá; wrong number, "friend".'


def table(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return out.getvalue()


def one_row(**cells):
    cells = {"id": "c", "transcript": TALK} | cells
    return table([cells, cells.values()])


SAVED = {
    "by Windows": lambda rows: table(rows).replace("\n", "\r\n").encode("utf-8-sig"),
    "by an old Mac": lambda rows: table(rows).replace("\n", "\r"),
    "semicolons": lambda rows: table(rows, delimiter=";"),
    "a sep line": lambda rows: "sep=;\n" + table(rows, delimiter=";"),
    "tabs": lambda rows: table(rows, delimiter="\t"),
    "all quoted": lambda rows: table(rows, quoting=csv.QUOTE_ALL),
    "upper-case header": lambda rows: table([[f" {n.upper()} " for n in rows[0]], *rows[1:]]),
    "title above": lambda rows: table([["Calls, December"], [], ["", ""], *rows]),
    "blank rows": lambda rows: table([rows[0], [], [""] * len(rows[0]), *rows[1:], []]),
    "totals below": lambda rows: table([*rows, ["Total", *[""] * len(rows[0][1:])]]),
    "header repeated": lambda rows: table([*rows, rows[0]]),
    "columns reversed": lambda rows: table([row[::-1] for row in rows]),
    "empty columns": lambda rows: table([["", *row, "", ""] for row in rows]),
}


@pytest.mark.parametrize("name", ["plain.csv", "retell-dashboard.csv"])
@pytest.mark.parametrize("saved", SAVED)
def test_a_spreadsheets_copy_gives_the_same_call(read, name, saved):
    clean = (EXAMPLES / name).read_text()
    [call], _ = read(clean, name)
    assert read(SAVED[saved](list(csv.reader(io.StringIO(clean)))), "export") == ([call], [])


@pytest.mark.parametrize(
    ("written", "options"),
    [
        ("2026-12-01T17:02:00Z", {}),
        ("2026-12-01 18:02+01:00", {"timezone": "Asia/Tokyo"}),
        ("2026-12-01 11:02", {"timezone": "America/Chicago"}),
        ("2026/12/01 17:02", {}),
        ("Dec 1, 2026 5:02 PM", {}),
        ("1 December 2026 19:02 UTC+2", {}),
        ("Dec 1 2026 11:02 CST", {"timezone": "America/Chicago"}),
        ("01.12.2026 17:02", {}),
        ("12/01/2026 17:02", {"date_order": "mdy"}),
        ("1/12/26 17:02", {"date_order": "dmy"}),
        ("1796144520", {}),
        ("1796144520000", {}),
        ("46357,70972222", {}),
    ],
)
def test_dates_are_read_in_any_spelling(read, written, options):
    [call], _ = read(one_row(ended_at=written), "calls.csv", **options)
    assert call.ended_at.isoformat() == "2026-12-01T17:02:00+00:00"


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"ended_at": "12/01/2026 17:02"}, "ended_at: the day and month could be either way"),
        ({"ended_at": "Dec 1 2026 11:02 CST"}, "pass --timezone"),
        ({"ended_at": "17:02"}, "ended_at: should be a date"),
        ({"ended_at": "1.79614E+12"}, "a spreadsheet has rounded"),
        ({"phone": "1.41556E+10"}, "phone: a spreadsheet has rounded"),
        ({"successful": "perhaps"}, "successful: should be true or false"),
        ({"duration": "a while"}, "duration: should be seconds"),
        ({"ending": "hung up"}, "ending: should be one of"),
        ({"transcript": "Hello, wrong number."}, 'begin with "Agent:" or "User:"'),
        ({"id": ""}, "call_id: is missing"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_line_and_the_cause(read, cells, cause):
    calls, [fault] = read(one_row(**cells), "calls.csv")
    assert calls == [] and fault.startswith("calls.csv:2: ") and cause in fault


def test_retells_export_has_the_month_first_until_a_date_says_otherwise(read):
    export = (EXAMPLES / "retell-dashboard.csv").read_text()
    [call], _ = read(export.replace("12/15/2026", "12/01/2026"), "calls.csv")
    assert call.ended_at.month == 12
    _, [fault] = read(export.replace("12/15/2026", "15/12/2026"), "calls.csv")
    assert "--date-order dmy" in fault


def test_a_date_and_a_time_may_have_a_column_each(read):
    [call], _ = read(one_row(date="2026-12-01", time="5:02 PM"), "calls.csv")
    assert call.ended_at.isoformat() == "2026-12-01T17:02:00+00:00"


@pytest.mark.parametrize("options", [{"timezone": "Mars/Olympus"}, {"date_order": "ymd"}])
def test_a_bad_option_is_named_once(read, options):
    calls, [fault] = read(one_row(), "calls.csv", **options)
    assert calls == [] and next(iter(options)).replace("_", "-") in fault


@pytest.mark.parametrize(
    ("written", "value"), [("TRUE", True), ("Yes", True), ("1", True), ("n", False), ("N/A", None)]
)
def test_booleans_are_read_in_any_spelling(read, written, value):
    [call], _ = read(one_row(successful=written), "calls.csv")
    assert call.successful is value


@pytest.mark.parametrize("written", ["95", "95,0", "1:35", "0:01:35", "95s"])
def test_durations_are_read_in_any_spelling(read, written):
    [call], _ = read(one_row(duration=written), "calls.csv")
    assert call.duration_s == 95


def test_a_bad_row_costs_only_itself_and_lines_count_from_the_top(read):
    rows = table([["December"], ["id", "transcript"], ["a", TALK]]).encode()
    rows += b"b,User: No, thanks\nc,User: Ol\xe1\nd\ne,User: Bye.\n"
    calls, faults = read(rows, "calls.csv")
    assert [call.call_id for call in calls] == ["a", "e"]
    assert [fault[:30] for fault in faults] == [
        "calls.csv:5: the row has more ",
        "calls.csv:6: not UTF-8 text; s",
        "calls.csv:7: the row has fewer",
    ]


def test_an_open_quote_does_not_swallow_rows_in_silence(read):
    _, [fault] = read('id,transcript\na,"User: Hi\nb,User: Stop calling.\n', "calls.csv")
    assert fault == "calls.csv:2: a quote is left open or not doubled, between here and line 3"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,phone\nDana,1\n", "no CSV header with an id"),
        (one_row().encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_file_that_is_no_table_of_calls_says_why(read, content, cause):
    calls, [fault] = read(content, "calls.csv")
    assert calls == [] and cause in fault


def test_other_columns_are_metadata_and_labels(tmp_path):
    cells = {
        "Lead ID": "007",
        "expected_d2": "GATEKEEPER",
        "expected_machine": "no",
        "tags": "a, b",
    }
    (tmp_path / "calls.csv").write_text(one_row(**cells))
    [row] = CallFiles([tmp_path])
    assert row.call.variables == {"lead_id": "007"}
    assert row.record["expected"] == {"d2": "GATEKEEPER", "machine": False}
    assert row.record["tags"] == ["a", "b"]


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.iterdir()))
@settings(
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(data=st.data())
def test_a_damaged_file_is_read_or_reported_and_never_raises(read, name, data):
    content = (EXAMPLES / name).read_bytes()
    start = data.draw(st.integers(0, len(content)))
    end = start + data.draw(st.integers(0, 40))
    damage = data.draw(st.binary(max_size=3) | st.sampled_from([b'"', b",", b"\n", b"[", b"}"]))
    calls, faults = read(content[:start] + damage + content[end:], name)
    assert not any("Marisol" in fault for fault in faults)
    assert len(calls) <= 2
