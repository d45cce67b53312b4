"""The embedded outbox: events in order, for consumers to poll.

A sorted set gives the order and a hash holds the events. A Redis stream would be the obvious
choice, but it keeps the bytes of a deleted entry, and erasure must not.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime

from agents.aggregation import Update
from schemas.call import Mode
from streams.state.store import Store
from streams.state.writer import TextCommand

_PAGE = """
local entries =
  redis.call('ZRANGEBYSCORE', KEYS[1], ARGV[1], '+inf', 'WITHSCORES', 'LIMIT', 0, ARGV[2])
for n = 1, #entries, 2 do entries[n] = redis.call('HGET', KEYS[2], entries[n]) end
return entries
"""

_TRIM = """
for _, name in ipairs(redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', 0, 5000)) do
  redis.call('ZREM', KEYS[1], name)
  redis.call('HDEL', KEYS[2], name)
end
"""


def microseconds(moment: datetime) -> int:
    """A cursor is a time in these, nudged forward where need be so that it only ever rises."""
    return int(moment.timestamp() * 1_000_000)


def _keys(mode: Mode) -> tuple[str, str]:
    return f"outbox:{mode}", f"outbox:{mode}:events"


class Outbox:
    def __init__(self, store: Store) -> None:
        self._store = store

    def entries(self, updates: Sequence[Update], first_cursor: int) -> Iterator[TextCommand]:
        """Commands for the script that stores `updates`. The nth takes `first_cursor + n`."""
        for cursor, update in enumerate(updates, first_cursor):
            before, after = update.before, update.after
            known = after if after and after.resolved else before
            if not (update.changed and known and known.resolved):
                continue
            order, events = map(self._store.key, _keys(known.resolved.call.mode))
            if before and after and after.text == "erased" != before.text:
                for revision in before.history:
                    yield "ZREM", order, f"{revision.number}:{update.call_id}"
                    yield "HDEL", events, f"{revision.number}:{update.call_id}"
            if update.revised and after and after.current and after.event:
                name = f"{after.current.number}:{update.call_id}"
                yield "ZADD", order, str(cursor), name
                yield "HSET", events, name, after.event

    async def after(self, cursor: int, mode: Mode, limit: int) -> tuple[list[bytes], int]:
        """The next events, and the cursor to ask with next time."""
        flat = await self._store.script(_PAGE, _keys(mode), f"({cursor}", limit)
        return flat[::2], int(float(flat[-1])) if flat else cursor

    async def trim(self, before: datetime, mode: Mode) -> None:
        await self._store.script(_TRIM, _keys(mode), microseconds(before))
