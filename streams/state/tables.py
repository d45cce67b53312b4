"""Reading the tables: calls, their indexes, and rules. `streams.state.writer` writes the calls."""

from collections.abc import AsyncIterator, Iterable, Sequence
from datetime import date, datetime
from typing import get_args

from schemas.call import Mode
from schemas.disposition import PARTIES
from schemas.rules import Rule
from schemas.state import CallState
from streams.errors import Unavailable
from streams.state import indexes
from streams.state.packing import unpack
from streams.state.store import Store

CALLS = "calls"
# How far the tables have come in each log of states.
POSITIONS = "positions"
# A field among the positions while the tables are being emptied.
WIPING = "wiping"
# On Kafka, this key exists only while Redis holds all that the logs do. A flush takes it too.
WHOLE = "whole"
# Embedded: calls that are redacted and not yet stored, and the place of each number's latest one.
WAITING = "waiting"
WAITING_NUMBERS = "waiting:numbers"
RULES = "rules"
LIVE_RULES = "rules:live"
# Followed by a date: what the model cost that day.
SPENT = "spent:"

_PAGE = 500

# Whoever claims an entry pushes it into the future, so that others leave it alone for a while.
# Only the call's next state takes it out, so work that dies is picked up again.
_CLAIM = """
local due = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', 0, ARGV[3])
for _, call_id in ipairs(due) do redis.call('ZADD', KEYS[1], 'XX', ARGV[2], call_id) end
return due
"""

_STATE = "return {redis.call('EXISTS', KEYS[1]), redis.call('HGET', KEYS[2], ARGV[1])}"

_PUT_RULE = """
local stored = redis.call('HGET', KEYS[1], ARGV[1])
if stored and cjson.decode(stored).version >= tonumber(ARGV[2]) then return 0 end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[4])
if ARGV[3] == 'live' then redis.call('HSET', KEYS[2], ARGV[1], ARGV[4])
else redis.call('HDEL', KEYS[2], ARGV[1]) end
return 1
"""


def campaigns_key(mode: Mode) -> str:
    """A sorted set of campaigns, scored by the end of each one's latest call."""
    return f"campaigns:{mode}"


def read_positions(flat: Sequence[bytes]) -> dict[str, int]:
    positions = {log.decode(): int(n) for log, n in zip(flat[::2], flat[1::2], strict=True)}
    if WIPING in positions:
        raise Unavailable(
            "Redis is being emptied; if `aftercall rebuild` was cut short, run it again"
        )
    return positions


class Tables:
    def __init__(self, store: Store, *, from_log: bool = False) -> None:
        """With `from_log` the tables are a copy of Kafka's logs, and can be incomplete."""
        self.store = store
        self._from_log = from_log
        # True in a server that has not yet compared Redis with the logs.
        self.unverified = False

    def require_whole(self, marked: bool) -> None:
        """`marked` says whether `WHOLE` existed when the caller read its answer."""
        if self._from_log and (self.unverified or not marked):
            raise Unavailable("Redis is being restored from Kafka")

    async def check(self) -> None:
        self.require_whole(await self.store.run("EXISTS", self.store.key(WHOLE)))

    async def state(self, call_id: str) -> CallState | None:
        """Unlike `get`, this refuses to answer from tables that are being restored."""
        marked, packed = await self.store.script(_STATE, [WHOLE, CALLS], call_id)
        self.require_whole(marked)
        return unpack(packed) if packed else None

    async def get(self, call_ids: Sequence[str]) -> list[CallState | None]:
        if not call_ids:
            return []
        packed = await self.store.run("HMGET", self.store.key(CALLS), *call_ids)
        return [unpack(one) if one else None for one in packed]

    async def each(self, call_ids: Sequence[str]) -> AsyncIterator[CallState]:
        """Those of any number of calls that are stored, read a page at a time."""
        for start in range(0, len(call_ids), _PAGE):
            for state in filter(None, await self.get(call_ids[start : start + _PAGE])):
                yield state

    async def states(self, index: str | None = None) -> AsyncIterator[CallState]:
        """Every stored call, or those in one index, in no order and in flat memory.

        It is safe while calls are written, at the price that Redis may give one of them twice.
        """
        command, key = ("ZSCAN", index) if index else ("HSCAN", CALLS)
        cursor = b"0"
        while True:
            cursor, pairs = await self.store.run(
                command, self.store.key(key), cursor, "COUNT", _PAGE
            )
            if index:
                page = await self.get([call_id.decode() for call_id in pairs[::2]])
            else:
                page = [unpack(packed) for packed in pairs[1::2]]
            for state in filter(None, page):
                yield state
            if cursor == b"0":
                return

    async def members(
        self,
        index: str,
        *,
        low: float = float("-inf"),
        high: float = float("inf"),
        limit: int = -1,
        offset: int = 0,
        descending: bool = False,
    ) -> list[tuple[str, float]]:
        """Members of an index with their scores, both bounds included."""
        span = ("ZREVRANGEBYSCORE", high, low) if descending else ("ZRANGEBYSCORE", low, high)
        flat = await self.store.run(
            span[0], self.store.key(index), *span[1:], "WITHSCORES", "LIMIT", offset, limit
        )
        return [(name.decode(), float(n)) for name, n in zip(flat[::2], flat[1::2], strict=True)]

    async def calls_to(self, spellings: Iterable[str]) -> set[str]:
        keys = (self.store.key(indexes.by_phone(phone)) for phone in spellings)
        found = await self.store.run_all(("ZRANGE", key, 0, -1) for key in keys)
        return {call_id.decode() for call_ids in found for call_id in call_ids}

    async def spent_usd(self, days: Sequence[date]) -> list[float]:
        """What the model cost on each UTC day, as far as 35 days back."""
        totals = await self.store.run("MGET", *(self.store.key(f"{SPENT}{day}") for day in days))
        return [float(total or 0) for total in totals]

    async def counts(
        self, names: Sequence[str], *, after: float | None = None, until: float = float("inf")
    ) -> list[int]:
        """How many calls in each index score above `after`, in time that hardly grows with them."""
        low = "-inf" if after is None else f"({after!r}"
        return await self.store.run_all(
            ("ZCOUNT", self.store.key(name), low, until) for name in names
        )

    async def gauge(self, now: datetime) -> dict[tuple[Mode, str], int]:
        """Calls that reached a person in the last seven days, by mode and party."""
        series: list[tuple[Mode, str]] = [
            (mode, party) for mode in get_args(Mode) for party in PARTIES
        ]
        names = [indexes.by_party(mode, party) for mode, party in series]
        counts = await self.counts(
            names, after=indexes.window_start(now), until=indexes.window_end(now)
        )
        return dict(zip(series, counts, strict=True))

    async def campaigns(self, mode: Mode, limit: int = 50) -> list[str]:
        """The campaigns that called most recently."""
        found = await self.members(campaigns_key(mode), limit=limit, descending=True)
        return [campaign for campaign, _ in found]

    async def claim(self, index: str, *, due: float, lease_s: float, limit: int) -> list[str]:
        """Take calls that score up to `due`. Any not dealt with in `lease_s` come round again."""
        claimed = await self.store.script(_CLAIM, [index], due, due + lease_s, limit)
        return [call_id.decode() for call_id in claimed]

    async def postpone(
        self, index: str, call_ids: Sequence[str], score: float, *, never_sooner: bool = False
    ) -> None:
        options = ("XX", "GT") if never_sooner else ("XX",)
        if pairs := [part for call_id in call_ids for part in (score, call_id)]:
            await self.store.run("ZADD", self.store.key(index), *options, *pairs)

    async def rules(self, *, live_only: bool = False) -> list[Rule]:
        stored = await self.store.run("HVALS", self.store.key(LIVE_RULES if live_only else RULES))
        return sorted(map(Rule.model_validate_json, stored), key=lambda rule: rule.created_at)

    async def put_rule(self, rule: Rule) -> None:
        """For backends; others use `Backend.save_rule`. The highest version wins."""
        fields = (rule.rule_id, rule.version, rule.status, rule.model_dump_json())
        await self.store.script(_PUT_RULE, [RULES, LIVE_RULES], *fields)
