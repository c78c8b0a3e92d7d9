"""A score, with what is needed to judge it: its rows, its interval, and what knowing no attribute would give."""

import math

import numpy as np
from pydantic import BaseModel, Field

from app.services.study import Part, Study
from engine.arrays import Floats
from engine.intervals import rmse_interval, wilson
from engine.scoring import row_losses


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


def metric_of(study: Study, actual: Floats, losses: Floats, baseline_loss: float) -> Metric:
    """From the loss of each row."""
    if study.regression:
        return Fit.of(actual, losses, baseline_loss)
    return Accuracy.of(len(actual), float(losses.sum()), baseline_loss)


def score_of(study: Study, mean_loss: float) -> float:
    """Accuracy, or RMSE."""
    return math.sqrt(mean_loss) if study.regression else 1 - float(mean_loss)


def baseline_loss(study: Study, part: Part) -> float:
    """Wrong rows, or the sum of squared errors, of the training rows' most common class or mean."""
    if part not in study.baselines:
        known = study.parts["train"].target
        guess = known[0] + (known - known[0]).mean() if study.regression else np.bincount(known.astype(int)).argmax()
        study.baselines[part] = float(
            row_losses(np.array(guess, float), study.parts[part].target, len(study.classes)).sum()
        )
    return study.baselines[part]
