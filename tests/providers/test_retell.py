from datetime import UTC, datetime
from typing import get_args

import pytest
from retell.types import PhoneCallResponse

from schemas.base import BadRecord
from schemas.providers import read_call
from tests.support.calls import retell


def said(call):
    return [(turn.speaker, turn.text) for turn in call.turns]


def test_the_example_is_a_call_by_the_sdks_own_type(example):
    PhoneCallResponse.model_validate(example("retell")["call"])


def test_every_end_reason_in_the_sdk_has_an_ending():
    literal, _ = get_args(PhoneCallResponse.model_fields["disconnection_reason"].annotation)
    calls = {reason: read_call(retell(disconnection_reason=reason)) for reason in get_args(literal)}
    assert len(calls) >= 39
    assert [reason for reason, call in calls.items() if call.ending == "unknown"] == []
    assert all(call.end_reason == reason for reason, call in calls.items())


@pytest.mark.parametrize(
    ("reason", "status", "ending"),
    [
        ("user_requested_dnc", "ended", "opt_out"),
        ("user_requested_callback", "ended", "callback"),
        ("transfer_bridged", "ended", "transferred"),
        ("transfer_cancelled", "ended", "answered"),
        ("ivr_reached", "ended", "ivr"),
        ("user_declined", "not_connected", "no_answer"),
        ("user_hangup", "not_connected", "no_answer"),
        ("dial_busy", "not_connected", "busy"),
        ("invalid_destination", "not_connected", "invalid_number"),
        ("marked_as_spam", "not_connected", "blocked"),
        ("dial_failed", "not_connected", "error"),
        ("a_new_reason", "ended", "unknown"),
        ("a_new_reason", "error", "error"),
    ],
)
def test_an_end_reason_is_grouped_by_what_it_proves(reason, status, ending):
    call = read_call(retell(disconnection_reason=reason, call_status=status))
    assert (call.ending, call.end_reason) == (ending, reason)


@pytest.mark.parametrize("reason", ["Dana hung up", "whitlock", "busy_4155550122", "d@example.com"])
def test_an_end_reason_that_is_not_a_code_is_dropped(reason):
    assert read_call(retell(disconnection_reason=reason)).end_reason is None


def test_only_call_ended_waits_for_more():
    assert not read_call(retell(event="call_ended")).final
    assert read_call(retell(event="call_analyzed")).final
    assert read_call(retell()["call"]).final


@pytest.mark.parametrize(
    "record",
    [
        retell(event="call_started"),
        retell(event="transcript_updated"),
        retell(event="transfer_ended"),
        {"event": "chat_analyzed", "chat": {"chat_id": "chat_1"}},
        {"event": "call_inbound", "call_inbound": {"from_number": "+14155550122"}},
        {"call_id": "call_1", "call_status": "ongoing"},
    ],
)
def test_what_is_not_a_finished_call_is_skipped(record):
    assert read_call(record) is None


def test_only_the_callees_and_the_agents_words_are_turns():
    log = [
        {"role": "agent", "content": "Your PIN?", "words": [{"start": 0.5}]},
        {"role": "dtmf", "digit": "7"},
        {"role": "tool_call_invocation", "name": "check", "arguments": '{"pin": 7}'},
        {"role": "tool_call_result", "content": "wrong number"},
        {"role": "node_transition", "new_node_name": "End"},
        {"role": "injected", "content": "Do not call them Dana.", "time_sec": 2},
        {"role": "a_new_role", "node_id": 4},
        None,
        {"role": "user", "content": None, "words": None},
        {"role": "transfer_target", "content": "Sales.", "words": [{"start": 9}]},
    ]
    call = read_call(retell(transcript_object=None, transcript_with_tool_calls=log))
    assert said(call) == [("agent", "Your PIN?"), ("user", ""), ("transfer_target", "Sales.")]
    assert [turn.time for turn in call.turns] == [0.5, None, 9]


def test_a_text_sent_during_the_call_is_the_callees_turn():
    body = retell("A: Hello?")
    sms = {"role": "sms", "content": "STOP calling me", "time_sec": 4.5}
    body["call"]["transcript_with_tool_calls"] = [*body["call"]["transcript_object"], sms]
    last = read_call(body).turns[-1]
    assert (last.speaker, last.text, last.time) == ("user", "STOP calling me", 4.5)


@pytest.mark.parametrize("objects", [None, [], 7])
def test_the_flat_transcript_stands_in_for_the_others(objects):
    flat = "Agent: Hello?\nUser: Ask my agent: he decides.\nAnd he's out.\nUser: \n"
    assert said(read_call(retell(transcript_object=objects, transcript=flat))) == [
        ("agent", "Hello?"),
        ("user", "Ask my agent: he decides.\nAnd he's out."),
        ("user", ""),
    ]


def test_scrubbed_copies_are_read_where_they_are_all_there_is():
    call = read_call(
        retell(
            transcript_object=None,
            scrubbed_transcript_with_tool_calls=[{"role": "user", "content": "[person name 1]."}],
            scrubbed_call_analysis={"call_successful": True},
        )
    )
    assert (said(call), call.successful) == ([("user", "[NAME_1].")], True)


def test_a_missing_transcript_is_told_from_silence():
    assert read_call(retell(transcript_object=None)).transcript_missing
    assert not read_call(retell(transcript_object=[])).transcript_missing


@pytest.mark.parametrize(
    "fields",
    [
        {"disconnection_reason": "call_transfer"},
        {"disconnection_reason": "voicemail_reached", "transfer_end_timestamp": 1796144400000},
        {"disconnection_reason": "user_hangup", "transfer_destination": "+14155550199"},
    ],
)
def test_a_transfer_into_a_mailbox_is_still_a_transfer(fields):
    call = read_call(retell("U: Put me through.", analysis={"in_voicemail": True}, **fields))
    assert (call.ending, call.in_voicemail) == ("transferred", None)


def test_the_phone_is_the_far_end():
    numbers = {"from_number": "+14155550111", "to_number": "+14155550122"}
    assert read_call(retell(**numbers)).phone == "+14155550122"
    assert read_call(retell(direction="inbound", **numbers)).phone == "+14155550111"
    web = read_call(retell(call_type="web_call", direction=None))
    assert (web.direction, web.phone) == ("web", None)


def test_variables_keep_every_name_and_metadata_comes_first():
    call = read_call(
        retell(
            agent_id="agent_4",
            metadata={"crm": {"lead_id": 77, "owner": {"name": "Ann"}}, "name": "Bo", "x": None},
            retell_llm_dynamic_variables={"name": "Cy", "staff": ["Di", "Ed"]},
        )
    )
    assert call.variables == {
        "agent_id": "agent_4",
        "lead_id": "77",
        "name": "Bo",
        "dynamic_name": "Cy",
        "owner_name": "Ann",
        "staff_1": "Di",
        "staff_2": "Ed",
    }


@pytest.mark.parametrize(
    ("flag", "mode"), [(True, "rehearsal"), ("true", "rehearsal"), (False, "real"), ("no", "real")]
)
def test_metadata_marks_a_rehearsal(flag, mode):
    assert read_call(retell(metadata={"rehearsal": flag})).mode == mode


def test_nothing_said_on_a_call_makes_it_a_rehearsal():
    heard = {"rehearsal": True}
    body = retell(collected_dynamic_variables=heard, analysis={"custom_analysis_data": heard})
    assert read_call(body).mode == "real"


@pytest.mark.parametrize("end", [0, -1, 10**30, float("nan"), "soon", [], True])
def test_an_absurd_end_time_falls_back_on_the_start_and_the_duration(end):
    call = read_call(retell(start_timestamp=1796144400000, duration_ms=1500, end_timestamp=end))
    assert call.ended_at == datetime(2026, 12, 1, 17, 0, 1, 500_000, tzinfo=UTC)


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"event": "call_ended"}, "call: should be an object"),
        (retell(call_id=None), "call.call_id: is missing"),
        (retell(call_id=["x"]), "call.call_id: should be text"),
        (retell(call_id="a\nb"), "call.call_id: should be at most 200 printable"),
        (retell(transcript_object={"role": "user"}), "transcript_object: should be a list"),
        (retell(transcript_object=["Stop calling."]), "transcript_object: each turn should be"),
        (retell(transcript="Stop calling."), "transcript: each turn should begin with"),
        ({"items": [], "has_more": False}, "a list of calls"),
        ({"hello": "world"}, "not a call from"),
        ([], "should be a JSON object"),
    ],
)
def test_a_wrong_shape_is_refused_by_the_name_of_its_field(record, cause):
    with pytest.raises(BadRecord, match=cause):
        read_call(record)
