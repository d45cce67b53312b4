"""What every contract shares."""

from pydantic import BaseModel, ConfigDict, ValidationError


class Contract(BaseModel):
    """An immutable value. Unknown fields are ignored, so that an older reader takes newer data."""

    # Inputs are transcripts, and the text of an error ends up in logs.
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, allow_inf_nan=False)


class BadRecord(ValueError):
    """Input that no retry can mend. The message names the cause and never quotes the input."""

    @classmethod
    def from_validation(cls, error: ValidationError) -> "BadRecord":
        first = error.errors(include_input=False, include_url=False)[0]
        field = ".".join(str(part) for part in first["loc"])
        return cls(f"{field}: {first['msg']}" if field else first["msg"])
