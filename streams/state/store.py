"""The connection to Redis, and the names of our keys in it."""

from collections.abc import Iterable, Sequence
from typing import Any

import redis.asyncio as redis
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from streams.errors import Unavailable

Argument = str | bytes | int | float
Command = Sequence[Argument]

# Well inside the ten seconds that the most impatient provider waits for a webhook.
_TIMEOUT_S = 4


class Store:
    """Every failure comes out as `Unavailable`; the caller knows whether to wait or to say 503."""

    def __init__(self, url: str, prefix: str = "") -> None:
        self._prefix = f"{prefix}aftercall:v1:"
        self._redis = redis.Redis.from_pool(
            redis.BlockingConnectionPool.from_url(
                url,
                protocol=2,
                max_connections=32,
                timeout=_TIMEOUT_S,
                socket_timeout=_TIMEOUT_S,
                socket_connect_timeout=_TIMEOUT_S,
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
            replies: list[Any] = await pipeline.execute()
        except (RedisError, OSError) as error:
            # An error's own text can quote the command, and so a transcript.
            raise Unavailable(f"Redis: {type(error).__name__}") from None
        return replies

    async def script(self, lua: str, keys: Sequence[str], *arguments: Argument) -> Any:
        """Run Lua atomically. It goes whole each time, so that a restarted Redis needs no care."""
        return await self.run("EVAL", lua, len(keys), *map(self.key, keys), *arguments)

    async def close(self) -> None:
        await self._redis.aclose()
