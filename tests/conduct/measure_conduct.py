"""Scores conduct on labelled calls: python -m tests.conduct.measure_conduct FILE"""

import asyncio
import json
import sys
from pathlib import Path

from aftercall import decide


def faults_in(path):
    """The faults that were found and those that are labelled, as (call id, name) pairs."""
    rows = [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]
    records = asyncio.run(decide(rows))
    found = {(record.call_id, fault.name) for record in records for fault in record.conduct}
    return found, {(row["call_id"], name) for row in rows for name in row["expected"]["conduct"]}


if __name__ == "__main__":
    found, labelled = faults_in(sys.argv[1])
    right = len(found & labelled)
    print(f"Precision {right} of {len(found)}; recall {right} of {len(labelled)}")
    print("False:", sorted(found - labelled))
    print("Missed:", sorted(labelled - found))
