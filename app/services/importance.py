"""How much each attribute matters, by two measures that often disagree."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from app.services.confusion import sample
from app.services.jobs import Job
from app.services.model import Model
from app.services.scores import score_of
from app.services.study import Part
from engine.importance import impurity_importance, shuffled_losses
from engine.scoring import row_losses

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
    study, count = model.study, len(model.study.attributes)
    data = study.part(part).take(sample(len(study.parts[part]), most))
    intact = score_of(study, row_losses(model.predict(data.attributes).value, data.target, data.n_classes).mean())
    harm = np.zeros((count, repeats))
    with job.turn(data.values.size * repeats):
        for attribute, losses in shuffled_losses(model.tree, data, repeats, study.settings.seed or 0):
            job.report("Shuffling attributes", attribute / count)
            scores = np.array([score_of(study, loss) for loss in losses])
            harm[attribute] = scores - intact if study.regression else intact - scores
    shares = impurity_importance(model.tree, study.training.rules.criterion, count)
    figures = zip(study.attributes, shares.tolist(), harm.mean(axis=1).tolist(), harm.std(axis=1).tolist(), strict=True)
    return Importances(part, len(data), repeats, [Importance(column.name, *rest) for column, *rest in figures])
