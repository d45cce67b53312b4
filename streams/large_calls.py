"""A very long call takes seconds of CPU, so it is processed in a thread, apart from the others."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from schemas.call import CallFacts

T = TypeVar("T")
U = TypeVar("U")

# About twenty minutes of talk, and under a tenth of a second in any stage.
LARGE_CHARS = 20_000
# A turn costs about as much as this many characters, however little it says.
_TURN_CHARS = 20

# One thread, so that large calls together take no more of the interpreter than one does.
_THREAD = ThreadPoolExecutor(1, "large-calls")


def is_large(call: CallFacts) -> bool:
    chars = sum([len(turn.text) + _TURN_CHARS for turn in call.turns])
    return chars + len(call.summary or "") > LARGE_CHARS


async def in_thread(step: Callable[[T], U], value: T) -> U:
    return await asyncio.get_running_loop().run_in_executor(_THREAD, step, value)
