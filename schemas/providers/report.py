"""What a reader takes out of a payload, before the rules that hold for every provider."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from schemas.base import BadRecord
from schemas.call import Direction, Ending, Provider
from schemas.providers.fields import text
from schemas.providers.transcript import Line


@dataclass(slots=True, kw_only=True)
class Report:
    """A field of type `object` is as the payload had it, and is checked by `assemble`."""

    provider: Provider
    call_id: str
    direction: Direction
    # Where the far end's number may be, best first.
    phones: tuple[object, ...]
    ended_at: datetime | None
    duration_s: float | None
    ending: Ending
    end_reason: str | None
    # None where the transcript is missing or withheld.
    lines: list[Line] | None
    variables: Mapping[str, object]
    # The fields that the customer had the provider fill in.
    analysis: object = None
    summary: object = None
    successful: bool | None = None
    in_voicemail: bool | None = None
    # The agent made a transfer.
    handed_over: bool = False
    sent_at: datetime | None = None
    final: bool = True
    agent_version: object = None
    own_number: object = None
    cost_usd: float | None = None
    recording_url: object = None


def identifier(field: str, value: object) -> str:
    call_id = text(value).strip()
    if not call_id:
        raise BadRecord(
            f"{field}: is missing" if value in (None, "") else f"{field}: should be text"
        )
    if len(call_id) > 200 or not call_id.isprintable():
        raise BadRecord(f"{field}: should be at most 200 printable characters")
    return call_id
