"""How well a model does, as the page says it: accuracy or error for classes, and RMSE for a numeric target."""

import numpy as np

from app.web.figures import percent, short
from engine import Floats, Model, Part, Task

PART_NAMES: dict[Part, str] = {"train": "training", "validation": "validation", "test": "test"}


def model_name(model: Model) -> str:
    return {"tree": "tree", "rules": "rule list", "ensemble": "ensemble"}[model.kind]


def error_name(task: Task) -> str:
    return "RMSE" if task.regression else "Weighted error" if task.settings.class_weight else "Error"


def errors_of(task: Task, mean_losses: Floats) -> Floats:
    """Error rates, or RMSEs."""
    return np.sqrt(mean_losses) if task.regression else mean_losses


def actual_text(task: Task, value: float) -> str:
    """A row's target. A number keeps its digits, and is written as the prediction beside it is."""
    return short(value, 15) if task.regression and task.target.form.holds == "number" else task.target.spell(value)


def score_text(task: Task, score: float | None) -> str:
    """Of an error too."""
    return short(score) if task.regression else percent(score)
