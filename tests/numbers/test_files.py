"""Lead lists and do-not-call lists, as people save them."""

from functools import partial
from io import BufferedReader, BytesIO, StringIO

import pytest
from openpyxl import Workbook

from aftercall.commands.list_import import rows_of_file
from aftercall.commands.numbers import check_numbers, readable_number
from aftercall.commands.scrub import Scrub, scrub
from tests.support.calls import NOW, OPT_OUT, WRONG_NUMBER

A, B = "+14155550122", "+12125550100"


def stream(text):
    return BufferedReader(BytesIO(text.encode(errors="surrogateescape")))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("4155550122\n2125550100\n", [A, B]),
        ("415,5550122\r\n212,5550100\r\n", [A, B]),  # The US registry's download.
        ("Area Code,Phone\n415,555-0122\n212,5550100\n", [A, B]),
        ('List of May\n\nName;Mobile\nAnn;(415) 555-0122\n;\nBo;="2125550100"\n', [A, B]),
        ("Wer,Rufnummer\nAnn,415-555-0122\nBo,none\n", [A, 3]),
        ("555-0122\n4155550122\n4.15556E+09\n", [1, A, 3]),
        ("Complaints\n415-555-0122 (cell)\nunknown\n2125550100\n", [A, 3, B]),
        ("Ann,4155550122 ext 4\nBo,2125550100\n", [A, B]),
        ("phone,name\n4155550122,Ren\udce9\nphone,name\n2125550100,Bo", [A, B]),
    ],
)
def test_each_row_gives_its_number_or_its_line(text, found):
    rows = rows_of_file(stream(text), "US", None)
    assert [row if isinstance(row, str) else row.line for row in rows] == found


def test_two_columns_of_numbers_are_not_guessed_between():
    text = "Home Phone,Mobile\n4155550122,2125550100\n"
    [fault] = rows_of_file(stream(text), "US", None)
    assert "Home Phone, Mobile" in fault.cause
    assert list(rows_of_file(stream(text), "US", "mobile")) == [B]


async def scrubbed(number, text, **options):
    out, faults = StringIO(newline=""), []
    check = partial(check_numbers, number.backend, number.settings, now=NOW)
    job = Scrub(check, partial(readable_number, region="US"), faults.append, **options)
    totals = await scrub(stream(text), out, job)
    return out.getvalue(), totals, [fault.line for fault in faults]


async def test_a_lead_list_comes_back_character_for_character_with_three_more_columns(number):
    await number.call(*OPT_OUT)
    lines = [
        ("Leads for May", ""),
        ("Name;Phone;Zip", ";allowed;reasons;not_before"),
        ('"Ren\udce9";(415) 555-0122; 00501', ";false;opted_out;"),
        ("", ""),
        ('"Two\r\nlines; ""quoted""";2125550100;=A1', ";true;;"),
        ("Short;808 555 0100", ";;false;quiet_hours;2026-12-01T08:00:00-10:00"),
        ("None;;", ";false;unreadable_number;"),
    ]
    out, totals, faults = await scrubbed(number, "".join(f"{line}\r\n" for line, _ in lines))
    assert out == "".join(f"{line}{added}\r\n" for line, added in lines)
    assert (totals.rows, totals.allowed, totals.reasons["opted_out"], faults) == (4, 1, 1, [])


async def test_each_rows_own_lead_and_zone_are_used_and_old_answers_are_overwritten(number):
    await number.call(*WRONG_NUMBER, lead="ana")
    header = "Lead ID,phone,Time Zone,allowed,reasons,not_before\n"
    rows = f"ana,{A},,true,,\nbo,{A},,false,listed,\ncy,{A},Hawaii,true,,\n"
    out, *_ = await scrubbed(number, header + rows)
    assert [line.split(",")[3:5] for line in out.splitlines()[1:]] == [
        ["false", "wrong_number"],
        ["true", ""],
        ["false", "quiet_hours"],
    ]
    only_allowed, *_ = await scrubbed(number, header + rows, only_allowed=True)
    assert only_allowed == f"{header}bo,{A},,true,,\n"


async def test_a_row_with_extra_cells_cannot_pass_one_off_as_the_answer(number):
    await number.call(*OPT_OUT)
    out, *_ = await scrubbed(number, f"phone\n{A},true\n")
    assert out.splitlines()[1] == f"{A},false,opted_out,,true"


async def test_a_list_with_no_header_keeps_every_row(number):
    out, *_ = await scrubbed(number, f"555\n{B}\n{A}")
    assert out == f"555,false,unreadable_number,\n{B},true,,\n{A},true,,\n"


async def test_a_workbook_comes_back_as_csv_in_which_its_text_is_still_no_formula(number):
    book, saved = Workbook(), BytesIO()
    for row in (["Phone", "Note"], [4155550122, "-called twice"], [B, None]):
        book.active.append(row)
    book.save(saved)
    text = saved.getvalue().decode(errors="surrogateescape")
    assert list(rows_of_file(stream(text), "US", None)) == [A, B]
    out, *_ = await scrubbed(number, text)
    assert out.splitlines()[1:] == ["4155550122,'-called twice,true,,", f"{B},,true,,"]
