"""Turns that come again are read once. No call may be changed by what was read before it."""

from pathlib import Path

from agents.dialing.callbacks import mentions
from agents.dialing.callbacks.words import PlainText
from agents.scripted import cached_by_text
from tests.dialing.measure_callbacks import given_the_turn, read_rows

ROWS = read_rows(Path(__file__).with_name("callback-times.jsonl"))


def test_a_short_text_is_read_once_and_a_long_one_is_not_kept():
    seen = []
    read = cached_by_text(seen.append)
    long = "word " * 100

    for text in ("Hello?", long, "Hello?", long):
        read(text)

    assert seen == ["Hello?", long, long]


def test_calls_get_the_same_times_in_any_order():
    forwards, backwards = given_the_turn(ROWS), given_the_turn(ROWS[::-1])

    assert forwards.given == backwards.given > 0
    assert forwards.wrong == backwards.wrong[::-1]


def test_the_joined_rules_fit_exactly_where_one_rule_does():
    texts = {PlainText(turn["text"]).text for row in ROWS for turn in row["turns"]}

    for text in texts:
        words = [n for n in range(len(text)) if n == 0 or text[n - 1] == " "]
        fitting = [n for n in words if any(form.match(text, n) for form, _ in mentions._RULES)]
        assert [start for start, _ in mentions._possible_starts(text)] == fitting, text
