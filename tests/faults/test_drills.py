"""The short set of drills. `python -m tests.faults` runs them all, with more calls."""

import pytest

from tests.faults import faults, webhooks
from tests.faults.running import complaints, run_drill


@pytest.mark.parametrize(
    "fault", [faults.kills, faults.redis_loses_writes, faults.poison, faults.duplicates]
)
def test_no_call_is_lost_on_kafka(fault, kafka, tmp_path):
    audit, _ = run_drill(fault, tmp_path, 1000, kafka)
    assert complaints(fault, audit) == {}


def test_the_audit_catches_a_loss(kafka, tmp_path):
    audit, _ = run_drill(faults.control, tmp_path, 1000, kafka)
    assert audit.lost > 0


@pytest.mark.parametrize("fault", [faults.embedded_kills, faults.embedded_kills_with_store])
def test_no_call_is_lost_embedded(fault, tmp_path):
    audit, _ = run_drill(fault, tmp_path, 500)
    assert complaints(fault, audit) == {}


def test_every_last_revision_reaches_a_receiver_that_was_down_and_flaky(tmp_path):
    """On Kafka, the drills above check delivery through kills and a Redis that loses writes."""
    audit, delivery = webhooks.run(tmp_path, 200)
    assert (audit.broken, delivery.bad_signatures, delivery.last_revisions_missing) == ({}, 0, 0)
    assert delivery.failed_requests
