"""Which attribute wins at each node, or why none does."""

import numpy as np

from engine.arrays import Bools, Floats, Ints, Records, boolean
from engine.growth.impurity import is_regression
from engine.growth.parameters import Parameters, Search
from engine.growth.search.records import describe
from engine.growth.training import Training
from engine.jit import brief_and_unmanaged, unmanaged
from engine.tree.codes import Reason

AVERAGE_SLACK = 1e-3


def choose(splits: Records, stats: Floats, training: Training, params: Parameters) -> tuple[Ints, Ints]:
    """Each node's best attribute (or -1), and BEST or the reason for not splitting. Marks further refusals."""
    winners, reasons = np.empty(len(stats), np.int64), np.empty(len(stats), np.int64)
    _choose(splits, stats, training.averaged, params, winners, reasons)
    return winners, reasons


@unmanaged
def score_tolerance(score: float, stats: Floats, params: Parameters) -> float:
    """Scores this close are tied."""
    if params.nominal_search == Search.MERGE:
        return params.tolerance * (1 + abs(score))
    if is_regression(params.criterion):
        node = describe(stats, params, boolean(False))
        return node.tolerance / node.weight
    return params.tolerance


@unmanaged
def average_gain(splits: Records, counted: Bools) -> float:
    total, count = 0.0, 0
    for attribute, split in enumerate(splits):
        if counted[attribute] and (split.refusal == Reason.NONE or split.refusal == Reason.AVERAGE_GAIN):
            total, count = total + split.gain - split.penalty, count + 1
    return total / count if count else np.inf


@brief_and_unmanaged
def _choose(splits: Records, stats: Floats, counted: Bools, params: Parameters, winners: Ints, reasons: Ints) -> None:
    for i in range(len(stats)):
        least = average_gain(splits[:, i], counted) - AVERAGE_SLACK if params.average_gain else -np.inf
        best, bar = -1, -np.inf
        for attribute in range(len(splits)):
            split = splits[attribute, i]
            if split.refusal == Reason.NONE and split.gain - split.penalty < least:
                split.refusal = Reason.AVERAGE_GAIN
            if split.refusal == Reason.NONE and split.score > bar:
                best, bar = attribute, split.score + score_tolerance(split.score, stats[i], params)
        winner, tolerance = splits[best, i], score_tolerance(0.0, stats[i], params)
        if best < 0:
            reasons[i] = Reason.NO_CANDIDATE
        elif params.nominal_search == Search.MERGE and min(-winner.score, 0.0) > np.log(params.alpha_split):
            reasons[i] = Reason.NOT_SIGNIFICANT
        elif params.needs_gain and winner.score <= tolerance:
            reasons[i] = Reason.NO_GAIN
        elif winner.gain < params.min_gain - tolerance:
            reasons[i] = Reason.MIN_GAIN
        else:
            reasons[i] = Reason.BEST
        winners[i] = best
