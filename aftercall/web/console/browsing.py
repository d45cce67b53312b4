"""Pages of calls, newest first, at a cost that does not grow with the store."""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nlargest
from typing import Literal, NamedTuple

from aftercall.web.console.figures import all_calls
from schemas.base import Contract
from schemas.call import Mode
from schemas.disposition import UNRECORDED, Headline, Party
from schemas.markers import Aggregate, MarkerProfile
from schemas.record import CallRecord
from schemas.state import CallState
from streams.state import indexes
from streams.state.tables import Tables

PAGE = 50
# Filters that no one index answers are checked call by call. A request stops after this many.
MAX_EXAMINED = 1000

Only = Literal["reviewed", "timed_out", "after_opt_out", "red_flag", "model_failed"]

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


START = Cursor(float("inf"), "")


class Selection(Contract):
    mode: Mode | None = None
    headline: Headline | None = None
    # As in the gauge: among calls that reached a person.
    party: Party | Literal["UNRECORDED"] | None = None
    campaign: str | None = None
    source: Literal["provider", "phrase_list", "llm", "default", "reviewer"] | None = None
    only: Only | None = None


@dataclass(frozen=True, slots=True)
class Found:
    calls: list[CallRecord]
    examined: int
    # Where the next page starts; None at the end.
    cursor: Cursor | None


async def find_calls(tables: Tables, wanted: Selection, after: Cursor = START) -> Found:
    names = await _narrowest(tables, wanted)
    calls: list[CallRecord] = []
    examined = 0
    while True:
        # One more than a batch, to learn whether anything follows it.
        ahead = await _following(tables, names, after, PAGE + 1)
        batch = ahead[:PAGE]
        states = await tables.get([place.call_id for place in batch])
        for after, state in zip(batch, states, strict=True):
            examined += 1
            if state and (record := state.record()) and _matches(state, record, wanted):
                calls.append(record)
            if len(calls) == PAGE or examined == MAX_EXAMINED:
                return Found(calls, examined, None if after == ahead[-1] else after)
        if len(ahead) <= PAGE:
            return Found(calls, examined, None)


async def _narrowest(tables: Tables, wanted: Selection) -> list[str]:
    mode = wanted.mode or "real"
    # It is scored by the review's time, so it cannot share a cursor with the rest.
    if wanted.only == "reviewed" and mode == "real":
        return [indexes.REVIEWED]
    names = []
    if wanted.headline:
        names.append(indexes.by_headline(mode, wanted.headline))
    if wanted.party:
        names.append(indexes.by_party(mode, wanted.party))
    if wanted.campaign:
        names.append(indexes.by_campaign(mode, wanted.campaign))
    if wanted.only == "model_failed" and mode == "real":
        names.append(indexes.MODEL_FAILED)
    if wanted.only == "red_flag" and mode == "real":
        names.append(indexes.WITH_MARKERS)
    if not names:
        return all_calls(mode)
    return [min(zip(await tables.counts(names), names, strict=True))[1]]


async def _following(
    tables: Tables, names: Sequence[str], after: Cursor, limit: int
) -> list[Cursor]:
    found = await tables.store.script(_FOLLOWING, names, repr(after.score), after.call_id, limit)
    # UTF-8 keeps the order of code points, so Python and Redis agree on ties.
    places = (
        Cursor(float(score), call_id.decode())
        for flat in found
        for call_id, score in zip(flat[::2], flat[1::2], strict=True)
    )
    return nlargest(limit, places)


def has_red_flag(profile: MarkerProfile) -> bool:
    aggregate = profile.aggregate
    return isinstance(aggregate, Aggregate) and aggregate.commitment_after_unresolved_constraint


def _matches(state: CallState, record: CallRecord, wanted: Selection) -> bool:
    assert state.current
    party = (state.current.party or UNRECORDED) if state.current.reached_person else None
    source = "provider" if (record.source or "").endswith("_analysis") else record.source
    traits: dict[Only, bool] = {
        "reviewed": bool(state.applied_reviews),
        "timed_out": record.review_status == "timed_out",
        "after_opt_out": record.after_opt_out,
        "red_flag": has_red_flag(record),
        "model_failed": record.extraction.status == "failed" and record.text == "kept",
    }
    return (
        record.mode == (wanted.mode or "real")
        and wanted.headline in (None, record.headline)
        and wanted.party in (None, party)
        and wanted.campaign in (None, record.keys.get("campaign_id"))
        and wanted.source in (None, source)
        and (wanted.only is None or traits[wanted.only])
    )
