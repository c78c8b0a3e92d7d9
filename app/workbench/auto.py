"""The Auto tab: the ways of pruning that cross-validation tried."""

from typing import NamedTuple

from app.explanations.scores import error_name, errors_of, score_text
from app.runs.view import View
from app.web.figures import short
from engine import tuning

SETTINGS = {
    "confidence": "Pessimistic, confidence",
    "cp": "Cost complexity, cp",
    "max_depth": "Depth at most",
    "min_split": "Rows to split, at least",
}


class Tried(NamedTuple):
    text: str
    leaves: int
    error: str


class Trials(NamedTuple):
    tried: list[Tried]  # the chosen one first, then by error
    measure: str
    folds: int
    repeats: int
    first_confidence: float | None


def content(view: View) -> Trials | None:
    task = view.task
    if (found := tuning(task, view.model.tree, view.job)) is None:
        return None
    tried = [
        Tried(f"{SETTINGS[setting]} {short(value)}", int(leaves), score_text(task, error))
        for (setting, value), leaves, error in zip(
            found.trials, found.leaves, errors_of(task, found.estimates.error), strict=True
        )
    ]
    ranked = [tried[at] for at in found.ranking]
    return Trials(ranked, error_name(task), found.folds, found.repeats, found.first_confidence)
