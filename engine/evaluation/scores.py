"""A score, with what is needed to judge it: its rows, its interval, and what knowing no attribute would give."""

import math

import numpy as np
from pydantic import BaseModel, Field

from engine.arrays import Floats
from engine.data.task import Task
from engine.evaluation.intervals import rmse_interval, wilson


class Accuracy(BaseModel):
    n: int
    accuracy: float
    interval: tuple[float, float] = Field(description="95%, by Wilson's method.")
    baseline: float = Field(description="The accuracy of always answering the training rows' most common class.")

    @classmethod
    def of(cls, n: int, wrong: float, baseline_wrong: float) -> "Accuracy":
        return cls(n=n, accuracy=(n - wrong) / n, interval=wilson(n - wrong, n), baseline=(n - baseline_wrong) / n)

    @property
    def score(self) -> float:
        return self.accuracy


class Fit(BaseModel):
    n: int
    rmse: float
    r2: float | None = Field(description="Null if the target is the same in all these rows.")
    interval: tuple[float, float] = Field(description="95%, for the RMSE: chi-square, widened for heavy tails.")
    baseline: float = Field(description="The RMSE of always answering the training rows' mean.")

    @classmethod
    def of(cls, actual: Floats, squared_errors: Floats, baseline_loss: float) -> "Fit":
        n, mean, spread = len(actual), float(squared_errors.mean()), float((actual - actual[0]).var())
        return cls(
            n=n,
            rmse=math.sqrt(mean),
            r2=1 - mean / spread if spread else None,
            interval=rmse_interval(np.sqrt(squared_errors)),
            baseline=math.sqrt(baseline_loss / n),
        )

    @property
    def score(self) -> float:
        return self.rmse


Metric = Accuracy | Fit


def metric_of(task: Task, actual: Floats, losses: Floats, baseline_loss: float) -> Metric:
    """From the loss of each row."""
    if task.regression:
        return Fit.of(actual, losses, baseline_loss)
    return Accuracy.of(len(actual), float(losses.sum()), baseline_loss)
