import pytest

from schemas.providers import read_call


@pytest.mark.parametrize(
    ("fields", "ending"),
    [
        ({"answered_by": "unknown"}, "answered"),
        ({"answered_by": "voicemail"}, "voicemail"),
        ({"answered_by": "voicemail", "transferred_to": "+14155550199"}, "transferred"),
        ({"status": "no-answer"}, "no_answer"),
        ({"status": "canceled"}, "unknown"),
        ({"status": "failed", "error_message": "The number you dialed is busy."}, "busy"),
        ({"status": "failed", "error_message": "The number is not in service"}, "invalid_number"),
        ({"status": "failed", "error_message": "Invalid 'from' number"}, "error"),
        ({"status": "failed", "error_message": "Pathway not found"}, "error"),
        ({"disposition_tag": "DO_NOT_CONTACT"}, "opt_out"),
    ],
)
def test_the_ending_is_pieced_together(example, fields, ending):
    call = read_call(example("bland") | fields)
    assert (call.ending, call.end_reason) == (ending, fields.get("status", "completed"))


def test_call_length_is_in_minutes_and_end_at_is_not_the_end(example):
    call = read_call(example("bland") | {"corrected_duration": None, "call_length": 1.5})
    assert (call.duration_s, call.ended_at.isoformat()) == (90, "2026-12-15T17:03:30+00:00")


def test_an_inbound_calls_phone_is_the_callers(example):
    assert read_call(example("bland") | {"inbound": True}).phone == "+14155550100"


def test_the_concatenated_transcript_gives_the_same_words(example):
    listed, flat = read_call(example("bland")), read_call(example("bland") | {"transcripts": None})
    assert flat.turns == [turn.model_copy(update={"time": None}) for turn in listed.turns]


@pytest.mark.parametrize(
    "record",
    [
        {"call_id": "c", "event_type": "citations", "citations": []},
        {"call_id": "c", "category": "call", "message": "Call connected", "log_level": "info"},
        {"call_id": "c", "queue_status": "started", "transcripts": []},
    ],
)
def test_later_and_mid_call_events_are_skipped(record):
    assert read_call(record) is None
