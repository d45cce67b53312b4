"""From six dimensions to one headline."""

from collections.abc import Mapping
from typing import cast

from schemas.disposition import Dimension, Entry, Finding, Headline, Value

WATERFALL: tuple[Dimension, ...] = (
    "d5Compliance",
    "d6System",
    "d1Connection",
    "d2Party",
    "d4Outcome",
    "d3Interest",
)

# Any other value is its own headline, in lower case.
_HEADLINES: dict[Value, Headline | None] = {
    "PLATFORM_ERROR": "failed",
    "HUMAN": None,
    "DECISION_MAKER": None,
    "GATEKEEPER": None,
    "WRONG_PERSON": "wrong_number",
    "REASSIGNED": "wrong_number",
}


def headline_of(value: Value) -> Headline | None:
    return _HEADLINES.get(value, cast(Headline, value.lower()))


def walk(vector: Mapping[Dimension, Finding]) -> tuple[Headline, Dimension | None]:
    """The first headline down the waterfall, and the dimension that gave it."""
    for dimension in WATERFALL:
        if dimension in vector and (headline := headline_of(vector[dimension].value)):
            return headline, dimension
    return "needs_review", None


def with_default(
    vector: Mapping[Dimension, Entry], *, said_little: bool, picked_up: bool
) -> dict[Dimension, Entry]:
    """Settle the commonest calls of the day, which no step gives a headline and none doubts.

    A line that was `picked_up` in silence has no connection entry: nothing shows who was there.
    """
    filled = dict(vector)
    if walk(vector)[1] is None:
        if "d2Party" in vector and vector["d2Party"].value == "GATEKEEPER":
            filled["d3Interest"] = Entry(value="UNAVAILABLE", confidence=0.8, source="default")
        elif said_little and (picked_up or "d1Connection" in vector):
            filled["d3Interest"] = Entry(value="HUNG_UP", confidence=0.8, source="default")
    return filled
