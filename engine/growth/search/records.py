"""What the search records of one attribute's best split at one node, and what it knows of that node."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Record
from engine.growth.impurity import CENTRE, is_regression, total_impurity, weight_of
from engine.growth.parameters import Parameters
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
    weight: float
    centre: float  # of its targets, in regression
    tolerance: float  # for ties between total impurities
    unit: bool  # every row weighs 1


@inlined
def describe(stats: Floats, params: Parameters, unit: bool) -> Parent:
    weight = weight_of(stats, params.criterion)
    if is_regression(params.criterion):
        return Parent(weight, stats[CENTRE], params.tolerance * total_impurity(stats, params.criterion), unit)
    return Parent(weight, 0.0, params.tolerance * weight, unit)


@inlined
def clear(found: Record, refusal: int) -> None:
    found.gain = found.penalty = found.score = 0.0
    found.low = found.high = found.missing = -1
    found.refusal, found.heuristic, found.thresholds = refusal, False, 0
