"""A sample of the rows, placed along two axes. No tree changes it, so it is kept with the task."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.column import Column
from engine.data.matrix import Matrix
from engine.data.task import Part, Task
from engine.evaluation.confusion import sample
from engine.memo import Memo, cached_property
from engine.pruning.rules import bounds
from engine.tree.conditions import Condition

TARGET = -1  # in place of an attribute's number
MOST_POINTS = 500
MOST_CATEGORIES = 24  # on an axis: those with the most rows
MOST_KEPT = 32  # scatters of one task
MARGIN = 0.04
JITTER = 0.6  # of a category's cell, or of the least gap between two numbers
SPOTS = 4000  # along an axis: points on the same one are a pile


@dataclass(frozen=True, eq=False)
class Axis:
    """Cell i lies between edges i and i + 1. Category i has the cell from i to i + 1."""

    attribute: int
    column: Column
    edges: Floats
    values: Floats  # one from within each cell
    labels: list[str] | None = None  # of the cells, unless the column is numeric
    exact: bool = True  # every threshold is an edge

    @property
    def span(self) -> tuple[float, float]:
        return self.edges.item(0), self.edges.item(-1)

    @property
    def probes(self) -> Floats:
        """Where a model is asked for its answers. They are the same all along the target."""
        return self.values[:1] if self.attribute == TARGET else self.values

    @property
    def left_out(self) -> int:
        """How many categories have no cell."""
        return max(len(self.column.labels) - len(self.values), 0)

    def place(self, data: Matrix) -> Floats:
        """Where rows lie along it; NaN for those that it has no place for."""
        values = _cells(data, self.attribute)
        if self.labels is None:
            return np.where(np.isfinite(values), values, np.nan)
        at = np.searchsorted(self.values, values).clip(max=len(self.values) - 1)
        return np.where(self.values[at] == values, at + 0.5, np.nan)

    def meeting(self, condition: Condition | None) -> list[tuple[float, float]]:
        """The stretches of it in which a condition holds."""
        low, high = self.span
        if condition is None:
            return [(low, high)]
        if self.labels is None:
            above, up_to, _ = bounds(condition)
            return [(max(above, low), min(up_to, high))] if above < high and up_to > low else []
        allowed = set(condition["values"])
        is_in = [False, *(label in allowed for label in self.labels), False]
        ends = [at for at in range(len(is_in) - 1) if is_in[at] != is_in[at + 1]]
        return list(zip(ends[::2], ends[1::2], strict=True))

    def cut(self, edges: Floats, exact: bool = True) -> "Axis":
        """An exact cell includes its upper edge, as `<=` does. Any other is known by its centre."""
        return replace(self, edges=edges, values=edges[1:] if exact else edges[:-1] / 2 + edges[1:] / 2, exact=exact)


class Jitter(NamedTuple):
    """How to show points that would hide one another."""

    x: Floats
    y: Floats
    above: Ints  # how many points lie over each


@dataclass(frozen=True, eq=False)
class Scatter:
    x_axis: Axis  # a numeric one has a single cell
    y_axis: Axis
    part: Part
    n: int  # rows in the part
    unplaced: int  # rows of the sample that lack a place on an axis
    rows: Ints  # in the part
    x: Floats
    y: Floats
    target: Floats

    @property
    def nbytes(self) -> int:
        return 7 * self.rows.nbytes

    @cached_property
    def jitter(self) -> Jitter:
        """In a shuffled order, so that each class is on top as often as it is there. A pile shows its commonest."""
        random, shared = np.random.default_rng(0), _repeats(self.x, self.y) > 1
        x, y = _spread(self.x_axis, self.x, shared, random), _spread(self.y_axis, self.y, shared, random)
        piled = _repeats(_spot(self.x_axis, x) * (SPOTS + 1) + _spot(self.y_axis, y), self.target)
        return Jitter(x, y, np.lexsort((random.random(len(x)), -piled)).argsort())


def scatter(task: Task, part: Part, across: int, up: int) -> Scatter:
    kept = task.memo.fetch("scatters", lambda: Memo(MOST_KEPT))  # apart, lest they push out what is slower to make
    return kept.fetch((part, across, up), lambda: _scatter(task, part, across, up))


def _scatter(task: Task, part: Part, across: int, up: int) -> Scatter:
    n = len(task.part(part))
    rows = sample(n, MOST_POINTS)
    data = task.parts[part].take(rows)
    x_axis, y_axis = _axis(task, across, data), _axis(task, up, data)
    x, y = x_axis.place(data), y_axis.place(data)
    placed = np.flatnonzero(~(np.isnan(x) | np.isnan(y)))
    unplaced = len(rows) - len(placed)
    return Scatter(x_axis, y_axis, part, n, unplaced, rows[placed], x[placed], y[placed], data.target[placed])


def _cells(data: Matrix, attribute: int) -> Floats:
    return data.target if attribute == TARGET else data.attributes[attribute]


def _axis(task: Task, attribute: int, shown: Matrix) -> Axis:
    column = task.target if attribute == TARGET else task.attributes[attribute]
    known = _cells(task.parts["train"], attribute)
    if column.kind == "numeric":
        edges = np.array(_span(np.concatenate((known, _cells(shown, attribute)))))
        return Axis(attribute, column, edges, edges[1:])
    counts = np.bincount(known[known >= 0].astype(np.int64), minlength=max(len(column.labels), 1))
    codes = np.sort(np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]) if column.labels else np.array([-1])
    labels = [column.spell(code) for code in codes.tolist()]
    return Axis(attribute, column, np.arange(len(codes) + 1.0), codes.astype(np.float64), labels)


def _span(values: Floats) -> tuple[float, float]:
    """A little more than the finite values cover."""
    finite = values[np.isfinite(values)].clip(-1e300, 1e300)
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    margin = max((high - low) * MARGIN, 4 * math.ulp(max(abs(low), abs(high)))) if high > low else max(abs(low) / 10, 1)
    return low - margin, high + margin


def _repeats(one: Floats, other: Floats) -> Ints:
    """For each point, how many have the same two values."""
    _, which, counts = np.unique(one + 1j * other, return_inverse=True, return_counts=True)
    return counts[which]


def _spread(axis: Axis, places: Floats, shared: Bools, random: np.random.Generator) -> Floats:
    """Categories are jittered. So are numbers that share a spot, but never as far as another value."""
    shift = random.uniform(-JITTER / 2, JITTER / 2, len(places))
    if axis.labels:
        return places + shift
    places = places.clip(*axis.span)
    gaps = np.diff(np.unique(places))
    return places + shift * shared * (gaps.min() if len(gaps) else 0)


def _spot(axis: Axis, places: Floats) -> Floats:
    low, high = axis.span
    return ((places - low) / (high - low) * SPOTS).round()
