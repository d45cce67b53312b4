"""The gate's intervals. The call is the unit: its five runs are not five pieces of evidence.

Most calls score the same with a rule and without, and a plain t interval over such a sample is too
narrow, or has no width at all. So each sample gains one call at either extreme before the interval
is taken, as in Bonett and Price's interval for paired proportions.
"""

from collections.abc import Sequence

from scipy import stats


def paired_interval(changes: Sequence[float]) -> tuple[float, float]:
    """95%, for the mean of changes that each lie between -1 and 1."""
    low, high = stats.ttest_1samp([*changes, -1, 1], 0).confidence_interval(0.95)
    return max(float(low), -1.0), min(float(high), 1.0)


def falls_short(scores: Sequence[float], others: Sequence[float], *, looks: int) -> bool:
    """Whether scores between 0 and 1 are clearly below the others, allowing for several looks."""
    test = stats.ttest_ind([*scores, 0, 1], [*others, 0, 1], equal_var=False)
    return bool(test.confidence_interval(1 - 0.05 / looks).high < 0)
