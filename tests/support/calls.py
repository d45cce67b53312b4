"""Calls for tests, written as dialogue: "A: Hello?" is the agent, "U: Hi." the callee."""

from datetime import UTC, datetime

from aftercall.settings import Settings
from schemas.providers import read_call
from streams.steps import Steps

NOW = datetime(2026, 12, 1, 17, 0, tzinfo=UTC)
ROLES = {"A": "agent", "U": "user", "T": "transfer_target"}

WRONG_NUMBER = ("A: Am I speaking with the owner?", "U: You've got the wrong number.")
OPT_OUT = ("A: Hi, I'm calling about your card fees.", "U: Take me off your list.")
REFUSAL = ("A: Is this the owner?", "U: Speaking.", "A: About fees.", "U: I'm not interested.")
# Nothing in it settles anything without a model.
UNCLEAR = (
    "A: Hi, I'm calling about your card fees.",
    "U: Well, the weather has been odd and the deliveries keep turning up at strange hours.",
)


def retell(*lines, call_id="call_1", event="call_analyzed", ended=NOW, analysis=None, **fields):
    """A Retell webhook body. Other keywords become fields of its call."""
    end_ms = int(ended.timestamp() * 1000)
    call = {
        "call_id": call_id,
        "call_type": "phone_call",
        "direction": "outbound",
        "call_status": "ended",
        "disconnection_reason": "user_hangup",
        "start_timestamp": end_ms - 20_000,
        "end_timestamp": end_ms,
        "transcript_object": [
            {
                "role": ROLES[line[0]],
                "content": line[3:],
                "words": [{"word": line[3:], "start": 3.0 * n, "end": 3.0 * n + 2}],
            }
            for n, line in enumerate(lines)
        ],
        **fields,
    }
    if analysis is not None:
        call["call_analysis"] = analysis
    return {"event": event, "call": call}


def settings(**values):
    """Settings that ignore any `.env` file."""
    return Settings(_env_file=None, **values)


def redacted(body, received_at=NOW):
    return Steps(settings()).redact(read_call(body), received_at)


async def decide(body, model=None, **values):
    """One webhook body through redaction, extraction and resolution: a `Resolved`."""
    steps = Steps(settings(**values), model)
    return await steps.decide(steps.redact(read_call(body), NOW))


def long_call(call_id):
    """Two hours of talk with word timings: about 3 MB."""
    said = "we went over the fees again and what the new terminals would mean for the shop"
    talk = said.split()
    body = retell(*(f"{'AU'[n % 2]}: {said}" for n in range(2400)), call_id=call_id)
    for n, turn in enumerate(body["call"]["transcript_object"]):
        turn["words"] = [{"word": word, "start": 3.0 * n, "end": 3.0 * n + 1} for word in talk]
    body["call"]["transcript_with_tool_calls"] = body["call"]["transcript_object"]
    return body
