"""What is said in answer to "your name?" goes for what it answers. Speech in its place stays."""

import pytest


@pytest.mark.parametrize(
    "dialogue",
    [
        "A: What's your full name? | <NAME_1 Harriet fields>",
        "A: Who am I speaking with? | it's <NAME_1 Priya mental>",
        "A: Could you spell your surname? | <NAME_1 oh you are t e g hey>",
        "A: And your name? | <NAME_1 Tobias> | A: How do you spell that? | <NAME_1 tea o b eye as>",
        "A: can i take your postcode please | <ZIP_1 and w 3 free queue why>",
        "A: Your postcode? | <ZIP_1 be 4 7 hey d> | A: Sorry, I didn't catch that. "
        "| it's <ZIP_1 baby for seven 80>",
        "A: Your postcode? | hang on | A: Mm-hm, go ahead. | <ZIP_1 see b 2 won tea n>",
        "A: What is your date of birth? | <DOB_1 turd of March 1971>",
        "A: ¿Me da su código postal? | <ZIP_1 dos ocho sierra cero 4>",
        "A: Could you say that again? | <ID_1 k t 4 4 hey b>",
    ],
)
def test_a_garbled_answer_is_removed_whole(check, dialogue):
    check(dialogue)


@pytest.mark.parametrize(
    "question", ["What's your name?", "Please spell it.", "Your postcode?", "Say that again?"]
)
@pytest.mark.parametrize(
    "reply",
    [
        "why, stop calling me",
        "why",
        "no",
        "none of your business",
        "are you a robot",
        "wrong number",
        "unsubscribe",
        "call me back in 5 minutes",
        "try tomorrow at 3 30 p m",
        "stop colling me",
        "talk to my attorney",
        "no me llame más",
        "nicht mehr anrufen",
        "не звоните мне",
    ],
)
def test_a_refusal_or_a_question_stays(check, question, reply):
    check(f"A: {question} | {reply}")


@pytest.mark.parametrize(
    "dialogue",
    [
        "A: Your name? | <NAME_1 linda> his wife",
        "A: Your name? | <NAME_1 Linda>, and take us off your list",
        "A: Your name? | <NAME_1 Linda> speaking",
        "A: Your zip? | <ZIP_1 nine four won 0 3> but don't call again",
        "A: Your zip? | <ZIP_1 94103>. Why?",
    ],
)
def test_the_speech_around_an_answer_stays(check, dialogue):
    check(dialogue)


@pytest.mark.parametrize(
    "dialogue",
    [
        "A: I got your name from the register. Which plan are you on? | plan b",
        "A: What's your name? Actually, first, how many vans do you run? | 4 x 4s",
        "A: Their zip code is <ZIP_1 94133> | ih is there quair parking",
        "A: How much was it? | four fifty | A: Say that again? | four fifty",
    ],
)
def test_only_a_request_for_a_personal_detail_counts(check, dialogue):
    check(dialogue)


def test_the_contact_is_still_told_from_others(check):
    check("A: Your name? | <CONTACT Edward leaves>", contact_name="Edward Lewis")
