"""Messages that wait for company."""

import asyncio

from streams.kafka.shuttle import Shuttle

NEVER = 3600


async def test_whoever_can_wait_least_takes_everyone_along():
    trips = []

    async def send(messages):
        trips.append(messages)

    shuttle = Shuttle(send)
    patient = asyncio.create_task(shuttle.carry(["silent"], leave_within_s=NEVER))
    await shuttle.carry([], leave_within_s=0)
    await asyncio.sleep(0.01)
    assert (trips, patient.done()) == ([], False)

    await shuttle.carry(["spoken"], leave_within_s=0)
    await patient
    await shuttle.carry(["alone"], leave_within_s=0.01)
    assert trips == [["silent", "spoken"], ["alone"]]


async def test_a_failed_trip_fails_for_everyone_aboard():
    async def send(messages):
        raise refusal

    shuttle, refusal = Shuttle(send), RuntimeError()
    riders = [shuttle.carry([wait_s], leave_within_s=wait_s) for wait_s in (NEVER, 0)]
    assert await asyncio.gather(*riders, return_exceptions=True) == [refusal, refusal]
