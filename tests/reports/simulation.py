"""How often a report finds a difference: `python -m tests.reports.simulation [RUNS]`."""

import sys

import numpy as np

from agents.reports.differences import standing
from agents.reports.tallies import Tally

# The win rate of each version, and the reached calls of each.
CASES = {
    "two equal versions, 1,000 reached each": ([0.10, 0.10], [1000, 1000]),
    "two equal versions, 50 and 5,000 reached": ([0.10, 0.10], [50, 5000]),
    "two equal versions at 45%, 20,000 reached each": ([0.45, 0.45], [20_000, 20_000]),
    "ten equal versions, 1,000 reached each": ([0.10] * 10, [1000] * 10),
    "10% against 15%, 1,000 reached each": ([0.10, 0.15], [1000, 1000]),
}


def share_called_different(rates, reached, runs, seed=1):
    called = 0
    for wins in np.random.default_rng(seed).binomial(reached, rates, (runs, len(rates))):
        sides = enumerate(zip(reached, map(int, wins), strict=True))
        found = standing([Tally(str(n), 2 * size, size, won) for n, (size, won) in sides])
        called += any(difference.real for _, difference in found.rivals)
    return called / runs


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 4000
    for name, case in CASES.items():
        print(f"{name}: {share_called_different(*case, runs):.1%}", flush=True)
