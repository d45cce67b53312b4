"""The rules were tuned to both sets, so these only guard against regressions."""

from pathlib import Path

import pytest

from tests.dialing.measure_callbacks import given_the_turn, read_rows


@pytest.mark.parametrize("name", ["callback-times.jsonl", "callback-times-2.jsonl"])
def test_the_labelled_times_are_resolved(name):
    score = given_the_turn(read_rows(Path(__file__).with_name(name)))
    assert len(score.wrong) <= 1, score
