"""Time is an input: whatever depends on it takes a Clock, and tests pass their own."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime

from streams.errors import Unavailable

Clock = Callable[[], datetime]


def utc_now() -> datetime:
    return datetime.now(UTC)


async def every(seconds: float, chore: Callable[[], Awaitable[float | None]]) -> None:
    """Repeat a chore until cancelled. It may return its next pause. An outage skips a round."""
    task = asyncio.current_task()
    # Before Python 3.12, `asyncio.wait_for` inside a library can swallow the cancellation itself.
    while not (task and task.cancelling()):
        pause_s = None
        with suppress(Unavailable):
            pause_s = await chore()
        await asyncio.sleep(seconds if pause_s is None else pause_s)
    raise asyncio.CancelledError
