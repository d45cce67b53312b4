"""What really happened in a simulated month. The dialer writes it, and the audit reads it."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True)
class Lead:
    lead_id: str
    phone: str
    campaign: str
    # Where the person really is. aftercall is never told.
    zone: str


@dataclass
class Fact:
    """Something that bars a number: an opt-out, a listing, a promise and so on."""

    kind: str
    lead: Lead
    dated: datetime
    # When aftercall was told. Nobody can act on an event that has not been delivered.
    known_at: datetime
    # When it runs out by itself.
    until: datetime | None = None
    # When aftercall was told that it had been corrected, lifted or overtaken.
    cleared_at: datetime | None = None


@dataclass(frozen=True)
class Dialled:
    lead: Lead
    at: datetime
    ended: datetime


@dataclass(frozen=True)
class Refused:
    lead: Lead
    at: datetime
    not_before: datetime | None


@dataclass
class Journal:
    leads: list[Lead] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    dials: list[Dialled] = field(default_factory=list)
    refusals: list[Refused] = field(default_factory=list)
