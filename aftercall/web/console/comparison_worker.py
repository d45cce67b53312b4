"""The process behind `comparisons`: a line of filters in, a line of comparison out.

It ends when its input does, so it cannot be left behind by a server that was killed.
"""

import asyncio
import os
import sys

from aftercall.commands.coaching.loading import compare_calls
from aftercall.settings import load_settings
from schemas.comparison import Filters
from streams.logs import configure_logs

if __name__ == "__main__":
    configure_logs("error")  # Unconfigured, logs would go to standard output.
    os.nice(10)  # The pipeline gets the CPU first.
    for line in sys.stdin.buffer:
        filters = Filters.model_validate_json(line)
        comparison = asyncio.run(compare_calls(None, load_settings(), filters))
        sys.stdout.buffer.write(comparison.model_dump_json().encode() + b"\n")
        sys.stdout.buffer.flush()
