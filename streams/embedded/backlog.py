"""Accepted calls that are not stored yet: those that wait, already redacted, and dead letters."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from schemas.call import RedactedCall
from schemas.messages import DeadLetter, Redacted
from streams.state.tables import WAITING, WAITING_NUMBERS, Tables
from streams.state.writer import TextCommand

_DEAD_LETTERS = "dead-letters"

_ENQUEUE = """
for n = 1, #ARGV, 2 do
  local place = redis.call('INCR', KEYS[2])
  if redis.call('ZADD', KEYS[1], 'NX', place, ARGV[n]) == 1 and ARGV[n + 1] ~= '' then
    redis.call('ZADD', KEYS[3], place, ARGV[n + 1])
  end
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
        # No live call waits at or before this place.
        self._live_after = 0

    async def add(self, messages: Iterable[tuple[str, RedactedCall | None]]) -> None:
        """Each message comes with the call in it, unless it cannot be read."""
        pairs = (
            (text, call.phone if call and call.mode == "real" else "") for text, call in messages
        )
        keys = [WAITING, f"{WAITING}:last", WAITING_NUMBERS]
        await self._store.script(_ENQUEUE, keys, *(part or "" for pair in pairs for part in pair))
        self.grown.set()

    async def oldest_live(self) -> datetime | None:
        """When the live call that has waited longest was received."""
        limit = 1
        while page := await self.page(self._live_after, limit):
            for entry in page:
                with suppress(ValueError):
                    if (message := entry.read()).is_live:
                        return message.call.received_at
                self._live_after = max(self._live_after, entry.place)
            limit = 200
        return None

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

    def remove(self, entry: Entry) -> list[TextCommand]:
        place, names = str(entry.place), (WAITING, WAITING_NUMBERS)
        return [("ZREMRANGEBYSCORE", self._store.key(name), place, place) for name in names]

    def keep_letter(self, letter: DeadLetter) -> TextCommand:
        return "HSET", self._letters, letter.position, letter.model_dump_json()

    def remove_letter(self, letter: DeadLetter) -> TextCommand:
        return "HDEL", self._letters, letter.position
