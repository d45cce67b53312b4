"""The uncertainty of a rate."""

from math import sqrt
from statistics import NormalDist

_Z_95 = NormalDist().inv_cdf(0.975)


def wilson_interval(count: int, of: int) -> tuple[float, float]:
    """The 95% Wilson interval of `count / of`. SciPy has it too, but takes a second to import."""
    centre = (count + _Z_95**2 / 2) / (of + _Z_95**2)
    reach = _Z_95 * sqrt(count * (of - count) / of + _Z_95**2 / 4) / (of + _Z_95**2)
    return centre - reach if count else 0.0, centre + reach if count < of else 1.0
