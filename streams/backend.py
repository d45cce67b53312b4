"""What each mode provides, so that no caller has to ask which mode it is in."""

from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from schemas.call import Call, Mode
from schemas.messages import Change, DeadLetter, Redacted
from schemas.numbers import ListBatch
from schemas.rules import Rule
from streams.errors import TooLarge
from streams.metrics import Stage
from streams.outbox import EventPage
from streams.state.deliveries import Deliveries
from streams.state.do_not_call import StoredEntry
from streams.state.tables import Tables


@dataclass(frozen=True, slots=True)
class Arrival:
    """A provider's body, and the call that it was read as."""

    body: bytes
    call: Call


class Backend(Protocol):
    """Where calls are kept. Each method returns once its work is durable, or raises
    `Unavailable`."""

    tables: Tables
    deliveries: Deliveries
    # Whether `calls_to` also finds calls that are accepted and not yet stored.
    searches_backlog: bool

    async def accept(self, arrivals: Sequence[Arrival]) -> None:
        """If one is `TooLarge`, none is accepted."""

    def check_size(self, call: Call) -> None:
        """Raise `TooLarge` if `accept` would."""

    async def release(self, calls: Sequence[Redacted]) -> None:
        """Send parked calls on to extraction."""

    async def submit(self, changes: Sequence[Change]) -> None:
        """Hand changes to aggregation. On Kafka the tables show them a moment later."""

    async def erase(self, call_ids: Collection[str]) -> None: ...

    async def unfinished_erasures(self) -> set[str]:
        """Calls whose `erase` was cut short, and which may no longer be found by number."""

    async def calls_to(self, phone: str) -> set[str]: ...

    async def events(self, after: str, mode: Mode, limit: int) -> EventPage:
        """Up to `limit` events of the outbox that follow a cursor. It may raise `BadCursor`."""

    async def save_rule(self, rule: Rule) -> None:
        """The tables show it on return, unless they hold this version or a later one."""

    def dead_letters(self, *, rerun: bool = False) -> AsyncIterator[DeadLetter]:
        """Those not yet run again. With `rerun`, each goes back to where it came from."""

    async def add_to_list(self, batches: Iterable[ListBatch]) -> None:
        """Add to the do-not-call list, a batch at a time. The tables show it all on return."""

    async def remove_from_list(self, entries: Sequence[StoredEntry]) -> None:
        """Take these entries off the do-not-call list, with all their numbers."""

    async def oldest_unread(self, now: datetime) -> datetime | None:
        """Since when a live call has waited to be read and stored. A short wait may give None."""

    async def catch_up(self) -> None:
        """Return once the tables and their indexes show everything that has been stored."""

    async def rebuild(self, *, force: bool) -> int:
        """Empty the tables and restore them from the log. Returns the entries read."""

    async def check(self) -> None:
        """Raise `Unavailable` unless a call could be accepted now."""


async def accept_those_that_fit(
    backend: Backend, arrivals: Sequence[Arrival]
) -> list[tuple[str, str]]:
    """Returns the id of each call that is too large for the broker, with the cause."""
    fitting, refused = [], []
    for arrival in arrivals:
        try:
            backend.check_size(arrival.call)
            fitting.append(arrival)
        except TooLarge as error:
            refused.append((arrival.call.call_id, str(error)))
    await backend.accept(fitting)
    return refused


class Driver(Protocol):
    """Feeds accepted calls to the stages in `streams.stages`."""

    @property
    def working(self) -> bool:
        """False while starting or rebalancing."""

    @property
    def stuck_for_s(self) -> float:
        """How long there has been work without any of it finishing."""

    @property
    def ages_s(self) -> dict[Stage, float]:
        """How long each stage's oldest unfinished message in this process has waited."""

    async def run(self) -> None: ...

    async def drain(self) -> None: ...
