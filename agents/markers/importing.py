"""Markers made elsewhere, one call a line."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError

from agents.markers.profile import build_profile
from agents.markers.reading import clipped, read_auxiliary, read_marker
from schemas.base import BadRecord
from schemas.markers import ImportedMarkers, Marker, MarkerProfile

# Every constraint is tried against every strategy.
MAX_IMPORTED_MARKERS = 500

_PROSE = ("description", "target_constraint", "cause", "outcome_reasoning")


def read_import(line: Mapping[str, Any]) -> tuple[ImportedMarkers, list[str]]:
    """The call's profile, and what was wrong with the parts left out of it.

    Raises BadRecord where the line as a whole is of no use.
    """
    claimed = line.get("markers")
    if not isinstance(claimed, list):
        raise BadRecord("markers: a list is required")
    if len(claimed) > MAX_IMPORTED_MARKERS:
        raise BadRecord(f"markers: more than {MAX_IMPORTED_MARKERS} in one call")
    facts = _validated(_mapping(line.get("keys")) | dict(line) | dict(MarkerProfile()))
    if is_version_2(line):
        untouched = {name: line[name] for name in MarkerProfile.model_fields if name in line}
        return _validated(dict(facts) | untouched), []

    markers, faults = _read_markers(claimed)
    if claimed and not markers:
        raise BadRecord(f"no marker could be read; {faults[0]}")
    # Our own output keeps the auxiliary metrics in the aggregate, and can be read again.
    auxiliary, wrong = read_auxiliary(_mapping(line.get("aggregate")) | dict(line))
    faults += [f"{name}: not a valid value" for name in wrong]
    return facts.model_copy(update=dict(build_profile(markers, auxiliary, facts.outcome))), faults


def is_version_2(line: Mapping[str, Any]) -> bool:
    markers = [_mapping(marker) for marker in line["markers"]]
    old = any("signalType" in marker for marker in markers)
    new = any("type" in marker and "signalType" not in marker for marker in markers)
    if old and new:
        raise BadRecord("markers: versions 2 and 3 in one call")
    aggregate = _mapping(line.get("aggregate"))
    return old or (not new and bool(aggregate) and aggregate.get("schemaVersion") != 3)


def redacted(imported: ImportedMarkers, redact: Callable[[str], str]) -> ImportedMarkers:
    """Text from another system has not been through our redaction. Version 2 stays untouched."""

    def safe(value: Marker | ImportedMarkers) -> dict[str, Any]:
        prose = {name: text for name in _PROSE if (text := getattr(value, name, None))}
        return clipped({name: redact(text) for name, text in prose.items()})

    markers = [m if isinstance(m, dict) else m.model_copy(update=safe(m)) for m in imported.markers]
    return imported.model_copy(update={"markers": markers, **safe(imported)})


def _read_markers(claimed: list[Any]) -> tuple[list[Marker], list[str]]:
    markers: dict[int, Marker] = {}
    faults = []
    for index, fields in enumerate(claimed):
        try:
            markers[index] = read_marker(_mapping(fields))
        except ValidationError as error:
            # Pydantic's own words for an unknown type would quote it.
            located = error.errors()[0]["loc"]
            cause = BadRecord.from_validation(error) if located else "type: missing or unknown"
            faults.append(f"markers.{index}: {cause}")
    # One marker that cannot be placed must not take the order away from the rest.
    untimed = [index for index, marker in markers.items() if marker.time is None]
    if len(untimed) < len(markers) and any(marker.turn is None for marker in markers.values()):
        for index in untimed:
            del markers[index]
            faults.append(f"markers.{index}: time: missing, though other markers have one")
    return list(markers.values()), faults


def _validated(fields: dict[str, Any]) -> ImportedMarkers:
    try:
        return ImportedMarkers.model_validate(fields)
    except ValidationError as error:
        raise BadRecord.from_validation(error) from None


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
