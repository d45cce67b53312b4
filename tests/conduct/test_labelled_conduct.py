"""The checks were tuned to both sets, so these only guard against regressions."""

from pathlib import Path

import pytest

from tests.conduct.measure_conduct import faults_in


@pytest.mark.parametrize("name", ["conduct.jsonl", "conduct-2.jsonl"])
def test_the_labelled_faults_are_found(name):
    found, labelled = faults_in(Path(__file__).with_name(name))
    right = len(found & labelled)
    assert right / len(found) >= 0.95, found - labelled
    assert right / len(labelled) >= 0.95, labelled - found
