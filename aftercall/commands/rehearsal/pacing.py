"""Rehearsed calls at a steady rate."""

import time
from collections.abc import Callable, Iterable, Iterator

from schemas.providers.fields import Json


def paced(
    records: Iterable[Json],
    per_second: float,
    *,
    clock: Callable[[], float] = time.monotonic,
    sleep: Callable[[float], None] = time.sleep,
) -> Iterator[Json]:
    """Each record at its own due time, so that the time spent sending does not slow the rate."""
    start = clock()
    for index, record in enumerate(records):
        if (wait_s := start + index / per_second - clock()) > 0:
            sleep(wait_s)
        yield record
