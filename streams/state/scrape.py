"""The metrics page: this process's counts, and the gauges as the tables have them right now."""

from datetime import datetime

from prometheus_client import generate_latest
from prometheus_client.metrics_core import Metric

from streams.errors import Unavailable
from streams.metrics import Metrics
from streams.state import indexes
from streams.state.tables import Tables

_FROM_TABLES = {
    "aftercall_d2_calls",
    "aftercall_review_backlog_calls",
    "aftercall_oldest_possible_opt_out_seconds",
    "aftercall_parked_calls",
    "aftercall_model_queue_calls",
    "aftercall_model_spent_today_usd",
}


async def scrape(metrics: Metrics, tables: Tables, now: datetime) -> bytes:
    try:
        await _read_tables(metrics, tables, now)
    except Unavailable:
        metrics.store_up.set(0)
        return generate_latest(_WithoutTables(metrics))
    metrics.store_up.set(1)
    return generate_latest(metrics.registry)


class _WithoutTables:
    """Leaves out what could not be read, so that a graph shows a gap and no stale count."""

    def __init__(self, metrics: Metrics) -> None:
        self._registry = metrics.registry

    def collect(self) -> list[Metric]:
        return [family for family in self._registry.collect() if family.name not in _FROM_TABLES]


async def _read_tables(metrics: Metrics, tables: Tables, now: datetime) -> None:
    for (mode, party), count in (await tables.gauge(now)).items():
        metrics.d2_calls.labels(party, mode).set(count)
    queued, sample, parked, awaiting_model = await tables.counts(
        [indexes.QUEUE, indexes.SAMPLE, indexes.PARKED, indexes.AWAITING_MODEL]
    )
    [lesser] = await tables.counts([indexes.QUEUE], after=indexes.HARM_STEP / 2)
    metrics.review_backlog.labels("possible_opt_out").set(queued - lesser)
    floor = indexes.queue_floor("opt_out_without_number")
    [from_floor] = await tables.counts([indexes.QUEUE], after=floor)
    [above] = await tables.counts([indexes.QUEUE], after=floor + indexes.HARM_STEP)
    metrics.review_backlog.labels("opt_out_without_number").set(from_floor - above)
    metrics.review_backlog.labels("other_doubt").set(lesser - (from_floor - above))
    metrics.review_backlog.labels("sample").set(sample)
    # Possible opt-outs have the first rank in the queue, so their score is just the call's end.
    oldest = await tables.members(indexes.QUEUE, high=indexes.HARM_STEP / 2, limit=1)
    metrics.oldest_possible_opt_out.set(max(0, now.timestamp() - oldest[0][1]) if oldest else 0)
    metrics.parked.set(parked)
    metrics.model_queue.set(awaiting_model)
    metrics.spent_today.set((await tables.spent_usd([now.date()]))[0])
