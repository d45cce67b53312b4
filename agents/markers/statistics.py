"""The tests and intervals behind a comparison."""

import warnings
from collections.abc import Sequence
from math import copysign, sqrt

import numpy as np
from scipy import stats

from agents.rates import p_of_rates

Interval = tuple[float, float]


def cohens_d(won: Sequence[float], lost: Sequence[float]) -> tuple[float, Interval]:
    """The standardised difference of means, with Hedges and Olkin's 95% interval.

    Each group needs two values, and they must not all be the same.
    """
    size, freedom = len(won) + len(lost), len(won) + len(lost) - 2
    gap = float(np.mean(won) - np.mean(lost))
    if np.ptp(won) == 0 and np.ptp(lost) == 0:
        # The true figure is infinite. This is what one call on the wrong side would make it.
        d = copysign(sqrt(freedom), gap)
    else:
        d = gap / sqrt((np.var(won) * len(won) + np.var(lost) * len(lost)) / freedom)
    error = sqrt(size / (len(won) * len(lost)) + d * d / (2 * size))
    low, high = stats.t.interval(0.95, freedom, loc=d, scale=error)
    return d, (float(low), float(high))


def p_of_difference(won: Sequence[float], lost: Sequence[float]) -> float:
    values = np.unique(np.concatenate([won, lost]))
    if len(values) == 2:
        high = values[1]
        return p_of_rates(won.count(high), len(won), lost.count(high), len(lost))
    # Most features are rare counts, and groups are uneven. Welch's test is then fooled by a small
    # group of zeros, and the rank test by a small group with a few ones. Both must agree.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Precision loss")  # a group in which all are equal
        welch = stats.ttest_ind(won, lost, equal_var=False).pvalue
    return float(max(welch, stats.mannwhitneyu(won, lost).pvalue))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of even one false finding among them all stays at the level."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(p) for p in adjusted]
