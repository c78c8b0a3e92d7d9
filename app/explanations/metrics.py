"""The metrics in words."""

from collections.abc import Callable
from typing import NamedTuple

from app.web.figures import fixed, percent, short
from engine import MetricName


class Wording(NamedTuple):
    name: str  # within a sentence
    help: str
    text: Callable[[float | None], str]

    @property
    def title(self) -> str:
        return self.name[0].upper() + self.name[1:]


METRICS: dict[MetricName, Wording] = {
    "accuracy": Wording("accuracy", "The share of rows classified rightly.", percent),
    "balanced_accuracy": Wording("balanced accuracy", "Each class's share classified rightly, averaged.", percent),
    "auc": Wording("AUC", "How often a row of the class of interest is ranked above another row.", fixed),
    "f1": Wording("F1", "The harmonic mean of precision and recall.", fixed),
    "log_loss": Wording("log loss", "The mean of −ln of the probability given to a row's true class.", fixed),
    "cost": Wording("cost per row", "What the answers cost, on average.", short),
    "rmse": Wording("RMSE", "The typical size of an error, in which large ones count most.", short),
    "mae": Wording("MAE", "The mean size of an error.", short),
}
