"""Decision regions: the model's answers over two attributes, under a scatter of the rows."""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats, Ints, stretches
from engine.data.column import Column
from engine.data.matrix import Matrix
from engine.data.task import Part, Task
from engine.errors import Refusal
from engine.evaluation.confusion import sample
from engine.evaluation.grid import Grid
from engine.model import Model
from engine.tree.codes import State

MOST_POINTS = 500
MOST_CATEGORIES = 24  # on an axis: those with the most rows
MOST_CUTS, COARSE_CELLS = 100, 48  # with more thresholds on an axis than the first, it gets the second, evenly spaced
MOST_STEPS = 600  # the same, for a step function
MOST_VOTES = 2_000_000  # cells times classes
MARGIN = 0.04


@dataclass(frozen=True, eq=False)
class Axis:
    """Cell i lies between edges i and i + 1. Category i has the cell from i to i + 1."""

    column: Column
    edges: Floats
    values: Floats  # one from within each cell
    exact: bool = True  # every threshold is an edge

    @property
    def labels(self) -> list[str] | None:
        return None if self.column.kind == "numeric" else [self.column.spell(value) for value in self.values]

    @property
    def left_out(self) -> int:
        """How many categories have no cell."""
        return max(len(self.column.labels) - len(self.values), 0)

    def place(self, values: Floats) -> Floats:
        """Where values lie along it; NaN for those that it has no place for."""
        if self.column.kind == "numeric":
            return np.where(np.isfinite(values), values, np.nan)
        at = np.searchsorted(self.values, values).clip(max=len(self.values) - 1)
        return np.where(self.values[at] == values, at + 0.5, np.nan)


@dataclass(frozen=True, eq=False)
class Regions:
    x: Axis
    y: Axis  # the target, where no second attribute is shown
    grid: Grid
    others: list[str]  # attributes that the tree also splits on, in order of first use
    part: Part
    n: int  # rows in the part
    unplaced: int  # rows of the sample that lack a place on an axis
    point_x: Floats
    point_y: Floats
    point_target: Floats
    at_node: Bools  # whether each point reaches the node that was asked about


def regions(model: Model, x: str | None, y: str | None, part: Part = "train", node: int = 0) -> Regions:
    """By default, over the first two attributes that the tree uses. As `y`, the target gives a view of `x` alone."""
    task, tree = model.task, model.tree
    model.check_node(node)
    splits = tree.having(State.SPLIT)
    splits = splits[np.isin(tree.nodes["attribute"][splits], model.predictor.attributes_read())]
    tested = tree.nodes["attribute"][splits]
    used = tested[np.sort(np.unique(tested, return_index=True)[1])].tolist()
    across, up = _chosen(task, used, x, y)
    shown = sample(len(task.parts[part]), MOST_POINTS)
    data = task.part(part).take(shown)

    on_x, on_y = _cells(data, across), _cells(data, up)
    most = MOST_STEPS if up < 0 else min(MOST_CUTS, math.isqrt(MOST_VOTES // max(len(task.classes), 1)))
    x_axis = _axis(task, across, on_x, _thresholds(model, splits[tested == across]), most)
    y_axis = _axis(task, up, on_y, _thresholds(model, splits[tested == up]), most)
    ys = np.zeros(1) if up < 0 else y_axis.values
    answers = model.predictor.grid(across, x_axis.values, up, ys)

    point_x, point_y = x_axis.place(on_x), y_axis.place(on_y)
    placed, at_node = ~np.isnan(point_x + point_y), np.zeros(len(data), np.bool_)
    at_node[model.node(node).rows(part, shown)[0]] = True
    return Regions(
        x=x_axis,
        y=y_axis,
        grid=answers,
        others=[task.attributes[attribute].name for attribute in used if attribute not in (across, up)],
        part=part,
        n=len(task.parts[part]),
        unplaced=int((~placed).sum()),
        point_x=point_x[placed],
        point_y=point_y[placed],
        point_target=data.target[placed],
        at_node=at_node[placed],
    )


def _chosen(task: Task, used: list[int], x: str | None, y: str | None) -> tuple[int, int]:
    """Attribute numbers, with -1 for the target."""
    across = None if x is None else task.attribute(x)
    up = None if y is None else -1 if y == task.target.name else task.attribute(y)
    numeric_first = sorted(range(len(task.attributes)), key=lambda at: task.attributes[at].kind != "numeric")
    usual = [*used, *numeric_first]
    if across is None:
        across = next((attribute for attribute in usual if attribute != up), usual[0])
    if up is None:
        up = next((attribute for attribute in usual if attribute != across), -1)
    if across == up:
        raise Refusal("The two axes are the same attribute. Choose another for one, or the target for the upright one.")
    return across, up


def _cells(data: Matrix, attribute: int) -> Floats:
    return data.target if attribute < 0 else data.attributes[attribute]


def _thresholds(model: Model, splits: Ints) -> Floats:
    first, routes = model.tree.nodes["first_route"][splits], model.tree.routes
    return np.unique(routes["value"][stretches(first, routes["length"][first])])


def _axis(task: Task, attribute: int, shown: Floats, cuts: Floats, most: int) -> Axis:
    column = task.target if attribute < 0 else task.attributes[attribute]
    known = _cells(task.parts["train"], attribute)
    if column.kind != "numeric":
        counts = np.bincount(known[known >= 0].astype(np.int64), minlength=max(len(column.labels), 1))
        codes = np.sort(np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]) if column.labels else np.array([-1])
        return Axis(column, np.arange(len(codes) + 1.0), codes.astype(np.float64))
    low, high = _span(np.concatenate((known, shown)))
    cuts = cuts[(low < cuts) & (cuts < high)]
    if len(cuts) <= most:
        edges = np.concatenate(([low], cuts, [high]))
        return Axis(column, edges, edges[1:])  # a cell includes its upper edge, as `<=` does
    edges = np.linspace(low, high, (MOST_STEPS if most == MOST_STEPS else min(COARSE_CELLS, most)) + 1)
    return Axis(column, edges, edges[:-1] / 2 + edges[1:] / 2, exact=False)


def _span(values: Floats) -> tuple[float, float]:
    """A little more than the finite values cover."""
    finite = values[np.isfinite(values)].clip(-1e300, 1e300)
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    margin = max((high - low) * MARGIN, 4 * math.ulp(max(abs(low), abs(high)))) if high > low else max(abs(low) / 10, 1)
    return low - margin, high + margin
