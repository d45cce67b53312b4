"""Opt-outs that are not plain speech, and the numbers that they belong to, in every shape."""

import pytest

import aftercall
from schemas.providers import ReaderOptions, read_call
from tests.support.calls import retell

PHONE = "+14155550122"
OFFER = "To be taken off our calling list, press nine."


def retell_call(lines, analysis):
    roles = {"A": "agent", "U": "user", "S": "sms", "?": "usr"}
    log = []
    for who, said in lines:
        keys = [{"role": "dtmf", "digit": key} for key in said]
        log += keys if who == "K" else [{"role": roles[who], "content": said}]
    spoken = [entry for entry in log if entry["role"] not in ("dtmf", "sms")]
    return retell(
        to_number=PHONE,
        transcript_object=spoken,
        transcript_with_tool_calls=log,
        analysis={"custom_analysis_data": analysis},
    )


def vapi_call(lines, analysis):
    roles = {"A": "bot", "U": "user", "K": "user", "?": "caller"}
    messages = [
        {"role": roles[who], "message": f"User's Keypad Entry: {said}" if who == "K" else said}
        for who, said in lines
    ]
    outputs = {f"id-{n}": {"name": k, "result": v} for n, (k, v) in enumerate(analysis.items())}
    return {
        "id": "c",
        "endedReason": "customer-ended-call",
        "customer": {"number": PHONE},
        "artifact": {"messages": messages, "structuredOutputs": outputs},
    }


def elevenlabs_call(lines, analysis):
    roles, media = {"A": "agent", "?": "caller"}, {"K": "dtmf", "S": "text"}
    return {
        "conversation_id": "c",
        "status": "done",
        "metadata": {"phone_call": {"external_number": PHONE}},
        "transcript": [
            {"role": roles.get(who, "user"), "message": said, "source_medium": media.get(who)}
            for who, said in lines
        ],
        "analysis": {"data_collection_results": {k: {"value": v} for k, v in analysis.items()}},
    }


def as_text(lines, between="\n"):
    labels = {"A": "Agent", "U": "User", "K": "DTMF", "S": "SMS", "?": "Caller"}
    return between.join(f"{labels[who]}: {said}" for who, said in lines)


def bland_call(lines, analysis):
    call = {"c_id": "c", "status": "completed", "to": PHONE, "analysis": analysis}
    return call | {"concatenated_transcript": as_text(lines)}


def generic_call(lines, analysis):
    return {"id": "c", "phone": PHONE, "transcript": as_text(lines, " "), "analysis": analysis}


SHAPES = [retell_call, vapi_call, elevenlabs_call, bland_call, generic_call]
every_shape = pytest.mark.parametrize("shape", SHAPES)


def signal(shape, *lines, analysis=None, **options):
    body = shape([(line[0], line[3:]) for line in lines], analysis or {})
    return read_call(body, options=ReaderOptions(**options)).opt_out_signal


async def record(shape, *lines, analysis=None):
    [found] = await aftercall.decide([shape([(x[0], x[3:]) for x in lines], analysis or {})])
    return found


@every_shape
async def test_the_key_suppresses_and_is_not_kept(shape):
    found = await record(shape, f"A: {OFFER}", "K: 9")
    assert (found.next_action, found.source, found.needs_review) == ("suppress", "keypad", False)
    assert [turn.text for turn in found.turns] == [OFFER]


@pytest.mark.parametrize(
    ("offer", "opts_out", "does_not"),
    [
        ("Press 1 to speak to someone, or press 9 to be removed.", "9", "1"),
        ("Press one for sales or two to opt out.", "2", "1"),
        ("To book, press 1, to stop these calls, press 2, for billing, press 3.", "2", "3"),
        ("to unsubscribe press eight to hear more press one", "8", "1"),
        ("Press 1 to book, or to be added to our do-not-call list, press 7 now.", "7", "1"),
        ("If you'd rather we didn't call again, just hit the star key.", "*", "1"),
        ("Don't want to hear from us any more? Then please dial 3.", "3", "1"),
        ("Press 5 at any time and we won't ring you again.", "5", "1"),
        ("You can have us remove your number by pressing pound.", "#", "1"),
        ("Press 2 if you no longer wish to receive these calls.", "22", "1"),
        ("Press 1 to stay on the line. Press 9 to be taken off.", "9#", "1"),
        ("Pressing nine will remove you from our list.", "9", "1"),
        ("Press nine or say 'remove me' to be taken off the list.", "9", "1"),
        ("Press star 9 to be removed.", "*9", "1"),
        ("Para no recibir más llamadas, oprima el nueve.", "9", "1"),
    ],
)
def test_only_the_key_that_was_offered_opts_out(offer, opts_out, does_not):
    assert signal(retell_call, f"A: {offer}", f"K: {opts_out}") == "keypad"
    assert signal(retell_call, f"A: {offer}", f"K: {does_not}") is None


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ((f"A: {OFFER}", "U: Hello?", "A: It's about your fees.", "K: 9"), "keypad"),
        (("K: 9", f"A: {OFFER}"), "keypad"),
        (("A: Hello.", "K: 9", "A: You have been removed from our list."), "keypad"),
        ((f"A: {OFFER}", "K: 19"), "unclear_key"),
        (("A: Press 4 to stop.", "K: 4"), "unclear_key"),
        ((f"A: {OFFER}", "U: Go on.", "A: Please enter your ZIP code.", "K: 99501"), None),
        ((f"A: {OFFER}", "U: Go on.", "A: For nine o'clock, press 9.", "K: 9"), None),
        (("A: Press 1 to book, or say stop to be removed.", "K: 1"), None),
        (("A: Press 1 to opt out of call recording.", "K: 1"), None),
        (("A: If you do not want to be removed, press 1.", "K: 1"), None),
        (("A: Press 6 to make this our last call.", "K: 6"), "unclear_key"),
        (("A: To stop missing customer calls, press 1.", "K: 1"), None),
        (("A: Press 3 to end this call.", "K: 3"), None),
    ],
)
def test_a_key_means_what_the_agent_last_said_it_does(lines, expected):
    assert signal(retell_call, *lines) == expected


async def test_a_masked_key_after_the_offer_goes_to_a_reviewer():
    found = await record(elevenlabs_call, f"A: {OFFER}", "K: <REDACTED>")
    assert found.review_reasons == ["possible_opt_out"]


@pytest.mark.parametrize("shape", [retell_call, elevenlabs_call, generic_call])
@pytest.mark.parametrize(
    "word", ["STOP", "Quit.", " end ", "REVOKE!", "opt-out", "Opt out", "cancel", "Unsubscribe"]
)
def test_one_word_opts_out_by_text_and_not_in_speech(shape, word):
    assert signal(shape, "A: Hello?", f"S: {word}") == "text_reply"
    assert signal(shape, "A: Hello?", f"U: {word}") is None
    assert signal(shape, "A: Hello?", f"S: {word} by at the weekend") is None


@pytest.mark.parametrize("word", ["Quit.", "End.", "Cancel.", "Revoke."])
async def test_spoken_those_words_do_not_suppress(word):
    assert (await record(retell_call, "A: Hello?", f"U: {word}")).next_action != "suppress"


THREAD = [{"role": "agent", "content": "Free on Friday?"}, {"role": "user", "content": "End"}]


@pytest.mark.parametrize(
    "body",
    [
        {
            "event": "chat_ended",
            "chat": {
                "chat_id": "c",
                "chat_type": "sms_chat",
                "message_with_tool_calls": THREAD,
                "retell_llm_dynamic_variables": {"user_number": PHONE},
            },
        },
        {
            "message": {
                "type": "session.updated",
                "session": {"id": "c", "customer": {"number": PHONE}, "messages": THREAD},
            }
        },
        {
            "conversation_id": "c",
            "status": "done",
            "metadata": {"sms": {"direction": "outbound", "sms_user_phone_number": PHONE}},
            "transcript": [{"role": "user", "message": "End"}],
        },
        {
            "conversation_id": "c",
            "metadata": {"text_only": True, "whatsapp": {"whatsapp_user_id": PHONE[1:]}},
            "transcript": [{"role": "user", "message": "End"}],
        },
        {"call_id": "c", "phone": PHONE, "channel": "sms", "turns": THREAD},
    ],
)
async def test_a_text_thread_has_its_number_and_its_stop(body):
    [found] = await aftercall.decide([body])
    assert (found.phone, found.next_action, found.source) == (PHONE, "suppress", "text_reply")


@every_shape
@pytest.mark.parametrize(
    ("analysis", "opts_out"),
    [
        ({"do_not_call": True}, True),
        ({"DNC": "Yes"}, True),
        ({"userOptedOut": "true"}, True),
        ({"Opt-Out Requested": 1}, True),
        ({"compliance": {"dnc_requested": {"value": True}}}, True),
        ({"call_outcome": "DO_NOT_CALL"}, True),
        ({"do_not_call": False, "opt_out": "", "dnc": 0, "unsubscribe": None}, False),
        ({"dnc": "no", "opt_out_offered": True, "sms_preference": "opt out"}, False),
    ],
)
def test_the_customers_own_analysis_opts_out(shape, analysis, opts_out):
    found = signal(shape, "A: Hello?", "U: Hm.", analysis=analysis)
    assert found == ("analysis" if opts_out else None)


@pytest.mark.parametrize(
    ("analysis", "opts_out"),
    [({"No More": "yes"}, True), ({"verdict": "Remove"}, True), ({"verdict": "yes"}, False)],
)
async def test_a_setting_names_other_fields(monkeypatch, analysis, opts_out):
    assert signal(retell_call, "U: Hm.", analysis=analysis) is None
    monkeypatch.setenv("AFTERCALL_OPT_OUT_FIELDS", "no_more, verdict=remove")
    found = await record(retell_call, "U: Hm.", analysis=analysis)
    assert (found.next_action == "suppress") == opts_out


@every_shape
async def test_words_under_an_unknown_label_are_heard_and_shown_to_a_reviewer(shape):
    opening = ("A: Hello?", "U: Yes?", "A: It's about your fees.")
    found = await record(shape, *opening, "?: Never call me again.", "A: Sorry.")
    assert (found.next_action, found.review_reasons) == ("suppress", ["unknown_speaker"])
    assert [turn.speaker_guessed for turn in found.turns] == [False] * 3 + [True, False]
    assert "unknown_speaker" in (await record(shape, *opening, "?: Hm.")).review_reasons


@pytest.mark.parametrize(
    "label", ["Speaker 2:", "SPEAKER_01: ", "[0:12] Mrs. Dana Voss:", "  other party :", "Usuário:"]
)
def test_a_label_of_any_form_starts_a_turn(label):
    transcript = f"User: Yes?\nAgent: We open at 10:30.\nSee https://a.test\n{label}Never again."
    turns = read_call({"id": 1, "transcript": transcript}).turns
    assert [turn.speaker for turn in turns] == ["user", "agent", "user"]
    assert turns[-1].text == "Never again."


@pytest.mark.parametrize(
    ("transcript", "guessed"),
    [
        ("Stop calling me!\nAgent: Sorry?\nUser: Bye.", ["Stop calling me!"]),
        ("Call transcript, 1 December\nAgent: Hello?\nUser: Bye.", []),
        ("- User: Yes?\n- Agent: Hello.\n- Caller: Never again.", ["Never again."]),
        ("[9:00:01.5] User: Yes? [9:00:02.5] Agent: Hi [9:00:04.5] Caller: Never.", ["Never."]),
    ],
)
def test_no_speech_in_a_text_is_dropped(transcript, guessed):
    turns = read_call({"id": 1, "transcript": transcript}).turns
    assert [turn.text for turn in turns if turn.speaker_guessed] == guessed


@pytest.mark.parametrize("written", [None, "anonymous", "020 7946 0958", "555-0122"])
async def test_an_opt_out_with_no_readable_number_waits_for_a_person(written):
    [found] = await aftercall.decide([retell("U: Stop calling me.", to_number=written)])
    assert (found.next_action, found.review_status) == ("suppress", "queued")
    assert found.review_reasons == ["opt_out_without_number"]


async def test_the_region_makes_a_national_number_readable(monkeypatch):
    monkeypatch.setenv("AFTERCALL_REGION", "gb")
    [found] = await aftercall.decide([retell("U: Stop calling me.", to_number="020 7946 0958")])
    assert (found.phone, found.needs_review) == ("+442079460958", False)
