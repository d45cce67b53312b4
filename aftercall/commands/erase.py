"""Forgetting calls on request."""

import asyncio
from collections.abc import Sequence

from aftercall.commands.rules import forget_calls
from schemas.providers.phones import DEFAULT_REGION, earlier_spellings, normalise_phone
from streams.backend import Backend
from streams.errors import Refusal

_WAIT_S = 30


async def erase(
    backend: Backend, call_ids: Sequence[str], phones: Sequence[str], region: str = DEFAULT_REGION
) -> dict[str, bool]:
    """Each call erased, and whether it was known. An unknown id is marked too, in case it is on
    its way."""
    if not all(0 < len(call_id) <= 200 for call_id in call_ids):
        raise Refusal("a call id has 1 to 200 characters")
    numbers = {normalise_phone(phone, region) or "" for phone in phones}
    if "" in numbers:
        raise Refusal("--phone takes a number such as +14155550122")
    numbers |= {old for number in numbers for old in earlier_spellings(number, region)}
    found = {call_id for number in numbers for call_id in await backend.calls_to(number)}
    found |= await backend.unfinished_erasures()
    # Even with none, the embedded file is rewritten: an earlier release left no note of a failure.
    wanted = sorted({*call_ids, *found})
    before = await backend.tables.get(wanted)
    # Rules go first, so that the embedded file is rewritten without them too.
    await forget_calls(backend, wanted)
    await backend.erase(set(wanted))
    await _until_erased(backend, wanted)
    return {c: c in found or state is not None for c, state in zip(wanted, before, strict=True)}


async def _until_erased(backend: Backend, call_ids: Sequence[str]) -> None:
    try:
        async with asyncio.timeout(_WAIT_S):
            while not all(s and s.text == "erased" for s in await backend.tables.get(call_ids)):
                await asyncio.sleep(0.1)
    except TimeoutError:
        raise Refusal(
            "the erasure is in Kafka but not yet done; it will be once aggregation reaches it"
        ) from None
