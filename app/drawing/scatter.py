"""The rows over the regions. A class's mark is defined once, and set at the corners of lines that have no stroke."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.drawing.charts import Frame
from app.drawing.palette import SHAPES, Paint, paint, ramp
from app.web.sizes import MOST
from engine import Axis, Bools, Floats, Ints, Regions, Task

SHADES = 12  # of a numeric target
RAMP = [ramp(shade / (SHADES - 1)) for shade in range(SHADES)]
UNKNOWN_CLASS = "#8c8c8c"
THICKENING = 1.3  # each layer of points has so many times as many as the one over it
ROOMY = 28  # pixels between points, at which marks have the palette's size
SMALLEST, LARGEST = 0.4, 2.3  # of a mark whose area shows a weight
PIXELS = np.array([str(pixel) for pixel in range(MOST + 1)], object)  # looking them up is quicker than spelling them


class Layer(NamedTuple):
    shade: int
    points: str  # "x y x y …"
    size: float = 1  # of its marks, beside the usual
    is_hollow: bool = False


@dataclass(frozen=True)
class Points:
    paints: dict[int, Paint]  # by shade
    scale: float  # of the marks
    has_hollow: bool
    faint: list[Layer]
    lit: list[Layer]
    rows: str  # each point's place in its part, as they are drawn


def shades_of(task: Task, values: Floats) -> Ints:
    """Classes as they are, and numbers in so many steps from the lowest training target to the highest."""
    if task.regression:
        low, high = task.target_range
        values = np.round((values - low) / (high - low or 1) * (SHADES - 1)).clip(0, SHADES - 1)
    return values.astype(np.int64)


def paint_of(task: Task, shade: int) -> Paint:
    if task.regression:
        return Paint(RAMP[shade], SHAPES[0])
    return paint(shade) if shade >= 0 else Paint(UNKNOWN_CLASS, SHAPES[0])


def places(found: Regions, frame: Frame) -> tuple[Floats, Floats]:
    """Of the points, in the picture."""
    points = found.points
    x, y = _within(found.x, points.x, points.jitter.x), _within(found.y, points.y, points.jitter.y)
    return frame.x.all(x), frame.y.all(y)


def draw_points(
    task: Task,
    found: Regions,
    frame: Frame,
    at: tuple[Floats, Floats],
    is_lit: Bools,
    weights: Floats | None = None,
    is_hollow: Bools | None = None,
) -> Points:
    """The faint ones lie underneath, and then the heavy ones.

    Only near the top need classes take turns point by point to be shown fairly.
    """
    shades, count = shades_of(task, found.points.target), len(is_lit)
    sizes = np.ones(count) if weights is None else _sizes(weights)
    is_hollow = np.zeros(count, np.bool_) if is_hollow is None else is_hollow
    depth = (np.log1p(found.points.jitter.above) / math.log(THICKENING)).astype(np.int64)
    order = np.lexsort((np.where(depth % 2, shades, -shades), -depth, is_hollow, -sizes, is_lit))
    looks = np.array((shades, sizes, is_hollow, is_lit)).take(order, axis=1)
    starts = [0, *(np.flatnonzero((looks[:, 1:] != looks[:, :-1]).any(axis=0)) + 1).tolist()][:count]
    ends = [*starts[1:], count]
    words = PIXELS[np.column_stack(at)[order].round().astype(np.int64).ravel()].tolist()
    layers = [
        Layer(int(shade), " ".join(words[2 * start : 2 * end]), size, bool(hollow))
        for (shade, size, hollow, _), start, end in zip(looks.T[starts].tolist(), starts, ends, strict=False)
    ]
    faint = len(starts) - int(is_lit[order[starts]].sum())
    room = abs((frame.x.end - frame.x.start) * (frame.y.end - frame.y.start))
    return Points(
        {shade: paint_of(task, shade) for shade in sorted({layer.shade for layer in layers})},
        round(min(max(math.sqrt(room / max(count, 1)) / ROOMY, 0.5), 1.2 if weights is None else 1.5), 2),
        bool(is_hollow.any()),
        layers[:faint],
        layers[faint:],
        " ".join(map(str, found.points.rows[order].tolist())),
    )


def _sizes(weights: Floats) -> Floats:
    """A mark's area is in proportion to its weight, and the mean weight has the usual size."""
    shares = weights / weights.mean() if weights.any() else weights
    sizes: Floats = np.sqrt(shares).clip(SMALLEST, LARGEST).round(1)
    return sizes


def _within(axis: Axis, true: Floats, jittered: Floats) -> Floats:
    """Jitter never takes a point past a threshold: it is turned back there."""
    if axis.labels:
        return jittered
    cell = axis.edges[1:-1].searchsorted(true)
    low, width = axis.edges[cell], np.diff(axis.edges)[cell]
    return low + width - abs((jittered - low) % (2 * width) - width)
