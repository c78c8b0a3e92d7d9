"""The Complexity view: the trees of the cost-complexity path, to look at and to keep."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from fastapi import APIRouter, Response

from app.drawing.charts import Frame, Note, extent
from app.drawing.ticks import LabelAxis, NumberAxis, brief
from app.explanations.scores import error_name, errors_of, score_text
from app.runs.replies import changed
from app.runs.view import RequestedView, View
from app.web.figures import plural, short
from app.web.sizes import Size

router = APIRouter(prefix="/runs/{run_id}")

USUAL = Size(369, 406)
MOST_POINTS = 60
TICK_GAP = 64  # pixels
TITLED_FROM = 240  # a lower chart names its axes in their first labels


@router.post("/path/{index}")
async def keep_tree(requested: RequestedView, index: int) -> Response:
    return await changed(requested, lambda model, job: model.single("Pruning").path().kept(index), method=None)


@router.post("/grow")
async def finish_growing(requested: RequestedView) -> Response:
    """Unlike Finish, which would drive a pruner if one is chosen."""
    return await changed(requested, lambda model, job: model.stepped(job=job), node=0, method=None)


def applies(view: View) -> bool:
    """Auto's trials take the plot's place."""
    return view.method != "auto" and not view.ensemble


class Point(NamedTuple):
    number: int  # of its tree on the path
    x: float
    left: float  # of the strip that picks it
    width: float
    text: str


@dataclass(frozen=True)
class PathPlot:
    size: Size
    frame: Frame
    measure: str
    lines: dict[str, str]  # by series
    band: str  # one standard error on each side of the cross-validated line
    points: list[Point]
    choices: list[Note]  # "1 SE" and "Best"
    shown: Point | None
    figures: dict[str, str]  # of the tree shown, by series


def content(view: View) -> PathPlot | None:
    """Size runs along the bottom on a log scale, and the alpha that gives each size along the top."""
    path = view.tree.path()
    if len(path.leaves) < 2:
        return None
    task, estimates, current = view.task, path.cross_validated(view.job), path.current
    series = {str(part): errors_of(task, errors) for part, errors in path.errors.items()}
    picks, edges = {}, []
    if estimates:
        error, spread = estimates
        series["folds"] = errors_of(task, error)
        best, one_se = estimates.choice("best"), estimates.choice("one_se")
        picks = {"Best, 1 SE": best} if best == one_se else {"1 SE": one_se, "Best": best}
        edges = [errors_of(task, edge.clip(min=0)) for edge in (error + spread, error - spread)]
    size, logs, alpha = view.size("path", USUAL), np.log(path.leaves), path.alpha

    # Evenly along the axis, and always those that matter.
    even = np.searchsorted(-logs, -np.linspace(0, logs[0], MOST_POINTS))
    some = even if len(logs) > MOST_POINTS else np.arange(len(logs))
    drawn = np.unique([*some, *picks.values(), current or 0])[::-1]
    leaves, prices = _axes([(path.leaves[index], float(alpha[index])) for index in drawn.tolist()], size)
    errors = NumberAxis(0, extent(*series.values(), *edges)[1], percent=not task.regression)
    frame = Frame.fit(size, leaves, errors, above=prices)

    xs = frame.x.all(logs[drawn])
    sides = np.concatenate(([frame.x.start], (xs[1:] + xs[:-1]) / 2, [frame.x.end])).round(1)
    points = {
        index: Point(index, x, left, round(right - left, 1), _tree_text(path.leaves[index], alpha[index]))
        for index, x, left, right in zip(drawn.tolist(), xs.tolist(), sides.tolist(), sides[1:].tolist(), strict=False)
    }
    chosen = [(points[index].x, frame.y(series["folds"][index]), name) for name, index in picks.items()]
    return PathPlot(
        size=size,
        frame=frame,
        measure=error_name(task),
        lines={name: frame.line(logs[drawn], values[drawn]) for name, values in series.items()},
        band=frame.band(logs[drawn], edges[0][drawn], edges[1][drawn]) if edges else "",
        points=list(points.values()),
        choices=frame.notes(chosen, [(xs, frame.y.all(values[drawn])) for values in series.values()]),
        shown=None if current is None else points[current],
        figures={} if current is None else {name: score_text(task, values[current]) for name, values in series.items()},
    )


def _axes(trees: list[tuple[int, float]], size: Size) -> tuple[LabelAxis, LabelAxis]:
    """From the leaves and alpha of each tree, smallest first. Both axes name the same trees."""
    low, high = extent(np.log([trees[0][0], trees[-1][0]]), pad=0.03)
    leaves, prices = list[tuple[float, str]](), list[tuple[float, str]]()
    for count, alpha in trees:
        if not leaves or (math.log(count) - leaves[-1][0]) / (high - low) * size.width >= TICK_GAP:
            leaves.append((math.log(count), f"{count:,}"))
            prices.append((math.log(count), brief(alpha)))
    if size.height >= TITLED_FROM:
        return LabelAxis(low, high, leaves, "leaves"), LabelAxis(low, high, prices, "α, the price of a leaf")
    leaves[0], prices[0] = (leaves[0][0], plural(trees[0][0], "leaf", "leaves")), (prices[0][0], f"α {prices[0][1]}")
    return LabelAxis(low, high, leaves), LabelAxis(low, high, prices)


def _tree_text(leaves: int, alpha: float) -> str:
    return f"{plural(leaves, 'leaf', 'leaves')}, α = {short(alpha, 3)}"
