"""The process behind `comparisons`: a line of filters in, a line of comparison out.

It ends when its input does, so it cannot be left behind by a server that was killed.
"""

import asyncio
import os
import sys

from aftercall.commands.coaching.loading import load_comparison
from aftercall.settings import load_settings
from schemas.comparison import Comparison, Filters
from streams.backend import open_backend
from streams.logs import configure_logs


async def _compare(filters: Filters) -> Comparison:
    settings = load_settings()
    async with open_backend(settings) as backend:
        return await load_comparison(backend.tables, settings, filters)


if __name__ == "__main__":
    configure_logs("error")  # Unconfigured, logs would go to standard output.
    os.nice(10)  # Calls come first.
    for line in sys.stdin.buffer:
        comparison = asyncio.run(_compare(Filters.model_validate_json(line)))
        sys.stdout.buffer.write(comparison.model_dump_json().encode() + b"\n")
        sys.stdout.buffer.flush()
