"""Pages of calls, newest first, at a cost that does not grow with the store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from heapq import nlargest
from math import inf, nextafter
from typing import NamedTuple

from agents.dialing.rules import CallingRules
from schemas.base import Contract
from schemas.markers import Aggregate, MarkerProfile
from schemas.providers.phones import spellings
from schemas.record import CallRecord
from schemas.state import CallState
from streams.state import indexes
from streams.state.attempts import read_records
from streams.state.tables import Tables

PAGE = 50
# Filters that no one index answers are checked call by call. A request stops after this many.
MAX_EXAMINED = 1000

# For each index, the members that follow (score, id). A file with dates but no times gives whole
# days one score, so the place among equals is found by bisection. Lua's own `<` obeys the locale,
# and Redis sorts by bytes.
_FOLLOWING = """
local function precedes(a, b)
  for n = 1, math.min(#a, #b) do
    if a:byte(n) ~= b:byte(n) then return a:byte(n) < b:byte(n) end
  end
  return #a < #b
end
local found = {}
for n, key in ipairs(KEYS) do
  local low = redis.call('ZCOUNT', key, '(' .. ARGV[1], '+inf')
  local high = redis.call('ZCOUNT', key, ARGV[1], '+inf')
  while low < high do
    local middle = math.floor((low + high) / 2)
    if precedes(redis.call('ZREVRANGE', key, middle, middle)[1], ARGV[2]) then high = middle
    else low = middle + 1 end
  end
  found[n] = redis.call('ZREVRANGE', key, low, low + ARGV[3] - 1, 'WITHSCORES')
end
return found
"""


class Cursor(NamedTuple):
    """A place in an index. It holds even if that call has since moved or gone."""

    score: float
    call_id: str


class Place(Contract):
    """A cursor in a page's query."""

    before: float | None = None
    after_id: str = ""

    @property
    def cursor(self) -> Cursor | None:
        return None if self.before is None else Cursor(self.before, self.after_id)


@dataclass(frozen=True, slots=True)
class IndexRange:
    """The calls in some indexes that share no call, between two scores, both included."""

    names: Sequence[str]
    low: float = -inf
    high: float = inf

    async def count(self, tables: Tables) -> int:
        after = nextafter(self.low, -inf)
        return sum(await tables.counts(self.names, after=after, until=self.high))

    async def following(self, tables: Tables, after: Cursor | None, limit: int) -> list[Cursor]:
        score, call_id = after or Cursor(nextafter(self.high, inf), "")
        found = await tables.store.script(_FOLLOWING, self.names, repr(score), call_id, limit)
        # UTF-8 keeps the order of code points, so Python and Redis agree on ties.
        places = (
            Cursor(float(score), call_id.decode())
            for flat in found
            for call_id, score in zip(flat[::2], flat[1::2], strict=True)
        )
        return nlargest(limit, (place for place in places if place.score >= self.low))


@dataclass(frozen=True, slots=True)
class Found:
    calls: list[CallRecord]
    examined: int
    # Where the next page starts; None at the end.
    cursor: Cursor | None


def calls_to(phone: str, region: str) -> IndexRange:
    return IndexRange([indexes.by_phone(each) for each in spellings(phone, region)])


async def page_of(
    tables: Tables,
    rules: CallingRules,
    source: IndexRange,
    after: Cursor | None,
    wanted: Callable[[CallState, CallRecord], bool] = lambda state, record: True,
) -> Found:
    calls: list[CallRecord] = []
    examined = 0
    while True:
        # One more than a batch, to learn whether anything follows it.
        ahead = await source.following(tables, after, PAGE + 1)
        batch = ahead[:PAGE]
        states = await tables.get([place.call_id for place in batch])
        decided = await read_records(tables.store, list(filter(None, states)), rules)
        records = {record.call_id: record for record in decided}
        for after, state in zip(batch, states, strict=True):
            examined += 1
            if state and (record := records.get(state.call_id)) and wanted(state, record):
                calls.append(record)
            if len(calls) == PAGE or examined == MAX_EXAMINED:
                return Found(calls, examined, None if after == ahead[-1] else after)
        if len(ahead) <= PAGE:
            return Found(calls, examined, None)


def has_red_flag(profile: MarkerProfile) -> bool:
    aggregate = profile.aggregate
    return isinstance(aggregate, Aggregate) and aggregate.commitment_after_unresolved_constraint
