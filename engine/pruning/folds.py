"""Cross-validation inside the training rows (Breiman et al. 1984), in rpart's manner."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.folds import dealt
from engine.data.matrix import Matrix
from engine.data.task import Task
from engine.growth.edits import Split, plant_with
from engine.growth.growing import grow
from engine.growth.impurity import impurity
from engine.growth.nodes import plant, risk_measure
from engine.growth.training import Training
from engine.jobs import Job
from engine.optimal.writing import grow_quickly
from engine.pruning.nested import ERRORS, NORM
from engine.tree.log import Tree

FOLDS = 10


class Fold(NamedTuple):
    tree: Tree  # grown in full on the other folds
    training: Training
    held: Matrix


def grown_folds(task: Task, splits: tuple[Split, ...], job: Job, repeats: int = 1) -> Iterator[Fold]:
    """The same rules on nine tenths of the rows, for each tenth. Under rpart's, row i is in fold i mod 10 at first.

    Each tree begins with the `splits`. Copies of a row share a fold. A single row gives no folds.
    """
    training = task.training
    data, params, units = training.data, training.params, task.units(task.rows["train"])
    least_risk = params.cp * _root_risk(training)
    for repeat in range(repeats):
        seed = None if params.rpart and not repeat else (task.settings.seed or 0) + repeat
        for number, share in enumerate(dealt(units, data.target, task.regression, FOLDS, seed)):
            held = np.minimum(share, training.size)  # rpart leaves blank rows out
            if not held.any() or not (rest := training.size - held).any():
                continue
            inner = training.on(data.resized(rest))
            if least_risk and (risk := _root_risk(inner)):  # rpart keeps alpha, not cp
                inner = training.on(inner.data, params._replace(cp=least_risk / risk))
            tree = grown(task, inner, splits, job, (repeat + number / FOLDS) / repeats)
            yield Fold(tree, inner, data.resized(held))


def grown(task: Task, training: Training, splits: tuple[Split, ...], job: Job, share: float) -> Tree:
    """`share` is how much of the cross-validation is done."""
    tree = plant_with(splits, training)
    for _ in (grow_quickly if task.settings.is_optimal else grow)(tree, training):
        job.report("Cross-validating", share)
    return tree


def costs(training: Training) -> Floats:
    """What a wrong row of each class costs: its weight times its stake, scaled so that the rows average 1."""
    weight, data = training.class_weight * training.stakes, training.data
    return weight / data.mean(weight[data.target.astype(np.int64)]) if data.n_classes else weight


def _root_risk(training: Training) -> float:
    return impurity(plant(training).stats[0], risk_measure(training.params.criterion))


class Estimates(NamedTuple):
    """Of the error rate, or the mean squared error, of several trees."""

    error: Floats
    standard_error: Floats

    @classmethod
    def of(cls, scores: Floats, rows: float, repeats: int = 1) -> "Estimates":
        """From each fold's scores. Repeats add no rows, so they leave the standard error as it is."""
        error = scores[..., ERRORS].sum(axis=0) / (rows * repeats)
        root_mean_square = np.hypot.reduce(scores[..., NORM], axis=0) / np.sqrt(rows * repeats)
        deviation = np.sqrt((root_mean_square - error).clip(min=0)) * np.sqrt(root_mean_square + error)
        return cls(error, deviation / np.sqrt(rows))

    def choice(self, rule: Literal["best", "one_se"]) -> int:
        """The last tree, which is the smallest, that has the least error or is within one standard error of it."""
        best = np.flatnonzero(self.error <= self.error.min() * (1 + 1e-12))[-1]
        limit = self.error[best] + (self.standard_error[best] if rule == "one_se" else 0)
        return int(np.flatnonzero(self.error <= limit)[-1])
