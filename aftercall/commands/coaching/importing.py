"""`aftercall markers`."""

import asyncio
import json
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from aftercall.files import JsonRecords
from agents.markers.importing import read_import, redacted
from schemas.base import BadRecord
from schemas.markers import Aggregate, ImportedMarkers

_BATCH = 200
_COMPUTED = {"markers", "aggregate", "behavior_summary"}


def import_markers(paths: list[Path], *, store: bool) -> int:
    """Returns the exit status."""
    files = JsonRecords(paths)
    calls = _printed(files)
    count = asyncio.run(_store(calls)) if store else sum(1 for _ in calls)
    print(f"Calls {'imported' if store else 'read'}: {count}", file=sys.stderr)
    return 1 if files.faults else 0


def _printed(files: JsonRecords) -> Iterator[ImportedMarkers]:
    """Each line goes out with all the fields that it came with."""
    for where, line in files:
        try:
            imported, faults = read_import(line)
        except BadRecord as error:
            files.report(where, error)
            continue
        for fault in faults:
            files.report(where, fault)
        if isinstance(imported.aggregate, Aggregate):
            line |= imported.model_dump(mode="json", include=_COMPUTED)
        print(json.dumps(line, separators=(",", ":")))
        yield imported


async def _store(calls: Iterator[ImportedMarkers]) -> int:
    # Printing alone should need neither settings nor a store.
    from aftercall.settings import load_settings
    from agents.redaction import redact_text
    from schemas.messages import MarkersImported
    from streams.backend import open_backend

    count = 0
    async with open_backend(load_settings()) as backend:
        while batch := list(islice(calls, _BATCH)):
            await backend.submit(
                [MarkersImported(imported=redacted(each, redact_text)) for each in batch]
            )
            count += len(batch)
    return count
