"""Aggregation's reads and writes: a batch of changes becomes one atomic write to Redis.

Beside the calls, Redis keeps how far it has come in each log of states. A write names the position
that it read at, and is refused if that has moved. So two writers never overwrite each other, and a
Redis that has lost writes cannot be written on as if it had not.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

import orjson

from agents.aggregation import (
    Number,
    Update,
    apply_changes,
    conclude,
    ended_at,
    follows_opt_out,
    number_of,
    opts_out,
    separate,
    with_opt_outs,
)
from agents.resolution import Policy
from schemas.messages import Change, Order
from schemas.providers.phones import spellings
from schemas.state import CallState
from streams.state import indexes
from streams.state.filling import INDEXED
from streams.state.packing import pack, unpack
from streams.state.tables import (
    CALLS,
    POSITIONS,
    SPENT,
    WHOLE,
    WIPING,
    Tables,
    campaigns_key,
    read_positions,
)

_PAGE = 500

# A command with one key, which follows its name. Commands are text, and go as one JSON argument:
# Python pays for each argument that it sends.
TextCommand = tuple[str, ...]

_READ = """
local states = {}
for n, call_id in ipairs(ARGV) do states[n] = redis.call('HGET', KEYS[2], call_id) end
return {redis.call('HGETALL', KEYS[1]), states}
"""

_WRITE = """
if redis.call('HEXISTS', KEYS[1], 'wiping') == 1 then return 0 end
local moves = cjson.decode(ARGV[1])
for log, move in pairs(moves) do
  if (redis.call('HGET', KEYS[1], log) or '0') ~= move[1] then return 0 end
end
for n = 3, #ARGV, 2 do redis.call('HSET', KEYS[2], ARGV[n], ARGV[n + 1]) end
for _, command in ipairs(cjson.decode(ARGV[2])) do redis.call(unpack(command)) end
for log, move in pairs(moves) do
  redis.call('HSET', KEYS[1], log, move[2])
  if (redis.call('HGET', KEYS[3], log) or '0') == move[1] then
    redis.call('HSET', KEYS[3], log, move[2])
  end
end
return 1
"""

_MEMBERS = """
local found = {}
for n, key in ipairs(KEYS) do
  local members = redis.call('ZRANGE', key, 0, -1, 'WITHSCORES')
  if members[1] then table.insert(found, {n, members}) end
end
return found
"""


@dataclass(slots=True)
class Plan:
    """What a batch would do, given Redis as it stood at `positions`."""

    positions: dict[str, int]
    updates: list[Update] = field(default_factory=list)
    # Calls whose changes raised. They are left as they were, and the rest go on.
    failures: dict[str, Exception] = field(default_factory=dict)
    # Changes that are about other calls, by the id that they came under. The driver passes them
    # on, under their derived ids, before it stores this plan.
    forwarded: dict[str, list[Change]] = field(default_factory=dict)
    # The JSON of each changed state; None for one that is removed.
    written: dict[str, bytes | None] = field(default_factory=dict)

    @property
    def states(self) -> list[CallState]:
        return [update.after for update in self.updates if update.after]

    def add(self, update: Update) -> None:
        if update.changed:
            self.written[update.call_id] = state_json(update.after)
        self.updates.append(update)


def state_json(state: CallState | None) -> bytes | None:
    return state.__pydantic_serializer__.to_json(state) if state else None


def _misjudged(states: Iterable[CallState], opt_outs: dict[Number, float]) -> set[str]:
    return {state.call_id for state in states if with_opt_outs(state, opt_outs) is not state}


class CallStateWriter:
    def __init__(self, tables: Tables, policy: Policy) -> None:
        self._tables = tables
        self._store = tables.store
        self._policy = policy

    async def read(self, call_ids: Sequence[str]) -> tuple[dict[str, int], list[CallState | None]]:
        """The positions and these calls, as they stood at one instant."""
        flat, packed = await self._store.script(_READ, [POSITIONS, CALLS], *call_ids)
        return read_positions(flat), [unpack(one) if one else None for one in packed]

    async def plan(self, changes: Sequence[Change], now: datetime) -> Plan:
        by_call: dict[str, list[Change]] = defaultdict(list)
        for change in changes:
            by_call[change.call_id].append(change)
        positions, stored = await self.read(list(by_call))
        plan = Plan(positions)

        applied: list[tuple[CallState | None, CallState, list[Change], CallState | None]] = []
        for (call_id, its_changes), before in zip(by_call.items(), stored, strict=True):
            try:
                split = separate(
                    before or CallState(call_id=call_id), its_changes, self._policy.region
                )
                state, replaced = apply_changes(split.state, split.own, self._policy), None
                if split.replaces_rehearsal:
                    before, replaced = CallState(call_id=call_id, version=state.version), before
                applied.append((before, state, split.own, replaced))
                if split.others:
                    plan.forwarded[call_id] = split.others
            except Exception as error:
                plan.failures[call_id] = error

        opt_outs = await self._opt_outs([state for _, state, *_ in applied])
        for before, state, own, replaced in applied:
            try:
                update = conclude(before, state, own, opt_outs, self._policy, now)
                plan.add(replace(update, replaced=replaced) if replaced else update)
            except Exception as error:
                plan.failures[state.call_id] = error
        return plan

    async def write(
        self, plan: Plan, positions: Mapping[str, int], also: Iterable[TextCommand] = ()
    ) -> bool:
        """Store the plan and move these logs on; False if one has moved since the plan."""
        commands = [*(c for u in plan.updates if u.changed for c in self._reindex(u)), *also]
        states = [
            part
            for call_id, written in plan.written.items()
            if written
            for part in (call_id, pack(written))
        ]
        # As text, since Lua's numbers cannot hold every position.
        moves = {log: (str(plan.positions.get(log, 0)), str(to)) for log, to in positions.items()}
        arguments = (orjson.dumps(moves), orjson.dumps(commands), *states)
        keys = [*map(self._store.key, (POSITIONS, CALLS, INDEXED)), *{c[1] for c in commands}]
        return bool(await self._store.run("EVAL", _WRITE, len(keys), *keys, *arguments))

    async def positions(self) -> dict[str, int]:
        return (await self.read([]))[0]

    async def wipe(self) -> None:
        """Remove all that the logs can restore. Nobody writes until it is all gone."""
        key = self._store.key
        await self._store.run_all([("DEL", key(WHOLE)), ("HSET", key(POSITIONS), WIPING, 1)])
        spared = tuple(key(name).encode() for name in (POSITIONS, SPENT))
        cursor = None
        while cursor != b"0":
            cursor, keys = await self._store.run(
                "SCAN", cursor or 0, "MATCH", key("*"), "COUNT", 5000
            )
            if doomed := [name for name in keys if not name.startswith(spared)]:
                await self._store.run("UNLINK", *doomed)
        await self._store.run("DEL", key(POSITIONS))

    async def rechecks(self, stored: Sequence[CallState]) -> list[Order]:
        """The calls that are now wrong about whether their number has opted out.

        Calls to one number are stored by different workers, in any order. Each side looks for the
        other after its own write, so whichever comes second sees the first.
        """
        opt_outs = await self._opt_outs(stored)
        wrong = _misjudged(stored, opt_outs)
        for state in stored:
            # Only a number's first opt-out, made or lifted, bears on its other calls.
            number = number_of(state)
            if number and state.ever_opted_out and not follows_opt_out(state, opt_outs):
                mode, phone = number
                others = [*await self._tables.calls_to(spellings(phone, self._policy.region))]
                for start in range(0, len(others), _PAGE):
                    page = await self._tables.get(others[start : start + _PAGE])
                    calls = [s for s in page if s and (n := number_of(s)) and n[0] == mode]
                    wrong |= _misjudged(calls, await self._opt_outs(calls))
        return [Order(kind="recheck", call_id=call_id) for call_id in wrong]

    async def _opt_outs(self, states: Sequence[CallState]) -> dict[Number, float]:
        """When each of these calls' numbers first opted out. They count as given, not as stored."""
        by_index: dict[str, set[Number]] = defaultdict(set)
        for mode, phone in filter(None, map(number_of, states)):
            for spelling in spellings(phone, self._policy.region):
                by_index[indexes.opt_outs_of(mode, spelling)].add((mode, phone))
        if not (names := list(by_index)):
            return {}
        given = {state.call_id for state in states}
        ends = [
            (names[n - 1], float(end))
            for n, flat in await self._store.script(_MEMBERS, names)
            for call_id, end in zip(flat[::2], flat[1::2], strict=True)
            if call_id.decode() not in given
        ]
        for state in states:
            if (number := number_of(state)) and opts_out(state):
                ends.append((indexes.opt_outs_of(*number), ended_at(state).timestamp()))
        latest_first = sorted(ends, key=lambda found: -found[1])
        return {number: end for index, end in latest_first for number in by_index[index]}

    def _reindex(self, update: Update) -> Iterator[TextCommand]:
        key, call_id, after = self._store.key, update.call_id, update.after
        old, new = indexes.places(update.replaced or update.before), indexes.places(after)
        for index in old.keys() - new.keys():
            yield "ZREM", key(index), call_id
        for index, score in new.items():
            if old.get(index) != score:
                yield "ZADD", key(index), repr(score), call_id
        if after is None:
            yield "HDEL", key(CALLS), call_id
        elif after.current and after.resolved and (call := after.resolved.call).campaign:
            latest = repr(ended_at(after).timestamp())
            yield "ZADD", key(campaigns_key(call.mode)), "GT", latest, call.campaign
