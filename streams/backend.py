"""What the webhooks, the console and the commands need, on Kafka or embedded."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from schemas.call import Call
from schemas.messages import Change, DeadLetter, Redacted
from schemas.rules import Rule
from streams.settings import PipelineSettings
from streams.state.tables import Tables


@dataclass(frozen=True, slots=True)
class Arrival:
    """A provider's body, and the call that it was read as."""

    body: bytes
    call: Call


class Backend(Protocol):
    """Each method returns once its work is durable, or raises `Unavailable`."""

    tables: Tables

    async def accept(self, arrivals: Sequence[Arrival]) -> None: ...

    async def release(self, calls: Sequence[Redacted]) -> None:
        """Send parked calls on to extraction."""

    async def submit(self, changes: Sequence[Change]) -> None:
        """Hand changes to aggregation. On Kafka the tables show them a moment later."""

    async def save_rule(self, rule: Rule) -> None:
        """The tables show it on return, unless they hold this version or a later one."""

    def dead_letters(self, *, rerun: bool = False) -> AsyncIterator[DeadLetter]:
        """Those not yet run again. With `rerun`, each goes back to where it came from."""

    async def catch_up(self) -> None:
        """Return once the tables show everything that has been stored."""

    async def check(self) -> None:
        """Raise `Unavailable` unless a call could be accepted now."""


def open_backend(settings: PipelineSettings) -> AbstractAsyncContextManager[Backend]:
    if settings.kafka_brokers:
        from streams.kafka.backend import open_kafka

        return open_kafka(settings)

    from streams.embedded.backend import open_embedded

    return open_embedded(settings)
