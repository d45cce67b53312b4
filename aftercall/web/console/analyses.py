"""Comparisons and reports, worked out in a process of their own and kept for a minute.

They read many calls, and load SciPy and DuckDB. In a thread they would still share the
interpreter's lock with the webhooks, and their memory would never be given back.
"""

import asyncio
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from time import monotonic

import structlog
from fastapi import HTTPException

from schemas.base import Contract
from schemas.comparison import Comparison, Filters
from schemas.report import Report, ReportRequest

log = structlog.get_logger()

# How soon a page reloads while its analysis is not ready.
ASK_AGAIN_S = 2
_FRESH_S = 60
_WAIT_S = 10
_MAX_WAITING = 4
_IDLE_S = 300
_MAX_REPLY_BYTES = 2**24


class Question(Contract):
    """One of the two."""

    comparison: Filters | None = None
    report: ReportRequest | None = None


class Answer(Contract):
    comparison: Comparison | None = None
    report: Report | None = None
    # Why there is neither.
    problem: str | None = None


class Analyses:
    def __init__(self) -> None:
        self._working: dict[Question, asyncio.Task[None]] = {}
        # Each answer, with the time at which it was finished.
        self._finished: dict[Question, tuple[Answer, float]] = {}
        self._one_at_a_time = asyncio.Lock()
        self._worker: Process | None = None
        self._idle_timer: asyncio.TimerHandle | None = None

    async def get(self, question: Question) -> tuple[Answer, int]:
        """The answer and its age in seconds. It is empty while it is being worked out."""
        oldest = monotonic() - _FRESH_S
        self._finished = {q: kept for q, kept in self._finished.items() if kept[1] > oldest}
        if question not in self._finished:
            if question not in self._working and len(self._working) < _MAX_WAITING:
                self._working[question] = asyncio.create_task(self._work(question))
            if question in self._working:
                await asyncio.wait([self._working[question]], timeout=_WAIT_S)
        answer, finished_at = self._finished.get(question, (Answer(), monotonic()))
        if answer.problem:
            del self._finished[question]
            raise HTTPException(503, answer.problem)
        return answer, int(monotonic() - finished_at)

    async def _work(self, question: Question) -> None:
        async with self._one_at_a_time:
            if self._idle_timer:
                self._idle_timer.cancel()
            try:
                answer = await self._ask(question)
            except (OSError, ValueError) as error:
                command = "aftercall report" if question.report else "aftercall compare"
                log.error("an analysis for the console failed", command=command, error=error)
                answer = Answer(problem=f"The calls could not be read. Run {command} to see why.")
                self._stop_worker()
            self._idle_timer = asyncio.get_running_loop().call_later(_IDLE_S, self._stop_worker)
        self._finished[question] = answer, monotonic()
        del self._working[question]

    async def _ask(self, question: Question) -> Answer:
        if self._worker is None or self._worker.returncode is not None:
            # It inherits our environment and folder, and so our settings. -P keeps that folder
            # off its import path.
            command = sys.executable, "-P", "-m", "aftercall.web.console.analysis_worker"
            self._worker = await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, limit=_MAX_REPLY_BYTES
            )
        assert self._worker.stdin and self._worker.stdout
        self._worker.stdin.write(question.model_dump_json().encode() + b"\n")
        return Answer.model_validate_json(await self._worker.stdout.readline())

    def _stop_worker(self) -> None:
        if self._worker and self._worker.stdin:
            self._worker.stdin.close()
        self._worker = None
