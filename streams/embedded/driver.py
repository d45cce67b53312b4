"""Takes waiting calls through extraction, resolution and aggregation, in this process."""

import asyncio
from collections import deque
from contextlib import suppress
from datetime import timedelta
from time import monotonic
from typing import get_args

from schemas.call import Mode
from schemas.messages import Redacted
from streams.clock import Clock, every
from streams.embedded import disk
from streams.embedded.backend import EmbeddedBackend
from streams.embedded.backlog import Entry
from streams.embedded.valkey import ensure_running
from streams.errors import retry_while_unavailable
from streams.large_calls import LARGE_CHARS
from streams.metrics import Metrics, Stage
from streams.settings import PipelineSettings
from streams.state.tables import WAITING

_BATCH = 100
# Another process's `send` cannot wake this one.
_POLL_S = 0.25


def _is_large(entry: Entry) -> bool:
    """Told without reading it. As JSON, a call is about twice as long as its words."""
    return len(entry.message) > 2 * LARGE_CHARS


class EmbeddedDriver:
    working = True

    def __init__(
        self, backend: EmbeddedBackend, settings: PipelineSettings, metrics: Metrics, clock: Clock
    ) -> None:
        self._backend = backend
        self._settings = settings
        self._metrics = metrics
        self._clock = clock
        self._processing = asyncio.Lock()
        # The places of large calls, which are processed beside the others and not before them.
        self._large: deque[int] = deque()
        self._oldest: Redacted | None = None
        self._progress_at = monotonic()

    @property
    def stuck_for_s(self) -> float:
        return monotonic() - self._progress_at if self._oldest else 0

    @property
    def ages_s(self) -> dict[Stage, float]:
        now = self._clock()
        since = self._oldest.call.received_at if self._oldest else now
        return {"extraction": (now - since).total_seconds()}

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(every(1, self._maintain))
            await retry_while_unavailable(self._backend.catch_up)
            tasks.create_task(every(_POLL_S, self._next_batch))
            tasks.create_task(every(_POLL_S, self._next_large))
            tasks.create_task(every(60, self._backend.expire_raw_letters))

    async def drain(self) -> None:
        """Finish the batch in hand. The rest stay in the waiting table."""
        await self._processing.acquire()

    async def _next_batch(self) -> float:
        backend = self._backend
        backend.backlog.grown.clear()
        async with self._processing:
            page = await backend.backlog.page(self._large[-1] if self._large else 0, _BATCH)
            if ordinary := [entry for entry in page if not _is_large(entry)]:
                await self._process(ordinary)
            self._large += [entry.place for entry in page if _is_large(entry)]
        self._oldest, self._progress_at = None, monotonic()
        if len(page) < _BATCH:
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_S):
                    await backend.backlog.grown.wait()
        return 0

    async def _next_large(self) -> float | None:
        if not self._large:
            return None
        found = await self._backend.backlog.page(self._large[0] - 1, 1)
        if found and found[0].place == self._large[0]:  # Unless it has been erased.
            await self._process(found, large=True)
        self._large.popleft()
        return 0

    async def _process(self, entries: list[Entry], *, large: bool = False) -> None:
        stages, seconds = self._backend.stages, self._metrics.stage_seconds
        with seconds.labels("extraction").time():
            calls = await stages.batch("extraction", entries, large=large).map(Entry.read)
            if not large:
                self._oldest = next(iter(calls.values), None)
            extracted = await stages.extract(calls)
        with seconds.labels("resolution").time():
            changes = await stages.resolve(extracted)
        with seconds.labels("aggregation").time():
            await self._backend.finish(changes)

    async def _maintain(self) -> None:
        if disk.shortage(self._settings.data_dir):
            self._progress_at = monotonic()  # Being started afresh would not help.
        await ensure_running(self._settings.data_dir, self._backend.tables.store)
        [waiting] = await self._backend.tables.counts([WAITING])
        self._metrics.lag.labels("extraction").set(waiting)
        await self._backend.recheck()  # Finds work only after a kill.
        expired = self._clock() - timedelta(days=self._settings.outbox_retention_days)
        for mode in get_args(Mode):
            await self._backend.outbox.trim(expired, mode)
