"""Forgetting calls on request."""

import asyncio
from collections.abc import Sequence

from aftercall.commands.rules import forget_calls
from aftercall.settings import Settings
from schemas.messages import Order
from schemas.providers import normalise_phone
from streams.backend import Backend, open_backend
from streams.embedded.backend import EmbeddedBackend
from streams.errors import Refusal
from streams.state import indexes

_WAIT_S = 30


async def erase(
    settings: Settings, call_ids: Sequence[str], phones: Sequence[str]
) -> dict[str, bool]:
    """Each call erased, and whether it was known. An unknown id is marked too, in case it is on
    its way."""
    if not all(0 < len(call_id) <= 200 for call_id in call_ids):
        raise Refusal("a call id has 1 to 200 characters")
    numbers = {normalise_phone(phone) or "" for phone in phones}
    if "" in numbers:
        raise Refusal("--phone takes a number such as +14155550122")
    async with open_backend(settings) as backend:
        await backend.catch_up()  # A Redis that is behind would hide a number's calls.
        found = await _calls_to(backend, numbers)
        wanted = sorted({*call_ids, *found})
        if not wanted:
            return {}
        before = await backend.tables.get(wanted)
        await backend.submit([Order(kind="erase", call_id=call_id) for call_id in wanted])
        await forget_calls(backend, wanted)
        if isinstance(backend, EmbeddedBackend):
            await backend.purge(set(wanted))
        await _until_erased(backend, wanted)
    return {c: c in found or state is not None for c, state in zip(wanted, before, strict=True)}


async def _calls_to(backend: Backend, numbers: set[str]) -> set[str]:
    found = set()
    if numbers and isinstance(backend, EmbeddedBackend):
        # Before the index, so that a call that moves from one to the other is not missed.
        found = {c.call_id async for _, c in backend.unfinished() if c.phone in numbers}
    for number in numbers:
        found |= {call_id for call_id, _ in await backend.tables.members(indexes.by_phone(number))}
    return found


async def _until_erased(backend: Backend, call_ids: Sequence[str]) -> None:
    try:
        async with asyncio.timeout(_WAIT_S):
            while not all(s and s.text == "erased" for s in await backend.tables.get(call_ids)):
                await asyncio.sleep(0.1)
    except TimeoutError:
        raise Refusal(
            "the erasure is in Kafka but not yet done; it will be once aggregation reaches it"
        ) from None
