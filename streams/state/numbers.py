"""Reads all that is stored about a number, for the check and for aggregation alike."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from agents.aggregation.standing import (
    Number,
    bears_on_others,
    may_mark_number,
    number_of,
    past_call,
    waiting_call,
    with_standing,
)
from agents.dialing.history import History
from agents.resolution import Policy
from schemas.call import RedactedCall
from schemas.messages import Order, Redacted
from schemas.numbers import ListEntry
from schemas.providers.phones import spellings
from schemas.state import CallState
from streams.state import do_not_call, indexes
from streams.state.packing import unpack
from streams.state.tables import CALLS, WAITING, WAITING_NUMBERS, WHOLE, Tables

# Numbers in one script, during which Redis does nothing else.
PAGE = 200

_TABLES = (WHOLE, CALLS, do_not_call.NUMBERS, do_not_call.ENTRIES, WAITING_NUMBERS, WAITING)

# The keys after the first six are the indexes by phone, one for each argument.
_READ = """
local found = {}
for n, phone in ipairs(ARGV) do
  local states, entries = {}, {}
  for _, call_id in ipairs(redis.call('ZRANGE', KEYS[n + 6], 0, -1)) do
    table.insert(states, redis.call('HGET', KEYS[2], call_id))
  end
  for id in string.gmatch(redis.call('HGET', KEYS[3], phone) or '', '%S+') do
    table.insert(entries, redis.call('HGET', KEYS[4], id))
  end
  local place = redis.call('ZSCORE', KEYS[5], phone)
  local waiting = place and redis.call('ZRANGEBYSCORE', KEYS[6], place, place) or {}
  if #states + #entries + #waiting > 0 then table.insert(found, {n, states, entries, waiting}) end
end
return {redis.call('EXISTS', KEYS[1]), found}
"""

_EXISTING = """
local found = {}
for n, key in ipairs(KEYS) do
  if redis.call('EXISTS', key) == 1 then table.insert(found, n) end
end
return found
"""


@dataclass(slots=True)
class StoredNumber:
    states: dict[str, CallState] = field(default_factory=dict)
    entries: list[ListEntry] = field(default_factory=list)
    # Embedded: the latest call to it that is redacted and not yet stored.
    waiting: list[RedactedCall] = field(default_factory=list)

    def history(self, policy: Policy) -> History:
        calls = [past_call(state, policy) for state in self.states.values()]
        # A provider's repeat of a stored call is not another attempt, but may hold news.
        calls += [waiting_call(c, repeat=c.call_id in self.states) for c in self.waiting]
        return History(calls, self.entries)


class NumberReader:
    def __init__(self, tables: Tables, policy: Policy) -> None:
        self._tables = tables
        self._policy = policy

    async def read(self, phones: Collection[str]) -> dict[str, StoredNumber]:
        """The real calls and the entries of these numbers. It never answers during a restore."""
        stored = await self._read({("real", phone) for phone in phones}, only_if_whole=True)
        return {phone: found for (_, phone), found in stored.items()}

    async def histories(self, states: Sequence[CallState]) -> dict[Number, History]:
        """Of those of these calls' numbers that have an opt-out or a wrong number. The calls count
        as they are given, not as they are stored."""
        return self._histories(await self._read_marked(states))

    async def rechecks(self, stored: Sequence[CallState]) -> list[Order]:
        """Orders for the calls that are now wrong about their number.

        Calls to one number are stored by different workers, in any order. Each side looks for the
        other after its own write, so whichever comes second sees the first.
        """
        numbers = await self._read_marked(stored)
        histories = self._histories(numbers)
        changed = {number_of(state) for state in stored if bears_on_others(state, histories)}
        others = [s for number in changed if number for s in numbers[number].states.values()]
        return self._misjudged([*stored, *others], histories)

    async def rechecks_after_lifts(self, phones: Collection[str]) -> list[Order]:
        numbers = await self.read(phones)
        return await self.rechecks([s for one in numbers.values() for s in one.states.values()])

    def _misjudged(
        self, states: Iterable[CallState], histories: dict[Number, History]
    ) -> list[Order]:
        wrong = set()
        for state in states:
            if with_standing(state, histories, self._policy) is not state:
                wrong.add(state.call_id)
        return [Order(kind="recheck", call_id=call_id) for call_id in wrong]

    def _histories(self, numbers: dict[Number, StoredNumber]) -> dict[Number, History]:
        return {number: found.history(self._policy) for number, found in numbers.items()}

    async def _read_marked(self, states: Sequence[CallState]) -> dict[Number, StoredNumber]:
        """Most numbers have no opt-out and no wrong number, and cost only the look for one."""
        given = [(number, state) for state in states if (number := number_of(state))]
        marked = {number for number, state in given if may_mark_number(state)}
        by_index: dict[str, list[Number]] = defaultdict(list)
        for mode, phone in {number for number, _ in given} - marked:
            for spelling in spellings(phone, self._policy.region):
                by_index[indexes.opt_outs_of(mode, spelling)].append((mode, phone))
                by_index[indexes.wrong_numbers_of(mode, spelling)].append((mode, phone))
        if names := list(by_index):
            for n in await self._tables.store.script(_EXISTING, names):
                marked.update(by_index[names[n - 1]])

        numbers = await self._read(marked, only_if_whole=False)
        by_spelling = defaultdict(list)
        for (mode, phone), found in numbers.items():
            found.waiting.clear()
            for spelling in spellings(phone, self._policy.region):
                by_spelling[mode, spelling].append(found)
        for number, state in given:
            for found in by_spelling.get(number, ()):
                found.states[state.call_id] = state
        return numbers

    async def _read(
        self, numbers: set[Number], *, only_if_whole: bool
    ) -> dict[Number, StoredNumber]:
        found = {number: StoredNumber() for number in numbers}
        for page in _pages(numbers):
            asked = [(n, one) for n in page for one in spellings(n[1], self._policy.region)]
            keys = [*_TABLES, *(indexes.by_phone(one) for _, one in asked)]
            whole, hits = await self._tables.store.script(_READ, keys, *(one for _, one in asked))
            if only_if_whole:
                self._tables.require_whole(whole)
            for n, states, entries, waiting in hits:
                number = asked[n - 1][0]
                mode, stored = number[0], found[number]
                for state in map(unpack, filter(None, states)):
                    if (message := state.resolved or state.parked) and message.call.mode == mode:
                        stored.states[state.call_id] = state
                if mode == "real":
                    stored.entries += [do_not_call.read_entry(e).entry for e in entries if e]
                    stored.waiting += [Redacted.model_validate_json(one).call for one in waiting]
        return found


def _pages(numbers: Iterable[Number]) -> Iterator[list[Number]]:
    rest = iter(numbers)
    while page := list(islice(rest, PAGE)):
        yield page
