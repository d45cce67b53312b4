"""Adds stored calls to indexes and report rows that did not exist when they were written.

A write moves a log's position, and the copy of it under `INDEXED` too if the two were equal. They
differ only once a release with other indexes has written. One pass over the calls mends that; its
cursor is kept in Redis, so that any process can carry it on, and calls may be written meanwhile.
"""

from hashlib import sha1

import orjson
import structlog

from agents.reports.rows import row_of_state
from streams.errors import Unavailable
from streams.state import indexes
from streams.state.packing import unpack
from streams.state.store import Store
from streams.state.tables import CALLS, POSITIONS

log = structlog.get_logger()

INDEXED = f"indexed:{indexes.VERSION}"
_PAGE = 500

# Gives the cursor of the pass that is under way, after starting one if it is needed.
_CURSOR = """
local cursor = redis.call('HGET', KEYS[2], 'cursor')
if cursor then return cursor end
local positions = redis.call('HGETALL', KEYS[1])
for n = 1, #positions, 2 do
  if (redis.call('HGET', KEYS[2], positions[n]) or '0') ~= positions[n + 1] then
    redis.call('HSET', KEYS[2], 'cursor', '0', unpack(positions))
    return '0'
  end
end
"""

# A page is refused if one of its calls has changed since it was read. NX keeps the leases on due
# work.
_ADD_PAGE = """
if redis.call('HGET', KEYS[1], 'cursor') ~= ARGV[1] then return 0 end
for call_id, digest in pairs(cjson.decode(ARGV[3])) do
  if redis.sha1hex(redis.call('HGET', KEYS[2], call_id) or '') ~= digest then return 0 end
end
for n, command in ipairs(cjson.decode(ARGV[4])) do
  redis.call(command[1], KEYS[n + 2], unpack(command, 2))
end
if ARGV[2] == '0' then redis.call('HDEL', KEYS[1], 'cursor')
else redis.call('HSET', KEYS[1], 'cursor', ARGV[2]) end
return 1
"""


async def require_indexes(store: Store) -> None:
    """For those who read an index that an earlier release lacked."""
    if await _cursor(store):
        raise Unavailable("the indexes are being filled after an upgrade")


async def fill_indexes(store: Store) -> None:
    """Returns after one pass, or at once if none is needed."""
    if cursor := await _cursor(store):
        log.info("filling new indexes from the stored calls")
    while cursor and not await fill_page(store, cursor):
        cursor = await _cursor(store)


async def fill_page(store: Store, cursor: bytes) -> bool:
    """True if this page ended the pass."""
    following, flat = await store.run("HSCAN", store.key(CALLS), cursor, "COUNT", _PAGE)
    digests: dict[str, str] = {}
    commands: dict[str, list[str]] = {}
    for packed in flat[1::2]:
        state = unpack(packed)
        digests[state.call_id] = sha1(packed, usedforsecurity=False).hexdigest()
        for index, score in indexes.places(state).items():
            commands.setdefault(index, ["ZADD", "NX"]).extend((repr(score), state.call_id))
        if row := row_of_state(state):
            entry = state.call_id, row.encoded().decode()
            commands.setdefault(indexes.report_rows(row.ended), ["HSET"]).extend(entry)
    page = orjson.dumps(digests), orjson.dumps(list(commands.values()))
    added = await store.script(_ADD_PAGE, [INDEXED, CALLS, *commands], cursor, following, *page)
    return bool(added) and following == b"0"


async def _cursor(store: Store) -> bytes | None:
    cursor: bytes | None = await store.script(_CURSOR, [POSITIONS, INDEXED])
    return cursor
