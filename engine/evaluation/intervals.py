"""95% confidence intervals for a score on rows drawn independently."""

import math

import numpy as np

from engine.arrays import Floats
from engine.growth.significance import log_chi_square_tail
from engine.jit import kernel

TAIL = 0.025
Z = 1.959963984540054  # the normal quantile with TAIL above it
MOST_ITERATIONS = 100  # about seven are usual
HALVINGS = 30
LEAST_FREEDOM = 0.5  # only weights below 1 can lead to less


def wilson(right: float, n: float) -> tuple[float, float]:
    """Wilson's score interval for a proportion. Unlike p ± z·SE, it does not vanish at 0% and 100%."""
    centre = (right + Z**2 / 2) / (n + Z**2)
    half = Z * math.sqrt(right * (n - right) / n + Z**2 / 4) / (n + Z**2)
    return 0.0 if right == 0 else centre - half, 1.0 if right == n else centre + half


def auc_interval(auc: float, positives: float, negatives: float) -> tuple[float, float]:
    """Newcombe's: the true areas from which this one is within Z standard errors, by Hanley and McNeil's variance.

    Like Wilson's, it does not vanish at 0 and 1.
    """
    others, pairs = max((positives + negatives) / 2 - 1, 0), positives * negatives

    def bound(outside: float) -> float:
        inside = auc
        for _ in range(HALVINGS):
            area = (inside + outside) / 2
            variance = area * (1 - area) * (1 + others * ((1 - area) / (2 - area) + area / (1 + area))) / pairs
            inside, outside = (area, outside) if (area - auc) ** 2 <= Z**2 * variance else (inside, area)
        return outside

    return bound(0.0), bound(1.0)


def rmse_interval(errors: Floats, size: Floats | None = None) -> tuple[float, float]:
    """The chi-square interval for a variance, widened where a few large errors dominate.

    With normal errors it has n degrees of freedom. Heavier tails lower them by Satterthwaite's rule,
    which matches the chi-square to the variance of the squared errors. Small samples tend to understate
    that variance, so it is taken one standard error high.
    """
    n, scale, mean, spread = _moments(errors, np.ones(len(errors)) if size is None else np.array(size))
    if scale == 0:
        return 0.0, 0.0
    df = max(n * 2 * mean**2 / max(spread, 2 * mean**2), LEAST_FREEDOM)
    low, high = (scale * math.sqrt(mean * df / chi_square_quantile(tail, df)) for tail in (TAIL, 1 - TAIL))
    return low, high


@kernel
def _moments(errors: Floats, size: Floats) -> tuple[float, float, float, float]:
    """The rows, the largest error and, in units of that, the mean and the variance (taken high) of the squares."""
    n, scale, mean, total, scatter = 0.0, 0.0, 0.0, 0.0, 0.0
    for row, error in enumerate(errors):
        n, scale = n + size[row], max(scale, abs(error))
    for row, error in enumerate(errors):
        mean += size[row] * (error / scale) ** 2  # scaled, or their own squares could overflow
    mean /= n
    for row, error in enumerate(errors):
        total += size[row] * ((error / scale) ** 2 - mean) ** 2
    for row, error in enumerate(errors):
        scatter += size[row] * (((error / scale) ** 2 - mean) ** 2 - total / n) ** 2
    return n, scale, mean, total / max(n - 1, 1) + math.sqrt(scatter) / n


@kernel
def chi_square_quantile(tail: float, df: float) -> float:
    """The value with this much of the distribution above it, by Newton's method.

    The tail's logarithm is concave in the value's, so it converges from anywhere.
    """
    value = df
    for _ in range(MOST_ITERATIONS):
        log_tail = log_chi_square_tail(value, df)
        slope = math.exp(df / 2 * math.log(value / 2) - value / 2 - math.lgamma(df / 2) - log_tail)
        step = (log_tail - math.log(tail)) / slope
        value *= math.exp(step)
        if abs(step) < 1e-10:  # the next would be about its square
            break
    return value
