"""What travels between the agents."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from schemas.base import Contract
from schemas.call import CallId, Provider, RedactedCall
from schemas.conduct import ConductFault
from schemas.disposition import Disposition
from schemas.extraction import Heard, ModelAnswer
from schemas.markers import ImportedMarkers
from schemas.review import LearningNote, Review

# The one topic whose messages are not redacted.
RAW_TOPIC = "calls.ended"


class Message(Contract):
    # A worker that meets a later format sets the message aside rather than misread it.
    format: Literal[1] = 1


class CallMessage(Message):
    call: RedactedCall

    @property
    def call_id(self) -> str:
        return self.call.call_id


class Redacted(CallMessage):
    # The wait for the provider's analysis is over.
    released: bool = False

    @property
    def is_live(self) -> bool:
        """A real call that has just ended, and has not yet been read for an opt-out."""
        return self.call.is_live and not self.released


class Parked(CallMessage):
    """A call that waits for the provider's analysis, which may never come."""

    kind: Literal["parked"] = "parked"
    until: AwareDatetime


class Reading(CallMessage):
    """All that a disposition is made from."""

    heard: Heard
    answer: ModelAnswer
    # Raised by each replay, so that its reading replaces the last and no redelivery undoes it.
    attempt: int = 0


class Extracted(Reading):
    kind: Literal["extracted"] = "extracted"


class Resolved(Reading):
    kind: Literal["resolved"] = "resolved"
    disposition: Disposition
    conduct: list[ConductFault] = Field(default_factory=list)
    # Fingerprints of earlier tellings of the call, so that a provider's retry of one is not news.
    superseded: list[str] = Field(default_factory=list)


class Order(Message):
    """Something to be done to a stored call."""

    kind: Literal[
        "time_out",  # nobody reviewed it in time
        "recheck",  # an opt-out or a wrong number has been made, corrected or lifted on its number
        "expire_text",
        "expire_quote",  # the words of its opt-out, which outlast the rest
        "expire_record",
        "erase",
    ]
    call_id: CallId


class Learned(Message):
    kind: Literal["learned"] = "learned"
    call_id: CallId
    review_id: str
    note: LearningNote


class MarkersImported(Message):
    kind: Literal["markers"] = "markers"
    imported: ImportedMarkers

    @property
    def call_id(self) -> str:
        return self.imported.call_id


Extraction = Annotated[Extracted | Parked, Field(discriminator="kind")]

# Everything that can change a stored call. All of it passes through one topic, keyed by call id,
# so that each call has one writer.
Change = Annotated[
    Resolved | Parked | Review | Order | Learned | MarkersImported, Field(discriminator="kind")
]


class DeadLetter(Message):
    """A message that could not be processed, kept so that it can be run again."""

    topic: str = Field(description="Where it came from, without the prefix.")
    position: str = Field(description="partition:offset, or its place in the waiting table.")
    call_id: str | None
    cause: str
    received_at: AwareDatetime
    payload: str
    provider: Provider | None = Field(default=None, description="Whose webhook it was, if known.")
