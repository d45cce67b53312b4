"""Markers that were made elsewhere: `aftercall markers`."""

from collections.abc import Iterator
from itertools import islice

from aftercall.files import JsonRecords
from agents.markers.importing import read_import, redacted
from agents.redaction import redact_text
from schemas.base import BadRecord
from schemas.markers import Aggregate, ImportedMarkers
from schemas.messages import MarkersImported
from schemas.providers.fields import Json
from streams.modes import open_backend
from streams.settings import PipelineSettings

_BATCH = 200
_COMPUTED = {"markers", "aggregate", "behavior_summary"}


def read_markers(files: JsonRecords) -> Iterator[tuple[Json, ImportedMarkers]]:
    """Each line, with the computed fields added to those that it came with, and its markers."""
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
        yield line, imported


async def store_markers(settings: PipelineSettings, calls: Iterator[ImportedMarkers]) -> int:
    count = 0
    async with open_backend(settings, create=True) as backend:
        while batch := list(islice(calls, _BATCH)):
            await backend.submit(
                [MarkersImported(imported=redacted(each, redact_text)) for each in batch]
            )
            count += len(batch)
    return count
