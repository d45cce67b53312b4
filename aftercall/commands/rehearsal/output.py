"""Where rehearsed calls go, and how fast."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

import orjson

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


def write_lines(records: Iterable[Json], path: Path | None) -> None:
    """JSON Lines, flushed a call at a time for whoever reads a paced run through a pipe."""
    with path.open("wb") if path and str(path) != "-" else nullcontext(sys.stdout.buffer) as out:
        for record in records:
            out.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
            out.flush()
