"""The do-not-call list in Redis: each entry once, and for each number the ids of its entries.

An id counts only while its entry exists. So removing the entry of an import takes all its numbers
off the list in one step, and the ids that are left behind can be swept up afterwards.
"""

from collections.abc import AsyncIterator
from functools import lru_cache

import orjson

from schemas.base import Contract
from schemas.numbers import ListBatch, ListEntry
from streams.state.filling import INDEXED
from streams.state.positions import Moves, guarded, moves_json
from streams.state.store import Store
from streams.state.tables import POSITIONS

# From a number to its entries' ids, with spaces between them.
NUMBERS = "list:numbers"
ENTRIES = "list:entries"
# Lifts whose number's calls have yet to be revised, each as the number, a space and the entry's id.
UNANNOUNCED_LIFTS = "due:lifts"

_PAGE = 2000

_ADD = guarded("""
local id = ARGV[2]
redis.call('HSET', KEYS[4], id, ARGV[3])
for _, phone in ipairs(cjson.decode(ARGV[5])) do
  local ids = redis.call('HGET', KEYS[3], phone)
  if not (ids and string.find(ids, id, 1, true)) then
    redis.call('HSET', KEYS[3], phone, ids and ids .. ' ' .. id or id)
  end
  if ARGV[4] == 'lifted' then redis.call('ZADD', KEYS[5], 0, phone .. ' ' .. id) end
end
""")

_SWEEP = """
local cursor, flat = unpack(redis.call('HSCAN', KEYS[1], ARGV[1], 'COUNT', ARGV[2]))
local exists = {}
for n = 1, #flat, 2 do
  local live = {}
  for id in string.gmatch(flat[n + 1], '%S+') do
    exists[id] = exists[id] or redis.call('HEXISTS', KEYS[2], id)
    if exists[id] == 1 then table.insert(live, id) end
  end
  local ids = table.concat(live, ' ')
  if ids == '' then redis.call('HDEL', KEYS[1], flat[n])
  elseif ids ~= flat[n + 1] then redis.call('HSET', KEYS[1], flat[n], ids) end
end
return cursor
"""


class StoredEntry(Contract):
    entry: ListEntry
    # How many have come so far. On Kafka each is a message of its own.
    batches: int


@lru_cache(maxsize=1024)
def read_entry(stored: bytes) -> StoredEntry:
    return StoredEntry.model_validate_json(stored)


class DoNotCallTable:
    """Backends write here; others use `Backend.add_to_list` and `Backend.remove_from_list`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    async def add(self, batch: ListBatch, moves: Moves | None = None) -> bool:
        """False if the log is no longer where `moves` expects it."""
        entry = batch.entry
        stored = StoredEntry(entry=entry, batches=batch.number + 1).model_dump_json()
        keys = [POSITIONS, INDEXED, NUMBERS, ENTRIES, UNANNOUNCED_LIFTS]
        arguments = (entry.entry_id, stored, entry.kind, orjson.dumps(batch.phones))
        return bool(await self._store.script(_ADD, keys, moves_json(moves or {}), *arguments))

    async def entry(self, entry_id: str) -> StoredEntry | None:
        stored = await self._store.run("HGET", self._store.key(ENTRIES), entry_id)
        return read_entry(stored) if stored else None

    async def remove(self, entry_id: str) -> None:
        await self._store.run("HDEL", self._store.key(ENTRIES), entry_id)

    async def sweep(self) -> None:
        """Free the memory that removed entries' numbers still take."""
        cursor = None
        while cursor != b"0":
            cursor = await self._store.script(_SWEEP, [NUMBERS, ENTRIES], cursor or 0, _PAGE)

    async def entries(self) -> AsyncIterator[StoredEntry]:
        async for flat in self._pages(ENTRIES):
            for stored in flat[1::2]:
                yield read_entry(stored)

    async def numbers(self) -> AsyncIterator[list[str]]:
        """In pages, in no order. Redis may give a number twice."""
        async for flat in self._pages(NUMBERS):
            yield [phone.decode() for phone in flat[::2]]

    async def _pages(self, name: str) -> AsyncIterator[list[bytes]]:
        cursor, key = None, self._store.key(name)
        while cursor != b"0":
            cursor, flat = await self._store.run("HSCAN", key, cursor or 0, "COUNT", _PAGE)
            yield flat
