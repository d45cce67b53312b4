"""A team's own fields: how one is declared, and what a call has for it."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from schemas.base import Contract
from schemas.disposition import Evidence

MAX_FIELDS = 20
MAX_TEXT_CHARS = 100

FieldType = Literal["yes_no", "choice", "number", "text"]
Answer = bool | float | str


class CustomField(Contract, extra="forbid"):
    type: FieldType
    # What the hosted model is asked. Without it, only the provider fills the field.
    question: str | None = Field(default=None, min_length=1, max_length=300)
    # Its name in the provider's own analysis.
    from_analysis: str | None = Field(default=None, min_length=1)
    choices: tuple[Annotated[str, Field(min_length=1, max_length=MAX_TEXT_CHARS)], ...] = Field(
        default=(), max_length=50
    )

    @model_validator(mode="after")
    def _can_be_filled(self) -> Self:
        if not (self.question or self.from_analysis):
            raise ValueError("give a `question`, a `from_analysis` or both")
        if (self.type == "choice") != bool(self.choices):
            raise ValueError("a field has `choices` if, and only if, its type is `choice`")
        return self


class FieldValue(Contract):
    type: FieldType
    value: Answer
    source: str = Field(description="`<provider>_analysis` or `llm`.")
    evidence: list[Evidence] = Field(
        default_factory=list, description="The callee's words, where the source is `llm`."
    )
