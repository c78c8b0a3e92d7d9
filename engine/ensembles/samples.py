"""What one member was grown on."""

from typing import NamedTuple

from engine.arrays import Floats
from engine.ensembles.bagging import Bagging
from engine.ensembles.ensemble import Ensemble
from engine.ensembles.gradient_boosting import GradientBoosting


class MemberSample(NamedTuple):
    """By training row."""

    counts: Floats  # how often it was drawn
    weights: Floats | None = None  # in AdaBoost, with all the rows that it stands for
    predicted: Floats | None = None  # in gradient boosting: a number, or the probability of the member's class
    residuals: Floats | None = None
    left_out: float = 0  # rows in all


def member_sample(ensemble: Ensemble, number: int, after: bool = False) -> MemberSample:
    """With `after`, the weights or residuals are those that its round has left. That round must be complete."""
    method, sizes = ensemble.method, ensemble.method.data.sizes
    if isinstance(method, Bagging):
        counts, inside = method.bag(number)
        return MemberSample(counts, left_out=float((sizes - inside).sum()))
    sums = ensemble.sums("train", number // ensemble.per_round + after)
    if isinstance(method, GradientBoosting):
        gradients, counts = method.gradients(number, sums), method.counts(number)
        return MemberSample(counts, None, gradients.predicted, gradients.residuals, float((sizes - counts).sum()))
    assert sums.weights is not None
    return MemberSample(sizes, sums.weights * sizes)
