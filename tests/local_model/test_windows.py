import pytest

from agents.extraction.dialogue import load_dictionary
from agents.extraction.local.windows import CALLEE_WORDS, OVERLAP_WORDS
from agents.extraction.two_readers import MAX_WINDOWS, windows_of
from tests.support.dialogue import turns


def windows(dialogue):
    return windows_of(turns(dialogue), load_dictionary())


def test_a_window_has_the_agents_last_words_and_plain_words_for_placeholders():
    hello, answer = windows("U: Hello? A: Is this [NAME_2]? U: No, [NAME_2] is on [PHONE_1].")
    assert (hello.agent, hello.callee) == ("", "Hello?")
    assert (answer.agent, answer.callee) == ("Is this alex?", "No, alex is on 555.")
    assert (answer.turn, answer.quote) == (2, "No, [NAME_2] is on [PHONE_1].")


@pytest.mark.parametrize("length", [1, 12, 13, 44, 45, 76, 77, 500])
def test_any_short_sentence_of_a_long_turn_is_whole_in_some_window(length):
    words = [f"w{at}." for at in range(length)]
    quotes = [window.quote for window in windows("U: " + " ".join(words))]
    assert max(len(quote.split()) for quote in quotes) <= CALLEE_WORDS
    for start in range(length):
        assert any(" ".join(words[start : start + OVERLAP_WORDS]) in quote for quote in quotes)


def test_text_without_spaces_is_cut_too():
    assert len(windows("U: " + "\u4e0d" * 5000)) > 4


def test_a_call_past_the_limit_is_left_to_the_phrase_list():
    assert len(windows("A: Go on. U: Yes. " * MAX_WINDOWS)) == MAX_WINDOWS
    assert windows("A: Go on. U: Yes. " * (MAX_WINDOWS + 1)) == []
