"""Do groups of rows differ in their target? Pearson's chi-square for classes, the F-test for numbers.

p-values underflow on a few thousand rows, so they are worked out, and compared, as natural logarithms.
"""

import math

import numpy as np

from engine.arrays import Floats, int64
from engine.growth.impurity import CENTRE, SUM, WEIGHT, total_impurity
from engine.growth.parameters import Criterion
from engine.jit import helper, kernel

TINY = 1e-300
PRECISION = 1e-15
MAX_TERMS = 1_000_000


@kernel
def independence(table: Floats, regression: bool) -> tuple[float, float, float, float]:
    """The statistic, its degrees of freedom (two for F) and log p, for a table of stats with a row per group."""
    return _f_test(table) if regression else _chi_square(table)


@helper
def _chi_square(table: Floats) -> tuple[float, float, float, float]:
    """Without continuity correction. Empty rows and columns do not count."""
    rows, columns, total = np.zeros(table.shape[0]), np.zeros(table.shape[1]), 0.0
    for i in range(len(rows)):
        for j in range(len(columns)):
            rows[i] += table[i, j]
            columns[j] += table[i, j]
        total += rows[i]
    statistic, n_rows, n_columns = 0.0, 0, 0
    for i in range(len(rows)):
        if rows[i] > 0:
            n_rows, n_columns = n_rows + 1, 0
            for j in range(len(columns)):
                if columns[j] > 0:
                    expected = rows[i] * columns[j] / total
                    statistic += (table[i, j] - expected) ** 2 / expected
                    n_columns += 1
    df = float(max(n_rows - 1, 0) * (n_columns - 1))
    return (statistic, df, 0.0, log_chi_square_tail(statistic, df)) if df > 0 else (0.0, 0.0, 0.0, 0.0)


@helper
def _f_test(table: Floats) -> tuple[float, float, float, float]:
    groups, total, origin, mean, between, within = 0, 0.0, 0.0, 0.0, 0.0, 0.0
    for stats in table:
        if stats[WEIGHT] > 0:
            origin = origin if groups else stats[CENTRE]
            distance = stats[CENTRE] - origin + stats[SUM] / stats[WEIGHT] - mean
            between += distance**2 * stats[WEIGHT] * total / (total + stats[WEIGHT])
            groups, total = groups + 1, total + stats[WEIGHT]
            mean += distance * stats[WEIGHT] / total
            within += total_impurity(stats, int64(Criterion.VARIANCE))
    df, df_within = groups - 1.0, total - groups
    if df <= 0 or df_within <= 0 or between <= 1e-26 * total * mean**2:  # no more than rounding in the means
        return 0.0, max(df, 0.0), max(df_within, 0.0), 0.0
    unexplained = max(within / (within + between), TINY)
    log_p = log_beta_share(df_within / 2, df / 2, unexplained, between / (within + between))
    return (between / df) / (within / df_within), df, df_within, log_p


@kernel
def log_chi_square_tail(statistic: float, df: float) -> float:
    """The upper regularised gamma function, by its series or its continued fraction (DLMF 8.7.1, 8.9.2)."""
    a, x = df / 2, statistic / 2
    if x <= 0:
        return 0.0
    log_front = a * math.log(x) - x - math.lgamma(a)
    if x < a + 1:
        term = total = 1 / a
        while term > total * PRECISION:
            a += 1
            term *= x / a
            total += term
        return math.log1p(-total * math.exp(log_front))
    value = above = x + 1 - a
    below = 0.0
    for n in range(1, MAX_TERMS):
        above, below = _lentz(n * (a - n), x + 1 - a + 2 * n, above, below)
        value *= above * below
        if abs(above * below - 1) < PRECISION:
            break
    return log_front - math.log(value)


@kernel
def log_beta_share(a: float, b: float, x: float, rest: float) -> float:
    """The regularised incomplete beta function (DLMF 8.17.22). `rest` is 1 - x, given to keep its digits."""
    flip = x > (a + 1) / (a + b + 2)
    if flip:
        a, b, x, rest = b, a, rest, x
    value, above, below = 1.0, 1.0, 0.0
    for n in range(1, MAX_TERMS):
        m = n // 2
        numerator = x * (-(a + m) * (a + b + m) if n % 2 else m * (b - m)) / ((a + n - 1) * (a + n))
        above, below = _lentz(numerator, 1.0, above, below)
        value *= above * below
        if abs(above * below - 1) < PRECISION:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    log_share = a * math.log(x) + b * math.log(rest) - log_beta - math.log(a * value)
    return math.log1p(-math.exp(log_share)) if flip else log_share


@helper
def _lentz(numerator: float, denominator: float, above: float, below: float) -> tuple[float, float]:
    """One more term of a continued fraction; its value changes by the product of the two results."""
    above, below = denominator + numerator / above, denominator + numerator * below
    return above or TINY, 1 / (below or TINY)
