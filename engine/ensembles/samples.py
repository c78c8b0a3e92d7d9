"""What one member was grown on."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.ensembles.bagging import Bagging
from engine.ensembles.ensemble import Ensemble
from engine.ensembles.gradient_boosting import GradientBoosting


class MemberSample(NamedTuple):
    """By training row."""

    counts: Floats  # how often it was drawn
    weights: Floats | None = None  # in AdaBoost
    predicted: Floats | None = None  # in gradient boosting: a number, or the probability of the member's class
    residuals: Floats | None = None


def member_sample(ensemble: Ensemble, number: int, after: bool = False) -> MemberSample:
    """With `after`, the weights or residuals are those that its round has left. That round must be complete."""
    method = ensemble.method
    if isinstance(method, Bagging):
        return MemberSample(method.counts(number))
    sums = ensemble.sums("train", number // ensemble.per_round + after)
    if isinstance(method, GradientBoosting):
        gradients = method.gradients(number, sums)
        return MemberSample(method.counts(number), None, gradients.predicted, gradients.residuals)
    return MemberSample(np.ones(len(method.data)), sums.weights)
