"""What a model can be judged by, from its answers. An answer's `size` is how many rows it stands for."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.matrix import Matrix
from engine.data.task import Task
from engine.settings import MetricName
from engine.tree.routing import Predictions

LEAST_PROBABILITY = float(np.finfo(float).eps)  # as in scikit-learn, so that one sure mistake is not infinite
LOWER_IS_BETTER: set[MetricName] = {"log_loss", "cost", "rmse", "mae"}
OF_PROBABILITIES: set[MetricName] = {"auc", "log_loss"}


class Roc(NamedTuple):
    """The rows that are called positive at each distinct score, from the highest down. At the first, none are."""

    cutoff: Floats
    true_positives: Floats
    false_positives: Floats

    @classmethod
    def of(cls, scores: Floats, positives: Floats, negatives: Floats) -> "Roc":
        """From the rows of each kind that have each score. Tied scores make one diagonal step."""
        distinct, place = np.unique(-scores, return_inverse=True)
        sums = (np.append(0, np.bincount(place, rows, len(distinct)).cumsum()) for rows in (positives, negatives))
        return cls(np.append(np.inf, -distinct), *sums)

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

    def mean(self, values: Floats) -> float:
        return float(values @ self.size / self.size.sum())


def measure(task: Task, metric: MetricName, answers: Answers) -> float:
    """Cost is by row. Without a positive class, AUC and F1 are means over the classes. It is NaN if undefined."""
    errors = answers.predicted - answers.actual
    if metric == "rmse":
        return float(np.sqrt(answers.mean(errors**2)))
    if metric == "mae":
        return answers.mean(np.abs(errors))
    actual, predicted = answers.actual.astype(np.int64), answers.predicted.astype(np.int64)
    if metric == "accuracy":
        return answers.mean(1.0 * (errors == 0))
    if metric == "cost":
        return answers.mean(1.0 * (errors != 0) if task.costs is None else task.costs[actual, predicted])
    if metric == "log_loss":
        own = answers.probabilities[np.arange(len(actual)), actual] * (actual >= 0)
        return answers.mean(-np.log(own.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)))
    rows, claims, hits = _tallies(actual, predicted, answers.size, len(task.classes))
    if metric == "balanced_accuracy":
        return float((hits[rows > 0] / rows[rows > 0]).mean())
    if metric == "auc":
        labels = np.flatnonzero(rows[:-1]).tolist() if task.positive is None else [task.positive]
        return float(np.mean([answers.roc(label).auc for label in labels])) if labels else np.nan
    f1 = 2 * hits / np.where(rows + claims > 0, rows + claims, 1)
    return float(f1[rows + claims > 0].mean() if task.positive is None else f1[task.positive])


def _tallies(actual: Ints, predicted: Ints, size: Floats, classes: int) -> tuple[Floats, Floats, Floats]:
    """By class, and last for those that training never saw: its rows, its predictions, and the right ones."""
    actual = np.where(actual < 0, classes, actual)
    pairs = (actual, size), (predicted, size), (actual, size * (actual == predicted))
    rows, claims, hits = (np.bincount(labels, sizes, classes + 1).astype(np.float64) for labels, sizes in pairs)
    return rows, claims, hits
