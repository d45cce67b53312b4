"""Calling hours, caps and their exceptions."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st
from pydantic import ValidationError

from agents.dialing.check import check
from agents.dialing.history import History, PastCall
from schemas.numbers import Dial
from tests.support.calls import settings

EXAMPLE = Path(__file__).parents[2] / "examples/calling-exceptions.toml"
STATES = settings(calling_exceptions=EXAMPLE).calling_rules


def ask(phone, at, rules=STATES, attempts=(), **dial):
    calls = [PastCall(f"call_{n}", ended, "no_answer") for n, ended in enumerate(attempts)]
    at = datetime.fromisoformat(at) if isinstance(at, str) else at
    return check(phone, Dial(phone=phone, **dial), History(calls), rules, at)


@pytest.mark.parametrize(
    ("phone", "at", "not_before"),
    [
        ("+12125550100", "2026-12-01T08:00-05:00", None),
        ("+12125550100", "2026-12-01T20:59-05:00", None),
        ("+12125550100", "2026-12-01T21:00-05:00", "2026-12-02T08:00:00-05:00"),
        ("+12125550100", "2027-03-13T23:00-05:00", "2027-03-14T08:00:00-04:00"),  # Clocks go on.
        ("+13055550100", "2026-12-01T20:00-05:00", "2026-12-02T08:00:00-05:00"),  # Florida
        ("+12145550100", "2026-12-05T09:00-06:00", None),  # Texas, on a Saturday
        ("+12145550100", "2026-12-06T09:00-06:00", "2026-12-06T12:00:00-06:00"),
        ("+12085550100", "2026-12-01T08:30-07:00", "2026-12-01T08:00:00-08:00"),  # Two zones
        ("+12085550100", "2026-12-01T20:30-08:00", "2026-12-02T08:00:00-08:00"),
        ("+442079460123", "2026-12-01T07:00+00:00", "2026-12-01T08:00:00+00:00"),
    ],
)
def test_hours_are_the_callees(phone, at, not_before):
    answer = ask(phone, at)
    assert answer.reasons == (["quiet_hours"] if not_before else [])
    assert (answer.not_before and answer.not_before.isoformat()) == not_before


def test_a_given_zone_replaces_the_numbers_and_an_unknown_number_may_be_anywhere():
    assert not ask("+12125550100", "2026-12-01T09:00-05:00", timezone="America/Denver").allowed
    assert not ask("+19995550100", "2026-12-01T12:00-05:00").allowed
    assert ask("+19995550100", "2026-12-01T12:00-05:00", timezone="Eastern").allowed


def rules_from(folder, toml):
    (path := folder / "exceptions.toml").write_text(toml)
    return settings(calling_exceptions=path).calling_rules


def test_closed_days_and_a_days_own_cap(tmp_path):
    rules = rules_from(
        tmp_path,
        '[[exception]]\ndates = [2026-12-25]\nhours = "closed"\n'
        '[[exception]]\nprefixes = ["+1212"]\ndays = ["Saturday"]\ncaps = "1/7d"\n'
        '[[exception]]\nprefixes = ["+44"]\nhours = "closed"\n',
    )
    rung = [datetime(2026, 12, 23, 17, tzinfo=UTC)]
    christmas = "2026-12-25T12:00-05:00"
    assert ask("+12125550100", christmas, rules).not_before.day == 26
    assert ask("+12125550100", christmas, rules, rung).not_before.day == 27
    never = ask("+442079460123", christmas, rules)
    assert (never.reasons, never.not_before) == (["quiet_hours"], None)


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ('[[exception]]\nhours = "21:00-08:00"', "within one day"),
        ("[[exception]]\narea_code = [212]", "area_code"),
        ('[[exception]]\ncaps = "3 a day"', "3/24h"),
        ("[[exception]\n", "line 1"),
    ],
)
def test_a_mistake_in_the_file_is_refused_with_its_cause(tmp_path, toml, cause):
    with pytest.raises(ValidationError, match=cause):
        rules_from(tmp_path, toml)


@examples(max_examples=60, derandomize=True, deadline=None)
@given(
    phone=st.sampled_from(["+12125550100", "+12145550100", "+12085550100"]),
    minutes_ago=st.lists(st.integers(0, 8 * 1440), max_size=10),
    minute=st.integers(0, 7 * 1440),
)
def test_not_before_is_the_first_moment_that_is_allowed(phone, minutes_ago, minute):
    at = datetime(2026, 10, 28, tzinfo=UTC) + timedelta(minutes=minute)
    attempts = [at - timedelta(minutes=ago) for ago in minutes_ago]
    if not (answer := ask(phone, at, attempts=attempts)).allowed:
        free = answer.not_before.astimezone(UTC)
        assert ask(phone, free, attempts=attempts).allowed
        sooner = [free - timedelta(seconds=1), *(at + (free - at) * n / 8 for n in range(8))]
        assert not any(ask(phone, moment, attempts=attempts).allowed for moment in sooner)
