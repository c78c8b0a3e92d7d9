"""How much each attribute matters, by two measures that often disagree."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from engine.data.task import Part
from engine.evaluation.confusion import sample
from engine.evaluation.impurity_importance import impurity_importance, shuffled_losses
from engine.evaluation.losses import row_losses
from engine.jobs import Job
from engine.model import Model

REPEATS = 5
USUAL_ROWS = 10_000


@dataclass(frozen=True)
class Importance:
    attribute: str
    impurity: Annotated[float, Field(description="Its share of the training impurity that the splits remove.")]
    permutation: Annotated[float, Field(description="The accuracy lost, or RMSE gained, when it is shuffled.")]
    permutation_sd: Annotated[float, Field(description="The standard deviation of that over the shuffles.")]


@dataclass(frozen=True)
class Importances:
    part: Part
    n: Annotated[int, Field(description="The rows that were shuffled: all, or a seeded sample.")]
    repeats: int
    attributes: Annotated[list[Importance], Field(description="In column order.")]


def importances(model: Model, part: Part, job: Job, repeats: int = REPEATS, most: int = USUAL_ROWS) -> Importances:
    task, count = model.task, len(model.task.attributes)
    data = task.part(part).take(sample(len(task.parts[part]), most))
    intact = task.target.score(row_losses(model.route(data.attributes).value, data.target, data.n_classes).mean())
    harm = np.zeros((count, repeats))
    with job.turn(data.values.size * repeats):
        for attribute, losses in shuffled_losses(model.tree, data, repeats, task.settings.seed or 0):
            job.report("Shuffling attributes", attribute / count)
            scores = np.array([task.target.score(loss) for loss in losses])
            harm[attribute] = scores - intact if task.regression else intact - scores
    shares = impurity_importance(model.tree, task.training.params.criterion, count)
    figures = zip(task.attributes, shares.tolist(), harm.mean(axis=1).tolist(), harm.std(axis=1).tolist(), strict=True)
    return Importances(part, len(data), repeats, [Importance(column.name, *rest) for column, *rest in figures])
