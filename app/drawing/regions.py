"""Decision regions and their scatter, as a few SVG paths."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from app.drawing.charts import Frame, Scale, Tick
from app.drawing.palette import SHAPES, paint, ramp
from app.drawing.text import LETTER, clipped
from engine import Axis, Bools, Floats, Ints, Regions, Task

SHADES = 12  # of a numeric target
JITTER = 0.6  # of a category's cell, or of the least gap between two numbers
LINE_HEIGHT = 11
FEW_LABELS = 8  # across, which are all shown even if cut short
UNKNOWN_CLASS = "#8c8c8c"


class Ink(NamedTuple):
    d: str
    colour: str
    faint: bool = False


@dataclass(frozen=True)
class RegionChart:
    frame: Frame
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    areas: list[Ink]
    unsettled: str  # to hatch; for a step function, the steps to dash
    borders: str
    steps: str
    points: list[Ink]


def region_chart(task: Task, found: Regions, width: float, height: float) -> RegionChart:
    x, y, (answers, settled) = found.x, found.y, found.grid
    left = min(max(map(len, y.labels)) * LETTER + 10, width / 4) if y.labels else 78 if y.column.is_date else 44
    frame = Frame.of((x.edges[0], x.edges[-1]), (y.edges[0], y.edges[-1]), width, height, left=left, top=3, bottom=19)
    alone = y.column is task.target
    xs, ys = frame.x.all(x.edges), frame.y.all(y.edges[[0, -1]] if alone else y.edges)
    ticks = _ticks(x, frame.x, None), _ticks(y, frame.y, left - 8)
    points = _points(task, found, frame)
    if alone and task.regression:
        heights = frame.y.all(answers[0])
        runs = [(f"M{xs[at]:g} {level:g}H{xs[at + 1]:g}", settled[0, at]) for at, level in enumerate(heights)]
        risers = "".join(f"M{xs[at]:g} {heights[at - 1]:g}V{heights[at]:g}" for at in range(1, len(heights)))
        sure, unsure = ("".join(d for d, is_sure in runs if is_sure == wanted) for wanted in (True, False))
        return RegionChart(frame, *ticks, [], unsure, "" if x.labels else risers, sure, points)
    shades = _shades(task, answers)
    areas = [Ink(d, _colour(task, shade)) for shade, d in _blocks(shades, xs, ys).items()]
    hatched = _blocks(settled.astype(np.int64), xs, ys).get(0, "")
    borders = _borders(answers if settled.all() else shades, xs, ys) if x.exact and y.exact else ""
    return RegionChart(frame, *ticks, areas, hatched, borders, "", points)


def _shades(task: Task, values: Floats) -> Ints:
    """Classes as they are, and numbers in so many steps from the lowest training target to the highest."""
    if task.regression:
        low, high = task.target_range
        values = np.round((values - low) / (high - low or 1) * (SHADES - 1)).clip(0, SHADES - 1)
    return values.astype(np.int64)


def _colour(task: Task, shade: int) -> str:
    return ramp(shade / (SHADES - 1)) if task.regression else paint(shade).colour if shade >= 0 else UNKNOWN_CLASS


def _runs(values: Ints) -> list[tuple[int, int, int]]:
    """The start, end and value of each stretch of equal values."""
    starts = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist()]
    return list(zip(starts, [*starts[1:], len(values)], values[starts].tolist(), strict=True))


def _blocks(cells: Ints, xs: Floats, ys: Floats) -> dict[int, str]:
    """A path for each value. Runs along a row are joined to the same runs in the rows before."""
    paths: dict[int, list[str]] = defaultdict(list)
    since: dict[tuple[int, int, int], int] = {}
    for row in range(len(cells) + 1):
        runs = {run: since.pop(run, row) for run in (_runs(cells[row]) if row < len(cells) else ())}
        for (start, end, value), first in since.items():
            paths[value].append(f"M{xs[start]:g} {ys[first]:g}H{xs[end]:g}V{ys[row]:g}H{xs[start]:g}z")
        since = runs
    return {value: "".join(parts) for value, parts in paths.items()}


def _borders(cells: Floats | Ints, xs: Floats, ys: Floats) -> str:
    lines = []
    for grid, across, along, line in ((cells, ys, xs, "M{1:g} {0:g}H{2:g}"), (cells.T, xs, ys, "M{0:g} {1:g}V{2:g}")):
        for at, differs in enumerate(grid[1:] != grid[:-1], 1):
            lines += [line.format(across[at], along[start], along[end]) for start, end, on in _runs(differs) if on]
    return "".join(lines)


def _points(task: Task, found: Regions, frame: Frame) -> list[Ink]:
    """In a shuffled order, so that where they overlap each class is on top as often as it is there.

    Those outside the selected node come first, to lie underneath.
    """
    random, shades = np.random.default_rng(0), _shades(task, found.point_target)
    shared = _repeats(found.point_x, found.point_y) > 1
    x, y = _spread(found.x, found.point_x, shared, random), _spread(found.y, found.point_y, shared, random)
    piled = _repeats(frame.x.all(x), frame.y.all(y), shades)  # a pile shows its most common class
    order, inks = np.lexsort((random.random(len(x)), piled, found.at_node)).tolist(), []
    for (shade, inside), run in groupby(order, lambda at: (int(shades[at]), found.at_node[at])):
        some, shape = list(run), paint(0 if task.regression else shade).shape
        inks.append(Ink(small_marks(frame, x[some], y[some], shape), _colour(task, shade), not inside))
    return inks


def _repeats(*columns: Floats | Ints) -> Ints:
    """For each point, how many have the same values."""
    _, which, counts = np.unique(np.column_stack(columns), axis=0, return_inverse=True, return_counts=True)
    return counts[which]


def _spread(axis: Axis, places: Floats, shared: Bools, random: np.random.Generator) -> Floats:
    """Categories are jittered. So are numbers that share a spot, but never past a threshold or near another value."""
    if axis.labels:
        return places + random.uniform(-JITTER / 2, JITTER / 2, len(places))
    gaps = np.diff(np.unique(places))
    reach = shared * JITTER / 2 * (gaps.min() if len(gaps) else 0)
    cell = np.searchsorted(axis.edges, places).clip(1, len(axis.edges) - 1)
    low, high = np.maximum(places - reach, axis.edges[cell - 1]), np.minimum(places + reach, axis.edges[cell])
    return np.where(shared, low + random.random(len(places)) * (high - low), places)


def small_marks(frame: Frame, xs: Floats, ys: Floats, shape: str = SHAPES[0]) -> str:
    """At double the coordinates, to be drawn with scale(0.5): the palette's shapes are too large for a scatter."""
    return "".join(f"M{2 * x:g} {2 * y:g}{shape}" for x, y in frame.points(xs, ys))


def _ticks(axis: Axis, scale: Scale, room: float | None) -> list[Tick]:
    """`room` is the width for an upright axis's labels."""
    length = abs(scale.end - scale.start)
    if (labels := axis.labels) is None:
        most = round(length / (26 if room else 110 if axis.column.is_date else 60))
        return scale.ticks(
            max(most, 2 if axis.column.is_date else 5),
            axis.column.spell if axis.column.round_steps else None,
            axis.column.is_date,
        )
    least = 4 if len(labels) <= FEW_LABELS else min(max(map(len, labels)) + 1, 18)  # letters; fewer, but legible
    every = int((LINE_HEIGHT if room else least * LETTER) * len(labels) / length) + 1
    room = room or every * length / len(labels)
    return [Tick(scale(at + 0.5), clipped(labels[at], room)) for at in range(0, len(labels), every)]
