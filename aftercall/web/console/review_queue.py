"""Which call each reviewer gets next.

Holds and skips only avoid duplicate work, and they expire. Two reviewers cannot overwrite each
other, because every review names the revision that it was given on.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import get_args

from schemas.disposition import NEVER_TIME_OUT, ReviewReason
from streams.state import indexes
from streams.state.tables import Tables

_RANKED: tuple[ReviewReason, ...] = get_args(ReviewReason)
# These hold a number until a person decides, so they come before all else.
URGENT = tuple(reason for reason in _RANKED if reason in NEVER_TIME_OUT)
_ORDINARY = tuple(reason for reason in _RANKED if reason not in URGENT)

# After those, every fifth call is from the random sample, which would otherwise time out.
SAMPLE_EVERY = 5
HOLD_S = 300
SKIP_S = 3600
# More than there can be reviewers, each of whom holds one call.
_LOOK_AHEAD = 200

# KEYS[1] is this session's last hold. _HOLD also gets the new one, and the key that names it.
_RELEASE = """
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end
"""

_HOLD = f"""
local holder = redis.call('GET', KEYS[2])
if holder and holder ~= ARGV[1] then return holder end
{_RELEASE}
redis.call('SET', KEYS[2], ARGV[1], 'EX', ARGV[2])
redis.call('SET', KEYS[3], KEYS[2], 'EX', ARGV[2])
"""


def scores_of(reason: ReviewReason) -> tuple[float, float]:
    """The range in the queue's index of the calls whose first reason this is."""
    floor = indexes.queue_floor(reason)
    return floor, floor + indexes.HARM_STEP


async def waiting_by_reason(tables: Tables) -> dict[ReviewReason, int]:
    """Each queued call under its first reason, in the order of the queue."""
    key, reasons = tables.store.key(indexes.QUEUE), (*URGENT, *_ORDINARY)
    counts = await tables.store.run_all(("ZCOUNT", key, *scores_of(each)) for each in reasons)
    return dict(zip(reasons, counts, strict=True))


async def in_order(tables: Tables, limit: int) -> list[str]:
    """The head of the queue, as one reviewer would meet it."""
    urgent, ordinary, sample = await _heads(tables, limit)
    return [*urgent, *_interleaved(ordinary, sample)][:limit]


def _interleaved(doubtful: Sequence[str], sample: Sequence[str]) -> Iterator[str]:
    rest = iter(doubtful)
    for sampled in sample:
        yield from islice(rest, SAMPLE_EVERY - 1)
        yield sampled
    yield from rest


async def _heads(tables: Tables, limit: int) -> tuple[list[str], list[str], list[str]]:
    """The first urgent calls, the first of the other doubtful ones, and the first of the sample."""

    async def queued_for(reasons: Sequence[ReviewReason]) -> list[str]:
        found: list[tuple[str, float]] = []
        for low, high in map(scores_of, reasons):
            if room := limit - len(found):
                found += await tables.members(indexes.QUEUE, low=low, high=high, limit=room)
        return [call_id for call_id, _ in found]

    sample = [call_id for call_id, _ in await tables.members(indexes.SAMPLE, limit=limit)]
    return await queued_for(URGENT), await queued_for(_ORDINARY), sample


async def holders(tables: Tables, call_ids: Sequence[str]) -> list[str | None]:
    """The name of whoever has each call open."""
    store = tables.store
    held = await store.run_all(("GET", store.key(_hold_of(call_id))) for call_id in call_ids)
    return [_name(holder) for holder in held]


def _hold_of(call_id: str) -> str:
    return f"console:hold:{call_id}"


def _name(holder: bytes | None) -> str | None:
    return holder.decode().partition(":")[2] if holder else None


@dataclass(frozen=True, slots=True)
class ReviewQueue:
    """The queue as one signed-in reviewer works through it."""

    tables: Tables
    session_id: str
    reviewer: str

    async def hold(self, call_id: str) -> str | None:
        """Take this call in place of the last. If someone else has it, their name."""
        keys = [await self._last_hold(), _hold_of(call_id), self._own("holding")]
        return _name(await self.tables.store.script(_HOLD, keys, self._holder, HOLD_S))

    async def skip(self, call_id: str) -> None:
        skipped = self.tables.store.key(self._own("skipped"))
        await self.tables.store.run_all([("SADD", skipped, call_id), ("EXPIRE", skipped, SKIP_S)])

    async def forget_skips(self) -> None:
        await self.tables.store.run("DEL", self.tables.store.key(self._own("skipped")))

    async def release(self) -> None:
        await self.tables.store.script(_RELEASE, [await self._last_hold()], self._holder)

    async def take_next(self) -> str | None:
        store = self.tables.store
        turns = store.key(self._own("turns"))
        skipped = {c.decode() for c in await store.run("SMEMBERS", store.key(self._own("skipped")))}
        urgent, ordinary, sample = await _heads(self.tables, len(skipped) + _LOOK_AHEAD)
        if call_id := await self._hold_first(urgent, skipped):
            return call_id
        turn, _ = await store.run_all([("INCR", turns), ("EXPIRE", turns, SKIP_S)])
        rest = [*ordinary, *sample] if turn % SAMPLE_EVERY else [*sample, *ordinary]
        if call_id := await self._hold_first(rest, skipped):
            return call_id
        await self.release()
        return None

    async def _hold_first(self, call_ids: Sequence[str], skipped: set[str]) -> str | None:
        for call_id in call_ids:
            if call_id not in skipped and not await self.hold(call_id):
                return call_id
        return None

    async def _last_hold(self) -> str:
        """The name of this reviewer's last hold, or of one that nobody has."""
        store = self.tables.store
        key = await store.run("GET", store.key(self._own("holding")))
        return key.decode().removeprefix(store.key("")) if key else _hold_of("")

    @property
    def _holder(self) -> str:
        return f"{self.session_id}:{self.reviewer}"

    def _own(self, name: str) -> str:
        return f"console:{name}:{self.session_id}"
