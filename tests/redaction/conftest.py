import re
from datetime import UTC, datetime

import pytest

from agents.redaction import redact_call
from schemas.call import Call, Turn

NOW = datetime(2026, 12, 1, 17, 0, tzinfo=UTC)
SPAN = re.compile(r"<([A-Z_0-9]+) ([^>]*)>")


def _redact(*lines, variables=None, **fields):
    turns = [
        Turn(speaker="agent", text=line[3:])
        if line.startswith("A: ")
        else Turn(speaker="user", text=line)
        for line in lines
    ]
    call = Call(call_id="c1", provider="generic", turns=turns, variables=variables or {}, **fields)
    return redact_call(call, received_at=NOW)


@pytest.fixture(scope="session")
def redact():
    """Redacts a call. A line that starts "A: " is the agent's, and any other the callee's."""
    return _redact


@pytest.fixture(scope="session")
def check():
    """Checks a dialogue whose turns are parted by " | ".

    Words written as <NAME_1 dana> must become [NAME_1], and all the rest must stay as they are.
    """

    def check(dialogue, phone=None, **variables):
        lines = dialogue.split(" | ")
        said = [SPAN.sub(r"\2", line) for line in lines]
        redacted = _redact(*said, variables=variables, phone=phone)
        expected = [SPAN.sub(r"[\1]", line).removeprefix("A: ") for line in lines]
        assert [turn.text for turn in redacted.turns] == expected

    return check
