"""Reading the report rows, which stand in one hash for each UTC day."""

from collections.abc import AsyncIterator
from datetime import UTC, date, datetime, time
from math import inf
from typing import NamedTuple

from schemas.disposition import HEADLINES
from streams.state import indexes
from streams.state.filling import require_indexes
from streams.state.store import Store
from streams.state.tables import Tables

_DAY_S = 86_400
_PAGE = 5000


class Span(NamedTuple):
    """In epoch seconds: from `low` up to, but not including, `high`."""

    low: float = -inf
    high: float = inf

    @classmethod
    def of_days(cls, first: date | None, last: date | None) -> "Span":
        """UTC days, both included."""
        return cls(_midnight(first) if first else -inf, _midnight(last) + _DAY_S if last else inf)

    def covers(self, ended: float) -> bool:
        return self.low <= ended < self.high


def _midnight(day: date) -> float:
    return datetime.combine(day, time(), UTC).timestamp()


async def row_pages(tables: Tables, span: Span) -> AsyncIterator[dict[bytes, bytes]]:
    """Rows by call id, each once. They are those of whole days, so some may be outside the span."""
    store = tables.store
    await tables.check()
    await require_indexes(store)
    while (ended := await first_end(store, span)) is not None:
        key, cursor = store.key(indexes.report_rows(ended)), None
        # A scan gives an entry twice if the hash is resized under it.
        seen: set[bytes] = set()
        while cursor != b"0":
            cursor, flat = await store.run("HSCAN", key, cursor or 0, "COUNT", _PAGE)
            page = dict(zip(flat[::2], flat[1::2], strict=True))
            for repeated in seen.intersection(page):
                del page[repeated]
            seen.update(page)
            yield page
        span = Span((ended // _DAY_S + 1) * _DAY_S, span.high)


async def first_end(store: Store, span: Span) -> float | None:
    """The end of the earliest real call in this span, so that empty days cost nothing."""
    keys = (store.key(indexes.by_headline("real", headline)) for headline in HEADLINES)
    firsts = await store.run_all(
        ("ZRANGEBYSCORE", key, span.low, f"({span.high}", "WITHSCORES", "LIMIT", 0, 1)
        for key in keys
    )
    return min((float(first[1]) for first in firsts if first), default=None)
