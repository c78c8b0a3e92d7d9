"""Decision regions: the model's answers over two attributes, under a scatter of the rows."""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints, stretches
from engine.data.task import Part, Task
from engine.errors import Refusal
from engine.evaluation.grid import Grid
from engine.evaluation.scatter import TARGET, Axis, Scatter, scatter
from engine.model import Model
from engine.tree.codes import State

MOST_CUTS, COARSE_CELLS = 100, 48  # with more thresholds on an axis than the first, it gets the second, evenly spaced
MOST_STEPS = 600  # the same, for a step function
MOST_VOTES = 2_000_000  # cells times classes


@dataclass(frozen=True, eq=False)
class Regions:
    x: Axis
    y: Axis  # the target, where no second attribute is shown
    grid: Grid
    others: list[str]  # attributes that the tree also splits on, in order of first use
    points: Scatter

    @property
    def is_exact(self) -> bool:
        return self.x.exact and self.y.exact


def regions(model: Model, x: str | None, y: str | None, part: Part = "train") -> Regions:
    """By default, over the first two attributes that the tree uses. As `y`, the target gives a view of `x` alone."""
    task, tree = model.task, model.member().tree
    splits = tree.having(State.SPLIT)
    tested, read = tree.nodes["attribute"][splits], set(model.predictor.attributes_read().tolist())
    used = [attribute for attribute in dict.fromkeys(tested.tolist()) if attribute in read]
    across, up = _chosen(task, used, x, y)
    points = scatter(task, part, across, up)

    most = MOST_STEPS if up == TARGET else min(MOST_CUTS, math.isqrt(MOST_VOTES // max(len(task.classes), 1)))
    x_axis, y_axis = (
        _cut(axis, _thresholds(model, splits[tested == axis.attribute]), most)
        if axis.labels is None and axis.attribute in read
        else axis
        for axis in (points.x_axis, points.y_axis)
    )
    answers = model.predictor.grid(across, x_axis.values, up, np.zeros(1) if up == TARGET else y_axis.values)
    others = [task.attributes[attribute].name for attribute in used if attribute not in (across, up)]
    return Regions(x_axis, y_axis, answers, others, points)


def _chosen(task: Task, used: list[int], x: str | None, y: str | None) -> tuple[int, int]:
    across = None if x is None else task.attribute(x)
    up = None if y is None else TARGET if y == task.target.name else task.attribute(y)
    numeric_first = sorted(range(len(task.attributes)), key=lambda at: task.attributes[at].kind != "numeric")
    usual = [*used, *numeric_first]
    if across is None:
        across = next((attribute for attribute in usual if attribute != up), usual[0])
    if up is None:
        up = next((attribute for attribute in usual if attribute != across), TARGET)
    if across == up:
        raise Refusal("The two axes are the same attribute. Choose another for one, or the target for the upright one.")
    return across, up


def _thresholds(model: Model, splits: Ints) -> Floats:
    first, routes = model.member().tree.nodes["first_route"][splits], model.member().tree.routes
    return np.unique(routes["value"][stretches(first, routes["length"][first])])


def _cut(axis: Axis, cuts: Floats, most: int) -> Axis:
    low, high = axis.span
    cuts = cuts[(low < cuts) & (cuts < high)]
    if len(cuts) <= most:
        return axis.cut(np.concatenate(([low], cuts, [high])))
    return axis.cut(np.linspace(low, high, (MOST_STEPS if most == MOST_STEPS else min(COARSE_CELLS, most)) + 1), False)
