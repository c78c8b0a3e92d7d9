"""A score, with what is needed to judge it: its rows, its interval, and what knowing no attribute would give."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from engine.arrays import Floats
from engine.data.task import Task
from engine.evaluation.intervals import auc_interval, rmse_interval, wilson
from engine.evaluation.metrics import Answers, measure
from engine.settings import MOST_RANKED, OF_PROBABILITIES, MetricName

MOST_UNASKED = 1_000_000  # rows times more than two classes, whose probabilities are judged without being asked for

Count = Annotated[int | float, Field(description="Rows, each counted as its weight.")]


def _if_chosen(description: str) -> Any:
    return Field(None, description=description, exclude_if=lambda value: value is None)


class Score(BaseModel):
    """By one metric. What is undefined is null."""

    metric: MetricName
    n: Count
    value: float | None = Field(description="A cost is by row.")
    baseline: float | None = Field(description="Of giving every row one answer, chosen on the training rows.")
    interval: tuple[float, float] | None = Field(description="95%. For accuracy, RMSE and the AUC of one class.")

    @classmethod
    def of_errors(cls, n: float, wrong: float, baseline_wrong: float) -> "Score":
        right = min(max(n - wrong, 0), n)  # weights are added up in different orders
        baseline = max(n - baseline_wrong, 0) / n
        return cls(metric="accuracy", n=count_of(n), value=right / n, baseline=baseline, interval=wilson(right, n))


class Accuracy(BaseModel):
    n: Count
    accuracy: float
    interval: tuple[float, float] = Field(description="95%, by Wilson's method.")
    baseline: float = Field(description="The accuracy of always answering the training rows' most common class.")
    auc: float | None = Field(None, description="Of the class of interest or, without one, the mean over the classes.")
    log_loss: float | None = None
    balanced_accuracy: float | None = _if_chosen("If it is the run's metric.")
    f1: float | None = _if_chosen("If it is the run's metric.")
    cost: float | None = _if_chosen("Of all these rows together, if the run has costs or is judged by cost.")
    cost_per_row: float | None = _if_chosen("Whenever there is a cost.")
    judged: Score = Field(description="By the run's metric.")

    @classmethod
    def of(cls, n: float, wrong: float, baseline_wrong: float, **more: Any) -> "Accuracy":
        own = Score.of_errors(n, wrong, baseline_wrong)
        return cls(n=own.n, accuracy=own.value, interval=own.interval, baseline=own.baseline, **{"judged": own} | more)

    @property
    def score(self) -> float:
        return self.accuracy


class Fit(BaseModel):
    n: Count
    rmse: float
    mae: float
    r2: float | None = Field(description="Null if the target is the same in all these rows.")
    interval: tuple[float, float] = Field(description="95%, for the RMSE: chi-square, widened for heavy tails.")
    baseline: float = Field(description="The RMSE of always answering the training rows' mean.")
    judged: Score = Field(description="By the run's metric.")

    @property
    def score(self) -> float:
        return self.rmse


Metric = Accuracy | Fit


def count_of(n: float) -> int | float:
    return int(n) if n % 1 == 0 else n


def defined(value: float) -> float | None:
    return None if math.isnan(value) else value


def needs_probabilities(task: Task, metric: MetricName) -> bool:
    """With too many classes such a metric goes without, and is undefined."""
    return metric in OF_PROBABILITIES and len(task.classes) <= MOST_RANKED


def lists_probabilities(task: Task, rows: int) -> bool:
    """Whether a `Metric` of so many rows has an AUC and a log loss."""
    classes = len(task.classes)
    is_quick = classes <= 2 or (classes <= MOST_RANKED and rows * classes <= MOST_UNASKED)
    return not task.regression and (is_quick or needs_probabilities(task, task.metric))


def metric_of(task: Task, answers: Answers, baseline_loss: float | None = None) -> Metric:
    """`baseline_loss` is the wrong rows or the sum of squared errors of the baseline, if that is known."""
    n, chosen = answers.n, task.metric
    if baseline_loss is None:
        baseline_loss = _constant(task, task.usual_metric, answers).loss(task)
    if task.regression:
        return _fit(task, answers, baseline_loss)
    more: dict[str, Any] = {} if chosen == "accuracy" else {"judged": score_of(task, chosen, answers)}
    names: set[MetricName] = {*OF_PROBABILITIES, chosen, chosen if task.costs is None else "cost"}
    for name in names - {"accuracy"}:
        more[name] = more["judged"].value if name == chosen else defined(measure(task, name, answers))
    if "cost" in more:
        more |= {"cost": answers.cost(task), "cost_per_row": more["cost"]}
    return Accuracy.of(n, answers.loss(task), baseline_loss, **more)


def score_of(task: Task, metric: MetricName, answers: Answers) -> Score:
    constant = _constant(task, metric, answers)
    if metric == "accuracy":
        return Score.of_errors(answers.n, answers.loss(task), constant.loss(task))
    value, interval = defined(measure(task, metric, answers)), None
    if metric == "rmse":
        interval = rmse_interval(answers.predicted - answers.actual, answers.size)
    if metric == "auc" and value is not None and task.positive is not None:
        positives = answers.total(answers.actual == task.positive)
        interval = auc_interval(value, positives, answers.n - positives)
    baseline = 0.5 if metric == "auc" else defined(measure(task, metric, constant))
    return Score(metric=metric, n=count_of(answers.n), value=value, baseline=baseline, interval=interval)


def _fit(task: Task, answers: Answers, baseline_loss: float) -> Fit:
    n, errors, offsets = answers.n, answers.predicted - answers.actual, answers.actual - answers.actual[0]
    mean, spread = answers.mean(errors**2), answers.mean((offsets - answers.mean(offsets)) ** 2)
    rmse, interval, baseline = math.sqrt(mean), rmse_interval(errors, answers.size), math.sqrt(baseline_loss / n)
    own = Score(metric="rmse", n=count_of(n), value=rmse, baseline=baseline, interval=interval)
    return Fit(
        n=own.n,
        rmse=rmse,
        mae=answers.mean(np.abs(errors)),
        r2=1 - mean / spread if spread else None,
        interval=interval,
        baseline=baseline,
        judged=own if task.metric == "rmse" else score_of(task, task.metric, answers),
    )


def _baseline_answer(task: Task, metric: MetricName) -> float:
    """The training rows' mean or most common class. For cost it is their cheapest, and for F1 the class of interest."""
    if task.regression:
        return float(_prior(task)[0])
    if metric == "cost" and task.costs is not None:
        return float((_prior(task) @ task.costs[:-1]).argmin())
    return float(task.positive if metric == "f1" and task.positive is not None else _prior(task).argmax())


def _constant(task: Task, metric: MetricName, answers: Answers) -> Answers:
    """For the same rows, from a model that reads no attribute."""
    rows, width = answers.probabilities.shape
    predicted = np.broadcast_to(_baseline_answer(task, metric), rows)
    return answers._replace(predicted=predicted, probabilities=np.broadcast_to(_prior(task)[:width], (rows, width)))


def _prior(task: Task) -> Floats:
    """The training rows' class shares, or their mean."""

    def made() -> Floats:
        train = task.parts["train"]
        if task.regression:
            return np.array([train.target[0] + np.average(train.target - train.target[0], weights=train.sizes)])
        return np.bincount(train.target.astype(np.int64), train.sizes, len(task.classes)) / train.n

    return task.memo.fetch("prior", made)
