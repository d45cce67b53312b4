"""A batch on its way through a stage's steps, sharing the process with the event loop."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import Generic, TypeVar

from aiokafka import ConsumerRecord

from streams.kafka.publisher import Outgoing

T = TypeVar("T")
U = TypeVar("U")

# Work pauses this often, for enough turns of the loop to see a webhook or a hop to its next wait.
_SLICE_S = 0.01
_TURNS = 16


@dataclass(frozen=True, slots=True)
class Tray(Generic[T]):
    # Each record that is still going, with what it has become.
    items: list[tuple[ConsumerRecord, T]]
    set_aside: Callable[[ConsumerRecord, Exception], Outgoing]
    # Held by one tray at a time, or every turn of the loop would take a slice for each.
    computing: asyncio.Lock
    dead_letters: list[Outgoing] = field(default_factory=list)

    async def each(self, step: Callable[[T], U | None]) -> "Tray[U]":
        """One step for the whole batch, which keeps the CPU's caches warm. None drops a record.

        A record that raises would raise again, so it goes aside and the rest go on.
        """
        done = []
        async with self.computing:
            pause_at = monotonic() + _SLICE_S
            for record, value in self.items:
                if monotonic() > pause_at:
                    for _ in range(_TURNS):
                        await asyncio.sleep(0)
                    pause_at = monotonic() + _SLICE_S
                try:
                    if (result := step(value)) is not None:
                        done.append((record, result))
                except Exception as error:
                    self.dead_letters.append(self.set_aside(record, error))
        return Tray(done, self.set_aside, self.computing, self.dead_letters)
