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

# Not yet right. Each is expected to fail, so one that is mended has to be taken off this list.
OPEN = {
    "fault-014",
    "fault-020",
    "fault-021",
    "fault-022",
    "fault-023",
    "fault-025",
    "fault-027",
    "fault-029",
}


def marked(case):
    still_open = case["call_id"] in OPEN
    marks = pytest.mark.xfail(still_open, reason=case["kind"], strict=True)
    return pytest.param(case, id=case["call_id"], marks=marks)


@pytest.mark.parametrize("case", [marked(case) for case in CASES])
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
