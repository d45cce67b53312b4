"""A call's place among the attempts on its number, read from indexes alone."""

from collections.abc import Sequence
from datetime import UTC, datetime

from agents.dialing.rules import CallingRules
from agents.reports.history import Earlier, is_attempt, largest_cap, with_history
from schemas.record import CallRecord
from schemas.state import CallState
from streams.state import indexes
from streams.state.store import Store

# In both scripts each number has two keys: all its calls, and those that are not attempts.
_EARLIER = """
local found = {}
for n = 1, #KEYS / 2 do
  local calls, others, call_id = KEYS[2 * n - 1], KEYS[2 * n], ARGV[n + 1]
  local rank, ends = redis.call('ZRANK', calls, call_id) or 0, {}
  local count = rank
  if rank > 0 then
    local ended = redis.call('ZSCORE', calls, call_id)
    count = count - redis.call('ZCOUNT', others, '-inf', '(' .. ended)
    for _, tied in ipairs(redis.call('ZRANGEBYSCORE', others, ended, ended)) do
      if (redis.call('ZRANK', calls, tied) or rank) < rank then count = count - 1 end
    end
  end
  while rank > 0 and #ends < math.min(count, tonumber(ARGV[1])) do
    rank = rank - 1
    local before = redis.call('ZRANGE', calls, rank, rank, 'WITHSCORES')
    if not redis.call('ZSCORE', others, before[1]) then table.insert(ends, before[2]) end
  end
  found[n] = {count, ends}
end
return found
"""

_BEFORE = """
local counts = {}
for n = 1, #KEYS / 2 do
  counts[n] = redis.call('ZCOUNT', KEYS[2 * n - 1], '-inf', ARGV[1])
  if counts[n] > 0 then
    counts[n] = counts[n] - redis.call('ZCOUNT', KEYS[2 * n], '-inf', ARGV[1])
  end
end
return counts
"""


async def read_records(
    store: Store, states: Sequence[CallState], rules: CallingRules
) -> list[CallRecord]:
    """The records of the decided calls among these, with their attempts and all their conduct."""
    calls = [state.resolved.call for state in states if state.resolved and state.current]
    attempts = {call.call_id: call.phone or "" for call in calls if is_attempt(call)}
    earlier: dict[str, Earlier] = {}
    if attempts:
        keys = _keys(list(attempts.values()))
        found = await store.script(_EARLIER, keys, largest_cap(rules), *attempts)
        for call_id, (count, ends) in zip(attempts, found, strict=True):
            earlier[call_id] = Earlier(count, [datetime.fromtimestamp(float(e), UTC) for e in ends])
    records = (with_history(state, earlier.get(state.call_id), rules) for state in states)
    return [record for record in records if record]


async def attempts_before(store: Store, phones: Sequence[str], moment: float) -> list[int]:
    """How many attempts on each number ended before this epoch second."""
    counts: list[int] = await store.script(_BEFORE, _keys(phones), f"({moment!r}")
    return counts


def _keys(phones: Sequence[str]) -> list[str]:
    return [index(phone) for phone in phones for index in (indexes.by_phone, indexes.not_attempts)]
