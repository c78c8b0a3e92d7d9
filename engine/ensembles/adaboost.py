"""AdaBoost (Freund and Schapire 1997), for any number of classes as SAMME (Zhu, Zou, Rosset and Hastie 2009)."""

import math

import numpy as np

from engine.arrays import Floats
from engine.data.task import Task
from engine.ensembles.member import Member, write_step
from engine.ensembles.method import Method, Sums
from engine.ensembles.votes import softmax
from engine.growth.training import Training
from engine.tree.codes import Action, Reason
from engine.tree.log import Tree
from engine.tree.routing import predict

LEAST_WEIGHT = float(np.finfo(float).eps)  # so that no row drops out for good
FINE_TOLERANCE = 1e-13  # for ties: scikit-learn has none, so the lightest rows still decide its deeper splits
CHANCE_SLACK = 1e-12  # reweighting makes an error of exactly chance, but for rounding


class AdaBoost(Method):
    is_boosting = True

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.scale = 1.0 if self.is_sklearn else 0.5
        """Alpha is this share of the log odds. The weights come out the same either way."""
        self._params = task.training.params._replace(tolerance=FINE_TOLERANCE) if self.is_sklearn else None

    def training(self, number: int, sums: Sums | None) -> Training:
        assert sums
        return self._unweighted.varied(params=self._params, row_weight=sums.weights, member=number)

    def join(self, tree: Tree, training: Training, sums: Sums | None) -> None:
        assert sums
        data, weights = self.data, training.weight
        is_wrong = predict(tree, data.attributes, data.n_classes).value != data.target
        error = data.total(weights * is_wrong) / data.total(weights)
        if error == 0:  # its alpha would be infinite: the textbook's tree just outvotes all the others
            alpha, stop = 1.0 if self.is_sklearn else 1 + sums.votes.item(0), Reason.NO_ERROR
        elif error >= 1 - 1 / data.n_classes - CHANCE_SLACK:
            alpha, stop = 0.0, Reason.NO_BETTER_THAN_CHANCE
        else:
            log_odds = math.log((1 - error) / error) + math.log(data.n_classes - 1)
            alpha, stop = (self.settings.learning_rate or 1) * self.scale * log_odds, Reason.NONE
        write_step(tree, Action.JOIN, [alpha, error], stop)

    def start(self, rows: int, is_training: bool = False) -> Sums:
        sums, weight = super().start(rows), self.task.training.weight
        if is_training:
            sums.weights = weight / self.data.total(weight) if len(weight) else np.full(rows, 1 / self.data.n)
        return sums

    def add(self, sums: Sums, member: Member, answers: Floats, weights: Floats | None = None) -> None:
        super().add(sums, member, answers, weights)
        if sums.weights is not None and not member.stop:
            raised = sums.weights * (1 + math.expm1(member.weight / self.scale) * (answers != self.data.target))
            sums.weights = np.maximum(raised / self.data.total(raised), LEAST_WEIGHT)

    def shares(self, sums: Sums) -> Floats:
        """The shares of the vote. scikit-learn takes alpha / (K - 1) from each other class, and then a softmax."""
        shares, others = self.scores(sums), max(self.data.n_classes - 1, 1)
        return softmax((shares - (1 - shares) / others) / others) if self.is_sklearn and sums.votes.any() else shares
