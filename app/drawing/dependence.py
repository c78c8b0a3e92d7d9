"""An ensemble's regions, shaded by the strength of its answer, and what goes under those of a single attribute."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.drawing.charts import Frame, written
from app.drawing.regions import BORDER, RegionChart, edges_of, lines_between, rectangles
from app.drawing.scatter import paint_of, shades_of
from engine import Floats, Regions, Task

LEVELS = 8  # of strength
CONTRAST = 0.7  # a power that spreads out small leads, which are all that AdaBoost has
PALEST, DEEPEST = 0.04, 0.42  # opacity, for a tie and for a unanimous answer
NUMBERS = 0.3  # the opacity of a numeric answer's colour
MOST_SEAMS = 16  # a tree with more regions is not drawn over the ensemble's


class Area(NamedTuple):
    colour: str
    opacity: float
    d: str


@dataclass(frozen=True)
class Shading:
    areas: list[Area]
    chart: RegionChart  # the ensemble's borders, and the seams and nodes of the tree on view


def shading(task: Task, found: Regions, tree: Regions, frame: Frame) -> Shading:
    """A class is as deep as its lead over the runner-up."""
    xs, ys = edges_of(found, frame)
    shades, shares, areas = shades_of(task, found.grid.prediction), found.grid.shares, defaultdict(list)
    levels, borders = np.zeros_like(shades), ""
    if shares is not None:
        second, first = np.sort(np.pad(shares, ((0, 0), (0, 0), (1, 0))))[..., -2:].transpose(2, 0, 1)
        levels = np.round((first - second) ** CONTRAST * LEVELS).astype(np.int64)
        borders = lines_between(shades, levels * 0, xs, ys).get(BORDER, "")
    if not found.is_steps:
        for d, _, shade, level in rectangles(shades * (LEVELS + 1) + levels, xs, ys, shades, levels):
            opacity = NUMBERS if shares is None else round(PALEST + (DEEPEST - PALEST) * level / LEVELS, 2)
            areas[paint_of(task, shade).colour, opacity].append(d)

    nodes, (xs, ys) = tree.grid.node, edges_of(tree, frame)
    regions = RegionChart.largest((node, d, area) for d, area, node in rectangles(nodes, xs, ys, nodes))
    has_seams = tree.is_exact and len(regions) <= MOST_SEAMS and not found.is_steps
    seams = lines_between(nodes, nodes * 0, xs, ys).get(BORDER, "") if has_seams else ""
    return Shading(
        [Area(*look, "".join(parts)) for look, parts in areas.items()], RegionChart({}, regions, "", borders, seams)
    )


def staircase(found: Regions, frame: Frame, heights: Floats) -> str:
    """Through a height in the picture for each cell across. Categories are not joined."""
    xs, heights = frame.x.all(found.x.edges).round(), heights.round()
    steps = written("M%d %dH%d" if found.x.labels else "L%d %dH%d", np.column_stack((xs[:-1], heights, xs[1:])))
    return f"M{steps[1:]}"


def stems(xs: Floats, starts: Floats, ends: Floats) -> str:
    """Upright lines between places in the picture."""
    return written("M%d %dV%d", np.column_stack((xs, starts, ends)).round())
