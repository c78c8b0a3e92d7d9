"""Cross-validation inside the training rows (Breiman et al. 1984), in rpart's manner."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple, TypeVar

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
from engine.parallel import in_batches, side_by_side
from engine.pruning.nested import ERRORS, NORM
from engine.tree.log import Tree

Result = TypeVar("Result")

FOLDS = 10
DOING = "Cross-validating"


class Fold(NamedTuple):
    tree: Tree  # grown in full on the other folds
    training: Training
    held: Matrix


def judged_folds(
    judge: Callable[[Fold, Job], Result], task: Task, splits: tuple[Split, ...], held: Iterable[Floats], job: Job
) -> list[Result]:
    """The same rules without each of the `held` parts of the rows. Each tree begins with the `splits`."""
    training, results = task.training, list[Result]()
    ranks, least_risk = training.attributes.sorted.ranks, training.params.cp * _root_risk(training)

    def judged(out: Floats, job: Job) -> Result:
        inner = training.on(training.data.resized(rest := training.size - out))
        if least_risk and (risk := _root_risk(inner)):  # rpart keeps alpha, not cp
            inner = training.on(inner.data, training.params._replace(cp=least_risk / risk))
        inner.attributes.follow(ranks, np.flatnonzero(rest))
        return judge(Fold(grown(task, inner, splits, job), inner, training.data.resized(out)), job)

    for first, batch in in_batches(held := list(held), task):
        job.report(DOING, first / len(held))
        results += side_by_side(judged, batch, task.cells, job)
    return results


def held_parts(task: Task, repeats: int = 1) -> Iterator[Floats]:
    """How much of each training row each tenth holds. Under rpart's rules, row i is in fold i mod 10 at first.

    Copies of a row share a fold. A single row gives no folds.
    """
    training, units = task.training, task.units(task.rows["train"])
    for repeat in range(repeats):
        seed = None if training.params.rpart and not repeat else (task.settings.seed or 0) + repeat
        for share in dealt(units, training.data.target, task.regression, FOLDS, seed):
            held = np.minimum(share, training.size)  # rpart leaves blank rows out
            if held.any() and (training.size - held).any():
                yield held


def grown(task: Task, training: Training, splits: tuple[Split, ...], job: Job) -> Tree:
    tree = plant_with(splits, training)
    for _ in grow_quickly(tree, training) if task.settings.is_optimal else grow(tree, training, at_once=True):
        job.report(DOING, job.progress.share)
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
