"""The metrics in words."""

import math
from collections.abc import Callable
from typing import NamedTuple

from app.explanations.scores import PART_NAMES, made_up_notes, rounds_text, score_text, scored_rows
from app.web.figures import fixed, percent, short
from engine import Ensemble, MetricName, Model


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


def score_line(model: Model) -> str:
    """How well it does, where there is room for only one line."""
    task, part, words = model.task, model.task.judged_on, METRICS[model.task.metric]
    text = f"{PART_NAMES[part]} {words.name} {words.text(model.measure(part))}"
    if task.metric != task.usual_metric:
        text += f" and {task.target.measure} {score_text(task, model.measure(part, task.usual_metric))}"
    if model.kind == "rules":  # while the picture beside it is still of the tree
        text += " of the rules"
    if isinstance(model, Ensemble):
        text += f" after {rounds_text(model)}"
        if "out_of_bag" in scored_rows(model) and model.rounds:
            text += f" · out of bag {words.text(model.measure('out_of_bag'))}"
    return text + " · made-up rows" * bool(made_up_notes(task)) + " · optimistic" * model.is_optimistic
