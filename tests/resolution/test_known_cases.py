"""Cases that have gone wrong in other systems, from the webhook's body to the disposition."""

import json

import pytest

from streams.steps import open_model
from tests.support.calls import WRONG_NUMBER, decide, retell, settings
from tests.support.openai_server import OpenAIServer, answer


@pytest.fixture
def server():
    with OpenAIServer() as running:
        yield running


@pytest.fixture
async def model(server):
    async with open_model(settings(OPENAI_API_KEY="k", OPENAI_BASE_URL=server.base_url)) as opened:
        yield opened


async def disposition(*lines, model=None, **fields):
    return (await decide(retell(*lines, **fields), model)).disposition


async def test_a_wrong_number_needs_no_model_request(model, server):
    decided = await disposition(*WRONG_NUMBER, model=model)
    assert (decided.vector.value("d2Party"), decided.headline) == ("WRONG_PERSON", "wrong_number")
    assert server.requests == []


async def test_the_agents_own_hold_on_makes_no_gatekeeper():
    decided = await disposition("A: Hold on, let me check.", "U: Sure.")
    assert decided.vector.value("d2Party") != "GATEKEEPER"


async def test_what_is_said_later_corrects_what_was_said_earlier():
    decided = await disposition(
        "U: Yes this is Tony's Deli.",
        "A: May I speak with Carla?",
        "U: No Carla here, wrong number.",
    )
    assert decided.vector.value("d2Party") == "WRONG_PERSON"


async def test_retiring_from_something_else_is_no_wrong_number():
    decided = await disposition(
        "A: Is this the owner?", "U: I retired from the army and now I run this place, go on."
    )
    assert decided.vector.value("d2Party") != "REASSIGNED"
    assert decided.headline != "wrong_number"


async def test_the_phrase_list_outranks_the_model_and_the_call_is_queued(model, server):
    server.respond = lambda body: answer(party="GATEKEEPER", quote="I'm the owner")
    decided = await disposition("A: Is the owner in?", "U: Yes, I'm the owner.", model=model)
    party = decided.vector.d2Party
    assert (party.value, party.source) == ("DECISION_MAKER", "phrase_list")
    assert [(beaten.value, beaten.source) for beaten in party.outranked] == [("GATEKEEPER", "llm")]
    assert "steps_disagree" in decided.review_reasons


async def test_the_summary_alone_can_give_a_wrong_number():
    analysis = {"call_summary": "Wrong number.", "call_successful": False}
    party = (await disposition("A: Hello?", "U: Hm.", analysis=analysis)).vector.d2Party
    assert (party.value, party.confidence, party.source) == ("WRONG_PERSON", 0.8, "retell_analysis")


async def test_the_providers_success_keeps_the_headline_against_the_words():
    decided = await disposition("A: Hello?", "U: wrong number", analysis={"call_successful": True})
    assert (decided.headline, decided.vector.value("d2Party")) == ("success", "WRONG_PERSON")
    assert decided.review_reasons == ["steps_disagree"]


async def test_an_opt_out_takes_the_headline_from_a_success():
    decided = await disposition(
        "A: Shall I book it?",
        "U: fine, but never ring here again",
        analysis={"call_successful": True},
    )
    assert decided.headline == "do_not_call"


async def test_a_mailbox_greeting_cut_in_two_is_voicemail():
    decided = await disposition(
        "U: Hi, you've reached Dana at the bakery. I can't come to the",
        "A: Hello, is this Dana?",
        "U: phone right now, so leave a message after the tone.",
    )
    assert (decided.headline, decided.vector.value("d1Connection")) == ("voicemail", "VOICEMAIL")
    assert decided.review_reasons == []


async def test_a_person_after_a_screening_prompt_is_human():
    decided = await disposition(
        "U: If you record your name and reason for calling, I'll see if this person is available.",
        "A: This is Sam, about card fees.",
        "U: Hi, this is Dana",
    )
    assert decided.vector.value("d1Connection") == "HUMAN"


async def test_names_and_spaced_numbers_never_reach_the_model(model, server):
    await disposition(
        "A: Who am I speaking with?",
        "U: My name is Priya Raman, try me on 4 1 5 5 5 5 0 1 4 2.",
        analysis={"call_summary": "The agent spoke with Dmitri Volkov, who gave 212 555 0177."},
        model=model,
    )
    [request] = server.requests
    sent = json.dumps(request["messages"])
    assert "[PHONE_1]" in sent
    assert [v for v in ("Priya", "Raman", "Dmitri", "Volkov", "0 1 4 2", "0177") if v in sent] == []
