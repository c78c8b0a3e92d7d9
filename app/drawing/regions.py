"""Decision regions, as a few SVG paths."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.drawing.charts import Frame
from app.drawing.scatter import paint_of, shades_of
from app.drawing.ticks import CategoryAxis, ChartAxis, axis_of
from app.web.sizes import Size
from engine import Axis, Bools, Clause, Floats, Ints, Regions, Task

TITLED = Size(260, 260)  # a smaller picture leaves the naming of its axes to the menus above it
MOST_NODES = 250  # with a region to click: the largest
SEAM, BORDER = 1, 2  # between two nodes that agree, and between two answers

Pixels = list[int]


@dataclass(frozen=True)
class RegionChart:
    """All are paths."""

    areas: dict[str, str]  # by colour
    nodes: dict[int, str]  # where each one answers
    unsettled: str  # to hatch; for a step function, the steps to dash
    borders: str
    seams: str = ""
    steps: str = ""

    @staticmethod
    def largest(pieces: Iterable[tuple[int, str, int]]) -> dict[int, str]:
        """`nodes`, from the node, path and area of each rectangle."""
        paths, room = defaultdict(list), defaultdict[int, int](int)
        for node, d, area in pieces:
            paths[node].append(d)
            room[node] += area
        return {node: "".join(paths[node]) for node in sorted(sorted(room, key=room.__getitem__)[-MOST_NODES:])}


def region_frame(found: Regions, size: Size, strip: tuple[ChartAxis, float] | None = None) -> Frame:
    is_titled = size.width >= TITLED.width and size.height >= TITLED.height

    def ticked(axis: Axis) -> ChartAxis:
        title = axis.column.name * is_titled
        return (
            CategoryAxis(*axis.span, axis.labels, 0.5, title)
            if axis.labels
            else axis_of(axis.column, *axis.span, title)
        )

    return Frame.fit(size, ticked(found.x), ticked(found.y), strip=strip)


def region_chart(task: Task, found: Regions, frame: Frame) -> RegionChart:
    (answers, settled, nodes, _), (xs, ys) = found.grid, edges_of(found, frame)
    shades = shades_of(task, answers)
    pieces = list(rectangles((nodes * (shades.max() + 1) + shades) * 2 + settled, xs, ys, shades, nodes, settled))
    regions = RegionChart.largest((node, d, area) for d, area, _, node, _ in pieces)
    if found.is_steps:
        return _step_function(found, frame, xs, regions)
    by_shade, areas = defaultdict(list), defaultdict[str, str](str)  # classes may share a colour
    for d, _, shade, _, _ in pieces:
        by_shade[shade].append(d)
    for shade, parts in by_shade.items():
        areas[paint_of(task, shade).colour] += "".join(parts)
    unsettled, lines = "".join(d for d, _, _, _, is_settled in pieces if not is_settled), {}
    if found.is_exact:
        lines = lines_between(answers if settled.all() else shades, np.where(settled, nodes, -1), xs, ys)
    return RegionChart(areas, regions, unsettled, lines.get(BORDER, ""), lines.get(SEAM, ""))


def edges_of(found: Regions, frame: Frame) -> tuple[Pixels, Pixels]:
    """Of the cells, across and up."""
    return _pixels(frame.x.all(found.x.edges)), _pixels(frame.y.all(found.y.span if found.is_alone else found.y.edges))


def rectangles(cells: Ints, xs: Pixels, ys: Pixels, *figures: Ints | Bools) -> Iterator[tuple[Any, ...]]:
    """Of equal cells: each one's path and area, and what the other arrays have there."""
    bottom, top, left, right = _blocks(cells)
    blocks = bottom, top, left, right, *(each[bottom, left] for each in figures)
    for y0, y1, x0, x1, *its in zip(*(column.tolist() for column in blocks), strict=True):
        if area := (xs[x1] - xs[x0]) * (ys[y0] - ys[y1]):
            yield f"M{xs[x0]} {ys[y0]}H{xs[x1]}V{ys[y1]}H{xs[x0]}z", area, *its


def outline(found: Regions, frame: Frame, clauses: Iterable[Clause]) -> str:
    """Around where a row must lie to meet these."""
    conditions = {clause.attribute: clause.condition for clause in clauses}
    across, up = (
        [(round(scale(low)), round(scale(high))) for low, high in axis.meeting(conditions.get(axis.attribute))]
        for axis, scale in ((found.x, frame.x), (found.y, frame.y))
    )
    return "".join(f"M{left} {bottom}H{right}V{top}H{left}z" for left, right in across for bottom, top in up)


def _step_function(found: Regions, frame: Frame, xs: Pixels, regions: dict[int, str]) -> RegionChart:
    heights, settled = _pixels(frame.y.all(found.grid.prediction[0])), found.grid.settled[0].tolist()
    runs = [f"M{xs[at]} {level}H{xs[at + 1]}" for at, level in enumerate(heights)]
    risers = "".join(f"M{xs[at]} {heights[at - 1]}V{heights[at]}" for at in range(1, len(heights)))
    sure, unsure = ("".join(d for d, its in zip(runs, settled, strict=True) if its == is_sure) for is_sure in (1, 0))
    return RegionChart({}, regions, unsure, "" if found.x.labels else risers, steps=sure)


def _pixels(places: Floats) -> Pixels:
    return list(map(round, places.tolist()))


def _runs(cells: Ints) -> tuple[Ints, Ints, Ints]:
    """The row, start and end of each stretch of equal values."""
    is_edge = np.ones((len(cells), cells.shape[1] + 1), np.bool_)
    is_edge[:, 1:-1] = cells[:, 1:] != cells[:, :-1]
    row, edge = is_edge.nonzero()
    starts = np.flatnonzero(edge < cells.shape[1])
    return row[starts], edge[starts], edge[starts + 1]


def _blocks(cells: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """Rectangles of equal values, by their first and last edge up and across. Like runs in a stack are joined."""
    row, start, end = _runs(cells)
    height, width = cells.shape
    stacked = ((cells[row, start] * (width + 1) + start) * (width + 1) + end) * (height + 1) + row
    order = stacked.argsort()
    stacked, is_first = stacked[order], np.ones(len(order) + 1, np.bool_)
    is_first[1:-1] = stacked[1:] != stacked[:-1] + 1
    first, last = order[is_first[:-1]], order[is_first[1:]]
    return row[first], row[last] + 1, start[first], end[first]


def lines_between(answers: Floats | Ints, nodes: Ints, xs: Pixels, ys: Pixels) -> dict[int, str]:
    """The borders and the seams. A cell whose node is -1 has no seam."""
    lines = defaultdict(list)
    for answer, node, across, along, line in (
        (answers, nodes, ys, xs, "M{1} {0}H{2}"),
        (answers.T, nodes.T, xs, ys, "M{0} {1}V{2}"),
    ):
        is_seam = (node[1:] != node[:-1]) & (np.minimum(node[1:], node[:-1]) >= 0)
        kinds = np.where(answer[1:] != answer[:-1], BORDER, is_seam * SEAM)
        row, start, end = _runs(kinds)
        runs = np.column_stack((kinds[row, start], row, start, end))
        for kind, at, low, high in runs[runs[:, 0] > 0].tolist():
            lines[kind].append(line.format(across[at + 1], along[low], along[high]))
    return {kind: "".join(parts) for kind, parts in lines.items()}
