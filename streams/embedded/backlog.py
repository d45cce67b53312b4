"""Accepted calls that are not stored yet: those that wait, already redacted, and dead letters."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from typing import NamedTuple

from schemas.messages import DeadLetter, Redacted
from streams.state.tables import Tables
from streams.state.writer import TextCommand

WAITING = "waiting"
_DEAD_LETTERS = "dead-letters"

_ENQUEUE = """
for _, message in ipairs(ARGV) do
  redis.call('ZADD', KEYS[1], 'NX', redis.call('INCR', KEYS[2]), message)
end
"""


class Entry(NamedTuple):
    place: int
    message: str

    def read(self) -> Redacted:
        return Redacted.model_validate_json(self.message)


class Backlog:
    def __init__(self, tables: Tables) -> None:
        self.grown = asyncio.Event()
        self._tables = tables
        self._store = tables.store
        self._letters = self._store.key(_DEAD_LETTERS)

    async def add(self, messages: Iterable[str]) -> None:
        await self._store.script(_ENQUEUE, [WAITING, f"{WAITING}:last"], *messages)
        self.grown.set()

    async def page(self, after: int, limit: int) -> list[Entry]:
        found = await self._tables.members(WAITING, low=after + 1, limit=limit)
        return [Entry(int(place), message) for message, place in found]

    async def entries(self) -> AsyncIterator[Entry]:
        after = 0
        while page := await self.page(after, 500):
            after = page[-1].place
            for entry in page:
                yield entry

    async def letters(self) -> list[DeadLetter]:
        stored = await self._store.run("HVALS", self._letters)
        return list(map(DeadLetter.model_validate_json, stored))

    # These give commands, so that the caller can run several together.

    def remove(self, entry: Entry) -> TextCommand:
        return "ZREMRANGEBYSCORE", self._store.key(WAITING), str(entry.place), str(entry.place)

    def keep_letter(self, letter: DeadLetter) -> TextCommand:
        return "HSET", self._letters, letter.position, letter.model_dump_json()

    def remove_letter(self, letter: DeadLetter) -> TextCommand:
        return "HDEL", self._letters, letter.position
