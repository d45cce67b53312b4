"""The long set: `python -m tests.faults [FAULT...]` prints the table in docs/faults.md."""

import os
import signal
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

from tests.faults import faults
from tests.faults.running import complaints, run_drill
from tests.support.kafka import ApacheKafka, KafkaCluster
from tests.support.small_disk import NoSmallDisk

CALLS = int(os.environ.get("DRILL_CALLS", 3000))
COLUMNS = {
    "Events": "events",
    "Lost": "lost",
    "Gauge off by": "gauge_off_by",
    "Conflicting events": "conflicting_events",
    "Reviews undone": "reviews_undone",
    "Not delivered": "undelivered",
    "Wrong checks": "wrong_checks",
    "503s": "refused",
    "Model answers": "model_requests",
    "Asked again, in flight at a kill": "asked_again_after_a_kill",
    "Asked again otherwise": "asked_again_needlessly",
    "Went on without the model": "model_failures",
    "Dead letters": "dead_letters",
}


def main(names):
    groups = [
        (faults.ON_KAFKA, ApacheKafka),
        (faults.ON_THREE_BROKERS, KafkaCluster),
        (faults.EMBEDDED, nullcontext),
    ]
    known = [fault.__name__ for group, _ in groups for fault in group]
    if not set(names) <= set(known):
        return f"Name no fault, for all of them, or some of these: {' '.join(known)}"
    print("|", " | ".join(["Fault", *COLUMNS, "Workers that exited"]), "|")
    print("|---" + "|--:" * (len(COLUMNS) + 1) + "|")
    passed = []
    for group, brokers in groups:
        if chosen := [fault for fault in group if fault.__name__ in (names or known)]:
            with tempfile.TemporaryDirectory() as scratch, brokers(Path(scratch, "kafka")) as kafka:
                passed += [run(fault, Path(scratch, fault.__name__), kafka) for fault in chosen]
    return not all(passed)


def run(fault, folder, kafka):
    try:
        audit, restarts = run_drill(fault, folder, CALLS, kafka)
    except NoSmallDisk as reason:
        print(f"{fault.__name__} was skipped: {reason}", file=sys.stderr)
        return True
    counts = [*(getattr(audit, name) for name in COLUMNS.values()), restarts]
    print(f"| {fault.__doc__} |", " | ".join(f"{n:,}" for n in counts), "|", flush=True)
    wrong = complaints(fault, audit)
    if restarts and fault in (faults.disk_full, faults.leader_killed):
        wrong["workers that exited"] = restarts
    if wrong:
        print(f"{fault.__name__} failed: {wrong}", file=sys.stderr)
    if wrong or restarts:
        for log in folder.glob("serve-*.log"):
            print(log.read_text()[-4000:], file=sys.stderr)
    return not wrong


# So that a stopped run still ends its servers and unmounts its disk.
signal.signal(signal.SIGTERM, signal.default_int_handler)
sys.exit(main(sys.argv[1:]))
