"""What the search records of one attribute's best split at one node, and what it knows of that node."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Record
from engine.growth.impurity import ABSOLUTE, CENTRE, WEIGHT, is_regression, similarity, total_impurity, weight_of
from engine.growth.parameters import Criterion, Parameters
from engine.jit import inlined

BEST_SPLIT = np.dtype(
    [
        ("gain", "f8"),  # the fall in impurity among the rows it places, times their share of the node
        ("penalty", "f8"),  # C4.5's charge on a threshold, or the log of CHAID's Bonferroni multiplier
        ("score", "f8"),  # what attributes compete on: gain less penalty, its ratio, or -log(adjusted p)
        ("low", "i4"),  # a threshold lies between these two ranks
        ("high", "i4"),
        ("missing", "i2"),  # the branch of a threshold that holds the missing values, or -1
        ("refusal", "i1"),
        ("heuristic", "?"),
        ("thresholds", "i4"),  # how many the penalty charges for
    ]
)


class Parent(NamedTuple):
    weight: float  # its `gain_divisor`
    centre: float  # of its targets, in regression
    tolerance: float  # for ties between total impurities
    unit: bool  # every row weighs 1
    floor: float  # a gain below this is only rounding: an impurity cannot rise, but a similarity can fall


@inlined
def describe(stats: Floats, params: Parameters, unit: bool) -> Parent:
    weight = weight_of(stats, params.criterion)
    if params.criterion == Criterion.SIMILARITY:  # not by the variance, which one tiny hessian makes huge
        return Parent(1.0, 0.0, params.tolerance * similarity(stats[ABSOLUTE], stats[WEIGHT], params.l2), unit, -np.inf)
    if is_regression(params.criterion):
        return Parent(weight, stats[CENTRE], params.tolerance * total_impurity(stats, params.criterion), unit, 0.0)
    return Parent(weight, 0.0, params.tolerance * weight, unit, 0.0)


@inlined
def clear(found: Record, refusal: int) -> None:
    found.gain = found.penalty = found.score = 0.0
    found.low = found.high = found.missing = -1
    found.refusal, found.heuristic, found.thresholds = refusal, False, 0
