import csv
import gzip
import zipfile
from datetime import datetime, time
from pathlib import Path

import pytest
from openpyxl import Workbook

from aftercall.files import CallFiles, RowFiles, workbooks
from aftercall.files.columns import is_phone_column
from schemas.providers import ReaderOptions, normalise_phone

EXAMPLES = Path(__file__).parents[2] / "examples" / "providers"
HEADER = ["ID", "Mobile", "Transcript"]
STOP = "Agent: Hello?\nUser: Stop calling."


def workbook(path, formats=(), **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell, number_format in dict(formats).items():
            sheet[cell].number_format = number_format
    book.save(path)
    return path


def read(path, options=ReaderOptions()):  # noqa: B008
    files = CallFiles([path], options)
    return [row.call for row in files], files.faults


def rewritten(path, change):
    with zipfile.ZipFile(path) as old:
        parts = {name: old.read(name) for name in old.namelist()}
    parts["xl/worksheets/sheet1.xml"] = change(parts["xl/worksheets/sheet1.xml"])
    with zipfile.ZipFile(path, "w") as new:
        for name, content in parts.items():
            new.writestr(name, content)
    return path


@pytest.mark.parametrize("name", ["plain.csv", "retell-dashboard.csv"])
def test_a_workbook_gives_what_its_csv_does_in_a_folder_or_gzipped(tmp_path, name):
    with (EXAMPLES / name).open(newline="") as file:
        path = workbook(tmp_path / "calls.xlsx", calls=[["December"], [], *csv.reader(file)])
    (tmp_path / "~$calls.xlsx").write_bytes(b"\x04Dana")
    assert read(tmp_path) == read(EXAMPLES / name)
    (packed := tmp_path / "calls.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert read(packed) == read(EXAMPLES / name)


def test_typed_cells_are_read_as_they_are_shown(tmp_path):
    ended = datetime.fromisoformat("2026-02-01T17:02:30")
    rows = [
        [*HEADER, "Ended At", "Duration", "DNC", "Lead ID"],
        [7, 2079460958, STOP.replace("\n", "_x000D_\n"), ended, time(1, 35), True, 42],
    ]
    path = workbook(tmp_path / "c.xlsx", {"E2": "h:mm", "G2": "00000"}, calls=rows)
    [call], _ = read(path, ReaderOptions("GB"))
    assert (call.call_id, call.phone, call.duration_s) == ("7", "+442079460958", 95)
    assert (call.ended_at.replace(tzinfo=None), call.variables["lead_id"]) == (ended, "00042")
    assert (call.turns[0].text, call.opt_out_signal) == ("Hello?", "analysis")


def test_every_sheet_is_read_or_named(tmp_path, capsys):
    path = workbook(
        tmp_path / "c.xlsx",
        Notes=[["Exported on Monday"]],
        May=[HEADER, ["a", None, STOP]],
        June=[HEADER, [1.23456789e17, None, STOP], ["b", None, STOP]],
        Empty=[],
    )
    calls, faults = read(path)
    assert ([call.call_id for call in calls], faults) == (["a", "b"], 1)
    rounded, note = capsys.readouterr().err.splitlines()
    assert "c.xlsx[June]:2: id: a spreadsheet has rounded" in rounded and "[Notes]" in note


def test_rows_past_the_size_that_a_sheet_declares_are_read(tmp_path):
    path = workbook(tmp_path / "c.xlsx", calls=[HEADER, ["a", None, STOP], ["b", None, STOP]])
    assert len(read(rewritten(path, lambda xml: xml.replace(b"A1:C3", b"A1:A1")))[0]) == 2


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:900]), "a damaged one"),
        (lambda path: rewritten(path, lambda xml: xml[:-200]), "damaged"),
        (lambda path: path.write_bytes(b"\xd0\xcf\x11\xe0" + bytes(600)), "an old .xls"),
        (lambda path: rewritten(path, lambda xml: xml + b" " * 100_000), "over the limit"),
        (lambda path: workbook(path, calls=[["Name", "Town"]]), "header"),
    ],
)
def test_a_workbook_that_cannot_be_read_says_why(tmp_path, capsys, monkeypatch, damage, cause):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 100_000)
    damage(path := workbook(tmp_path / "c.xlsx", calls=[HEADER, ["a", None, STOP]]))
    assert read(path) == ([], 1)
    assert cause in capsys.readouterr().err


def numbers_in(path):
    files = RowFiles(
        [path],
        lambda names: any(map(is_phone_column, names)),
        is_first_row=lambda cells: any(map(normalise_phone, cells)),
    )
    return [row for _, row in files]


def test_a_list_gives_the_same_rows_from_csv_and_from_a_workbook(tmp_path):
    (text := tmp_path / "l.csv").write_text("My leads\nName;Cell Phone\n\n Dana ;4155550122\n")
    rows = [["My leads"], ["Name", "Cell Phone"], [], [" Dana ", 4155550122]]
    expected = [{"name": "Dana", "cell_phone": "4155550122"}]
    assert numbers_in(text) == numbers_in(workbook(tmp_path / "l.xlsx", l=rows)) == expected


def test_a_list_with_no_header_keeps_its_first_row(tmp_path):
    (tmp_path / "dnc.txt").write_text("4155550122;Dana\n4155550123\n")
    first = {"column_1": "4155550122", "column_2": "Dana"}
    assert numbers_in(tmp_path) == [first, {"column_1": "4155550123"}]
