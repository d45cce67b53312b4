import gzip
import io
import json
import tracemalloc
from pathlib import Path

import pytest

from aftercall.files import CallFiles, JsonRecords
from schemas.providers import read_call
from schemas.providers.limits import MAX_BODY_BYTES
from tests.support.calls import retell

A, B = retell("U: Olá?", call_id="a"), retell("U: Wrong number.", call_id="b")
LONG = retell("U: " + "la " * 100_000, call_id="long")


def lines(*records):
    return "".join(f"{r if isinstance(r, str) else json.dumps(r)}\n" for r in records)


def ids(calls):
    return [call.call_id for call in calls]


LAYOUTS = {
    "lines": lines,
    "lines, spaced out, with no last newline": lambda a, b: lines("", a, "", " ", b).rstrip(),
    "array": lambda a, b: json.dumps([a, b]),
    "array, pretty": lambda a, b: json.dumps([a, b], indent=2),
    "array, a call a line": lambda a, b: f"[{json.dumps(a)},\n{json.dumps(b)}\n]",
    "objects, pretty": lambda a, b: json.dumps(a, indent=1) + json.dumps(b, indent="\t"),
    "list reply": lambda a, b: json.dumps({"total": 2, "items": [a, b], "has_more": False}),
    "list reply, pretty": lambda a, b: json.dumps({"calls": [a, b], "page": {"n": [1]}}, indent=2),
    "pages of a list": lambda a, b: lines({"items": [a]}, {"items": [b]}),
    "pages, pretty": lambda *pair: "".join(json.dumps({"items": [r]}, indent=2) for r in pair),
}
SAVED = {
    "as it is": str.encode,
    "by Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "gzipped": lambda text: gzip.compress(text.encode("utf-8-sig"), 1),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("first", [A, LONG], ids=["short", "long"])
def test_every_layout_gives_the_same_calls(read, layout, saved, first):
    content = SAVED[saved](LAYOUTS[layout](first, B))
    assert read(content, "calls") == ([read_call(first), read_call(B)], [])


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"event": "call_ended", "call": {', "not valid JSON"),
        ("[INFO] export started", "not valid JSON"),
        ("42", "should be a JSON object"),
        ('{"event": "call_ended", "call": {}}', "call.call_id: is missing"),
        ('{"x":' * 300 + "1" + "}" * 300, "nested over the limit"),
        ('{"x": "' + "a" * MAX_BODY_BYTES + '"}', "over the limit of 16 MB"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named_and_the_lines_around_it_go_through(read, bad, cause):
    calls, faults = read(lines(bad, A, "", bad, B), "calls.jsonl")
    assert ids(calls) == ["a", "b"]
    assert [fault.split(": ")[0] for fault in faults] == ["calls.jsonl:1", "calls.jsonl:4"]
    assert all(cause in fault for fault in faults)


def test_bytes_that_are_not_utf8_cost_only_their_line(read):
    calls, faults = read(lines(A).encode() + b'{"x": "\xe9"}\n' + lines(B).encode())
    assert (ids(calls), faults) == (["a", "b"], ["calls.json:2: not UTF-8 text"])


def test_a_bad_record_in_an_array_is_named_by_line_and_place(read):
    calls, faults = read(f'[\n{json.dumps(A)},\n{{"turns": []}},\nnull,\n{json.dumps(B)}\n]')
    assert ids(calls) == ["a", "b"]
    assert faults == [
        "calls.json:3: call_id: is missing (record 2)",
        "calls.json:4: a record should be a JSON object",
    ]


@pytest.mark.parametrize(
    ("tail", "cause"),
    [('{"event": "Dana', "cut short"), ("{Dana}]", "not valid JSON"), ("[" * 9999, "nested over")],
    ids=range(3),
)
def test_a_broken_array_keeps_the_calls_before_the_break(read, tail, cause):
    calls, [fault] = read(f"[\n{json.dumps(A)},\n{tail}")
    assert ids(calls) == ["a"]
    assert fault.startswith("calls.json:3: ") and cause in fault and "Dana" not in fault


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "reply",
    [
        {
            "items": [
                {"call_id": "c", "call_status": "ended", "disconnection_reason": "user_hangup"}
            ]
        },
        {"conversations": [{"conversation_id": "c", "status": "done", "message_count": 6}]},
        {"calls": [{"call_id": "c", "call_length": 1.2, "answered_by": "human"}], "total_count": 1},
    ],
)
def test_a_list_reply_without_transcripts_says_so(read, reply, indent):
    calls, [fault] = read(json.dumps(reply, indent=indent))
    assert calls == [] and "has no transcript" in fault


def test_a_listed_call_that_never_connected_needs_no_transcript(read):
    calls, faults = read(
        json.dumps({"items": [{"call_id": "c", "disconnection_reason": "dial_busy"}]})
    )
    assert ([call.ending for call in calls], faults) == (["busy"], [])


def test_our_own_shape_takes_the_timezone_option(read):
    record = {"call_id": "c", "ending": "busy", "ended_at": "2026-12-01 11:00"}
    [call], _ = read(json.dumps(record), timezone="America/Chicago")
    assert call.ended_at.isoformat() == "2026-12-01T17:00:00+00:00"


def test_an_empty_file_and_a_cut_gzip_are_faults(read):
    assert read("\n") == ([], ["calls.json:1: the file is empty"])
    assert read("[]") == ([], [])
    _, faults = read(gzip.compress(lines(A, B).encode())[:-20], "calls.jsonl.gz")
    assert faults == ["calls.jsonl.gz: the gzip is corrupt or cut short"]


def test_a_folder_gives_its_data_files_in_order(tmp_path, capsys):
    for name, content in {
        "2/b.JSONL": lines(B, retell(event="call_started")),
        "1/a.json": lines(A | {"expected": {"d2": None}}),
        "README.md": "# Calls",
        "consumer.py": "print()",
        ".hidden/c.json": "{",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    files = CallFiles([tmp_path / "missing.json", tmp_path])
    rows = list(files)
    assert [row.where for row in rows] == [f"{tmp_path}/1/a.json:1", f"{tmp_path}/2/b.JSONL:1"]
    assert (rows[0].record["expected"], files.skipped, files.faults) == ({"d2": None}, 1, 1)
    assert capsys.readouterr().err == f"{tmp_path}/missing.json: No such file or directory\n"


def test_a_folder_with_nothing_to_read_says_so(tmp_path, capsys):
    assert list(CallFiles([tmp_path])) == []
    assert "the folder has no .json" in capsys.readouterr().err


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO(lines({"n": 1}, {"n": 2}).encode()))
    )
    assert list(JsonRecords([Path("-")])) == [("<stdin>:1", {"n": 1}), ("<stdin>:2", {"n": 2})]


@pytest.mark.parametrize("layout", ["{}\n", "[{}]", '{{"items": [{}]}}'])
def test_a_large_file_streams_in_flat_memory(tmp_path, layout):
    record = json.dumps({"call_id": "c", "ending": "busy", "log": "x" * 60_000})
    path = tmp_path / "large.json"

    def peak_bytes(count):
        path.write_text(layout.format(("\n" if layout == "{}\n" else ",").join([record] * count)))
        tracemalloc.start()
        try:
            assert sum(1 for _ in CallFiles([path])) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak_bytes(400) < 1.5 * peak_bytes(50)


@pytest.mark.parametrize("terminal", [True, False])
def test_only_a_terminal_is_shown_a_progress_bar(tmp_path, capsys, monkeypatch, terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    (tmp_path / "calls.jsonl").write_text(lines(LONG) * 4)
    for row in CallFiles([tmp_path]):
        print(row.call.call_id)
    out, err = capsys.readouterr()
    assert (out, "Reading" in err) == ("long\n" * 4, terminal)
