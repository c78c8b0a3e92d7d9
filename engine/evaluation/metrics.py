"""What a model can be judged by, from its answers. An answer's `size` is how many rows it stands for."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Ints
from engine.data.matrix import Matrix
from engine.data.task import Task
from engine.evaluation.areas import TIED, areas
from engine.settings import OF_PROBABILITIES, MetricName
from engine.tree.routing import Predictions

LEAST_PROBABILITY = float(np.finfo(float).eps)  # as in scikit-learn, so that one sure mistake is not infinite
LOWER_IS_BETTER: set[MetricName] = {"log_loss", "cost", "rmse", "mae"}


class Roc(NamedTuple):
    """The rows that are called positive at each distinct score, from the highest down. At the first, none are."""

    cutoff: Floats
    true_positives: Floats
    false_positives: Floats

    @classmethod
    def of(cls, scores: Floats, positives: Floats, negatives: Floats) -> "Roc":
        """From the rows of each kind that have each score. Tied scores make one diagonal step."""
        order = np.argsort(-scores)
        ranked = scores[order]
        ends = np.flatnonzero(ranked > np.append(ranked[1:], -np.inf) * TIED)
        sums = (np.append(0.0, rows[order].cumsum()[ends]) for rows in (positives, negatives))
        return cls(np.append(np.inf, ranked[ends]), *sums)

    @property
    def auc(self) -> float:
        """NaN unless there are rows of both kinds."""
        pairs = self.true_positives[-1] * self.false_positives[-1]
        return float(np.trapezoid(self.true_positives, self.false_positives) / pairs) if pairs else np.nan


class Answers(NamedTuple):
    """For some rows, or for groups of rows that agree in all of these."""

    actual: Floats  # below 0 for a class that training never saw
    predicted: Floats
    probabilities: Floats  # [row, class]: only the metrics `OF_PROBABILITIES` need any
    size: Floats

    @classmethod
    def of(cls, data: Matrix, predictions: Predictions) -> "Answers":
        return cls(data.target, predictions.value, predictions.probabilities, data.sizes)

    def roc(self, label: int) -> Roc:
        """Of one class against the rest."""
        is_positive = self.actual == label
        return Roc.of(self.probabilities[:, label], self.size * is_positive, self.size * ~is_positive)

    @property
    def n(self) -> float:
        return float(self.size.sum())

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in self)

    def total(self, values: NDArray[Any]) -> float:
        return float((values * self.size).sum())

    def mean(self, values: NDArray[Any]) -> float:
        return self.total(values) / self.n

    def loss(self, task: Task) -> float:
        """Wrong rows, or the sum of squared errors."""
        return self.total(task.target.losses(self.predicted, self.actual))

    def cost(self, task: Task) -> float:
        """Of all the rows together."""
        if task.costs is None:
            return self.loss(task)
        return self.total(task.costs[self.actual.astype(np.int64), self.predicted.astype(np.int64)])


def measure(task: Task, metric: MetricName, answers: Answers) -> float:
    """Cost is by row. Without a positive class, AUC and F1 are means over the classes. It is NaN if undefined."""
    if metric == "rmse":
        return math.sqrt(answers.loss(task) / answers.n)
    if metric == "mae":
        return answers.mean(np.abs(answers.predicted - answers.actual))
    if metric == "accuracy":
        return answers.mean(answers.predicted == answers.actual)
    if metric == "cost":
        return answers.cost(task) / answers.n
    if metric in OF_PROBABILITIES and not answers.probabilities.shape[1]:
        return np.nan
    actual = answers.actual.astype(np.int64)
    if metric == "log_loss":
        own = answers.probabilities[np.arange(len(actual)), actual] * (actual >= 0)
        return answers.mean(-np.log(own.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)))
    if metric == "auc":
        labels = np.flatnonzero(np.bincount(actual + 1)[1:]) if task.positive is None else np.array([task.positive])
        return float(areas(answers.probabilities, actual, answers.size, labels).mean()) if len(labels) else np.nan
    rows, claims, hits = _tallies(actual, answers.predicted.astype(np.int64), answers.size, len(task.classes))
    if metric == "balanced_accuracy":
        return float((hits[rows > 0] / rows[rows > 0]).mean())
    f1 = 2 * hits / np.where(rows + claims > 0, rows + claims, 1)
    return float(f1[rows + claims > 0].mean() if task.positive is None else f1[task.positive])


def _tallies(actual: Ints, predicted: Ints, size: Floats, classes: int) -> tuple[Floats, Floats, Floats]:
    """By class, and last for those that training never saw: its rows, its predictions, and the right ones."""
    actual = np.where(actual < 0, classes, actual)
    pairs = (actual, size), (predicted, size), (actual, size * (actual == predicted))
    rows, claims, hits = (np.bincount(labels, sizes, classes + 1).astype(np.float64) for labels, sizes in pairs)
    return rows, claims, hits
