"""Gradient boosting (Friedman 2001), and its trees as XGBoost grows them (Chen and Guestrin 2016).

The scores are a number's prediction, or each class's log odds. Of two classes, only the second has trees, and the
first's score stays 0.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.task import Task
from engine.data.units import Units
from engine.data.weights import middle_values
from engine.ensembles.leaf_values import medians, newton_steps
from engine.ensembles.member import write_step
from engine.ensembles.method import Method, Sums
from engine.ensembles.votes import softmax, softmax_by_class
from engine.growth.parameters import Criterion
from engine.growth.training import Training
from engine.memo import cached_property
from engine.tree.codes import Action
from engine.tree.log import Tree

LEAST_SHARE = float(np.finfo(float).eps)  # a fold may lack a class
LEAST_HESSIAN = 1e-16  # as in XGBoost


class Gradients(NamedTuple):
    """Of each training row, for one member."""

    predicted: Floats  # a number, or the probability of the member's class
    residuals: Floats  # the loss's negative gradient
    hessians: Floats | None  # under log loss: p(1 - p), times K / (K - 1) for more than two classes


class GradientBoosting(Method):
    is_boosting = on_residuals = True

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.vote, self.is_absolute = "value", task.settings.criterion == "absolute_error"
        if not task.regression:
            self.columns = self.sorted_classes[len(task.classes) == 2 :].tolist()
        self._latest: tuple[Sums | None, Floats] = None, np.zeros(0)  # a round's members share their probabilities

    def gradients(self, number: int, sums: Sums) -> Gradients:
        y, column, k = self.data.target, self.column_of(number), self.data.n_classes
        if not k:
            predicted = sums.scores[:, 0]
            return Gradients(
                predicted, np.where(y >= predicted, 1.0, -1.0) if self.is_absolute else y - predicted, None
            )
        if (latest := self._latest)[0] is not sums:
            latest = self._latest = sums, softmax_by_class(sums.scores)
        p = latest[1][column]
        return Gradients(p, (y == column) - p, p * (1 - p) * (k / (k - 1) if k > 2 else 1))

    def counts(self, number: int) -> Floats:
        """How much of each training row a member's round has drawn."""
        units = self._units
        if (size := self._sample_size(units.total)) == units.total:
            return self.data.sizes
        random = self._random(number // len(self.columns))
        if units.owner is None:
            drawn = random.binomial(units.count, size / units.total)
            return units.sizes(drawn) if drawn.any() else self.data.sizes
        return units.tally(random.permutation(units.total) < size)

    @cached_property
    def _units(self) -> Units:
        return Units.of(self.task.sizes_in("train"), self.task.rows["train"])

    def training(self, number: int, sums: Sums | None) -> Training:
        """XGBoost's sums of residuals and of hessians are those of a tree on r / h, with weights h."""
        assert sums
        _, target, hessians = self.gradients(number, sums)
        weight = self.task.training.weight if len(self.task.training.weight) else None
        criterion = Criterion.VARIANCE if self.settings.l2 is None else Criterion.SIMILARITY
        if self.settings.l2 is not None and hessians is not None:
            hessians = np.maximum(hessians, LEAST_HESSIAN)
            target, weight = target / hessians, hessians if weight is None else hessians * weight
        data = replace(self.data, target=target, n_classes=0)
        params = self.task.training.params._replace(criterion=criterion, boundaries_only=False)
        return self._unweighted.varied(data, params, self.counts(number), weight, member=number)

    def join(self, tree: Tree, training: Training, sums: Sums | None) -> None:
        """Under squared error or the similarity, the tree has the best values already."""
        assert sums
        values = None
        if self.is_absolute:
            values = medians(tree, training, self.data.target - sums.scores[:, 0])
        elif self.settings.l2 is None and (hessians := self.gradients(training.member, sums).hessians) is not None:
            values = newton_steps(tree, training, hessians)
        write_step(tree, Action.JOIN, [self.settings.learning_rate or 1], values=values)

    def start(self, rows: int, is_training: bool = False) -> Sums:
        return Sums(np.tile(self.initial, (rows, 1)), np.zeros(rows))

    def scores(self, sums: Sums) -> Floats:
        return sums.scores

    def shares(self, sums: Sums) -> Floats:
        return softmax(sums.scores)

    @cached_property
    def initial(self) -> Floats:
        """By column: the best constant."""
        if (given := self.settings.initial_prediction) is not None:
            return np.array([given])
        if not (data := self.data).n_classes:
            return middle_values(data.target, data.sizes).mean(keepdims=True) if self.is_absolute else self.prior
        logs: Floats = np.log(np.maximum(self.prior, LEAST_SHARE))
        centre = logs[self.sorted_classes[0]] if len(logs) == 2 else logs.mean()
        return logs - float(centre)

    @property
    def tie_order(self) -> Ints:
        """Of two classes, log odds of 0 predict the second."""
        return self.sorted_classes[::-1].copy() if self.data.n_classes == 2 else super().tie_order
