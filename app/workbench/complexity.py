"""The Complexity tab: the trees of the cost-complexity path, to look at and to keep."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from fastapi import APIRouter, Response

from app.drawing.charts import Frame, Tick, extent
from app.explanations.scores import error_name, errors_of, percent_tick, score_text
from app.runs.replies import changed
from app.runs.view import RequestedView, View
from app.web.figures import plural, short

router = APIRouter(prefix="/runs/{run_id}")

MOST_POINTS = 60
TICK_GAP = 52  # pixels that a label of alpha needs


@router.post("/path/{index}")
async def keep_tree(requested: RequestedView, index: int) -> Response:
    return await changed(requested, lambda model, job: model.path().kept(index), method=None)


def applies(view: View) -> bool:
    """Auto's trials take the plot's place."""
    return view.method != "auto"


class Point(NamedTuple):
    number: int  # of its tree on the path
    x: float
    left: float  # of the strip that picks it
    width: float
    text: str


@dataclass(frozen=True)
class PathPlot:
    frame: Frame
    measure: str
    lines: dict[str, str]  # by series
    band: str  # one standard error on each side of the cross-validated line
    y_ticks: list[Tick]
    leaf_ticks: list[Tick]
    alpha_ticks: list[Tick]
    points: list[Point]
    choices: dict[str, tuple[Point, float]]  # "Best" and "1 SE", each with its height
    shown: Point | None
    figures: dict[str, str]  # of the tree shown, by series


def content(view: View) -> PathPlot | None:
    """Size runs along the bottom on a log scale, and the alpha that gives each size along the top."""
    path = view.model.path()
    if len(path.leaves) < 2:
        return None
    task, estimates, current = view.task, path.cross_validated(view.job), path.current
    series = {str(part): errors_of(task, errors) for part, errors in path.errors.items()}
    picks, edges = {}, []
    if estimates:
        error, spread = estimates
        series["folds"] = errors_of(task, error)
        best, one_se = estimates.choice("best"), estimates.choice("one_se")
        picks = {"Best, 1 SE": best} if best == one_se else {"Best": best, "1 SE": one_se}
        edges = [errors_of(task, edge.clip(min=0)) for edge in (error + spread, error - spread)]
    size, alpha = np.log(path.leaves), path.alpha
    frame = Frame.of(
        extent(size, pad=0.03), (0, extent(*series.values(), *edges)[1]), height=132, left=46, top=20, bottom=20
    )

    # Evenly along the axis, and always those that matter.
    even = np.searchsorted(-size, -np.linspace(0, size[0], MOST_POINTS))
    some = even if len(size) > MOST_POINTS else np.arange(len(size))
    drawn = np.unique([*some, *picks.values(), current or 0])[::-1]
    xs = frame.x.all(size[drawn])
    sides = np.concatenate(([frame.x.start], (xs[1:] + xs[:-1]) / 2, [frame.x.end])).round(1)
    points = {
        index: Point(index, x, left, round(right - left, 1), _tree_text(path.leaves[index], alpha[index]))
        for index, x, left, right in zip(drawn.tolist(), xs.tolist(), sides.tolist(), sides[1:].tolist(), strict=False)
    }
    labelled: list[Point] = []
    for point in points.values():
        if not labelled or point.x - labelled[-1].x >= TICK_GAP:
            labelled.append(point)
    return PathPlot(
        frame=frame,
        measure=error_name(task),
        lines={name: frame.line(size[drawn], values[drawn]) for name, values in series.items()},
        band=frame.band(size[drawn], edges[0][drawn], edges[1][drawn]) if edges else "",
        y_ticks=frame.y.ticks(3, None if task.regression else percent_tick),
        leaf_ticks=[Tick(point.x, f"{path.leaves[point.number]:,}") for point in labelled],
        alpha_ticks=[Tick(point.x, short(alpha[point.number], 2)) for point in labelled],
        points=list(points.values()),
        choices={name: (points[index], frame.y(series["folds"][index])) for name, index in picks.items()},
        shown=None if current is None else points[current],
        figures={} if current is None else {name: score_text(task, values[current]) for name, values in series.items()},
    )


def _tree_text(leaves: int, alpha: float) -> str:
    return f"{plural(leaves, 'leaf', 'leaves')}, α = {short(alpha, 3)}"
