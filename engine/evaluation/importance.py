"""How much each attribute matters, by two measures that often disagree."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from engine.arrays import Floats
from engine.data.matrix import Matrix
from engine.data.task import Part
from engine.evaluation.confusion import sample
from engine.growth.impurity import total_impurities, weights_of
from engine.jobs import Job
from engine.model import Model
from engine.tree.codes import State
from engine.tree.log import Tree

USUAL_REPEATS = 5
USUAL_ROWS = 10_000
BATCH_CELLS = 100_000  # small tables are shuffled several times over for one prediction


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


def importances(
    model: Model, part: Part, job: Job, repeats: int = USUAL_REPEATS, most: int = USUAL_ROWS
) -> Importances:
    task, count = model.task, len(model.task.attributes)
    data = task.part(part).take(sample(len(task.parts[part]), most))
    intact = task.target.score(task.target.losses(model.route(data.attributes).value, data.target).mean())
    harm = np.zeros((count, repeats))
    with job.turn(data.attributes.size * repeats):
        for attribute, losses in _shuffled_losses(model, data, repeats):
            job.report("Shuffling attributes", attribute / count)
            scores = np.array([task.target.score(loss) for loss in losses])
            harm[attribute] = scores - intact if task.regression else intact - scores
    shares = _impurity_importance(model.member().tree, model.member().task.training.params.criterion, count)
    figures = zip(task.attributes, shares.tolist(), harm.mean(axis=1).tolist(), harm.std(axis=1).tolist(), strict=True)
    return Importances(part, len(data), repeats, [Importance(column.name, *rest) for column, *rest in figures])


def _impurity_importance(tree: Tree, criterion: int, n_attributes: int) -> Floats:
    """Each attribute's share of all the impurity that the splits remove. All 0 if they remove none."""
    live, nodes = np.flatnonzero(tree.live()), tree.nodes
    stats, parent = tree.stats[nodes["stats"][live]], nodes["parent"][live[1:]]
    total, weight = total_impurities(stats, int(criterion)), weights_of(stats, int(criterion))
    left, passed_on = (np.bincount(parent, part[1:], len(nodes))[live] for part in (total, weight))
    split = nodes["state"][live] == State.SPLIT
    fall = total[split] * (passed_on[split] / weight[split]) - left[split]  # rows that stay behind were not split
    sums = np.bincount(nodes["attribute"][live][split], fall.clip(min=0), n_attributes).astype(np.float64)
    return sums / sums.sum() if sums.sum() > 1e-12 * total[0] else np.zeros(n_attributes)


def _shuffled_losses(model: Model, data: Matrix, repeats: int) -> Iterator[tuple[int, Floats]]:
    """For each attribute that the model reads, the mean loss after each shuffle of its values (Breiman 2001)."""
    random, n = np.random.default_rng(model.task.settings.seed or 0), len(data)
    at_once = repeats if data.attributes.size * repeats <= BATCH_CELLS else 1
    values = np.tile(data.attributes, at_once)
    orders = [np.concatenate([random.permutation(n) for _ in range(at_once)]) for _ in range(repeats // at_once)]
    for attribute in model.predictor.attributes_read().tolist():
        intact, means = values[attribute].copy(), []
        for order in orders:
            values[attribute] = intact[order]
            predicted = model.route(values).value.reshape(at_once, n)
            means.append(model.task.target.losses(predicted, data.target).mean(axis=1))
        values[attribute] = intact
        yield attribute, np.concatenate(means)
