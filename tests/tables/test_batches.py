"""Batches: the one error policy, and sending together."""

import asyncio

import pytest

from streams.batches import Batch, BatchSender
from streams.errors import Refusal, Unavailable

NEVER = 3600


def numbers():
    return Batch("extraction", [(f"record {n}", n) for n in range(40)])


async def one_by_one(batch, step):
    return await batch.map(step)


async def in_chunks(batch, step):
    async def all_of(values):
        return list(map(step, values))

    return await batch.map_chunks(all_of)


@pytest.mark.parametrize("apply", [one_by_one, in_chunks])
async def test_a_record_that_raises_is_set_aside_and_the_rest_go_on(apply):
    done = await apply(numbers(), lambda n: n + 0 // (n - 17))
    assert done.values == [n for n in range(40) if n != 17]
    assert [(f.source, f.stage) for f in done.failures] == [("record 17", "extraction")]


@pytest.mark.parametrize("apply", [one_by_one, in_chunks])
@pytest.mark.parametrize("trouble", [Refusal, Unavailable])
async def test_trouble_that_is_not_the_records_fault_sets_nothing_aside(apply, trouble):
    def step(_):
        raise trouble

    with pytest.raises(trouble):
        await apply(batch := numbers(), step)
    assert batch.failures == []


async def test_a_batch_is_sent_when_its_earliest_deadline_passes():
    sent = []

    async def send(messages):
        sent.append(messages)

    sender = BatchSender(send)
    waiting = asyncio.create_task(sender.send(["silent"], max_delay_s=NEVER))
    await sender.send([])
    await asyncio.sleep(0.01)
    assert (sent, waiting.done()) == ([], False)

    await sender.send(["spoken"])
    await waiting
    await sender.send(["alone"], max_delay_s=0.01)
    assert sent == [["silent", "spoken"], ["alone"]]


async def test_a_failed_send_fails_for_every_caller():
    async def send(messages):
        raise refusal

    sender, refusal = BatchSender(send), RuntimeError()
    callers = [sender.send([wait_s], max_delay_s=wait_s) for wait_s in (NEVER, 0)]
    assert await asyncio.gather(*callers, return_exceptions=True) == [refusal, refusal]
