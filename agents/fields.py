"""A team's own fields: reading their file, and checking each value against its type."""

import math
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from agents.markers.reading import clip
from schemas.base import BadRecord
from schemas.call import Call
from schemas.fields import MAX_FIELDS, MAX_TEXT_CHARS, Answer, CustomField, FieldValue

CustomFields = Mapping[str, CustomField]
Redact = Callable[[str], str]

# A name becomes a column in exports, so it must need no quoting in SQL.
_Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
_FILE: TypeAdapter[CustomFields] = TypeAdapter(
    Annotated[dict[_Name, CustomField], Field(max_length=MAX_FIELDS)]
)
_YES_OR_NO = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_NUMBER = re.compile(r"[$€£]?\s*(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)\s*%?")
_NO_ANSWER = {"", "unknown", "n/a", "null"}


def load_fields(path: Path | None) -> CustomFields:
    """Raises ValueError, naming the file and the fault."""
    if path is None:
        return {}
    try:
        return _FILE.validate_python(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        raise ValueError(f"{path}: {BadRecord.from_validation(error)}") from None
    except (OSError, ValueError) as error:
        raise ValueError(f"{path}: not a readable TOML file: {error}") from None


def typed(field: CustomField, given: object, redact: Redact) -> Answer | None:
    """What a provider or a model gave, as the field's type. None if it does not fit."""
    if not isinstance(given, Answer | int):
        return None
    text = " ".join(str(given).split())
    match field.type:
        case "yes_no":
            return _YES_OR_NO.get(text.casefold())
        case "choice":
            return next((c for c in field.choices if c.casefold() == text.casefold()), None)
        case "number":
            written = _NUMBER.fullmatch(text)
            number = float(written[1].replace(",", "")) if written else math.nan
            return number if math.isfinite(number) else None
        case "text":
            # Cut after redaction, since half of a phone number might not be recognised.
            return None if text.casefold() in _NO_ANSWER else clip(redact(text), MAX_TEXT_CHARS)


def from_analysis(fields: CustomFields, call: Call, redact: Redact) -> dict[str, FieldValue]:
    source = f"{call.provider}_analysis"
    return {
        name: FieldValue(type=field.type, value=value, source=source)
        for name, field in fields.items()
        if (value := typed(field, call.analysis.get(field.from_analysis or ""), redact)) is not None
    }


def without_words(values: Mapping[str, FieldValue]) -> dict[str, FieldValue]:
    """What outlasts the transcript: every value but free text, and no quote."""
    return {
        name: value.model_copy(update={"evidence": []})
        for name, value in values.items()
        if value.type != "text"
    }
