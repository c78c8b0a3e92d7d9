"""How well a model does, as the page says it: accuracy or error for classes, and RMSE for a numeric target."""

import numpy as np

from app.datasets.service import Datasets
from app.runs.algorithms import ENSEMBLES
from app.runs.settings import RunSettings
from app.web.figures import amount, percent, plural, short
from engine import Ensemble, Floats, Model, Part, Rows, Task

PART_NAMES: dict[Part, str] = {"train": "training", "validation": "validation", "test": "test"}
ROWS_NAMES: dict[Rows, str] = {"train": "training", "out_of_bag": "out of bag", "validation": "validation"}


def scored_rows(model: Model) -> list[Rows]:
    """Those whose score is followed from step to step. Never the test rows, which must not steer anything."""
    is_bagged = isinstance(model, Ensemble) and not model.method.is_boosting
    return [rows for rows in ROWS_NAMES if (is_bagged if rows == "out_of_bag" else len(model.task.parts[rows]))]


def made_up_notes(task: Task) -> list[str]:
    """To go wherever figures of its validation rows do, if those are not real."""
    note = Datasets.made_up_note(RunSettings.of(task.settings).validation_dataset)
    return [note] if note else []


def rounds_text(ensemble: Ensemble, rounds: int | None = None) -> str:
    """ "3 trees" or "3 rounds". By default, those that are complete: "3 of 10 trees"."""
    settings = ensemble.task.settings
    unit, planned = ENSEMBLES[str(settings.ensemble)].unit, settings.trees or 1
    if rounds is None and ensemble.rounds < planned:
        return f"{amount(ensemble.rounds)} of {plural(planned, unit)}"
    return plural(planned if rounds is None else rounds, unit)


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
