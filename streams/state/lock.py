"""A lock in Redis, for the rare change that depends on more than the value that it writes."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from streams.errors import Unavailable
from streams.state.store import Store

# The holder is stopped well before its lock runs out, and a holder that dies frees it in time.
_HELD_S = 30
_WORK_S = 20
_POLL_S = 0.05

_RELEASE = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"


@asynccontextmanager
async def locked(store: Store, name: str) -> AsyncIterator[None]:
    lock, token = f"lock:{name}", secrets.token_hex(8)
    while not await store.run("SET", store.key(lock), token, "NX", "EX", _HELD_S):
        await asyncio.sleep(_POLL_S)
    try:
        async with asyncio.timeout(_WORK_S):
            yield
    except TimeoutError:
        raise Unavailable(f"the {name} took over {_WORK_S} s, and may not have been made") from None
    finally:
        with suppress(Unavailable):
            await store.script(_RELEASE, [lock], token)
