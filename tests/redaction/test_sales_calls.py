"""Invented outbound calls with every kind of personal data planted, model-written and -labelled.

The rules have been tuned to all but the last 60, so together they only guard against regressions.
"""

import json
import re
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest

from agents.redaction import redact_call
from agents.redaction.line import PLACEHOLDER
from schemas.providers import read_call

WORD = re.compile(r"[^\W_]+")


def removed_ranges(said, redacted):
    """The stretches of the original text that placeholders now stand for."""
    kept = PLACEHOLDER.split(redacted)[::3]
    found = re.fullmatch("(.+?)".join(map(re.escape, kept)), said)
    return [found.span(n) for n in range(1, len(kept))]


@pytest.fixture(scope="module")
def tally():
    tally = Counter()
    for row in Path(__file__).with_name("sales-calls.jsonl").read_text("utf-8").splitlines():
        record = json.loads(row)
        call = read_call(record)
        redacted = redact_call(call, received_at=datetime.now(UTC))
        for n, (said, turn) in enumerate(zip(call.turns, redacted.turns, strict=True)):
            starts = {word.start() for word in WORD.finditer(said.text)}
            gone = {
                i for start, end in removed_ranges(said.text, turn.text) for i in range(start, end)
            }
            other = set(starts)
            for span in (span for span in record["expected"]["pii"] if span["turn"] == n):
                inside = starts & set(range(span["start"], span["end"]))
                other -= inside
                tally.update(spans=1, removed=int(inside <= gone))
            tally.update(other=len(other), kept=len(other - gone))
    return tally


def test_planted_personal_data_is_removed(tally):
    assert tally["removed"] / tally["spans"] >= 0.98


def test_the_rest_of_the_call_is_kept(tally):
    assert tally["kept"] / tally["other"] >= 0.985
