"""The three kinds of trouble. Each tells its handler what to do.

`BadRecord` (in schemas) means set it aside; `Unavailable` means try again; `Refusal` means tell
the operator and stop.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

import structlog
from pydantic import ValidationError

from schemas.base import BadRecord

T = TypeVar("T")

log = structlog.get_logger()

_FIRST_PAUSE_S = 0.1
_LONGEST_PAUSE_S = 2.0


class Unavailable(Exception):
    """The broker or the store is away. The message is ours, and safe to log."""


class DiskFull(Unavailable):
    """An outage that lasts until someone makes room."""


class TooLarge(BadRecord):
    """A call that is within our own limits, and over the broker's."""


class Refusal(Exception):
    """The program cannot go on as it is set up. The message says what to change."""


async def retry_while_unavailable(attempt: Callable[[], Awaitable[T]]) -> T:
    """There is no limit here: the watchdog ends a worker that stays stuck."""
    pause = _FIRST_PAUSE_S
    while True:
        try:
            return await attempt()
        except Unavailable as outage:
            if pause == _FIRST_PAUSE_S:
                log.warning("waiting out an outage", cause=str(outage))
        await asyncio.sleep(pause)
        pause = min(pause * 2, _LONGEST_PAUSE_S)


def cause_of(error: Exception) -> str:
    """Why a message failed, in words that cannot hold any of it."""
    if isinstance(error, ValidationError):
        error = BadRecord.from_validation(error)
    return str(error) if isinstance(error, BadRecord) else f"internal error: {type(error).__name__}"
