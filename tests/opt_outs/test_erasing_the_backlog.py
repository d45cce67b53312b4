"""Embedded erasure also reaches calls that wait or were set aside, and only the right ones."""

import json

import pytest

from aftercall.commands.erase import erase
from schemas.messages import Order
from schemas.providers import read_call
from streams.backend import Arrival
from streams.clock import utc_now
from streams.embedded.backend import open_embedded
from streams.embedded.driver import EmbeddedDriver
from streams.metrics import Metrics
from tests.support.calls import OPT_OUT, decide, retell, settings

ANA, BEN = "+14155550111", "+14155550112"


def sells(what, phone, **fields):
    return retell(f"U: We sell {what}, and I am not interested.", to_number=phone, **fields)


@pytest.fixture
async def folder(tmp_path):
    async with open_embedded(chosen := settings(data_dir=tmp_path), create=True) as backend:
        yield Folder(backend, chosen)


class Folder:
    def __init__(self, backend, chosen):
        self.backend, self.chosen = backend, chosen

    async def accept(self, body):
        await self.backend.accept([Arrival(json.dumps(body).encode(), read_call(body))])

    async def work(self):
        await EmbeddedDriver(self.backend, self.chosen, Metrics(), utc_now)._next_batch()

    async def kept(self):
        records = [state.record() async for state in self.backend.tables.states()]
        return {(r.mode, r.phone) for r in records if r and r.turns}

    def holds(self, word):
        files = (path for path in self.chosen.data_dir.rglob("*") if path.is_file())
        return any(word.encode() in path.read_bytes() for path in files)


@pytest.mark.parametrize(("erased", "spared"), [(ANA, BEN), (BEN, ANA)])
@pytest.mark.parametrize("first_is_stored", [True, False])
async def test_erasing_a_number_spares_another_call_with_the_same_id(
    folder, erased, spared, first_is_stored
):
    await folder.accept(sells("xylophones", ANA))
    if first_is_stored:
        await folder.work()
    await folder.accept(sells("zeppelins", BEN))
    assert len(await erase(folder.backend, [], [erased])) == 1
    await folder.work()
    assert await folder.kept() == {("real", spared)}
    assert not folder.holds(erased)


async def test_a_waiting_call_is_erased_though_a_rehearsal_has_its_id(folder):
    await folder.backend.submit([await decide(sells("fans", BEN, metadata={"rehearsal": True}))])
    await folder.accept(sells("xylophones", ANA))
    await erase(folder.backend, [], [ANA])
    await folder.work()
    assert (await folder.kept(), folder.holds(ANA)) == ({("rehearsal", BEN)}, False)


async def test_a_call_that_cannot_be_read_is_erased_and_its_number_suppressed(folder):
    async def broken(calls):
        raise KeyError

    folder.backend.stages.steps.read = broken
    await folder.accept(sells("xylophones", ANA))
    await folder.work()
    assert folder.holds("xylophones")
    await erase(folder.backend, ["call_1"], [])
    record = (await folder.backend.tables.state("call_1")).record()
    assert (folder.holds("xylophones"), record.phone, record.next_action) == (
        False,
        ANA,
        "suppress",
    )


async def test_a_late_opt_out_with_no_number_keeps_the_expired_calls_number(backend):
    await backend.submit([await decide(sells("fans", ANA))])
    await backend.submit([Order(kind="expire_text", call_id="call_1")])
    await backend.submit([await decide(retell(*OPT_OUT))])
    record = (await backend.tables.state("call_1")).record()
    assert (record.headline, record.phone) == ("do_not_call", ANA)
