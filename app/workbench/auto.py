"""The Auto tab: the ways of pruning that cross-validation tried."""

from dataclasses import dataclass
from typing import NamedTuple

from app.explanations.auto import trial_text
from app.explanations.scores import error_name, errors_of, score_text
from app.runs.view import View
from engine.pruning import selection as complexity
from engine.pruning.tuning import MILD
from engine.pruning.validating import FOLDS


class Tried(NamedTuple):
    text: str
    leaves: int
    error: str


@dataclass(frozen=True)
class Trials:
    tried: list[Tried]  # the chosen one first, then by error
    measure: str
    folds: int
    repeats: int
    start: float | None  # the confidence of the pessimistic pruning that comes before a limit or a cp


def content(view: View) -> Trials | None:
    if (found := complexity.tuning(view.task, view.model.tree, view.job)) is None:
        return None
    task = view.task
    errors = errors_of(task, found.estimates.error)
    return Trials(
        [
            Tried(trial_text(found.trials[at]), int(found.leaves[at]), score_text(task, errors[at]))
            for at in found.ranking
        ],
        error_name(task),
        min(FOLDS, len(task.parts["train"])),
        found.repeats,
        None if task.regression else MILD,
    )
