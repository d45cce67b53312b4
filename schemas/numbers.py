"""Asking whether a number may be rung, and the do-not-call list."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Literal, get_args

from pydantic import AwareDatetime, Field, PlainValidator, StringConstraints

from schemas.base import BadRecord, Contract
from schemas.disposition import Headline
from schemas.messages import Message

Reason = Literal[
    "opted_out",
    "listed",
    "wrong_number",
    "invalid_number",
    "not_interested",
    "in_review",
    "flagged",
    "callback_later",
    "too_many_attempts",
    "quiet_hours",
    "unreadable_number",
    "behind",
]
REASONS: tuple[Reason, ...] = get_args(Reason)

Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=255)]
Remark = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


def read_moment(text: object) -> datetime:
    """ISO 8601 with an offset, or a bare date, which means its start in UTC."""
    # A plus that was not escaped in a query arrives as a space.
    written = re.sub(r"(?<=\d)(T[\d:.]+) (?=\d\d(:?\d\d)?$)", r"\1+", str(text).strip())
    with suppress(ValueError):
        moment = datetime.fromisoformat(written)
        moment = moment.replace(tzinfo=UTC) if len(written) <= len("2027-01-08") else moment
        if moment.tzinfo and 1970 < moment.year < 3000:
            return moment
    raise BadRecord("write a time with its offset, such as 2027-01-08T09:00:00-08:00")


Moment = Annotated[datetime, PlainValidator(read_moment)]


class Dial(Contract, coerce_numbers_to_str=True, extra="forbid", str_strip_whitespace=True):
    """A call that a dialer means to make."""

    phone: str = Field(description="In any spelling.")
    lead_id: str | None = None
    campaign_id: str | None = None
    timezone: str | None = Field(default=None, description="The callee's, if it is known.")


class CitedCall(Contract):
    call_id: str
    headline: Headline | None = Field(description="Null until the call is decided.")


class NumberCheck(Contract):
    phone: str | None = Field(description="In E.164; null if it cannot be read.")
    allowed: bool
    reasons: list[Reason] = Field(description="This may gain values, so act on `allowed`.")
    not_before: AwareDatetime | None = Field(
        default=None,
        description="When no reason holds any more; null if allowed, or if waiting will not help.",
    )
    calls: list[CitedCall] = Field(default=[], description="The calls that give the reasons.")


class ListEntry(Contract):
    """One act on the do-not-call list. All the numbers of an import share one."""

    entry_id: str
    # A lift ends every opt-out and listing of the number that is dated up to `at`.
    kind: Literal["listed", "lifted"]
    at: AwareDatetime
    # Later than `at` where the entry was backdated.
    recorded_at: AwareDatetime
    source: Label
    author: Label
    reason: Remark | None = None
    # The list that it belongs to, which a later import can replace.
    list_name: Label | None = None


class ListBatch(Message):
    """Some of an entry's numbers, in E.164. Its batches are counted from 0."""

    entry: ListEntry
    number: int
    phones: list[str]


class OptOut(Contract):
    call_id: str
    asked_at: AwareDatetime = Field(description="When the call ended.")
    words: list[str] = Field(description="Redacted. Empty once erased, or if none were spoken.")
    source: str = Field(description="Who or what found the opt-out.")
    announced_at: AwareDatetime = Field(description="When the event that told of it was made.")
    lifted_at: AwareDatetime | None


class LaterCall(Contract):
    call_id: str
    ended_at: AwareDatetime
    direction: str
    headline: Headline | None
    lead_id: str | None
    campaign_id: str | None
    suppressed: bool = Field(description="An opt-out or a listing stood when it ended.")


class DoNotCallHistory(Contract):
    """Everything that is known of a number's wish not to be rung, oldest first."""

    phone: str
    suppressed: bool = Field(description="An opt-out or a listing stands now.")
    opt_outs: list[OptOut]
    entries: list[ListEntry]
    calls_since: list[LaterCall] = Field(description="Since the first opt-out or listing.")
