"""Indexes that are new in this release are filled from the stored calls."""

import pytest

from schemas.messages import Order
from streams.errors import Unavailable
from streams.state import filling, indexes
from streams.state.filling import INDEXED, fill_indexes, fill_page, require_indexes
from tests.support.calls import decide, retell

CALLS = 300


async def call(n, lead):
    return await decide(retell(call_id=f"call_{n}", metadata={"lead_id": lead}))


async def as_if_written_by_an_earlier_release(store):
    await store.run("DEL", store.key(INDEXED), store.key(indexes.by_lead("ana")))


@pytest.fixture
async def upgraded(backend, store, monkeypatch):
    monkeypatch.setattr(filling, "_PAGE", 50)
    first = await call(0, "ana")
    copies = [first.call.model_copy(update={"call_id": f"call_{n}"}) for n in range(CALLS)]
    await backend.submit([first.model_copy(update={"call": copy}) for copy in copies])
    await require_indexes(store)
    await as_if_written_by_an_earlier_release(store)
    return backend


async def test_readers_are_refused_until_a_resumed_pass_ends(upgraded, store):
    with pytest.raises(Unavailable, match="being filled"):
        await require_indexes(store)
    assert not await fill_page(store, b"0")
    [partly] = await upgraded.tables.counts([indexes.by_lead("ana")])
    assert 0 < partly < CALLS
    await upgraded.submit([await call(CALLS, "ana")])
    with pytest.raises(Unavailable):
        await require_indexes(store)

    await fill_indexes(store)
    await require_indexes(store)
    assert await upgraded.tables.counts([indexes.by_lead("ana")]) == [CALLS + 1]


async def test_calls_that_are_erased_while_their_page_is_read_are_not_put_back(upgraded, store):
    run, erased = store.run, []

    async def erase_after_the_first_scan(*command):
        reply = await run(*command)
        if command[0] == "HSCAN" and not erased:
            erased.append(reply[1][0].decode())
            await upgraded.submit([Order(kind="erase", call_id=erased[0])])
        return reply

    store.run = erase_after_the_first_scan
    await fill_indexes(store)
    found = dict(await upgraded.tables.members(indexes.by_lead("ana")))
    assert len(found) == CALLS - 1 and erased[0] not in found


async def test_a_write_by_the_earlier_release_after_the_pass_starts_another(upgraded, store):
    await fill_indexes(store)
    await store.run("HINCRBY", store.key("positions"), "embedded", 1)
    await upgraded.submit([await call(CALLS, "ana")])
    with pytest.raises(Unavailable):
        await require_indexes(store)
