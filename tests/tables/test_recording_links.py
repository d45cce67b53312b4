from schemas.messages import Order
from tests.support.calls import UNCLEAR, decide, retell


async def test_a_recordings_link_goes_with_the_transcript(backend):
    resolved = await decide(retell(*UNCLEAR))
    call = resolved.call.model_copy(update={"recording_url": "https://recordings.test/a.wav"})
    await backend.submit([resolved.model_copy(update={"call": call})])
    assert (await backend.tables.state("call_1")).record().recording_url
    await backend.submit([Order(kind="expire_text", call_id="call_1")])
    assert "recordings.test" not in (await backend.tables.state("call_1")).model_dump_json()
