import pytest

from agents.extraction.dialogue import listen, load_dictionary
from tests.support.dialogue import ASK, PITCH, hear, turns, values


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        ("Not interested, thanks.", {"NOT_INTERESTED"}),
        ("No thanks, we're all set.", {"NOT_INTERESTED"}),
        ("Sounds interesting, how much is it?", {"INTERESTED"}),
        ("I'm driving, I can't talk.", {"UNAVAILABLE"}),
        ("I'm busy, call me back tomorrow.", {"UNAVAILABLE", "CALLBACK"}),
        ("Okay, sign me up.", {"INTERESTED", "SUCCESS"}),
        ("Not interested. A: It's free. U: Oh. Book me in for Monday.", {"INTERESTED", "SUCCESS"}),
        ("Call me later. A: Or a demo? U: Sure, let's do Tuesday.", {"INTERESTED", "SUCCESS"}),
        ("Hm. A: Shall I book you a demo on Friday? U: Yes.", {"INTERESTED", "SUCCESS"}),
        ("Not now. A: How about a demo Friday at two? U: That works.", {"INTERESTED", "SUCCESS"}),
        ("Call me Friday. Actually, I'm not interested.", {"NOT_INTERESTED"}),
        ("Don't sign me up for anything.", set()),
        ("I'll call you back.", set()),
    ],
)
def test_the_last_word_on_the_offer_stands(reply, found):
    assert values(PITCH + reply) - {"DECISION_MAKER"} == found


@pytest.mark.parametrize(
    ("offer", "outcome"),
    [
        ("I could show you a demo on Thursday.", "SUCCESS"),
        ("Would a demo help? U: Maybe. A: How is Thursday?", "SUCCESS"),
        ("Can I call you back this week?", "CALLBACK"),
    ],
)
def test_a_time_that_works_books_whatever_was_on_offer(offer, outcome):
    dialogue = f"{PITCH}Go on. A: {offer} U: All right, Thursday at ten works. Text my cell."
    assert values(dialogue) & {"SUCCESS", "CALLBACK"} == {outcome}


@pytest.mark.parametrize(
    ("dialogue", "when", "other_number"),
    [
        (PITCH + "Call me back tomorrow after three.", "tomorrow after three", False),
        (PITCH + "Don't call before noon. Try me around two.", "around two", False),
        (PITCH + "Can you call back?", None, False),
        (PITCH + "Call back. A: When suits? U: Friday morning.", "Friday morning", False),
        (PITCH + "Call my cell, it's [PHONE_1].", None, True),
        (ASK + "She's back at three.", "at three", False),
        (ASK + "He left at noon. He'll be back on Monday.", "on Monday", False),
    ],
)
def test_a_callback_holds_the_callees_own_words(dialogue, when, other_number):
    callback = hear(dialogue).callback
    assert "CALLBACK" in values(dialogue)
    assert (callback.when, callback.other_number) == (when, other_number)


@pytest.mark.parametrize(
    ("dialogue", "little"),
    [
        ("A: Hello?", True),
        ("U: Hello? A: Hi, I'm calling about fees. U: Who is this?", True),
        (PITCH + "Okay, go ahead.", True),
        (PITCH + "Maybe, I'm not sure.", False),
        (
            PITCH + "The weather has been odd and deliveries keep turning up at strange hours.",
            False,
        ),
        (ASK + "Lady, I drive a forklift in Tulsa.", False),
    ],
)
def test_next_to_nothing_is_told_from_words_we_do_not_know(dialogue, little):
    assert hear(dialogue).said_little is little


@pytest.mark.parametrize(
    ("reply", "little"),
    [
        ("Head chef and bottle washer.", True),
        ("Head chef, and I'm fed up.", False),
        ("Head chef, but I'm not sure.", False),
    ],
)
def test_an_introduction_excuses_unknown_words_but_not_an_objection_or_a_doubt(reply, little):
    said = turns(ASK + reply)
    assert not listen(said, load_dictionary()).said_little
    assert listen(said, load_dictionary(), introductions={len(said) - 1}).said_little is little
