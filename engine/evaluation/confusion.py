"""Which classes are taken for which; and for a numeric target, predicted against actual."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from engine.arrays import Bools, Floats, Ints
from engine.data.task import Part
from engine.errors import Refusal
from engine.model import Model

MOST_MISTAKES = 10

Count = int | float  # of rows, which fractional frequencies leave fractional


@dataclass(frozen=True)
class ClassScore:
    label: str
    n: Count
    predicted: Count
    precision: Annotated[float | None, Field(description="Null if the class is never predicted.")]
    recall: Annotated[float | None, Field(description="Null if no row has the class.")]


@dataclass(frozen=True)
class Mistake:
    actual: Annotated[str | None, Field(description="Null for a class that the training table does not have.")]
    predicted: str
    n: Count


@dataclass(frozen=True)
class Confusion:
    part: Part
    n: Count
    accuracy: float
    balanced_accuracy: Annotated[float, Field(description="The mean recall of the classes that have rows.")]
    cost: Annotated[float | None, Field(description="Of all these rows' answers, if the run has costs.")]
    labels: Annotated[list[str | None], Field(description="Of the matrix. A last null stands for all other classes.")]
    matrix: Annotated[list[list[Count]], Field(description="Rows by [actual][predicted].")]
    classes: list[ClassScore]
    mistakes: Annotated[list[Mistake], Field(description="The most frequent, among all classes.")]


@dataclass(frozen=True)
class Residuals:
    part: Part
    n: int
    actual: Annotated[list[float], Field(description="Of all the rows, or of a seeded sample of them.")]
    predicted: list[float]


def confusion(model: Model, part: Part, most: int) -> Confusion:
    """The matrix names up to `most` classes: those with the most rows, actual or predicted."""
    task, data = model.task, model.task.part(part)
    if task.residuals_of:
        raise Refusal("This tree predicts residuals, so it has no confusion matrix of its own.")
    if task.regression:
        raise Refusal("A numeric target has no confusion matrix. Ask for predicted against actual values.")
    names, k = [*task.classes, None], len(task.classes)
    actual = np.where(data.target < 0, k, data.target).astype(np.int64)
    predicted = model.predicted(part).astype(np.int64)
    wrong = actual != predicted

    def tally(labels: Ints, length: int, among: Bools | slice = slice(None)) -> NDArray[Any]:
        sums = np.bincount(labels, data.size[among] if len(data.size) else None, length)
        return sums if (sums % 1).any() or sums.sum() > 2**53 else sums.astype(np.int64)

    rows, claims, hits = tally(actual, k + 1), tally(predicted, k + 1), tally(actual[~wrong], k + 1, ~wrong)

    shown = np.sort(np.argsort(-(rows + claims)[:k], kind="stable")[:most])
    place = np.full(k + 1, len(shown))
    place[shown] = np.arange(len(shown))
    size = len(shown) + bool((rows + claims)[place == len(shown)].any())
    matrix = tally(place[actual] * size + place[predicted], size**2).reshape(size, size)
    pairs, pair_of = np.unique(actual[wrong] * k + predicted[wrong], return_inverse=True)
    counts = tally(pair_of, len(pairs), wrong)
    return Confusion(
        part=part,
        n=rows.sum().item(),
        accuracy=float(hits.sum() / rows.sum()),
        balanced_accuracy=float((hits[rows > 0] / rows[rows > 0]).mean()),
        cost=None if task.costs is None else float(task.costs[actual, predicted] @ data.sizes),
        labels=[names[label] for label in [*shown, k][:size]],
        matrix=matrix.tolist(),
        classes=[
            ClassScore(label, n, claimed, hit / claimed if claimed else None, hit / n if n else None)
            for label, n, claimed, hit in zip(task.classes, rows.tolist(), claims.tolist(), hits.tolist(), strict=False)
        ],
        mistakes=[
            Mistake(names[pairs[at] // k], task.classes[pairs[at] % k], counts.item(at))
            for at in np.argsort(-counts, kind="stable")[:MOST_MISTAKES]
        ],
    )


def residuals(model: Model, part: Part, most: int) -> Residuals:
    data = model.task.part(part)
    if not model.task.regression:
        raise Refusal("Classes cannot be plotted against each other. Ask for the confusion matrix.")
    rows = sample(len(data), most)
    return Residuals(part, len(data), data.target[rows].tolist(), predicted_at(model, part, rows).tolist())


def predicted_at(model: Model, part: Part, rows: Ints) -> Floats:
    """For some of the task's own rows. An ensemble has its sums of all of them at hand."""
    data = model.task.parts[part]
    is_most = 8 * len(rows) > len(data)  # then picking them out costs more than predicting all
    if is_most or model.kind == "ensemble":
        return model.predicted(part)[rows]
    return model.route(data.take(rows).attributes).value


def sample(n: int, most: int) -> Ints:
    """Up to `most` of n rows, in order, and always the same ones."""
    return np.arange(n) if n <= most else np.sort(np.random.default_rng(0).choice(n, most, replace=False))
