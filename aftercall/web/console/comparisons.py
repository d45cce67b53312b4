"""Comparisons for the console, worked out in a process of their own and kept for a minute.

A comparison reads every stored call and loads SciPy. In a thread it would still share the
interpreter's lock with the webhooks, and its memory would never be given back.
"""

import asyncio
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from time import monotonic

import structlog
from fastapi import HTTPException

from schemas.comparison import Comparison, Filters

log = structlog.get_logger()

FRESH_S = 60
_WAIT_S = 10
_MAX_WAITING = 4
_IDLE_S = 300
_MAX_REPLY_BYTES = 2**24


class Comparisons:
    def __init__(self) -> None:
        self._working: dict[Filters, asyncio.Task[None]] = {}
        # When each was finished, and the result: None where the work failed.
        self._finished: dict[Filters, tuple[float, Comparison | None]] = {}
        self._one_at_a_time = asyncio.Lock()
        self._worker: Process | None = None
        self._idle_timer: asyncio.TimerHandle | None = None

    async def get(self, filters: Filters) -> tuple[Comparison, float] | None:
        """The comparison and its age in seconds. None while it is being worked out; ask again."""
        self._finished = {
            f: kept for f, kept in self._finished.items() if monotonic() - kept[0] < FRESH_S
        }
        if filters not in self._finished:
            if filters not in self._working:
                if len(self._working) >= _MAX_WAITING:
                    return None
                self._working[filters] = asyncio.create_task(self._work(filters))
            await asyncio.wait([self._working[filters]], timeout=_WAIT_S)
        if filters not in self._finished:
            return None
        finished_at, comparison = self._finished[filters]
        if comparison:
            return comparison, monotonic() - finished_at
        del self._finished[filters]
        raise HTTPException(503, "The comparison failed. Run aftercall compare to see why.")

    async def _work(self, filters: Filters) -> None:
        comparison = None
        async with self._one_at_a_time:
            if self._idle_timer:
                self._idle_timer.cancel()
            try:
                comparison = await self._ask(filters)
            except (OSError, ValueError) as error:
                log.error("the comparison failed", error=error)
                self._stop_worker()
            self._idle_timer = asyncio.get_running_loop().call_later(_IDLE_S, self._stop_worker)
        self._finished[filters] = monotonic(), comparison
        del self._working[filters]

    async def _ask(self, filters: Filters) -> Comparison:
        if self._worker is None or self._worker.returncode is not None:
            # It inherits our environment and folder, and so our settings. -P keeps that folder
            # off its import path.
            command = sys.executable, "-P", "-m", "aftercall.web.console.comparison_worker"
            self._worker = await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, limit=_MAX_REPLY_BYTES
            )
        assert self._worker.stdin and self._worker.stdout
        self._worker.stdin.write(filters.model_dump_json().encode() + b"\n")
        return Comparison.model_validate_json(await self._worker.stdout.readline())

    def _stop_worker(self) -> None:
        if self._worker and self._worker.stdin:
            self._worker.stdin.close()
        self._worker = None
