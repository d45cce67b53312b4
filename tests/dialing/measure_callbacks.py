"""Scores callback times on labelled calls: python -m tests.dialing.measure_callbacks FILE"""

import asyncio
import json
import sys
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from aftercall import decide
from agents.dialing.callbacks import schedule_callback
from agents.redaction import redact_call
from schemas.providers import read_call


@dataclass
class Score:
    calls: int = 0
    given: int = 0
    given_rightly: int = 0
    wrong: list[str] = field(default_factory=list)

    def add(self, row, callback):
        moment = callback and callback.not_before
        earliest, latest = (row["expected"][end] for end in ("earliest", "latest"))
        if moment and earliest:
            right = datetime.fromisoformat(earliest) <= moment <= datetime.fromisoformat(latest)
        else:
            right = not moment and not earliest
        self.calls += 1
        self.given += bool(moment)
        self.given_rightly += bool(moment) and right
        if not right:
            self.wrong.append(row["call_id"])

    def __str__(self):
        return (
            f"{self.calls - len(self.wrong)} of {self.calls} resolved rightly; "
            f"{self.given_rightly} of {self.given} times given are right; wrong: {self.wrong}"
        )


def read_rows(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def end_to_end(rows):
    """As a user gets it: a callback that no reader finds may have no time."""
    records = {record.call_id: record for record in asyncio.run(decide(rows))}
    score = Score()
    for row in rows:
        score.add(row, records[row["call_id"]].callback)
    return score


def given_the_turn(rows):
    """The times alone, as if a reader had found the callback in the callee's first turn."""
    score = Score()
    for row in rows:
        call = redact_call(read_call(row), received_at=datetime.now(UTC))
        first = next(n for n, turn in enumerate(call.turns) if turn.speaker == "user")
        score.add(row, schedule_callback(call, evidence=[first]))
    return score


if __name__ == "__main__":
    labelled = read_rows(sys.argv[1])
    print("End to end:", end_to_end(labelled))
    print("Given the turn:", given_the_turn(labelled))
