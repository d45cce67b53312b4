"""Small payloads that once gave a wrong answer, each with the right one.

They are invented, model-written and model-labelled. In `expected`, a field lists its acceptable
values, one that ends in `_not` lists wrong ones, and `keeps` and `removes` list words of the
redacted turns.
"""

import json
from pathlib import Path

import pytest

import aftercall

CASES = [
    json.loads(line) for line in Path(__file__).with_name("faults.jsonl").read_text().splitlines()
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["call_id"])
async def test_a_known_fault_gives_the_right_answer(case):
    [record] = await aftercall.decide([case["payload"]])
    said = " ".join(turn.text for turn in record.turns)
    for field, values in case["expected"].items():
        if field == "keeps":
            assert all(words in said for words in values)
        elif field == "removes":
            assert not any(words in said for words in values)
        elif field.endswith("_not"):
            assert getattr(record, field.removesuffix("_not")) not in values
        else:
            assert getattr(record, field) in values
