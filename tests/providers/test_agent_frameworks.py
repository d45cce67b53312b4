"""LiveKit and Pipecat. The example payloads come from make_agent_payloads.py."""

import asyncio
import json
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from aiohttp import web

from aftercall.files import CallFiles
from aftercall.web.signatures import verify
from examples.agents import livekit_to_aftercall, pipecat_to_aftercall
from schemas.base import BadRecord
from schemas.providers import read_body, read_call

OFFER = "Press nine to be taken off our list."


def said(call):
    return [(turn.speaker, turn.text) for turn in call.turns]


def test_a_bare_session_report_is_a_call_with_no_number(example):
    call = read_call(example("livekit")["report"])
    assert (call.provider, call.call_id, call.phone) == ("livekit", "call_livekit", None)
    assert (len(call.turns), call.variables["agent_id"]) == (5, "porchlight")


@pytest.mark.parametrize(
    ("report", "envelope", "expected"),
    [
        ({"close_reason": "CR_ERROR"}, {}, ("error", None)),
        ({"close_reason": "CR_USER_INITIATED", "tags": ["lk.success"]}, {}, ("answered", True)),
        ({"tags": ["lk.fail"]}, {"ending": "voicemail"}, ("voicemail", False)),
    ],
)
def test_the_envelope_outranks_what_the_report_shows(example, report, envelope, expected):
    body = example("livekit") | envelope
    body["report"] |= report
    call = read_call(body)
    assert (call.ending, call.successful) == expected


def test_a_report_without_its_history_is_read_from_its_events_or_is_withheld(example):
    body = example("livekit")
    items = body["report"].pop("chat_history")["items"]
    assert read_call(body).transcript_missing
    body["report"]["events"] = [{"type": "conversation_item_added", "item": i} for i in items]
    assert said(read_call(body)) == said(read_call(example("livekit")))


@pytest.mark.parametrize(("pressed_at", "signal"), [(1797354123, "keypad"), (1797354140, None)])
def test_a_keys_time_ties_it_to_the_offer(example, pressed_at, signal):
    body = example("livekit") | {"keypad": [{"digit": "9", "timestamp": pressed_at}]}
    items = body["report"]["chat_history"]["items"]
    items[1]["content"], items[3]["content"] = [OFFER], ["For nine o'clock, press nine."]
    assert read_call(body).opt_out_signal == signal


def test_a_contexts_messages_are_read_without_prompts_tools_or_keys():
    messages = [
        {"role": "developer", "content": "If it is the wrong number, apologise."},
        {"role": "assistant", "content": [{"type": "text", "text": OFFER}]},
        {"role": "assistant", "tool_calls": [{"id": "t", "function": {"name": "look_up"}}]},
        {"role": "tool", "content": "wrong number", "tool_call_id": "t"},
        {"role": "user", "content": [{"type": "input_audio", "input_audio": {"data": "AAAA"}}]},
        {"role": "user", "content": "Fine. DTMF: 9"},
    ]
    call = read_call({"call_id": "c", "messages": messages}, "generic")
    assert (call.provider, call.opt_out_signal) == ("pipecat", "keypad")
    assert said(call) == [("agent", OFFER), ("user", "Fine.")]


def test_content_that_cannot_be_read_is_refused_and_not_taken_for_silence():
    with pytest.raises(BadRecord, match="messages: a turn's words should be text"):
        read_call({"call_id": "c", "messages": [{"role": "user", "content": {"said": "Stop."}}]})


def test_an_array_of_envelopes_is_read_from_a_file(example, tmp_path):
    (tmp_path / "calls.json").write_text(json.dumps([example("livekit"), example("pipecat")]))
    assert [row.call.provider for row in CallFiles([tmp_path])] == ["livekit", "pipecat"]


@pytest.mark.parametrize("provider", ["livekit", "pipecat"])
async def test_the_example_signs_and_tries_again(example, monkeypatch, provider):
    received = []

    async def receive(request):
        body, headers = await request.read(), {k.lower(): v for k, v in request.headers.items()}
        assert verify(provider, "secret", headers, body, datetime.now(UTC))
        received.append(read_body(body, provider))
        return web.Response(status=200 if len(received) == 3 else 503)

    app = web.Application()
    app.router.add_post(f"/webhooks/{provider}", receive)
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    monkeypatch.setenv("AFTERCALL_URL", f"http://127.0.0.1:{runner.addresses[0][1]}")
    monkeypatch.setenv(f"AFTERCALL_{provider.upper()}_SECRET", "secret")
    module = livekit_to_aftercall if provider == "livekit" else pipecat_to_aftercall
    hurried = SimpleNamespace(sleep=lambda _: asyncio.sleep(0), TimeoutError=TimeoutError)
    monkeypatch.setattr(module, "asyncio", hurried)

    body = example(provider)
    job = SimpleNamespace(
        proc=SimpleNamespace(userdata={"call": body}),
        make_session_report=lambda: SimpleNamespace(to_dict=lambda **_: body["report"]),
    )
    await module.send_call(job if provider == "livekit" else body)
    await runner.cleanup()
    assert [(call.phone, len(call.turns)) for call in received] == [("+14155550163", 5)] * 3
