import pytest

from schemas.disposition import MACHINES
from tests.support.dialogue import ASK, PITCH, both_ways, hear, value, values

RECORDINGS = {
    "VOICEMAIL": """
        Hi, you've reached [CONTACT]. Leave a message.
        This is [CONTACT], I can't take your call right now.
        Sorry we missed you, we'll get back to you as soon as we can.
        The number you have dialled is switched off.
        Welcome to the O2 messaging service.
        Hey, it's [CONTACT], you know what to do.
        Our office is closed. Our hours are nine to five.
        Hi, it's [CONTACT], leave me a message and I'll call you back.
        [CONTACT] isn't available. Please leave your name and number.
        Nobody's home, leave a message.
        Hi, this is [CONTACT]. I'm away from my desk, leave a message.
        Hi, [CONTACT] here. I'm out of the office until January fifth.
        Our offices are open nine till five. Please call back during those hours.
        Yo, it's [CONTACT]. Do your thing.
        This person hasn't set up their voicemail yet.
        We're sorry, your call did not go through.
        Welcome to [BUSINESS], the oldest bakery in town. Find us on Main Street by the bank.
        Deje su mensaje después del tono.
    """,
    "IVR": """
        For sales, press 1.
        If you know your party's extension, you may dial it at any time.
        All of our agents are busy.
        In a few words, tell me why you're calling.
        Thanks for calling [BUSINESS]. Please hold for the next available representative.
        There are three callers ahead of you.
        To speak with reception, hit zero.
        Hi, I'm the virtual host at [BUSINESS].
        Para español, oprima dos.
    """,
    "SCREENED": """
        If you record your name and reason for calling, I'll see if this person is available.
        The person you're calling is using a screening service.
        Please state your name after the tone and Google Voice will try to connect you.
    """,
}


@pytest.mark.parametrize(
    ("words", "machine"),
    [(words, machine) for machine, text in RECORDINGS.items() for words in both_ways(text)],
)
def test_a_recording_is_a_machine_and_nothing_else(words, machine):
    assert values(f"U: {words} A: Hello?") == {machine}


@pytest.mark.parametrize(
    "reply",
    both_ways("""
        He's not available, would you like to leave a message?
        You can leave a message and he'll get back to you.
        You've reached him.
        I'm not available Tuesday, I'm out of the office.
        Sorry I missed your call earlier, what's this about?
        I got your voicemail.
        He can't take your call right now.
        He's not available. Please leave a message with me.
        She can't come to the phone right now.
        We're closed today, I just came in to do the books.
        I can put you through to her voicemail.
        Call back and press two for his office.
        Gotcha, leave your number and I'll pass it on.
        I had to press one three times to reach you people.
    """),
)
def test_a_person_may_talk_like_a_greeting(reply):
    assert not values(ASK + reply) & MACHINES


def test_someone_who_has_answered_to_their_name_is_no_mailbox():
    assert not values(PITCH + "Leave me your number and I'll call you back.") & MACHINES


def test_a_decision_maker_may_talk_about_their_own_phone_menu():
    assert values(PITCH + "Right now it just says press one for sales.") == {"DECISION_MAKER"}


@pytest.mark.parametrize(
    ("dialogue", "found"),
    [
        ("U: It's [CONTACT]. A: Hi, I'm U: I'm not around.", {"VOICEMAIL"}),
        ("U: It's [CONTACT]. A: Hi, have you got a minute? U: Text me.", {"DECISION_MAKER"}),
        ("A: Hi. U: Who is this? A: Acme. U: Just kidding, wait for the beep.", {"VOICEMAIL"}),
        ("A: Hi. " + "U: Welcome to [BUSINESS], where quality comes first. " * 2, {"VOICEMAIL"}),
        ("U: Please state your name. A: Acme. U: They're not interested.", {"SCREENED"}),
    ],
)
def test_a_speaker_who_never_answers_the_agent_is_a_recording(dialogue, found):
    assert values(dialogue) == found


def test_a_greeting_cut_in_two_is_a_mailbox():
    dialogue = "U: Hi, this is [CONTACT]. A: Hi, I'm U: Please leave a message after the tone."
    assert values(dialogue) == {"VOICEMAIL"}


def test_a_person_may_pick_up_after_a_screening_prompt():
    heard = hear("U: Please state your name and reason. A: It's [NAME_1]. U: Hi, this is [NAME_2]")
    [human] = heard.findings
    assert (human.value, human.evidence[0].turn) == ("HUMAN", 2)
    assert not heard.person_before_machine


def test_a_gatekeeper_may_put_the_call_through_to_a_mailbox():
    dialogue = ASK + "I'll put you through. U: This is [CONTACT]. Leave a message at the tone."
    assert value(dialogue, "d1Connection") == "HUMAN"
    assert value(dialogue, "d2Party") == "GATEKEEPER"
    assert hear(dialogue).person_before_machine
