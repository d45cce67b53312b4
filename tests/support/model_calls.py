"""Redacted calls for the model step, and a model that needs no server."""

from datetime import UTC, datetime

from agents.model import Reply
from schemas.call import RedactedCall, Turn
from schemas.extraction import Usage

USAGE = Usage(prompt_tokens=900, completion_tokens=100, cost_usd=0.0002)
SPEAKERS = {"A": "agent", "U": "user", "T": "transfer_target"}

SALE = (
    "A: Hello, is this [CONTACT]? I'm calling from [BUSINESS] about your card processing fees.",
    "U: Speaking. Look, how do I know this isn't a scam? We get a lot of these.",
    "A: That's fair. About forty other dental offices in your county moved to us this year.",
    "U: Okay, um, what would it cost me to leave the people I'm with now?",
    "A: We cover the cancellation fee, and the first month is free. Could I book you a demo?",
    "U: Fine, book the demo. Call me Tuesday after 3, I'm with patients until then.",
)


def call(*lines, timed=True, summary=None):
    """Turns are ten seconds apart."""
    turns = [
        Turn(speaker=SPEAKERS[line[0]], text=line[3:], time=10.0 * n if timed else None)
        for n, line in enumerate(lines)
    ]
    return _redacted(turns, summary)


def long_call(minutes):
    """Talk without a pause, at a brisk 170 words a minute."""
    turns, words = [], 0
    while words < 170 * minutes:
        line = SALE[len(turns) % len(SALE)]
        turns.append(Turn(speaker=SPEAKERS[line[0]], text=line[3:], time=words * 60 / 170))
        words += len(line[3:].split())
    return _redacted(turns, " ".join(line[3:] for line in SALE))


def _redacted(turns, summary):
    return RedactedCall(
        call_id="call_1",
        provider="retell",
        received_at=datetime(2026, 12, 1, tzinfo=UTC),
        phone="+14155550122",
        keys={"lead_id": "L-77"},
        turns=turns,
        summary=summary,
    )


class Scripted:
    """Gives one reply to every prompt, and keeps the prompts."""

    name = "scripted"

    def __init__(self, text):
        self.text = text
        self.prompts = []

    async def ask(self, prompt):
        self.prompts.append(prompt)
        return Reply(self.text, USAGE)
