"""Messages that would each pay for a trip through the later stages wait a moment, and share one."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from streams.kafka.publisher import Outgoing


class Shuttle:
    def __init__(self, send: Callable[[Sequence[Outgoing]], Awaitable[None]]) -> None:
        self._send = send
        self._aboard: list[Outgoing] = []
        self._leave = asyncio.Event()
        self._trip: asyncio.Task[None] | None = None

    async def carry(self, messages: Sequence[Outgoing], *, leave_within_s: float) -> None:
        """Returns once they are confirmed. Whoever can wait least takes everyone along."""
        if not messages:
            return
        self._aboard += messages
        self._trip = self._trip or asyncio.create_task(self._go())
        asyncio.get_running_loop().call_later(leave_within_s, self._leave.set)
        await self._trip

    async def _go(self) -> None:
        await self._leave.wait()
        # The next trip has its own signal, which this one's remaining timers cannot set.
        aboard, self._aboard, self._leave, self._trip = self._aboard, [], asyncio.Event(), None
        await self._send(aboard)
