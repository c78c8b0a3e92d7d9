"""What a group of rows adds up to (its stats), and how mixed it is.

In classification, stats are the weight of each class. In regression they are the columns below.
Deviations are taken from a centre near the values, so that no unit or offset of the target loses digits.

A new criterion is a member of `Criterion` and its case in `total_impurity`. Every search then works with it.
For a numeric target it can count on WEIGHT, SUM and SQUARES.
"""

import math

import numpy as np

from engine.arrays import Floats, int64
from engine.growth.parameters import Criterion, Parameters
from engine.jit import inlined, kernel, unmanaged

WEIGHT = 0
SUM = 1  # of deviations from the centre
SQUARES = 2  # of deviations from the centre
CENTRE = 3  # at a node: its mean, its median under absolute error, or 0 under similarity
ABSOLUTE = 4  # the sum of absolute deviations from the centre
REGRESSION_STATS = 5

CLASS_TOLERANCE = 1e-9  # relative: closer class weights are tied, and the earlier class wins


@unmanaged
def xlogx(x: float) -> float:
    return x * math.log2(x) if x > 0 else 0.0


@unmanaged
def is_regression(criterion: int) -> bool:
    return criterion >= Criterion.VARIANCE


@unmanaged
def weight_of(stats: Floats, criterion: int) -> float:
    if is_regression(criterion):
        return float(stats[WEIGHT])
    weight = 0.0
    for count in stats:
        weight += count
    return weight


@unmanaged
def total_impurity(stats: Floats, criterion: int) -> float:
    """Impurity times weight, which adds up. Gain ratio and chi-square count entropy, similarity variance."""
    weight, total = weight_of(stats, criterion), 0.0
    if weight <= 0:
        return 0.0
    if criterion == Criterion.GINI:
        for count in stats:
            total += count * (count / weight)
        return max(weight - total, 0.0)
    if criterion == Criterion.ERROR:
        for count in stats:
            total = max(total, count)
        return weight - total
    if criterion == Criterion.ENTROPY or criterion == Criterion.GAIN_RATIO or criterion == Criterion.CHI_SQUARE:
        for count in stats:
            total += xlogx(count)
        return max(xlogx(weight) - total, 0.0)
    if criterion == Criterion.ABSOLUTE_ERROR:
        return float(stats[ABSOLUTE])
    squares: float = stats[SQUARES] - stats[SUM] * (stats[SUM] / weight)
    if squares <= 1e-13 * stats[SQUARES]:  # only rounding is left
        return 0.0
    return weight * math.sqrt(squares / weight) if criterion == Criterion.STANDARD_DEVIATION else squares


@unmanaged
def similarity(total: float, weight: float, l2: float) -> float:
    """XGBoost's, from the sums of the residuals and of the hessians."""
    return total * (total / (weight + l2)) if weight + l2 > 0 else 0.0


@inlined
def total_cost(stats: Floats, params: Parameters) -> float:
    """What a split lowers: the total impurity, or minus the similarity."""
    if params.criterion == Criterion.SIMILARITY:
        return -similarity(stats[SUM], stats[WEIGHT], params.l2)
    return total_impurity(stats, params.criterion)


@unmanaged
def gain_divisor(stats: Floats, criterion: int) -> float:
    """A gain is the fall in total cost over this: the node's weight, though XGBoost divides by nothing."""
    return 1.0 if criterion == Criterion.SIMILARITY else weight_of(stats, criterion)


@unmanaged
def has_whole_terms(criterion: int) -> bool:
    return criterion == Criterion.GINI or criterion == Criterion.ENTROPY or criterion == Criterion.GAIN_RATIO


def whole_terms(rows: int, criterion: int) -> Floats:
    """A shortcut for each whole number of rows: its square under Gini, x lg x under entropy. Otherwise empty."""
    counts = np.arange(rows + 1.0 if has_whole_terms(criterion) else 0.0)
    terms: Floats = counts * (counts if criterion == Criterion.GINI else np.log2(np.maximum(counts, 1)))
    return terms


@kernel
def total_impurities(table: Floats, criterion: int) -> Floats:
    totals = np.empty(len(table))
    for row in range(len(table)):
        totals[row] = total_impurity(table[row], criterion)
    return totals


def weights_of(table: Floats, criterion: int) -> Floats:
    weights: Floats = table[:, WEIGHT] if is_regression(criterion) else table.sum(axis=1)
    return weights


def impurity(stats: Floats, criterion: int) -> float:
    """Entropy in bits, Gini, error rate, variance, mean absolute error or standard deviation."""
    weight = weight_of(stats, int(criterion))
    return total_impurity(stats, int(criterion)) / weight if weight else 0.0


def mean_of(stats: Floats) -> Floats:
    """Of one row of stats, or of each."""
    return stats[..., CENTRE] + stats[..., SUM] / stats[..., WEIGHT]


def centre_of(stats: Floats, criterion: int) -> float:
    """The median under absolute error, and otherwise the mean."""
    return float(stats[CENTRE] if criterion == Criterion.ABSOLUTE_ERROR else mean_of(stats))


@unmanaged
def majority(weights: Floats) -> int:
    best = 0
    for label in range(1, len(weights)):
        if weights[label] > weights[best] * (1 + CLASS_TOLERANCE):
            best = label
    return best


@unmanaged
def split_information(weights: Floats) -> float:
    """The entropy of the branch sizes themselves."""
    return total_impurity(weights, int64(Criterion.ENTROPY)) / weight_of(weights, int64(Criterion.ENTROPY))
