"""Our agent's lines are scripted and callees' short replies are few, so most text comes again."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

Result = TypeVar("Result")

# A longer text seldom comes twice. The two limits keep a cache to a few megabytes.
_MOST_CHARS = 300
_MOST_TEXTS = 1024


def cached_by_text(read: Callable[[str], Result]) -> Callable[[str], Result]:
    """For a pure function of redacted text, whose result no caller changes.

    Never use it on a raw turn, which would then stay in memory after its call.
    """
    cached = lru_cache(_MOST_TEXTS)(read)

    @wraps(read)
    def reading(text: str) -> Result:
        return cached(text) if len(text) <= _MOST_CHARS else read(text)

    return reading
