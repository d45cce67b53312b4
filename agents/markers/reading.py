"""Markers from a source that makes mistakes, read so that one bad part costs only itself."""

from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from schemas.markers import MAX_DESCRIPTION_CHARS, MAX_OUTCOME_REASONING_CHARS, Auxiliary, Marker

_MARKER: TypeAdapter[Marker] = TypeAdapter(Marker)
_TEXT_LIMITS = {
    "description": MAX_DESCRIPTION_CHARS,
    "target_constraint": MAX_DESCRIPTION_CHARS,
    "cause": MAX_DESCRIPTION_CHARS,
    "outcome_reasoning": MAX_OUTCOME_REASONING_CHARS,
}


def read_marker(fields: Mapping[str, Any]) -> Marker:
    """Raises ValidationError. Text that is merely too long is shortened."""
    return _MARKER.validate_python(clipped(fields))


def read_auxiliary(fields: Mapping[str, Any]) -> tuple[Auxiliary, list[str]]:
    """The auxiliary metrics among `fields`, and the names of those that were wrong."""
    given = clipped({name: fields.get(name) for name in Auxiliary.model_fields})
    try:
        return Auxiliary.model_validate(given), []
    except ValidationError as error:
        wrong = [str(fault["loc"][0]) for fault in error.errors()]
    return Auxiliary.model_validate(given | dict.fromkeys(wrong)), wrong


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def clipped(fields: Mapping[str, Any]) -> dict[str, Any]:
    return dict(fields) | {
        name: clip(text, limit)
        for name, limit in _TEXT_LIMITS.items()
        if isinstance(text := fields.get(name), str)
    }
