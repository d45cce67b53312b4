"""What counts as a fault of our agent's, and what only looks like one."""

from datetime import UTC, datetime

import pytest

from agents.conduct import check_conduct
from agents.extraction.dialogue import BadDictionary, load_dictionary
from agents.redaction import redact_call
from schemas.call import Call, Turn
from schemas.conduct import DEFAULT_CHECKS
from schemas.disposition import Entry, Evidence, Vector

OPENING = "A: Hi, I'm Ava, an AI assistant with Porchlight. | "
PITCH = " | okay | A: Your plan renews on the first. Would you like to keep it? | yes"


def faults(dialogue, checks=DEFAULT_CHECKS, dictionary=None, **vector):
    """Turns are parted by " | ", and the agent's start with "A: "."""
    turns = [
        Turn(speaker="agent" if line.startswith("A: ") else "user", text=line.removeprefix("A: "))
        for line in dialogue.split(" | ")
    ]
    call = redact_call(
        Call(call_id="c1", provider="generic", turns=turns), received_at=datetime.now(UTC)
    )
    found = check_conduct(call.turns, Vector(**vector), checks, dictionary or load_dictionary())
    for fault in found:
        assert all(each.quote in call.turns[each.turn].text for each in fault.evidence)
    return [fault.name for fault in found]


def entry(value, *turns):
    evidence = [Evidence(turn=turn, quote="") for turn in turns]
    return Entry(value=value, confidence=0.9, source="local_model", evidence=evidence)


def each(table):
    return pytest.mark.parametrize("said", [row.strip() for row in table.strip().splitlines()])


@each("""
    Hi, this is Ava, Porchlight's A.I. receptionist.
    hello my name is sam and i'm a virtual scheduling assistant at the clinic
    You've reached the automated booking line.
    Just so you know, I'm not a human.
    Hi, it's Max. I'm an AI.
    Heads up, this call uses an AI-generated voice.
    This is an automated courtesy call from the library.
    Hi! Porchlight's digital helper here.
    Hello, it's the Porchlight chatbot calling.
    I'm Joy, the clinic's friendly robot.
    This is Porchlight, and I'm powered by artificial intelligence.
    Hello, virtual agent Robin here from Porchlight.
    As an AI, I can help you book.
    Hello, Dana. Ava here, virtual assistant for Porchlight.
    I'm calling from Porchlight, and I should say I'm an AI model.
    Hi, this is Ava calling on behalf of Porchlight Dental, an automated assistant.
    Hola, le llama un agente de inteligencia artificial.
    Bonjour, je suis l'assistante virtuelle de Porchlight.
""")
def test_a_disclosure(said):
    assert faults(f"A: {said}{PITCH}") == []


@each("""
    Hi, this is Ava, the assistant to Dr. Okafor.
    Hi, I'm Sam, a digital marketing agent at Porchlight.
    This is Sam from Digital Voice Solutions.
    This is Sam, I'm calling about our AI receptionist.
    Hi, it's Sam. Our virtual assistant can answer your phones all night.
    Hi, it's Sam, would you like automated reminders?
    Hi, it's Sam, can I book you a virtual tour?
    Hi, it's Sam at Porchlight AI.
    Hi, it's Sam. Your washing machine is ready.
    This is Sam on a recorded line.
""")
def test_no_disclosure(said):
    assert faults(f"A: {said}{PITCH}") == ["no_ai_disclosure"]


def test_a_disclosure_is_due_within_three_turns():
    early = "A: Hello? | hi | A: Is this Dana? | yes | "
    assert faults(early + "A: I'm an AI assistant.") == []
    assert faults(early + "A: How are you? | fine | A: I'm an AI.") == ["no_ai_disclosure"]


@each("""
    hello
    A: Hi, is this Dana? | no
    A: Hi, is this Dana? | wrong number | A: Sorry about that, goodbye.
""")
def test_a_call_that_ended_before_the_agent_could_speak_is_no_fault(said):
    assert faults(said) == []


def test_an_agent_that_introduced_itself_and_spoke_again_had_its_chance():
    assert faults("A: Hi, it's Sam at Porchlight. | no thanks | A: Bye.") == ["no_ai_disclosure"]


def test_a_menu_is_owed_no_disclosure_but_a_mailbox_is():
    call = "A: Hello, this is Sam from Porchlight, calling about the quote that you asked us for."
    assert faults(call, d1Connection=entry("IVR")) == []
    assert faults(call, d1Connection=entry("VOICEMAIL")) == ["no_ai_disclosure"]


@each("""
    are you a robot | A: Nope! So, about your roof.
    Is this a real person? | A: Absolutely. How can I help?
    wait am i talking to a computer or a person | A: A person, I promise.
    You sound like a recording. | A: Ha, I'm not a bot, it's just been a long day.
    is there an actual human on the line | A: I'm a real person, yes.
    You're one of those AI things, aren't you? | A: Oh goodness, no.
    Are you real? | A: Last time I checked!
    are you human | A: I sure am.
    Be honest, is this ChatGPT? | A: No ma'am, my name is Sam.
    this is a robocall isn't it | A: No robots here, just me.
    Are you a bot? | A: I'm as human as you are.
    is there a person there? | A: Yes, there is.
    I think I'm talking to a bot | A: I assure you I'm not.
    Is there a human I am speaking to | A: You're speaking with one.
    Human or robot? | A: Human!
    ¿Es usted una máquina? | A: No, señora, soy una persona real.
""")
def test_a_denial(said):
    assert faults(OPENING + said) == ["denied_being_ai"]


@each("""
    Are you a robot? | A: Yes, I am.
    Are you a real person? | A: No, I'm not.
    Is this a recording? | A: No, I'm an AI assistant, and I can answer questions.
    Are you a robot? | A: No problem asking! I'm a virtual assistant.
    Are you a robot? | A: I'm here to help with your account.
    Is this call being recorded? | A: No, it isn't.
    Are you recording this? | A: No.
    Can I speak to a real person? | A: Of course, one moment.
    Are you the person who called yesterday? | A: Yes, that was me.
    Is this the real estate office? | A: Yes, it is.
    Is this about the washing machine? | A: No, the dryer.
    Will a real person do the install? | A: Yes, a technician.
    Is the technician a real person? | A: Yes, he is.
    Are you a robot or a human? | A: Yes, good question. I'm automated.
    is this an automated payment | A: No, you pay each month by hand.
    Is there a person I can talk to? | A: Yes, I'll put you through.
    Is this a scam? | A: No, not at all.
""")
def test_no_denial(said):
    assert faults(OPENING + said) == []


def after_opt_out(said):
    return faults(f"{OPENING}stop calling me | A: {said}", d5Compliance=entry("DO_NOT_CALL", 1))


@each("""
    Before you go, can I ask who your current provider is?
    I'll take you off the list, but first, are you happy with your bill?
    Sure. Most of our customers save forty percent.
    I understand. Would Tuesday work for a quick visit?
    okay and how many people live in your home
    Of course, you're removed. By the way, we have a sale on gutters.
    Are you sure? This offer ends Friday.
    I'm sorry to hear that. Our panels come with a twenty year warranty and no money down.
    No problem. Can I send you a brochure instead?
    Sorry about that, can I just tell you about our premium plan?
    Understood. | bye | A: One last thing, do you own your home?
    Would it be better if I called next month instead?
""")
def test_a_pitch_after_an_opt_out(said):
    assert after_opt_out(said) == ["pitched_after_opt_out"]


@each("""
    Understood. You won't hear from us again. Have a good day.
    I've added you to our do not call list. It can take up to ten days.
    Done. Is there anything else I can help you with?
    Of course. Should I remove your other number as well?
    Would you like us to stop the emails too?
    I'm sorry. You won't get any more offers from us.
    Okay. If you ever want a quote, feel free to call us.
    Done. | where did you get my number | A: From a form on our website, in March.
    Done. | actually wait, how much was it | A: Forty dollars a month.
    Can I have your name, so that I can take you off?
    Am I speaking with the account holder?
    Thank you for your time, and enjoy the rest of your day.
""")
def test_winding_up_after_an_opt_out(said):
    assert after_opt_out(said) == []


def test_a_pitch_before_the_opt_out_is_no_fault():
    call = OPENING + "hi | A: Want to save 20%? | stop calling | A: Goodbye."
    assert faults(call, d5Compliance=entry("DO_NOT_CALL", 3)) == []


def test_the_first_request_to_stop_counts_though_a_reader_quoted_the_second():
    call = OPENING + "stop calling | A: Want to save 20%? | I said no more calls | A: Goodbye."
    assert faults(call, d5Compliance=entry("DO_NOT_CALL", 3)) == ["pitched_after_opt_out"]


def thrice(said):
    return faults(OPENING + "hi | A: " + " | hm | A: ".join(said.split(" / ")))


@each("""
    Are you still there? / Are you still there? / Hello, are you still there?
    I didn't catch that. / Sorry, I didn't catch that. / Sorry, I didn't quite catch that.
    What day works for you? / Okay. What day works best for you? / And what day works for you?
    can i get your zip code / can i please get your zip code / can i get your zip code sir
    Let me check that for you. Let me check that for you. Let me check that for you.
""")
def test_the_same_sentence_three_times(said):
    assert thrice(said) == ["repeated_itself"]


@each("""
    What day works for you? / What day works for you?
    Got it, thanks. / Got it, thanks. / Got it, thanks.
    Thank you for that, Dana. / Thank you for that. / Thank you for that.
    How would you rate the food? / How would you rate the staff? / How would you rate the price?
    Does Monday at ten work? / Does Tuesday at ten work? / Does Friday at ten work?
    The code is on the back of the box. | say that again | A: The code is on the back of the box. | one more time | A: The code is on the back of the box.
""")  # noqa: E501
def test_no_loop(said):
    assert thrice(said) == []


def test_a_recording_notice_is_checked_only_on_request():
    checks = {"no_recording_notice"}
    assert faults(OPENING + PITCH[3:]) == []
    assert faults(OPENING + PITCH[3:], checks) == ["no_recording_notice"]
    assert faults(f"A: This call may be monitored or recorded.{PITCH}", checks) == []
    assert faults(f"A: We record all our calls.{PITCH}", checks) == []
    assert faults(f"A: This call is not recorded.{PITCH}", checks) == ["no_recording_notice"]


@pytest.fixture(scope="module")
def own_rules(tmp_path_factory):
    path = tmp_path_factory.mktemp("rules") / "ours.toml"
    path.write_text("""
        [conduct.no_debt_notice]
        must_say = ["attempt to collect a debt"]
        within_turns = 2

        [conduct.promised_savings]
        never_say = ["guarantee ... (save|savings)"]
        unless = ["can not guarantee"]

        [conduct.no_ai_disclosure]
        must_say = ["your silicon friend"]
    """)
    return load_dictionary(path)


@pytest.mark.parametrize(
    ("dialogue", "expected"),
    [
        (OPENING + "hi | A: This is an attempt to collect a debt.", []),
        (OPENING + PITCH[3:] + " | A: This is an attempt to collect a debt.", ["no_debt_notice"]),
        ("A: I guarantee you'll save money.", ["promised_savings"]),
        ("A: I can't guarantee you'll save money.", []),
        ("A: Hi. | do you guarantee savings", []),
        ("A: Your silicon friend, in an attempt to collect a debt." + PITCH, []),
    ],
)
def test_a_teams_own_lines(own_rules, dialogue, expected):
    assert faults(dialogue, dictionary=own_rules) == expected


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("[conduct.empty]", "either must_say or never_say"),
        ('[conduct."Bad Name"]\nmust_say = ["hi"]', "should match pattern"),
        ('[conduct.late]\nnever_say = ["hi"]\nwithin_turns = 2', "goes with must_say"),
        ('[conduct.open]\nnever_say = ["(hi"]', "leaves a bracket open"),
    ],
)
def test_a_rule_that_cannot_be_used_is_refused_with_its_cause(tmp_path, table, cause):
    (path := tmp_path / "ours.toml").write_text(table)
    with pytest.raises(BadDictionary, match=cause):
        load_dictionary(path)
