"""Writes examples/providers/{livekit,pipecat}.json with those libraries' own classes.

Each body is what the example in examples/agents posted to a local server. The libraries take
some 700 MB, so they have their own dependency group and the tests read the files:

    uv run --isolated --only-group agent-frameworks python -m tests.providers.make_agent_payloads
"""

import asyncio
import json
import os
from datetime import datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

from aiohttp import web

from examples.agents import livekit_to_aftercall, pipecat_to_aftercall

FOLDER = Path(__file__).parents[2] / "examples" / "providers"
CALL = json.loads((FOLDER / "generic.json").read_text())
END = datetime.fromisoformat(CALL["ended_at"])
START = END - timedelta(seconds=CALL["duration_s"])
PROMPT = "You ring shops for Porchlight. If it is the wrong number, apologise."


async def run_livekit():
    from livekit import rtc
    from livekit.agents import AgentSession, CloseEvent, CloseReason, llm
    from livekit.agents.voice.report import SessionReport

    start = START.timestamp()
    history = llm.ChatContext()
    history.add_message(role="system", content=PROMPT, id="item_prompt", created_at=start)
    for n, turn in enumerate(CALL["turns"]):
        role = "assistant" if turn["speaker"] == "agent" else "user"
        markup = '<expr type="expression" label="warm"/> ' if n == 0 else ""
        at = start + turn["time"]
        history.add_message(role=role, content=markup + turn["text"], id=f"item_{n}", created_at=at)
    tool = {"call_id": "tool_1", "name": "note_callback", "created_at": start + 25}
    history.insert(llm.FunctionCall(id="item_call", arguments='{"when": "morning"}', **tool))
    history.insert(llm.FunctionCallOutput(id="item_result", output="noted", is_error=False, **tool))
    report = SessionReport(
        job_id="call_livekit",
        room_id="RM_1",
        room="outbound-1",
        options=AgentSession(vad=None, turn_handling={"turn_detection": "manual"}).options,
        events=[CloseEvent(reason=CloseReason.PARTICIPANT_DISCONNECTED)],
        chat_history=history,
        duration=CALL["duration_s"],
        timestamp=END.timestamp(),
        agent_name="porchlight",
    )

    # A real job needs a LiveKit server. These are the parts of one that the example touches.
    job = SimpleNamespace(
        room=rtc.EventEmitter(),
        proc=SimpleNamespace(userdata={}),
        make_session_report=lambda: report,
    )
    callee = SimpleNamespace(attributes={"sip.phoneNumber": CALL["phone"]})
    livekit_to_aftercall.watch_call(job, callee, "outbound", **CALL["metadata"])
    job.room.emit("sip_dtmf_received", rtc.SipDTMF(code=1, digit="1"))
    await livekit_to_aftercall.send_call(job)


async def run_pipecat():
    from pipecat.frames import frames
    from pipecat.pipeline.pipeline import Pipeline
    from pipecat.processors.aggregators import llm_response_universal as aggregators
    from pipecat.processors.aggregators.llm_context import LLMContext
    from pipecat.tests.utils import SleepFrame, run_test
    from pipecat.turns.user_turn_strategies import ExternalUserTurnStrategies

    pair = aggregators.LLMContextAggregatorPair(
        LLMContext([{"role": "system", "content": PROMPT}]),
        user_params=aggregators.LLMUserAggregatorParams(
            user_turn_strategies=ExternalUserTurnStrategies()
        ),
    )
    call = pipecat_to_aftercall.watch_call(
        pair.user(),
        pair.assistant(),
        call_id="call_pipecat",
        phone=CALL["phone"],
        direction="outbound",
        metadata=CALL["metadata"],
    )
    heard = []
    for turn in CALL["turns"]:
        if turn["speaker"] == "agent":
            heard += [frames.LLMFullResponseStartFrame(), frames.LLMTextFrame(turn["text"])]
            heard += [frames.LLMFullResponseEndFrame(), SleepFrame(0.3)]
        else:
            heard += [frames.UserStartedSpeakingFrame(), SleepFrame(0.1)]
            heard += [frames.TranscriptionFrame(turn["text"], "callee", ""), SleepFrame(0.1)]
            heard += [frames.UserStoppedSpeakingFrame(), SleepFrame(1)]
    await run_test(Pipeline([pair.user(), pair.assistant()]), frames_to_send=heard)
    await pipecat_to_aftercall.send_call(call)


def at_the_examples_times(name, body):
    """What was stamped with the clock is moved to when every example call takes place."""
    if name == "livekit":
        body["keypad"][0]["timestamp"] = START.timestamp() + 28
        return body
    for message, turn in zip(body["messages"], CALL["turns"], strict=True):
        assert datetime.fromisoformat(message["timestamp"]).tzinfo
        at = START + timedelta(seconds=turn["time"])
        message["timestamp"] = at.isoformat(timespec="milliseconds")
    return body | {"started_at": START.timestamp(), "ended_at": END.timestamp()}


async def write_body(request):
    name = request.match_info["name"]
    body = at_the_examples_times(name, json.loads(await request.read()))
    (FOLDER / f"{name}.json").write_text(json.dumps(body, indent=2) + "\n")
    return web.Response()


async def main():
    app = web.Application()
    app.router.add_post("/webhooks/{name}", write_body)
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    os.environ["AFTERCALL_URL"] = f"http://127.0.0.1:{runner.addresses[0][1]}"
    os.environ["AFTERCALL_LIVEKIT_SECRET"] = os.environ["AFTERCALL_PIPECAT_SECRET"] = "secret"
    await run_livekit()
    await run_pipecat()
    await runner.cleanup()


if __name__ == "__main__":
    asyncio.run(main())
