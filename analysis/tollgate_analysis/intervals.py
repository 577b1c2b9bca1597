"""Means with confidence intervals.

Benchmark noise is skewed and grows with the value, so positive values are averaged as logarithms. The log of
a paired ratio is a difference of two like errors, which is close to symmetric; that is why Student's t keeps
its coverage at three trials, where a bootstrap does not.
"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from scipy.special import stdtrit

TAIL = 0.025  # the chance that the truth lies below a 95% interval, and that it lies above

_LARGEST_LOG = 700.0  # math.exp overflows a little above this


@dataclass(frozen=True)
class Estimate:
    """A value from `n` samples. One sample gives no interval."""

    value: float
    low: float | None
    high: float | None
    n: int

    def exp(self) -> "Estimate":
        if self.low is None or self.high is None:
            return Estimate(math.exp(self.value), None, None, self.n)
        return Estimate(
            math.exp(self.value), math.exp(self.low), math.exp(min(self.high, _LARGEST_LOG)), self.n
        )


def variance(samples: Sequence[float]) -> float:
    centre = fmean(samples)
    return math.fsum((sample - centre) ** 2 for sample in samples) / (len(samples) - 1)


def quantile(freedom: float, tail: float) -> float:
    return float(stdtrit(freedom, 1 - tail))


def arithmetic(samples: Sequence[float], tail: float = TAIL) -> Estimate:
    n, centre = len(samples), fmean(samples)
    if n == 1:
        return Estimate(centre, None, None, 1)
    half = quantile(n - 1, tail) * math.sqrt(variance(samples) / n)
    return Estimate(centre, centre - half, centre + half, n)


def geometric(samples: Sequence[float]) -> Estimate | None:
    """None where there is no sample, or one is zero or negative."""
    if not samples or min(samples) <= 0:
        return None
    return arithmetic([math.log(sample) for sample in samples]).exp()


def bounded(samples: Sequence[float], most: float = math.inf) -> Estimate | None:
    """The arithmetic mean of counts or shares, with its interval clipped to between 0 and `most`."""
    if not samples:
        return None
    mean = arithmetic(samples)
    if mean.low is None or mean.high is None:
        return mean
    return Estimate(mean.value, max(mean.low, min(0, *samples)), min(mean.high, max(most, *samples)), mean.n)


def ratio(pairs: Sequence[tuple[float, float]]) -> Estimate | None:
    """The geometric mean of first / second."""
    if any(second <= 0 for _, second in pairs):
        return None
    return geometric([first / second for first, second in pairs])


def difference(first: Sequence[float], second: Sequence[float], tail: float) -> Estimate:
    """Welch's interval for mean(first) - mean(second). Each end misses with the probability `tail`."""
    from scipy.stats import ttest_ind  # slow to load, and a report does without it

    centre, n = fmean(first) - fmean(second), min(len(first), len(second))
    if n == 1:
        return Estimate(centre, None, None, 1)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Precision loss")  # SciPy's remark on samples that are all equal
        low, high = ttest_ind(first, second, equal_var=False).confidence_interval(1 - 2 * tail)
    return Estimate(centre, float(low), float(high), n)
