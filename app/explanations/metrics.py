"""The metrics in words."""

import math
from collections.abc import Callable
from typing import NamedTuple

from app.web.figures import fixed, percent, short
from engine import MetricName


class Wording(NamedTuple):
    name: str  # within a sentence
    help: str
    text: Callable[[float | None], str]
    baseline: str = "Always answering the most common class"
    limits: tuple[float, float] = 0, 1

    @property
    def title(self) -> str:
        return self.name[0].upper() + self.name[1:]

    @property
    def is_percent(self) -> bool:
        return self.text is percent

    @property
    def is_share(self) -> bool:
        return self.limits == (0, 1)

    def rough(self, value: float | None) -> str:
        """Where there is little room."""
        return percent(value, 0) if self.is_percent else fixed(value, 2) if self.text is fixed else short(value, 3)

    def difference(self, size: float) -> str:
        """Between two scores: of percentages, in points. It is never rounded to nothing."""
        if self.text is short:
            return short(size, 3 if size >= 0.1 else 2 if size >= 0.01 else 1)  # there is room for five signs
        size, places = (100 * size, 1) if self.is_percent else (size, 3)
        return fixed(size, places) if size >= 10**-places else short(size, 1)


METRICS: dict[MetricName, Wording] = {
    "accuracy": Wording("accuracy", "The share of rows classified rightly.", percent),
    "balanced_accuracy": Wording("balanced accuracy", "Each class’s share classified rightly, averaged.", percent),
    "auc": Wording(
        "AUC", "How often a row of the class of interest is ranked above one that is not.", fixed, "Guessing"
    ),
    "f1": Wording("F1", "The harmonic mean of precision and recall.", fixed, "The best single answer for all rows"),
    "log_loss": Wording(
        "log loss",
        "The mean of −ln of the probability given to a row’s true class.",
        fixed,
        "Always answering with the training rows’ shares",
        (0, math.inf),
    ),
    "cost": Wording(
        "cost per row",
        "What an answer costs, on average.",
        short,
        "Always answering the cheapest class",
        (-math.inf, math.inf),
    ),
    "rmse": Wording(
        "RMSE",
        "The typical size of an error, in which large ones count most.",
        short,
        "Always answering the mean",
        (0, math.inf),
    ),
    "mae": Wording("MAE", "The mean size of an error.", short, "Always answering the mean", (0, math.inf)),
}
