"""The Auto tab: the ways of pruning that cross-validation tried."""

from dataclasses import dataclass
from typing import NamedTuple

from app.pages.bench import Bench
from app.services import complexity
from app.wording.auto import trial_text
from app.wording.scores import error_name, errors_of, score_text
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


def view(bench: Bench) -> Trials | None:
    if (found := complexity.tuning(bench.study, bench.model.tree, bench.job)) is None:
        return None
    study = bench.study
    errors = errors_of(study, found.estimates.error)
    return Trials(
        [
            Tried(trial_text(found.trials[at]), int(found.leaves[at]), score_text(study, errors[at]))
            for at in found.ranking
        ],
        error_name(study),
        min(FOLDS, len(study.parts["train"])),
        found.repeats,
        None if study.regression else MILD,
    )
