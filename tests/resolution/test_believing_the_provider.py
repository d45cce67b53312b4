"""Where the provider's verdict and the words part ways."""

import pytest

from tests.support.calls import WRONG_NUMBER, decide, retell

HELLO = "A: Hi, this is Ava from Porchlight. Is this the owner?"
BOOKING = (
    *(HELLO, "U: Speaking."),
    *("A: Can I book you in for Thursday at ten?", "U: Yes, Thursday at ten works, book me in."),
)
UNFAMILIAR_BOOKING = (
    *(HELLO, "U: You found her."),
    *("A: Would the ninth be any use?", "U: Pencil that one onto the wall calendar for us."),
)
GREETING = "U: Please leave a message after the tone."
SUCCESSFUL = {"call_successful": True}


async def disposition(*lines, **fields):
    return (await decide(retell(*lines, **fields))).disposition


@pytest.mark.parametrize("analysis", [SUCCESSFUL, {}])
@pytest.mark.parametrize("lines", [(HELLO,), (HELLO, "U:  "), ()])
async def test_a_silent_line_is_no_success_and_no_person(lines, analysis):
    decided = await disposition(*lines, analysis=analysis)
    assert (decided.headline, decided.review_reasons) == ("hung_up", [])
    assert decided.vector.d1Connection is decided.vector.d4Outcome is None


async def test_success_stands_where_the_transcript_is_withheld():
    decided = await disposition(transcript_object=None, analysis=SUCCESSFUL)
    assert (decided.headline, decided.vector.value("d1Connection")) == ("success", "HUMAN")


async def test_a_message_left_in_a_mailbox_is_no_success_and_needs_no_reviewer():
    decided = await disposition(GREETING, HELLO, analysis=SUCCESSFUL)
    assert (decided.headline, decided.review_reasons) == ("voicemail", [])


NOBODY = [
    {"analysis": {"in_voicemail": True}},
    *(
        {"disconnection_reason": reason}
        for reason in ("voicemail_reached", "dial_no_answer", "dial_busy", "invalid_destination")
    ),
]


@pytest.mark.parametrize("claim", [*NOBODY, {"disconnection_reason": "error_unknown"}])
@pytest.mark.parametrize("lines", [BOOKING, WRONG_NUMBER, (HELLO, "U: Call me back on Friday.")])
async def test_words_that_contradict_the_provider_go_to_review(lines, claim):
    assert "steps_disagree" in (await disposition(*lines, **claim)).review_reasons


@pytest.mark.parametrize("claim", NOBODY)
async def test_a_conversation_that_no_phrase_settles_contradicts_it_too(claim):
    assert "steps_disagree" in (await disposition(*UNFAMILIAR_BOOKING, **claim)).review_reasons


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ((GREETING, HELLO), "voicemail_reached"),
        (("U: Yo. Call me back later.", HELLO), "voicemail_reached"),
        ((HELLO, "U: Speaking."), "error_unknown"),
    ],
)
async def test_words_that_fit_the_providers_story_do_not(lines, reason):
    assert not (await disposition(*lines, disconnection_reason=reason)).review_reasons


@pytest.mark.parametrize("reason", ["user_hangup", "voicemail_reached", "dial_no_answer"])
@pytest.mark.parametrize(
    "announcement",
    [
        "The number you dialed is not in service. Please check the number and try again.",
        "We're sorry, you have reached a number that has been disconnected or is no longer in use.",
        "the number you have dialled has not been recognised please check and try again",
        "The number you are trying to call has been changed, disconnected, or is out of service.",
        "The number you have reached, 415 555 0122, has been disconnected.",
        "The subscriber you have dialed is not in service.",
        "You have reached a non-working number.",
        "This number is no longer in service.",
        "The number you have dialed is not a working number.",
        "El número que usted marcó no existe.",
    ],
)
async def test_a_dead_number_is_invalid_whatever_the_provider_took_it_for(announcement, reason):
    decided = await disposition(
        HELLO, f"U: {announcement}", disconnection_reason=reason, analysis=SUCCESSFUL
    )
    assert (decided.headline, decided.review_reasons) == ("invalid_number", [])


async def test_an_announcement_that_the_agent_cuts_in_two_is_still_one():
    decided = await disposition("U: The number you have dialed", HELLO, "U: is not in service.")
    assert decided.headline == "invalid_number"


@pytest.mark.parametrize(
    "lines",
    [
        ("U: The number you have dialed is temporarily out of service.",),
        ("U: This number has been temporarily disconnected.",),
        ("U: The number you called is not in service right now.",),
        ("U: The number you have dialled is switched off.",),
        ("U: Your call cannot be completed as dialed.",),
        (HELLO, "U: Sorry, the line was disconnected, what did you say?"),
        (HELLO, "U: My old number has been disconnected."),
        (HELLO, "U: This number is no longer in use, so call my cell."),
        (HELLO, "U: Speaking.", "A: And the shop's phone?", "U: The number is not in service."),
    ],
)
async def test_a_passing_fault_or_a_person_does_not_end_the_lead(lines):
    assert (await disposition(*lines)).headline != "invalid_number"
