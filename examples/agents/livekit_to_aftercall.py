"""Paste into a LiveKit agent. docs/providers.md says where the two functions go."""

import asyncio
import hmac
import json
import os
import time
from contextlib import suppress

import aiohttp


def watch_call(ctx, participant, direction, **metadata):
    keypad, phone = [], participant.attributes.get("sip.phoneNumber")
    ctx.room.on(
        "sip_dtmf_received",
        lambda key: keypad.append({"digit": key.digit, "timestamp": time.time()}),
    )
    ctx.proc.userdata["call"] = {
        "phone": phone,
        "direction": direction,
        "metadata": metadata,
        "keypad": keypad,
    }


async def send_call(ctx):
    report = ctx.make_session_report().to_dict(include_events=False)
    body = json.dumps(ctx.proc.userdata.get("call", {}) | {"report": report}, default=str)
    url, secret = os.environ["AFTERCALL_URL"], os.environ["AFTERCALL_LIVEKIT_SECRET"].encode()
    for wait_s in (0, 1, 4, 15, 60, 120):
        await asyncio.sleep(wait_s)
        now = int(time.time())
        digest = hmac.digest(secret, f"{now}.{body}".encode(), "sha256").hex()
        headers = {"Aftercall-Signature": f"t={now},v1={digest}"}
        with suppress(aiohttp.ClientError, asyncio.TimeoutError):
            async with aiohttp.request(
                "POST",
                f"{url}/webhooks/livekit",
                data=body,
                headers=headers,
                timeout=aiohttp.ClientTimeout(15),
            ) as reply:
                if reply.status == 200:
                    return
    raise RuntimeError("aftercall did not accept the call; its log says why")
