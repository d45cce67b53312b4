import pytest

from schemas.base import BadRecord
from schemas.providers import read_call


def turns_of(transcript):
    call = read_call({"call_id": 7, "transcript": transcript})
    return [(turn.speaker, turn.text, turn.time) for turn in call.turns]


def test_an_id_and_a_transcript_make_a_call():
    call = read_call({"call_id": 7, "transcript": "Agent: Hello? User: Yes."})
    assert (call.call_id, call.provider, call.ending) == ("7", "generic", "answered")


def test_an_id_and_an_ending_make_a_call():
    assert read_call({"call_id": "c", "ending": "No answer"}).ending == "no_answer"


@pytest.mark.parametrize(
    "transcript",
    [
        "Agent: Hello? User: Wrong number.",
        "AGENT: Hello?\r\n\r\n  USER:Wrong number.\r\n",
        "AI: Hello? | Customer: Wrong number.",
        "System: Be kind.\nassistant: Hello?\nuser: Wrong number.",
    ],
)
def test_labels_are_read_as_people_write_them(transcript):
    assert turns_of(transcript) == [("agent", "Hello?", None), ("user", "Wrong number.", None)]


def test_a_time_before_a_label_is_the_turns():
    assert [time for *_, time in turns_of("[0:02] Agent: Hi.\n[1:01:05] User: Bye.")] == [2, 3665]


@pytest.mark.parametrize(
    "fields",
    [
        {"transcript": "Agent: Hello?\nDana: Stop calling.\nAgent: Sorry."},
        {"transcript": "Speaker 2: Stop calling.\nAgent: Sorry."},
        {"turns": [{"speaker": "costumer", "text": "Stop calling."}]},
        {"turns": [{"speaker": "user", "txt": "Stop calling."}]},
    ],
)
def test_a_callee_who_would_go_unheard_is_an_error(fields):
    with pytest.raises(BadRecord, match=next(iter(fields))) as refusal:
        read_call({"call_id": "c"} | fields)
    assert "Stop" not in str(refusal.value)
