from collections import Counter
from typing import get_args

import pytest
from vapi.types.call_ended_reason import CallEndedReason

from schemas.providers import read_call


def report(example, **fields):
    body = example("vapi")
    body["message"] |= fields
    return body


def test_the_example_is_a_report_by_the_sdks_own_type(example):
    from vapi.core.pydantic_utilities import parse_obj_as
    from vapi.types import ServerMessageEndOfCallReport

    parsed = parse_obj_as(ServerMessageEndOfCallReport, example("vapi")["message"])
    call = read_call(example("vapi"))
    assert (call.call_id, call.phone) == (parsed.call.id, parsed.customer.number)
    assert (call.ended_at, call.summary) == (parsed.ended_at, parsed.analysis.summary)


def test_of_the_sdks_end_reasons_only_the_cancelled_and_the_scripted_prove_nothing(example):
    reasons = get_args(get_args(CallEndedReason)[0])
    body = example("vapi")
    calls = [read_call({"message": body["message"] | {"endedReason": r}}) for r in reasons]
    assert [call.end_reason for call in calls] == [reason.lower() for reason in reasons]
    unknown = [call.end_reason for call in calls if call.ending == "unknown"]
    assert all(any(sign in r for sign in ("hook-", "deleted", "canceled")) for r in unknown)
    # These two end a lead or a number's reputation, so no family of errors may slip into them.
    counts = Counter(call.ending for call in calls)
    assert counts["error"] > 400 and counts["invalid_number"] <= 2 and counts["blocked"] <= 4


@pytest.mark.parametrize(
    ("reason", "ending"),
    [
        ("customer-ended-call", "answered"),
        ("call.in-progress.error-transfer-failed", "answered"),
        ("assistant-forwarded-call", "transferred"),
        ("voicemail", "voicemail"),
        ("customer-busy", "busy"),
        ("call.in-progress.error-providerfault-outbound-sip-408-request-timeout", "no_answer"),
        ("sip-outbound-unallocated-number", "invalid_number"),
        ("call.in-progress.error-providerfault-outbound-sip-403-forbidden", "blocked"),
        ("twilio-failed-to-connect-call", "error"),
        ("pipeline-error-eleven-labs-blocked", "error"),
        ("a-new-reason", "unknown"),
    ],
)
def test_an_end_reason_is_grouped_by_what_it_proves(example, reason, ending):
    assert read_call(report(example, endedReason=reason)).ending == ending


@pytest.mark.parametrize("kind", ["status-update", "conversation-update", "tool-calls", "hang"])
def test_other_messages_are_skipped(example, kind):
    assert read_call(report(example, type=kind, status="ended")) is None


def test_the_last_status_of_a_call_that_never_connected_is_enough(example):
    call = example("vapi")["message"]["call"]
    status = {"type": "status-update", "status": "ended", "endedReason": "customer-busy"}
    read = read_call({"message": status | {"call": call}})
    assert (read.ending, read.phone, read.ended_at.minute) == ("busy", "+14155550163", 1)


def test_a_bare_call_in_progress_is_skipped(example):
    assert read_call(example("vapi")["message"]["call"]) is None


def test_the_prompt_and_the_keypad_are_not_turns(example):
    messages = [
        {"role": "system", "message": "If it is the wrong number, apologise."},
        {"role": "assistant", "message": "Your PIN?", "secondsFromStart": 1.25},
        {"role": "user", "message": "User's Keypad Entry: 4821"},
        {"role": "tool_call_result", "result": "ok"},
    ]
    turns = read_call(report(example, artifact={"messages": messages})).turns
    assert [(turn.speaker, turn.text, turn.time) for turn in turns] == [
        ("agent", "Your PIN?", 1.25)
    ]
    flat = "AI: Your PIN?\nUser: User's Keypad Entry: 4821\n"
    assert len(read_call(report(example, artifact={"transcript": flat})).turns) == 1


@pytest.mark.parametrize(
    ("evaluation", "successful"),
    [("true", True), (False, False), ("1", None), (1, None), (9, None), ("Excellent", None)],
)
def test_only_pass_or_fail_is_a_verdict(example, evaluation, successful):
    body = report(example, analysis={"successEvaluation": evaluation})
    assert read_call(body).successful is successful


def test_the_customers_name_is_known_to_redaction(example):
    body = report(example, customer={"name": "Ida Voss"})
    del body["message"]["call"]["assistantOverrides"]
    assert read_call(body).variables["contact_name"] == "Ida Voss"


@pytest.mark.parametrize(
    ("kind", "direction"), [("inboundPhoneCall", "inbound"), ("webCall", "web")]
)
def test_inbound_and_web_calls_are_told_apart(example, kind, direction):
    body = example("vapi")
    body["message"]["call"]["type"] = kind
    assert read_call(body).direction == direction


def test_a_transfer_into_a_mailbox_is_still_a_transfer(example):
    body = report(example, endedReason="voicemail")
    body["message"]["artifact"]["transfers"] = [{"destination": {"number": "+14155550199"}}]
    assert read_call(body).ending == "transferred"
