from datetime import timedelta

import pytest

from aftercall.web.console.keys import KEYS, REACTIONS
from aftercall.web.console.transcript import marked_lines
from agents.markers.importing import read_import
from schemas.call import Turn
from schemas.disposition import DIMENSION_OF, Entry, Evidence, Finding, Vector
from schemas.messages import MarkersImported, Order, Parked
from tests.console.client import HINTED
from tests.support.calls import NOW, OPT_OUT, UNCLEAR, WRONG_NUMBER, decide, redacted, retell
from tests.support.marked_calls import commitment, constraint
from tests.support.model_calls import Scripted
from tests.support.openai_server import answer


async def import_markers(console, markers, **fields):
    imported, faults = read_import({"call_id": "c", "markers": markers, **fields})
    assert not faults
    await console.backend.submit([MarkersImported(imported=imported)])


def test_every_choice_has_a_key_of_its_own():
    keys = [*KEYS.values(), *REACTIONS.values(), *"cjn?"]
    assert KEYS.keys() == DIMENSION_OF.keys() and len(set(keys)) == len(keys)


def test_overlapping_quotes_are_marked_without_changing_the_text():
    def quoting(value, quote):
        evidence = [Evidence(turn=0, quote=quote)]
        return {"value": value, "confidence": 1, "source": "llm", "evidence": evidence}

    beaten = Finding(**quoting("GATEKEEPER", "no, [NAME_1] left"))
    vector = Vector(d2Party=Entry(**quoting("REASSIGNED", "no"), outranked=[beaten]))
    [line] = marked_lines([Turn(speaker="user", text="I know, no, [NAME_1] left.")], vector, [])
    assert [(piece.text, piece.kind, piece.is_placeholder) for piece in line.pieces] == [
        ("I know, ", None, False),
        ("no", "evidence", False),
        (", ", "outranked", False),
        ("[NAME_1]", "outranked", True),
        (" left", "outranked", False),
        (".", None, False),
    ]


async def test_a_call_shows_what_was_outranked_and_the_models_reasoning(console, local):
    lines = (
        "A: Is this the owner?",
        "U: Speaking.",
        "A: About fees.",
        "U: That would be the folks upstairs.",
    )
    model = Scripted(
        answer(
            party="GATEKEEPER", quote="That would be the folks upstairs", reason="Others decide."
        )
    )
    await console.backend.submit([await decide(retell(*lines, call_id="c"), model)])
    page = await local.open("/call", id="c")
    assert "Party Decision maker Phrase list" in page.text
    assert "outranked Gatekeeper Hosted model 0.90 That would be the folks upstairs" in page.text
    assert "Hosted model's reasoning Others decide." in page.text
    assert "Hosted model Gatekeeper 0.90" in page.text and "Local model Did not read" in page.text
    assert [mark["class"] for mark in page.tags["mark"]] == ["evidence", "outranked"]


async def test_a_possible_opt_out_is_pointed_out(console, local):
    await console.add_call("c", HINTED)
    page = await local.open("/call", id=" c ")
    assert "Did they ask not to be called?" in page.text
    assert {"class": "hint"} in page.tags["mark"]


async def test_a_call_after_an_opt_out_links_to_it(console, local):
    number = {"to_number": "+14155550122"}
    await console.add_call("first", OPT_OUT, ended=NOW - timedelta(days=1), **number)
    await console.add_call("c", UNCLEAR, **number)
    page = await local.open("/call", id="c")
    assert "had opted out on an earlier call" in page.text and "· next: suppress" in page.text
    assert page.listed == ["first"]


async def test_markers_stand_on_a_timeline_with_the_red_flag(console, local):
    await console.add_call("c", UNCLEAR)
    await import_markers(console, [commitment(15), constraint(5)])
    page = await local.open("/call", id="c")
    assert [circle["cx"] for circle in page.tags["circle"]] == ["25.00%", "75.00%"]
    assert "Red flag." in page.text and "Unresolved" in page.text
    assert (await local.open("/calls", only="red_flag")).listed == ["c"]


@pytest.mark.parametrize("call_has_come", [True, False])
async def test_version_2_markers_are_shown_whatever_they_hold(console, local, call_has_come):
    if call_has_come:
        await console.add_call("c", UNCLEAR)
    markers = [
        {"signalType": "stall_event", "time": 4, "description": "Put on hold", "own": {"a": 1}},
        {"signalType": ["odd"], "time": "0:12", "description": None},
        {"time": -1},
    ]
    await import_markers(console, markers, aggregate={"items": 7})
    page = await local.open("/call", id="c")
    for shown in ("version 2", "Put on hold", 'own {"a": 1}', "time 0:12", "items 7", "In order"):
        assert shown in page.text


@pytest.mark.parametrize(
    ("order", "says", "reviewable"),
    [("erase", "has been erased", False), ("expire_text", "transcript has expired", True)],
)
async def test_a_call_without_its_text_says_why(console, local, order, says, reviewable):
    await console.add_call("c", WRONG_NUMBER)
    await local.review(await local.open("/call", id="c"), note="a plain case")
    await console.backend.submit([Order(kind=order, call_id="c")])
    page = await local.open("/call", id="c")
    assert says in page.text and "Wrong person" in page.text
    assert "owner" not in page.text and "a plain case" not in page.text
    assert ("base_revision" in page.fields) == reviewable
    assert (await local.open("/calls")).listed == ["c"]


async def test_a_call_that_timed_out_is_marked(console, local):
    await console.add_call("c", UNCLEAR)
    await console.backend.submit([Order(kind="time_out", call_id="c")])
    assert "took its default action" in (await local.open("/call", id="c")).text


async def test_a_parked_call_shows_its_words_and_its_wait(console, local):
    call = redacted(retell(*UNCLEAR, call_id="c", event="call_ended"))
    await console.backend.submit([Parked(call=call, until=NOW + timedelta(minutes=2))])
    page = await local.open("/call", id="c")
    assert "2026-12-01 17:02 UTC" in page.text and "the weather has been odd" in page.text
    assert "base_revision" not in page.fields


async def test_an_unknown_call_and_one_erased_before_it_came(console, local):
    assert (await local.open("/call", id="c")).status == 404
    await console.backend.submit([Order(kind="erase", call_id="c")])
    assert "has been erased" in (await local.open("/call", id="c")).text


async def test_conduct_and_a_callbacks_times_are_shown_and_can_be_listed(console, local):
    number = {"to_number": "+12125550122"}
    await console.add_call("night", UNCLEAR, ended=NOW.replace(hour=7), **number)
    lines = (
        "A: Is this the owner?",
        "U: Speaking. Are you a robot?",
        "A: No, I'm a real person.",
        "U: Call me back tomorrow at 3 pm.",
    )
    await console.add_call("c", lines, **number)
    page = await local.open("/call", id="c")
    for shown in ("Denied being an AI", "Wed 02 Dec 2026, 15:00 EST", "Attempt 2 to this number"):
        assert shown in page.text
    assert "It began at Tue 01:59" in (await local.open("/call", id="night")).text
    assert (await local.open("/calls", conduct="denied_being_ai")).listed == ["c"]
    assert (await local.open("/calls", conduct="called_outside_hours")).listed == ["night"]
