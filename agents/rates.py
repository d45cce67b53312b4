"""The uncertainty of rates. SciPy has these too, but takes over a second to import."""

from math import sqrt
from statistics import NormalDist

_Z_95 = NormalDist().inv_cdf(0.975)
_NEGLIGIBLE = 1e-300
_ROUNDING = 1e-9


def wilson_interval(count: int, of: int) -> tuple[float, float]:
    """The 95% Wilson interval of `count / of`."""
    centre = (count + _Z_95**2 / 2) / (of + _Z_95**2)
    reach = _Z_95 * sqrt(count * (of - count) / of + _Z_95**2 / 4) / (of + _Z_95**2)
    return centre - reach if count else 0.0, centre + reach if count < of else 1.0


def p_of_rates(hits: int, size: int, other_hits: int, other_size: int) -> float:
    """Fisher's exact test, two-sided: the chance of a split of the hits no likelier than this."""
    total = hits + other_hits
    mode = (total + 1) * (size + 1) // (size + other_size + 2)
    # Each split's chance as a multiple of the likeliest one's, outwards until it is too small.
    chances = {mode: 1.0}
    n = mode
    while chances[n] > _NEGLIGIBLE:
        ratio = (total - n) * (size - n) / ((n + 1) * (other_size - total + n + 1))
        chances[n + 1], n = chances[n] * ratio, n + 1
    n = mode
    while chances[n] > _NEGLIGIBLE:
        ratio = n * (other_size - total + n) / ((total - n + 1) * (size - n + 1))
        chances[n - 1], n = chances[n] * ratio, n - 1
    seen = chances.get(hits, 0) * (1 + _ROUNDING)
    return sum(chance for chance in chances.values() if chance <= seen) / sum(chances.values())
