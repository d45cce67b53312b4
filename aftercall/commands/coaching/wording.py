"""The sentences about a comparison that the terminal, the playbook and the console share."""

from collections.abc import Callable

from schemas.comparison import MIN_CALLS, Comparison, LeftOut

_LEFT_OUT: dict[LeftOut, str] = {
    "filtered": "outside the filters",
    "neither_won_nor_lost": "neither won nor lost",
    "no_markers": "without markers",
    "other_version": "with markers of the other schema version",
    "rehearsal": "from rehearsals",
}


def scope(comparison: Comparison, quote: Callable[[str], str] = str) -> str:
    filters = comparison.filters
    parts = [
        f"{comparison.won.calls} won and {comparison.lost.calls} lost calls",
        filters.campaign and f"campaign {quote(filters.campaign)}",
        filters.agent and f"agent {quote(filters.agent)}",
        filters.since and f"from {filters.since}",
        filters.until and f"to {filters.until}",
        f"marker schema version {comparison.schema_version}",
    ]
    counts = comparison.left_out
    left_out = [
        f"{counts[reason]} {words}" for reason, words in _LEFT_OUT.items() if reason in counts
    ]
    sentence = ", ".join(part for part in parts if part) + "."
    return f"{sentence} Left out: {', '.join(left_out)}." if left_out else sentence


def verdict(comparison: Comparison) -> str:
    if not comparison.enough_calls:
        return _why_none(comparison)
    if not comparison.tests:
        return "No clear difference: these calls have the same markers, won or lost."
    if not comparison.found_something:
        return f"No clear difference: across {comparison.tests} tests, each could be chance."
    return (
        f"A clear difference is one that chance is unlikely to explain, even across "
        f"{comparison.tests} tests. It is an association, and may not be a cause."
    )


def _why_none(comparison: Comparison) -> str:
    counts = {"won": comparison.won.calls, "lost": comparison.lost.calls}
    if comparison.left_out.keys() - {"rehearsal"} == {"filtered"} and not any(counts.values()):
        return "No call matches these filters."
    short = [side for side, count in counts.items() if count < MIN_CALLS]
    few = "Too few calls" if len(short) == 2 else f"Too few calls were {short[0]}"
    return f"{few}: a comparison needs at least {MIN_CALLS} won and {MIN_CALLS} lost."
