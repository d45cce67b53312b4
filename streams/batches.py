"""Calls are processed in batches, because each hop and each write has a fixed cost."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Any, Generic, TypeVar

import structlog

from schemas.call import CallFacts
from schemas.messages import RAW_TOPIC, DeadLetter
from streams.errors import Refusal, Unavailable
from streams.large_calls import in_thread, is_large
from streams.metrics import Metrics, Stage

S = TypeVar("S")
T = TypeVar("T")
U = TypeVar("U")

log = structlog.get_logger()

# A batch yields to the event loop this often, for enough turns to answer a webhook.
_SLICE_S = 0.01
_TURNS = 16
_CHUNK = 16


@dataclass(frozen=True, slots=True)
class Failure(Generic[S]):
    source: S
    stage: Stage
    error: Exception

    def report(self, letter: DeadLetter, metrics: Metrics) -> None:
        # Another producer's key on `calls.ended` could be anything, a phone number included.
        call_id = None if letter.topic == RAW_TOPIC else letter.call_id
        where = f"{letter.topic}:{letter.position}"
        log.error("set aside", call_id=call_id, at=where, cause=letter.cause, error=self.error)
        metrics.dead_letters.labels(self.stage).inc()


@dataclass(frozen=True, slots=True)
class Batch(Generic[S, T]):
    """Values on their way through the stages, each beside the record that it came from."""

    stage: Stage
    items: list[tuple[S, T]]
    # One batch computes at a time. Otherwise each turn of the loop would take a slice for each.
    computing: asyncio.Lock = field(default_factory=asyncio.Lock)
    # Shared by all the batches that are made from this one.
    failures: list[Failure[S]] = field(default_factory=list)
    # Its calls are large, and `map` runs in a thread.
    large: bool = False

    @property
    def values(self) -> list[T]:
        return [value for _, value in self.items]

    def at(self, stage: Stage) -> "Batch[S, T]":
        return replace(self, stage=stage)

    def where(self, wanted: Callable[[T], bool]) -> "Batch[S, T]":
        return replace(self, items=[item for item in self.items if wanted(item[1])])

    def by_size(self, call_in: Callable[[T], CallFacts]) -> "list[Batch[S, T]]":
        """This batch, or two if it has large calls, so that the others need not wait for those."""
        large = self.where(lambda value: is_large(call_in(value)))
        if not large.items:
            return [self]
        rest = self.where(lambda value: not is_large(call_in(value)))
        return [rest, Batch(self.stage, large.items, large=True)]

    def fail(self, source: S, error: Exception) -> None:
        """The one error policy. A record that raised would raise again, so it is set aside and the
        rest go on. An outage or a refusal is not the record's fault, and stops the whole batch."""
        if isinstance(error, Unavailable | Refusal):
            raise error
        self.failures.append(Failure(source, self.stage, error))

    async def map(self, step: Callable[[T], U | None]) -> "Batch[S, U]":
        """Apply `step` to each value. A result of None drops the item."""
        done = []
        async with self.computing:
            pause_at = monotonic() + _SLICE_S
            for source, value in self.items:
                pause_at = await _share_the_loop(pause_at)
                try:
                    result = await in_thread(step, value) if self.large else step(value)
                    if result is not None:
                        done.append((source, result))
                except Exception as error:
                    self.fail(source, error)
        return Batch(self.stage, done, self.computing, self.failures, self.large)

    async def map_chunks(self, step: Callable[[list[T]], Awaitable[list[U]]]) -> "Batch[S, U]":
        """Apply `step` to several values at once. A chunk that raises is tried value by value."""
        done: list[tuple[S, U]] = []
        chunks = [self.items[n : n + _CHUNK] for n in range(0, len(self.items), _CHUNK)]
        pause_at = monotonic() + _SLICE_S
        while chunks:
            chunk, pause_at = chunks.pop(0), await _share_the_loop(pause_at)
            try:
                results = await step([value for _, value in chunk])
                done += zip((source for source, _ in chunk), results, strict=True)
            except Exception as error:
                if len(chunk) == 1:
                    self.fail(chunk[0][0], error)
                else:
                    chunks[:0] = ([item] for item in chunk)
        return Batch(self.stage, done, self.computing, self.failures, self.large)


async def _share_the_loop(pause_at: float) -> float:
    if monotonic() < pause_at:
        return pause_at
    for _ in range(_TURNS):
        await asyncio.sleep(0)
    return monotonic() + _SLICE_S


class BatchSender(Generic[T]):
    """Collects items from several callers and passes them to `send` together, one send at a time.

    A batch is sent when its earliest deadline passes.
    """

    def __init__(self, send: Callable[[list[T]], Awaitable[Any]]) -> None:
        self._send = send
        self._waiting: list[T] = []
        self._due = asyncio.Event()
        self._sending = asyncio.Lock()
        self._next: asyncio.Task[None] | None = None

    async def send(self, items: Sequence[T], *, max_delay_s: float = 0) -> None:
        """Returns once the batch that holds these items has been sent."""
        if items:
            self._waiting += items
            self._next = self._next or asyncio.create_task(self._send_when_due())
            asyncio.get_running_loop().call_later(max_delay_s, self._due.set)
            await self._next

    async def _send_when_due(self) -> None:
        await self._due.wait()
        async with self._sending:
            # The next batch gets a new event, which this batch's other timers cannot set.
            items, self._waiting, self._due, self._next = self._waiting, [], asyncio.Event(), None
            await self._send(items)
