"""The four stages, each written once: a batch goes in, and messages and failures come out.

Kafka, the embedded mode and `aftercall run` are drivers of these. A driver only fetches records,
passes results on, and keeps the failures.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from datetime import datetime, timedelta
from typing import TypeVar

import structlog

from agents.extraction.gate import awaits_analysis
from schemas.call import Call
from schemas.extraction import Heard
from schemas.messages import Change, Extracted, Extraction, Parked, Redacted, Resolved
from streams.batches import Batch
from streams.clock import Clock
from streams.metrics import Metrics, Stage
from streams.state.writer import CallStateWriter, Plan
from streams.steps import PENDING, Steps

S = TypeVar("S")

log = structlog.get_logger()


class Stages:
    def __init__(self, steps: Steps, metrics: Metrics) -> None:
        self.steps = steps
        self._metrics = metrics
        self._analysis_wait = timedelta(seconds=steps.settings.analysis_wait_s)
        self._computing = asyncio.Lock()

    def batch(self, stage: Stage, records: Iterable[S], *, large: bool = False) -> Batch[S, S]:
        items = [(record, record) for record in records]
        return Batch(stage, items, large=True) if large else Batch(stage, items, self._computing)

    async def redact(self, batch: Batch[S, tuple[Call, datetime]]) -> Batch[S, Redacted]:
        """Each call comes with the time at which it was received."""

        def redact_one(arrived: tuple[Call, datetime]) -> Redacted:
            call = self.steps.redact(*arrived)
            self._metrics.redacted(call)
            return Redacted(call=call)

        return await batch.at("redaction").map(redact_one)

    async def extract(self, batch: Batch[S, Redacted]) -> Batch[S, Extraction]:
        """This never waits for the hosted model. A call that needs it goes on as `pending`, and
        `streams.workers.model_queue` asks about it once it is stored."""

        async def read(messages: list[Redacted]) -> list[Extraction]:
            heard = await self.steps.read([message.call for message in messages])
            return list(map(self._extraction, messages, heard))

        return await batch.at("extraction").map_chunks(read)

    async def resolve(self, batch: Batch[S, Extraction]) -> Batch[S, Change]:
        def resolve_one(extraction: Extraction) -> Change:
            return extraction if isinstance(extraction, Parked) else self.steps.resolve(extraction)

        return await batch.at("resolution").map(resolve_one)

    def _extraction(self, message: Redacted, heard: Heard) -> Extraction:
        call = message.call
        if self._analysis_wait and not message.released and awaits_analysis(call, heard):
            return Parked(call=call, until=call.received_at + self._analysis_wait)
        if answer := self.steps.without_asking(call, heard):
            reason = "rehearsal" if answer.status == "ok" else answer.status
            self._metrics.model_skips.labels(reason).inc()
        return Extracted(call=call, heard=heard, answer=answer or PENDING)


async def aggregate(
    batch: Batch[S, Change],
    writer: CallStateWriter,
    commit: Callable[[Plan], Awaitable[bool]],
    metrics: Metrics,
    clock: Clock,
) -> Plan:
    """Apply the changes to the stored calls. `commit` is the driver's way to store a plan; it
    returns False if another writer got in first, and the plan is then made again."""
    batch = batch.at("aggregation")
    while not await commit(plan := await writer.plan(batch.values, clock())):
        pass
    metrics.stored(plan.updates, clock())
    asked = {u.call_id for u in plan.updates if u.before and u.before.model_was_asked}
    repeats = [c for c in batch.values if isinstance(c, Resolved) and c.call_id in asked]
    metrics.model_skips.labels("reused").inc(sum(c.answer == PENDING for c in repeats))
    for call_id in plan.forwarded:
        log.warning("different calls share this id; the later gets a derived one", call_id=call_id)
    for source, change in batch.items:
        if change.call_id in plan.failures:
            batch.fail(source, plan.failures[change.call_id])
    return plan
