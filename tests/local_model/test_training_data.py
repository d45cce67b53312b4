"""The parts of training that need no PyTorch."""

import json
from pathlib import Path

import pytest

from tests.support.calls import REFUSAL, retell
from training.calls import BadCalls, read_labelled
from training.examples import examples_of

CALLS = Path(__file__).parents[2] / "training" / "calls"


def test_a_tagged_turn_teaches_every_label_and_is_redacted(tmp_path):
    file = tmp_path / "calls.txt"
    file.write_text("= en outbound\nA: Hello?\nC: Never ring 415 555 0122 again {opt_out}\n")
    [[example]] = map(list, map(examples_of, read_labelled(file)))
    assert [label for label, true in example.targets.items() if true] == ["opt_out"]
    assert example.targets["attorney"] is False
    assert "0122" not in example.windows[0].callee


def test_a_reviewed_call_teaches_only_what_its_review_proves(tmp_path):
    expected = {"d2": "DECISION_MAKER", "do_not_call": False, "headline": "not_interested"}
    file = tmp_path / "reviewed.jsonl"
    file.write_text(json.dumps(retell(*REFUSAL) | {"expected": expected}))
    [[example]] = map(list, map(examples_of, read_labelled(file)))
    assert len(example.windows) == 2
    assert example.targets["not_interested"] and not example.targets["opt_out"]
    assert "interested" not in example.targets and "attorney" not in example.targets


def test_a_mistake_in_a_file_is_named_with_its_line(tmp_path):
    (tmp_path / "calls.txt").write_text("= en outbound\nC: Hello {optout}\n")
    with pytest.raises(BadCalls, match=r"calls\.txt:2: .* optout"):
        read_labelled(tmp_path)
