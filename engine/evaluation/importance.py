"""How much each attribute matters, by two measures that often disagree."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field

from engine.arrays import Floats
from engine.data.matrix import Matrix
from engine.data.task import Part
from engine.data.units import Units
from engine.ensembles.ensemble import Ensemble
from engine.ensembles.member import Member
from engine.ensembles.predictor import EnsemblePredictor
from engine.evaluation.confusion import sample
from engine.growth.impurity import total_impurities, weights_of
from engine.growth.parameters import Criterion
from engine.jobs import Job
from engine.model import Model
from engine.predictors import TreePredictor
from engine.tree.codes import State
from engine.tree.log import Tree

USUAL_REPEATS = 5
USUAL_ROWS = 10_000
BATCH_CELLS = 100_000  # small tables are shuffled several times over for one prediction
MOST_ROUTED, LEAST_ROWS = 20_000_000, 100  # rows sent down an ensemble's trees: a large one is shuffled on fewer
CLASSES_PER_ROUTE = 8  # adding up so many scores takes about as long as one row's way down a tree

Predict = Callable[[Floats], Floats]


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
    if isinstance(model, Ensemble):
        shares, readers = _ensemble_impurity(model, job), _readers(model, job)
        work = _routes_per_row(model, readers)
        most = min(most, max(MOST_ROUTED // (repeats * work), LEAST_ROWS))
    else:
        shares, work = _shares(_falls(model.member().tree, task.training.params.criterion, count)), count
    data = _sampled(task.part(part), most)
    harm = np.zeros((count, repeats))
    with job.turn(len(data) * work * repeats):
        predicted, varying = _by_members(model, data, readers) if isinstance(model, Ensemble) else _whole(model, data)
        intact = task.target.score(data.mean(task.target.losses(predicted, data.target)))
        for attribute, losses in _shuffled_losses(model, data, repeats, varying, job):
            scores = np.array([task.target.score(loss) for loss in losses])
            harm[attribute] = scores - intact if task.regression else intact - scores
    figures = zip(task.attributes, shares.tolist(), harm.mean(axis=1).tolist(), harm.std(axis=1).tolist(), strict=True)
    return Importances(part, len(data), repeats, [Importance(column.name, *rest) for column, *rest in figures])


def _sampled(data: Matrix, most: int) -> Matrix:
    """Up to so many units, each a row of its own: the repeats of a row get different values in a shuffle."""
    units = Units.of(data.size, np.arange(len(data)))
    rows = units.count.cumsum().searchsorted(sample(units.total, min(most, max(len(data), USUAL_ROWS))), "right")
    return replace(data.take(rows), size=units.each[rows])


def _ensemble_impurity(ensemble: Ensemble, job: Job) -> Floats:
    """As in scikit-learn. Gradient boosting adds up its trees' falls, and the others their shares, by weight."""
    method, members, count = ensemble.method, ensemble.predictor.members, len(ensemble.task.attributes)
    criterion = ensemble.member().task.training.params.criterion
    total = np.zeros(count)
    for member in job.through(members, "Adding up the trees"):
        falls = _falls(member.tree, criterion, count)
        total += falls if method.on_residuals else member.weight * _shares(falls)
    if method.is_boosting and not method.on_residuals:  # a tree without a split keeps its part of AdaBoost's vote
        return total / (sum(member.weight for member in members) or 1)
    return _shares(total)


def _falls(tree: Tree, criterion: int, n_attributes: int) -> Floats:
    """The impurity that each attribute's splits remove, or else their XGBoost gain. All 0 if it is only rounding."""
    live, nodes = np.flatnonzero(tree.live()), tree.nodes
    split = nodes["state"][live] == State.SPLIT
    if criterion == Criterion.SIMILARITY:
        fall, least = nodes["gain"][live][split], 0.0
    else:
        stats, parent = tree.stats[nodes["stats"][live]], nodes["parent"][live[1:]]
        total, weight = total_impurities(stats, int(criterion)), weights_of(stats, int(criterion))
        left, passed_on = (np.bincount(parent, part[1:], len(nodes))[live] for part in (total, weight))
        fall = total[split] * (passed_on[split] / weight[split]) - left[split]  # rows that stay behind were not split
        fall, least = fall / weight[0], 1e-12 * total[0] / weight[0]
    sums = np.bincount(nodes["attribute"][live][split], fall.clip(min=0), n_attributes).astype(np.float64)
    return sums if sums.sum() > least else np.zeros(n_attributes)


def _shares(amounts: Floats) -> Floats:
    return amounts / float(amounts.sum() or 1)


def _shuffled_losses(
    model: Model, data: Matrix, repeats: int, varying: Callable[[int], Predict], job: Job
) -> Iterator[tuple[int, Floats]]:
    """For each attribute that the model reads, the mean loss after each shuffle of its values (Breiman 2001)."""
    random, n = np.random.default_rng(model.task.settings.seed or 0), len(data)
    at_once = repeats if n * max(len(data.kinds), data.n_classes) * repeats <= BATCH_CELLS else 1
    values = np.tile(data.attributes, at_once)
    orders = [np.concatenate([random.permutation(n) for _ in range(at_once)]) for _ in range(repeats // at_once)]
    for attribute in model.predictor.attributes_read().tolist():
        intact, predict, means = values[attribute].copy(), varying(attribute), list[float]()
        for order in orders:
            job.report("Shuffling attributes", attribute / len(data.kinds))
            values[attribute] = intact[order]
            means += map(data.mean, model.task.target.losses(predict(values).reshape(at_once, n), data.target))
        values[attribute] = intact
        yield attribute, np.array(means)


def _whole(model: Model, data: Matrix) -> tuple[Floats, Callable[[int], Predict]]:
    """The rows' predictions, and how to predict copies of them that differ in one attribute."""
    return model.route(data.attributes).value, lambda attribute: lambda values: model.route(values).value


def _by_members(
    ensemble: Ensemble, data: Matrix, readers: dict[int, list[Member]]
) -> tuple[Floats, Callable[[int], Predict]]:
    """The same, asking again only the members that read the attribute."""
    method, intact = ensemble.method, ensemble.predictor.sums(data.attributes)

    def varying(attribute: int) -> Predict:
        theirs = EnsemblePredictor(method, readers[attribute])
        others = intact.scores - theirs.sums(data.attributes).scores

        def predict(values: Floats) -> Floats:
            sums = theirs.sums(values)
            sums.scores += np.tile(others, (values.shape[1] // len(data), 1))
            sums.votes[:] = intact.votes[0]
            return method.predicted(sums)

        return predict

    return method.predicted(intact), varying


def _readers(ensemble: Ensemble, job: Job) -> dict[int, list[Member]]:
    """By attribute."""
    readers = defaultdict(list)
    for member in job.through(ensemble.predictor.members, "Adding up the trees"):
        for attribute in TreePredictor(ensemble.task, member.tree).attributes_read().tolist():
            readers[attribute].append(member)
    return readers


def _routes_per_row(ensemble: Ensemble, readers: dict[int, list[Member]]) -> int:
    """The work of one shuffle of each attribute."""
    routes, adding = sum(map(len, readers.values())), len(ensemble.task.classes) // CLASSES_PER_ROUTE
    return max(routes + adding * (routes if ensemble.method.vote == "probabilities" else len(readers)), 1)
