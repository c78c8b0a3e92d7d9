"""What the search finds for one attribute at one node, and what it knows of that node."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Record
from engine.growth.impurity import CENTRE, is_regression, total_impurity, weight_of
from engine.growth.parameters import Parameters
from engine.jit import inlined

CANDIDATE = np.dtype(
    [
        ("gain", "f8"),  # the fall in impurity among the rows it places, times their share of the node
        ("penalty", "f8"),  # C4.5's charge on a cut, or the log of CHAID's Bonferroni multiplier
        ("score", "f8"),  # what candidates compete on: gain less penalty, its ratio, or -log(adjusted p)
        ("low", "i4"),  # a cut lies between these two ranks
        ("high", "i4"),
        ("missing", "i2"),  # the branch of a cut that holds the missing values, or -1
        ("refusal", "i1"),
        ("heuristic", "?"),
        ("cuts", "i4"),  # how many thresholds the penalty charges for
    ]
)


class Node(NamedTuple):
    weight: float
    centre: float  # of its targets, in regression
    tolerance: float  # for ties between total impurities
    unit: bool  # every row weighs 1


@inlined
def describe(stats: Floats, params: Parameters, unit: bool) -> Node:
    weight = weight_of(stats, params.criterion)
    if is_regression(params.criterion):
        return Node(weight, stats[CENTRE], params.tolerance * total_impurity(stats, params.criterion), unit)
    return Node(weight, 0.0, params.tolerance * weight, unit)


@inlined
def clear(candidate: Record, refusal: int) -> None:
    candidate.gain = candidate.penalty = candidate.score = 0.0
    candidate.low = candidate.high = candidate.missing = -1
    candidate.refusal, candidate.heuristic, candidate.cuts = refusal, False, 0
