"""Paste into a Pipecat bot. docs/providers.md says where the call to `watch_call` goes."""

import asyncio
import hmac
import json
import os
import time
from contextlib import suppress

import aiohttp


def watch_call(user, assistant, **call):
    """Takes the two context aggregators. Returns the call, which fills as it goes on."""
    messages = []
    user.add_event_handler(
        "on_user_turn_message_added",
        lambda _, turn: messages.append({"role": "user", **vars(turn)}),
    )
    assistant.add_event_handler(
        "on_assistant_turn_stopped",
        lambda _, turn: messages.append({"role": "assistant", **vars(turn)}),
    )
    return call | {"messages": messages, "started_at": time.time()}


async def send_call(call):
    body = json.dumps(call | {"ended_at": time.time()}, default=str)
    url, secret = os.environ["AFTERCALL_URL"], os.environ["AFTERCALL_PIPECAT_SECRET"].encode()
    for wait_s in (0, 1, 4, 15, 60, 120):
        await asyncio.sleep(wait_s)
        now = int(time.time())
        digest = hmac.digest(secret, f"{now}.{body}".encode(), "sha256").hex()
        headers = {"Aftercall-Signature": f"t={now},v1={digest}"}
        with suppress(aiohttp.ClientError, asyncio.TimeoutError):
            async with aiohttp.request(
                "POST",
                f"{url}/webhooks/pipecat",
                data=body,
                headers=headers,
                timeout=aiohttp.ClientTimeout(15),
            ) as reply:
                if reply.status == 200:
                    return
    raise RuntimeError("aftercall did not accept the call; its log says why")
