"""The right answers that stand beside a call in a labelled file."""

from typing import Literal

from pydantic import StrictBool

from schemas.base import Contract
from schemas.disposition import Headline, Party

Who = Literal[Party, "UNKNOWN"]


class Expected(Contract):
    """Each is optional, and a call is scored only on those that it has."""

    d2: Who | None = None
    machine: StrictBool | None = None
    do_not_call: StrictBool | None = None
    headline: Headline | None = None


class Labels(Contract):
    expected: Expected = Expected()
    tags: list[str] = []
