"""A request asks only what is open, and none is made when nothing is."""

import pytest

from agents.extraction.prompt import QUESTIONS, Wanted, reply_schema
from agents.extraction.question import ask_model
from tests.support.calls import OPT_OUT, REFUSAL, UNCLEAR, decide, retell
from tests.support.model_calls import SALE, Scripted, call
from tests.support.openai_server import answer, strict_mode_faults


async def asked(lines, markers):
    model = Scripted(answer())
    resolved = await decide(retell(*lines), model, markers=markers)
    return resolved, model.prompts


@pytest.mark.parametrize("lines", [REFUSAL, OPT_OUT, ("A: Is this the owner?", "U: Hello?")])
async def test_with_markers_off_a_settled_call_costs_no_request(lines):
    resolved, prompts = await asked(lines, "off")
    assert (prompts, resolved.answer.status) == ([], "not_needed")
    assert not resolved.disposition.review_reasons


async def test_a_settled_call_is_asked_for_its_markers_and_not_what_is_known():
    _, [prompt] = await asked(REFUSAL, "v3")
    assert [name for name in QUESTIONS if name in prompt.schema["properties"]] == [
        "opt_out",
        "outcome",
    ]
    assert "markers" in prompt.schema["properties"] and "GATEKEEPER" not in prompt.system


async def test_an_unclear_call_is_asked_what_it_lacks():
    _, [prompt] = await asked(UNCLEAR, "off")
    assert {"opt_out", "party", "interest", "outcome"} <= set(prompt.schema["properties"])


async def test_a_value_that_belongs_to_another_question_is_dropped():
    reply = answer(party=("DO_NOT_CALL", "Speaking"), interest=("INTERESTED", "book the demo"))
    result = await ask_model(call(*SALE), Scripted(reply))
    assert [finding.value for finding in result.findings] == ["INTERESTED"]


async def test_with_no_question_open_a_reply_without_markers_is_no_failure():
    reply = '{"reason": "Nothing happened.", "markers": []}'
    assert (await ask_model(call(*SALE), Scripted(reply), wanted=Wanted("v3", ()))).status == "ok"


@pytest.mark.parametrize("questions", [(), ("opt_out",), ("party", "outcome"), tuple(QUESTIONS)])
def test_every_schema_passes_strict_mode(questions):
    assert list(strict_mode_faults(reply_schema(Wanted("v3", questions)))) == []
