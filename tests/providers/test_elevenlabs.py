import pytest

from schemas.providers import read_call


def tool_turn(result_type):
    return {
        "role": "agent",
        "message": None,
        "tool_results": [{"result": {"result_type": result_type}}],
    }


def test_the_example_is_a_conversation_by_the_sdks_own_type(example):
    from elevenlabs.types import GetConversationResponseModel

    parsed = GetConversationResponseModel.model_validate(example("elevenlabs")["data"])
    # The SDK writes every field that it knows, most of them null.
    assert read_call(parsed.model_dump(mode="json")) == read_call(example("elevenlabs")["data"])


@pytest.mark.parametrize("kind", ["post_call_audio", "answering_machine_detection"])
def test_other_events_are_skipped(kind):
    assert read_call({"type": kind, "data": {"conversation_id": "conv_1"}}) is None


def test_a_bare_conversation_in_progress_is_skipped():
    assert read_call({"conversation_id": "conv_1", "status": "in-progress"}) is None


@pytest.mark.parametrize(
    ("reason", "reply", "ending"),
    [
        ("busy", {}, "busy"),
        ("no-answer", {}, "no_answer"),
        ("unknown", {"sip_status_code": 404}, "invalid_number"),
        ("unknown", {"SipResponseCode": "403"}, "blocked"),
        ("unknown", {"sip_status_code": 500}, "error"),
        ("Dana's line is down", {}, "error"),
    ],
)
def test_a_failed_dial_is_read_from_the_carriers_reply(reason, reply, ending):
    metadata = {"body": reply | {"To": "+14155550122"}}
    data = {"conversation_id": "conv_1", "failure_reason": reason, "metadata": metadata}
    call = read_call(
        {"type": "call_initiation_failure", "event_timestamp": 1796144400, "data": data}
    )
    assert (call.ending, call.phone, call.ended_at.year) == (ending, "+14155550122", 2026)
    assert "dana" not in call.end_reason.lower()


@pytest.mark.parametrize(
    ("result", "tools", "ending"),
    [
        ("voicemail", [], "voicemail"),
        ("no_answer", [], "no_answer"),
        ("failed", [], "error"),
        (None, [], "answered"),
        ("answered", ["voicemail_detection_success"], "voicemail"),
        ("answered", ["transfer_to_agent_success"], "answered"),
        ("answered", ["transfer_to_number_error"], "answered"),
        ("voicemail", ["transfer_to_number_twilio_success"], "transferred"),
    ],
)
def test_the_ending_comes_from_the_result_and_the_tools(example, result, tools, ending):
    body = example("elevenlabs")
    body["data"]["metadata"]["phone_call"]["call_result"] = result
    body["data"]["transcript"] += map(tool_turn, tools)
    call = read_call(body)
    assert (call.ending, len(call.turns)) == (ending, 5)


def test_keypad_digits_are_not_a_turn(example):
    body = example("elevenlabs")
    body["data"]["transcript"] = [{"role": "user", "message": "4821", "source_medium": "dtmf"}]
    assert read_call(body).turns == []


def test_inbound_and_web_calls_are_told_apart(example):
    body = example("elevenlabs")
    body["data"]["metadata"]["phone_call"]["direction"] = "inbound"
    assert (read_call(body).direction, read_call(body).phone) == ("inbound", "+14155550163")
    del body["data"]["metadata"]["phone_call"]
    assert (read_call(body).direction, read_call(body).phone) == ("outbound", "+14155550163")
    del body["data"]["conversation_initiation_client_data"]
    assert (read_call(body).direction, read_call(body).phone) == ("web", None)
