"""Conduct and a callback's times, on the record and after the text has gone."""

import pytest

from agents.aggregation import Update
from streams.metrics import Metrics
from tests.aggregation.test_revisions import after, order
from tests.support.calls import NOW, decide, retell
from tests.support.changes import review

PUSHY = (
    "A: Hi, I'm an AI assistant from Porchlight.",
    "U: Take me off your list.",
    "A: Sure, but did you know that you could save 40%?",
)
UNDISCLOSED = (
    "A: Hi, this is Sam from Porchlight, about the quote that you asked for. Is now a good time?",
    "U: Call me back tomorrow at ten.",
)


def names(record):
    return [fault.name for fault in record.conduct]


async def test_a_fault_is_on_the_record_with_its_quote_and_changes_no_action():
    checked = after(await decide(retell(*UNDISCLOSED))).record
    unchecked = after(await decide(retell(*UNDISCLOSED), conduct_checks="repeated_itself")).record
    assert (names(checked), names(unchecked)) == (["no_ai_disclosure"], [])
    assert checked.conduct[0].evidence[0].quote in checked.turns[0].text
    assert checked.model_copy(update={"conduct": []}) == unchecked


async def test_a_repeat_and_a_late_analysis_keep_the_fault():
    ended = await decide(retell(*PUSHY, event="call_ended"))
    analysed = await decide(retell(analysis={"call_summary": "Opted out."}))
    for changes in ((ended, ended), (ended, analysed), (analysed, ended)):
        assert names(after(*changes).record) == ["pitched_after_opt_out"]


async def test_no_opt_out_means_no_pitch_after_one():
    call = after(await decide(retell(*PUSHY)), review(d5Compliance=None))
    assert names(call.record) == []


@pytest.mark.parametrize("kind", ["expire_text", "erase"])
async def test_the_evidence_goes_with_the_text_and_the_name_stays(kind):
    call = after(await decide(retell(*UNDISCLOSED)), order(kind))
    assert names(call.record) == ["no_ai_disclosure"]
    assert "Porchlight" not in call.state.model_dump_json()


async def test_a_callbacks_time_outlasts_its_words_but_not_an_erasure():
    resolved = await decide(retell(*UNDISCLOSED, metadata={"timezone": "Europe/London"}))
    promised = after(resolved).record.callback
    assert (promised.not_before.hour, promised.zone) == (10, "Europe/London")
    expired = after(resolved, order("expire_text")).record.callback
    assert expired == promised.model_copy(update={"when": None})
    assert "London" not in after(resolved, order("erase")).state.model_dump_json()


async def test_a_fault_is_counted_once_however_often_the_call_is_revised():
    resolved = await decide(retell(*PUSHY))
    first, second = after(resolved).state, after(resolved, review()).state
    metrics = Metrics()
    metrics.stored(
        [Update("call_1", None, first, True), Update("call_1", first, second, True)], NOW
    )
    labels = {"fault": "pitched_after_opt_out", "mode": "real"}
    assert metrics.registry.get_sample_value("aftercall_conduct_faults_total", labels) == 1
