"""Which of Redis' errors are waited out, and that a cancellation always gets through."""

import asyncio

import pytest

from streams.clock import every
from streams.errors import Refusal, Unavailable
from streams.state.store import Store
from tests.support.servers import RedisServer, free_port


@pytest.mark.parametrize(
    ("code", "raised", "named"),
    [
        ("LOADING", Unavailable, "LOADING"),
        ("READONLY", Unavailable, "READONLY"),
        ("OOM", Unavailable, "OOM"),
        ("MOVED 1 127.0.0.1:1", Refusal, "cluster mode"),
        ("NOPERM", Refusal, "permission"),
        ("WRONGTYPE", Refusal, "AFTERCALL_PREFIX"),
    ],
)
async def test_only_an_error_that_can_pass_is_an_outage(store, code, raised, named):
    reply = code if " " in code else f"{code} a transcript"
    with pytest.raises(raised, match=named) as caught:
        await store.script("return redis.error_reply(ARGV[1])", [], reply)
    assert "transcript" not in str(caught.value)


async def test_a_script_error_is_a_refusal(store):
    with pytest.raises(Refusal, match="script failed"):
        await store.script("return nil + 1", [])


async def test_in_these_tests_a_script_may_touch_only_the_keys_that_it_declares(store):
    lua = "return redis.call('INCR', ARGV[1])"
    assert await store.script(lua, ["n"], store.key("n")) == 1
    with pytest.raises(Refusal, match="script failed"):
        await store.script(lua, [], store.key("n"))


async def test_a_wrong_password_is_named_and_no_server_is_an_outage(tmp_path):
    with RedisServer(tmp_path, "--requirepass", "right") as server:
        for url in (server.url, server.url.replace("//", "//:wrong@")):
            with pytest.raises(Refusal, match="password"):
                await Store(url).run("DBSIZE")
    with pytest.raises(Unavailable):
        await Store(f"redis://127.0.0.1:{free_port()}").run("DBSIZE")


async def test_a_poll_ends_wherever_in_a_command_it_is_cancelled(store):
    async def poll():
        for _ in range(200):
            await store.run("PING")

    await store.run("PING")
    for turns in range(1, 40):
        polling = asyncio.create_task(poll())
        for _ in range(turns):
            await asyncio.sleep(0)
        polling.cancel()
        await asyncio.wait([polling])
        assert polling.cancelled(), turns


async def test_a_chore_that_swallows_its_cancellation_is_not_repeated():
    rounds = []

    async def chore():
        rounds.append(True)
        assert len(rounds) == 1
        asyncio.current_task().cancel()
        with pytest.raises(asyncio.CancelledError):
            await asyncio.sleep(1)

    repeating = asyncio.create_task(every(0, chore))
    await asyncio.wait([repeating])
    assert repeating.cancelled()
