"""The long set: `python -m tests.faults [FAULT...]` prints the table in docs/faults.md."""

import sys
import tempfile
from pathlib import Path

from tests.faults import faults
from tests.faults.running import complaints, run_drill
from tests.support.kafka import ApacheKafka

CALLS = 3000
COLUMNS = {
    "Events": "events",
    "Lost": "lost",
    "Gauge off by": "gauge_off_by",
    "Conflicting events": "conflicting_events",
    "Reviews undone": "reviews_undone",
    "Model answers": "model_requests",
    "Asked again, in flight at a kill": "asked_again_after_a_kill",
    "Asked again otherwise": "asked_again_needlessly",
    "Went on without the model": "model_failures",
    "Dead letters": "dead_letters",
}


def main(names):
    chosen = [getattr(faults, name) for name in names] or faults.ON_KAFKA + faults.EMBEDDED
    print("|", " | ".join(["Fault", *COLUMNS, "Workers that exited"]), "|")
    print("|---" + "|--:" * (len(COLUMNS) + 1) + "|")
    failed = False
    with tempfile.TemporaryDirectory() as scratch, ApacheKafka(Path(scratch, "kafka")) as kafka:
        for fault in chosen:
            folder = Path(scratch, fault.__name__)
            audit, restarts = run_drill(fault, folder, CALLS, kafka)
            counts = [*(getattr(audit, name) for name in COLUMNS.values()), restarts]
            print(f"| {fault.__doc__} |", " | ".join(f"{n:,}" for n in counts), "|", flush=True)
            if wrong := complaints(fault, audit):
                failed = True
                print(f"{fault.__name__} failed: {wrong}", file=sys.stderr)
            if wrong or restarts:
                for log in folder.glob("serve-*.log"):
                    print(log.read_text()[-4000:], file=sys.stderr)
    return failed


sys.exit(main(sys.argv[1:]))
