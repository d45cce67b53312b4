"""Which call each reviewer gets next.

Holds and skips only avoid duplicate work, and they expire. Two reviewers cannot overwrite each
other, because every review names the revision that it was given on.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import get_args

from schemas.disposition import ReviewReason
from streams.state import indexes
from streams.state.tables import Tables

# Every fifth call is from the random sample. Left until last, it would time out unreviewed.
SAMPLE_EVERY = 5
HOLD_S = 300
SKIP_S = 3600
# More than there can be reviewers, each of whom holds one call.
_LOOK_AHEAD = 200

# KEYS[1] names the hold that this session has now.
_RELEASE = """
local held = redis.call('GET', KEYS[1])
if held and redis.call('GET', held) == ARGV[1] then redis.call('DEL', held) end
"""

_HOLD = f"""
local holder = redis.call('GET', KEYS[2])
if holder and holder ~= ARGV[1] then return holder end
{_RELEASE}
redis.call('SET', KEYS[2], ARGV[1], 'EX', ARGV[2])
redis.call('SET', KEYS[1], KEYS[2], 'EX', ARGV[2])
"""


async def waiting_by_reason(tables: Tables) -> dict[ReviewReason, int]:
    """Each queued call under its most harmful reason."""
    reasons = get_args(ReviewReason)
    # Half a step either way also takes in a call that claims to have ended before 1970.
    edges = [(rank - 0.5) * indexes.HARM_STEP for rank in range(len(reasons) + 1)]
    key = tables.store.key(indexes.QUEUE)
    counts = await tables.store.run_all(("ZCOUNT", key, *span) for span in pairwise(edges))
    return dict(zip(reasons, counts, strict=True))


async def in_order(tables: Tables, limit: int) -> list[str]:
    """The head of the queue, as one reviewer would meet it."""
    doubtful = await _head(tables, indexes.QUEUE, limit)
    sample = await _head(tables, indexes.SAMPLE, limit)
    return list(islice(_interleaved(doubtful, sample), limit))


def _interleaved(doubtful: Sequence[str], sample: Sequence[str]) -> Iterator[str]:
    rest = iter(doubtful)
    for sampled in sample:
        yield from islice(rest, SAMPLE_EVERY - 1)
        yield sampled
    yield from rest


async def _head(tables: Tables, index: str, limit: int) -> list[str]:
    return [call_id for call_id, _ in await tables.members(index, limit=limit)]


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
        keys = [self._own("holding"), _hold_of(call_id)]
        return _name(await self.tables.store.script(_HOLD, keys, self._holder, HOLD_S))

    async def skip(self, call_id: str) -> None:
        skipped = self.tables.store.key(self._own("skipped"))
        await self.tables.store.run_all([("SADD", skipped, call_id), ("EXPIRE", skipped, SKIP_S)])

    async def forget_skips(self) -> None:
        await self.tables.store.run("DEL", self.tables.store.key(self._own("skipped")))

    async def take_next(self) -> str | None:
        store = self.tables.store
        turns = store.key(self._own("turns"))
        skipped, turn, _ = await store.run_all(
            [
                ("SMEMBERS", store.key(self._own("skipped"))),
                ("INCR", turns),
                ("EXPIRE", turns, SKIP_S),
            ]
        )
        passed = {call_id.decode() for call_id in skipped}
        order = [indexes.QUEUE, indexes.SAMPLE]
        for index in order if turn % SAMPLE_EVERY else reversed(order):
            for call_id in await _head(self.tables, index, len(passed) + _LOOK_AHEAD):
                if call_id not in passed and not await self.hold(call_id):
                    return call_id
        await store.script(_RELEASE, [self._own("holding")], self._holder)
        return None

    @property
    def _holder(self) -> str:
        return f"{self.session_id}:{self.reviewer}"

    def _own(self, name: str) -> str:
        return f"console:{name}:{self.session_id}"
