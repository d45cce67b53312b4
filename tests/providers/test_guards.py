"""Limits, and what no input may do: raise anything but `BadRecord`, or poison a later stage."""

import json
from typing import get_args

import orjson
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from schemas.base import BadRecord
from schemas.call import Call, Provider
from schemas.providers import limits, read_body, read_call
from tests.support.calls import retell

seeded = settings(
    derandomize=True,
    max_examples=120,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
any_text = st.text(st.characters(exclude_categories=()), max_size=12)
awkward = st.sampled_from(
    ["\ud83d", "nan", "1e999", "0001-01-01T00:00:00+23:00", "9999-12-31", "User: \udc00", 10**400]
)
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | any_text | awkward,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(any_text, inner, max_size=3),
    max_leaves=4,
)


def places(value):
    """Every (container, key) in a payload, but for the word timings after a turn's first."""
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from places(inner[:1] if key == "words" else inner)


def read_or_refuse(read, *args):
    try:
        call = read(*args)
    except BadRecord as error:
        return str(error).encode()
    assert call is None or Call.model_validate_json(call.model_dump_json()) == call
    return call


def test_a_two_hour_call_goes_through():
    words = [{"word": "something ", "start": 1234.567891, "end": 1234.789123}] * 12
    turns = [{"role": "user", "content": "something " * 12, "words": words}] * 2000
    body = orjson.dumps(retell(transcript_object=turns, transcript_with_tool_calls=turns))
    assert len(body) > 3_000_000
    assert len(read_body(body).turns) == 2000


def with_turns(count, text=""):
    return orjson.dumps(retell(transcript_object=[{"role": "user", "content": text}] * count))


def nested(depth):
    return b'{"call_id":"c","turns":[],"x":' + b"[" * (depth - 1) + b"1" + b"]" * (depth - 1) + b"}"


@pytest.mark.parametrize(
    ("body_of", "limit", "cause"),
    [
        (lambda size: with_turns(1).ljust(size), limits.MAX_BODY_BYTES, "16 MB"),
        (with_turns, limits.MAX_TURNS, "20,000 turns"),
        (
            lambda n: orjson.dumps(retell(transcript="User: a\n" * n)),
            limits.MAX_TURNS,
            "20,000 turns",
        ),
        (lambda size: with_turns(1, "a" * size), limits.MAX_TEXT_CHARS, "1,000,000 characters"),
        (nested, limits.MAX_NESTING, "254 levels"),
    ],
)
def test_each_limit_admits_its_own_size_and_refuses_one_more(body_of, limit, cause):
    assert read_body(body_of(limit))
    with pytest.raises(BadRecord, match=cause):
        read_body(body_of(limit + 1))


@pytest.mark.parametrize("depth", [1_100, 5_000, 100_000])
def test_nesting_too_deep_for_the_parser_is_refused_the_same_way(depth):
    with pytest.raises(BadRecord, match="254 levels"):
        read_body(nested(depth))


@pytest.mark.parametrize(
    ("opening", "closing"),
    [(b'{"}":', b"}"), (b'["]",', b"]"), (b'["\\"]",', b"]"), (b"[{},", b"]"), (b"[", b",[]]")],
)
def test_brackets_in_strings_and_neighbours_hide_no_nesting(opening, closing):
    def body_of(depth):
        return b'{"call_id":"c","turns":[],"x":' + opening * depth + b"[1]" + closing * depth + b"}"

    assert read_body(body_of(limits.MAX_NESTING - 2))
    with pytest.raises(BadRecord, match="254 levels"):
        read_body(body_of(limits.MAX_NESTING - 1))


def test_a_flood_of_variables_costs_neither_the_call_nor_its_keys():
    metadata = {
        "history": {f"k{n}": "v" for n in range(5000)},
        "lead_id": "L-1",
        "note": "a" * 5000,
    }
    variables = read_call(retell(metadata=metadata)).variables
    assert (len(variables), variables["lead_id"]) == (limits.MAX_VARIABLES, "L-1")
    assert "note" not in variables


def test_half_an_emoji_and_a_nan_do_not_cost_the_call():
    body = json.dumps(retell("U: Stop calling \ud83d", duration_ms=float("nan"))).encode()
    call = read_body(body)
    assert (call.turns[0].text, call.duration_s) == ("Stop calling ?", 20)


@pytest.mark.parametrize(
    ("body", "cause"),
    [(b"", "not valid JSON"), (b'{"a": "Dana', "not valid JSON"), (b'"Dana \xe9"', "not UTF-8")],
)
def test_a_body_that_is_not_json_is_refused_without_being_quoted(body, cause):
    with pytest.raises(BadRecord, match=cause) as refusal:
        read_body(body)
    assert "Dana" not in str(refusal.value)
    assert refusal.value.__cause__ is None


@pytest.mark.parametrize("provider", get_args(Provider))
@seeded
@given(data=st.data())
def test_any_value_in_any_field_gives_a_sound_call_or_a_refusal(example, provider, data):
    record = example(provider)
    fields = list(places(record))
    for index in data.draw(st.lists(st.integers(0, len(fields) - 1), min_size=1, max_size=4)):
        container, key = fields[index]
        container[key] = data.draw(any_json)
    read_or_refuse(read_call, record, provider)
    read_or_refuse(read_body, json.dumps(record).encode())


@pytest.mark.parametrize("provider", get_args(Provider))
@pytest.mark.parametrize("odd", [None, [], {}, [[1]], {"a": {}}, "\ud83d", float("inf"), -1, True])
def test_only_the_id_the_envelope_and_the_turns_can_cost_a_call(example, provider, odd):
    vital = {"call", "message", "data", "type", "event", "id", "call_id", "conversation_id"}
    turns = {"turns", "transcript", "transcripts", "transcript_object", "messages"}
    vital |= turns | {"content", "text", "speaker", "report", "job_id", "chat_history", "items"}
    record = example(provider)
    for container, key in list(places(record)):
        kept, container[key] = container[key], odd
        outcome = read_or_refuse(read_call, record, provider)
        assert isinstance(outcome, Call) or key in vital or isinstance(key, int), key
        container[key] = kept


@seeded
@given(body=st.binary(max_size=60) | any_json.map(lambda value: json.dumps(value).encode()))
def test_any_bytes_give_a_sound_call_or_a_refusal(body):
    for provider in (None, *get_args(Provider)):
        read_or_refuse(read_body, body, provider)
