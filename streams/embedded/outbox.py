"""The embedded outbox: events in order, for consumers to poll.

A sorted set gives the order and a hash holds the events. A Redis stream would be the obvious
choice, but it keeps the bytes of a deleted entry, and erasure must not.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime

from agents.aggregation import Update
from schemas.call import Mode
from streams.outbox import NOW, BadCursor, EventPage, embedded_cursor
from streams.state.store import Store
from streams.state.writer import TextCommand

_PAGE = """
local found =
  redis.call('ZRANGEBYSCORE', KEYS[1], ARGV[1], '+inf', 'WITHSCORES', 'LIMIT', 0, ARGV[2])
for n = 1, #found, 2 do found[n] = redis.call('HGET', KEYS[2], found[n]) end
return {found, redis.call('ZCOUNT', KEYS[1], ARGV[1], '+inf'), redis.call('GET', KEYS[3]) or '0'}
"""

_LAST = """
return redis.call('ZRANGE', KEYS[1], -1, -1, 'WITHSCORES')[2] or redis.call('GET', KEYS[3]) or '0'
"""

# KEYS[3] is the cursor of the last event removed. Earlier releases kept none, so at first anything
# older than the retention is taken to have gone.
_TRIM = """
redis.call('SET', KEYS[3], ARGV[1], 'NX')
local old = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'WITHSCORES', 'LIMIT', 0, 5000)
for n = 1, #old, 2 do
  redis.call('ZREM', KEYS[1], old[n])
  redis.call('HDEL', KEYS[2], old[n])
end
if old[1] then redis.call('SET', KEYS[3], old[#old]) end
"""


def microseconds(moment: datetime) -> int:
    """A cursor is a time in these, nudged forward where need be so that it only ever rises."""
    return int(moment.timestamp() * 1_000_000)


def _score(text: bytes) -> int:
    return int(float(text))


def _keys(mode: Mode) -> tuple[str, str, str]:
    return f"outbox:{mode}", f"outbox:{mode}:events", f"outbox:{mode}:trimmed"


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
            order, events, _ = map(self._store.key, _keys(known.resolved.call.mode))
            if before and after and after.text == "erased" != before.text:
                for revision in before.history:
                    yield "ZREM", order, f"{revision.number}:{update.call_id}"
                    yield "HDEL", events, f"{revision.number}:{update.call_id}"
            if update.revised and after and after.current and after.event:
                name = f"{after.current.number}:{update.call_id}"
                yield "ZADD", order, str(cursor), name
                yield "HSET", events, name, after.event

    async def page(self, after: str, mode: Mode, limit: int) -> EventPage:
        if after == NOW:
            return EventPage([], [], str(_score(await self._store.script(_LAST, _keys(mode)))))
        if (cursor := embedded_cursor(after or "0")) is None:
            raise BadCursor
        flat, following, trimmed = await self._store.script(_PAGE, _keys(mode), f"({cursor}", limit)
        cursors = [str(_score(score)) for score in flat[1::2]]
        return EventPage(
            events=flat[::2],
            cursors=cursors,
            next=cursors[-1] if cursors else str(max(cursor, _score(trimmed))),
            cursor_expired=0 < cursor < _score(trimmed),
            remaining=following - len(cursors),
        )

    async def trim(self, before: datetime, mode: Mode) -> None:
        await self._store.script(_TRIM, _keys(mode), microseconds(before))
