"""Aggregation's reads and writes: a batch of changes becomes one atomic write to Redis."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

import orjson

from agents.aggregation import Update, apply_changes, conclude, ended_at, number_of, separate
from agents.reports.rows import row_of_state
from agents.resolution import Policy
from schemas.messages import Change, Order
from schemas.state import CallState
from streams.state import indexes
from streams.state.filling import INDEXED
from streams.state.numbers import NumberReader
from streams.state.packing import pack, unpack
from streams.state.positions import guarded, moves_json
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

# A command with one key, which follows its name. Commands are text, and go as one JSON argument:
# Python pays for each argument that it sends.
TextCommand = tuple[str, ...]

_READ = """
local states = {}
for n, call_id in ipairs(ARGV) do states[n] = redis.call('HGET', KEYS[2], call_id) end
return {redis.call('HGETALL', KEYS[1]), states}
"""

_WRITE = guarded("""
for n = 3, #ARGV, 2 do redis.call('HSET', KEYS[3], ARGV[n], ARGV[n + 1]) end
for _, command in ipairs(cjson.decode(ARGV[2])) do redis.call(unpack(command)) end
""")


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
    # Changed calls whose number has, or had, an opt-out or a wrong number.
    on_marked_numbers: list[str] = field(default_factory=list)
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


class CallStateWriter:
    def __init__(self, tables: Tables, policy: Policy) -> None:
        self._tables = tables
        self._store = tables.store
        self._policy = policy
        self._numbers = NumberReader(tables, policy)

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

        histories = await self._numbers.histories([state for _, state, *_ in applied])
        for before, state, own, replaced in applied:
            try:
                update = conclude(before, state, own, histories, self._policy, now)
                plan.add(replace(update, replaced=replaced) if replaced else update)
                if update.changed and number_of(state) in histories:
                    plan.on_marked_numbers.append(state.call_id)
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
        moves = {log: (plan.positions.get(log, 0), to) for log, to in positions.items()}
        arguments = (moves_json(moves), orjson.dumps(commands), *states)
        keys = [*map(self._store.key, (POSITIONS, INDEXED, CALLS)), *{c[1] for c in commands}]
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
        return await self._numbers.rechecks(stored)

    def _reindex(self, update: Update) -> Iterator[TextCommand]:
        key, call_id, after = self._store.key, update.call_id, update.after
        old, new = indexes.places(update.replaced or update.before), indexes.places(after)
        for index in old.keys() - new.keys():
            yield "ZREM", key(index), call_id
        for index, score in new.items():
            # A worker's claim is the call's score in the model's queue, and must not be undone.
            claimable = index == indexes.AWAITING_MODEL and index in old
            if old.get(index) != score and not claimable:
                yield "ZADD", key(index), repr(score), call_id
        yield from self._report_row(call_id, update.replaced or update.before, after)
        if after is None:
            yield "HDEL", key(CALLS), call_id
        elif after.current and after.resolved and (call := after.resolved.call).campaign:
            latest = repr(ended_at(after).timestamp())
            yield "ZADD", key(campaigns_key(call.mode)), "GT", latest, call.campaign

    def _report_row(
        self, call_id: str, before: CallState | None, after: CallState | None
    ) -> Iterator[TextCommand]:
        """Like a place in an index, the row follows from the state alone. So a correction, an
        erasure, retention and a rebuild all reach it."""
        if before and before.current and before.resolved:
            yield (
                "HDEL",
                self._store.key(indexes.report_rows(ended_at(before).timestamp())),
                call_id,
            )
        if row := row_of_state(after):
            day = self._store.key(indexes.report_rows(row.ended))
            yield "HSET", day, call_id, row.encoded().decode()
