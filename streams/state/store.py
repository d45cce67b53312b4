"""The connection to Redis, and the names of our keys in it."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import Any

import redis.asyncio as redis
from redis.backoff import NoBackoff
from redis.exceptions import AuthenticationError, RedisError

from streams.errors import Refusal, Unavailable

Argument = str | bytes | int | float
Command = Sequence[Argument]

# Well inside the ten seconds that the most impatient provider waits for a webhook.
_TIMEOUT_S = 4

# Error codes that end by themselves: a start, a failover, a full memory or disk.
_PASSING = {"LOADING", "BUSY", "TRYAGAIN", "READONLY", "MASTERDOWN", "NOREPLICAS", "OOM", "MISCONF"}
_CLUSTER = "it is in cluster mode, and aftercall needs a single primary"
_CAUSES = {
    "MOVED": _CLUSTER,
    "ASK": _CLUSTER,
    "CROSSSLOT": _CLUSTER,
    "CLUSTERDOWN": _CLUSTER,
    "NOPERM": "the user in AFTERCALL_REDIS_URL lacks a permission",
    "WRONGTYPE": "another program has written to our keys; set AFTERCALL_PREFIX",
}


class Store:
    """A failure that can pass comes out as `Unavailable`, and any other as `Refusal`."""

    def __init__(self, url: str, prefix: str = "") -> None:
        self._prefix = f"{prefix}aftercall:v1:"
        self._redis = redis.Redis.from_pool(
            redis.BlockingConnectionPool.from_url(
                url,
                protocol=2,
                max_connections=32,
                # With a socket timeout the client sends under `asyncio.wait_for`, which before
                # Python 3.12 can swallow the caller's cancellation. `run_all` keeps the time.
                timeout=None,
                socket_timeout=None,
                # Once, for a pooled connection that died while it was idle.
                retry=redis.retry.Retry(NoBackoff(), 1, (redis.ConnectionError,)),
            )
        )

    def key(self, name: str) -> str:
        return self._prefix + name

    async def run(self, *command: Argument) -> Any:
        """One command, with its reply as Redis gave it."""
        return (await self.run_all([command]))[0]

    async def run_all(self, commands: Iterable[Command]) -> list[Any]:
        """Several commands in one round trip. They are not atomic."""
        pipeline = self._redis.pipeline(transaction=False)
        pipeline.response_callbacks = {}
        for command in commands:
            pipeline.execute_command(*command)
        try:
            async with asyncio.timeout(_TIMEOUT_S):
                replies: list[Any] = await pipeline.execute()
        except (RedisError, OSError) as error:  # A timeout is an OSError too.
            raise self._failure(error) from None
        return replies

    def _failure(self, error: Exception) -> Exception:
        return _ours(error)

    async def script(self, lua: str, keys: Sequence[str], *arguments: Argument) -> Any:
        """Run Lua atomically. It goes whole each time, so that a restarted Redis needs no care."""
        return await self.run("EVAL", lua, len(keys), *map(self.key, keys), *arguments)

    async def check_writable(self) -> None:
        """Raise `Unavailable` unless a write could be made now."""
        await self.run("DBSIZE")

    async def info(self, *sections: str) -> dict[str, str]:
        lines = (await self.run("INFO", *sections)).decode(errors="replace").splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    async def close(self) -> None:
        await self._redis.aclose()


def _ours(error: Exception) -> Exception:
    """An error's own text can quote the command, and so a transcript. Only its code is kept."""
    code = getattr(error, "status_code", None)
    if isinstance(error, AuthenticationError):
        return Refusal("Redis refused the user or password in AFTERCALL_REDIS_URL")
    if code in _PASSING or isinstance(error, redis.ConnectionError | redis.TimeoutError | OSError):
        return Unavailable(f"Redis: {code or type(error).__name__}")
    cause = _CAUSES.get(code or "", "a command or script failed")
    return Refusal(f"Redis answered {code or type(error).__name__}: {cause}")
