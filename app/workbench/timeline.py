"""Training and validation scores over the steps. A click on it revisits a step."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from app.drawing.charts import Frame, Tick, extent, round_values
from app.explanations.scores import PART_NAMES, percent_tick, score_text
from app.runs.view import View
from engine import Floats, Ints, Part

MOST_POINTS, MOST_LINKS = 160, 36
LEAST_STEPS = 4
LEAST_RANGE = 0.1  # of accuracy, so that a row or two does not look like a gulf
PRUNING_ROOM = 1.35  # the chart is at least this many times as wide as its growth
LABEL_ROOM = 15
DRAWN: tuple[Part, ...] = ("train", "validation")  # never the test rows, which must not steer anything


@dataclass(frozen=True)
class Curve:
    part: Part
    d: str
    y: float  # at the viewed step
    label: str
    label_y: float


@dataclass(frozen=True)
class Curves:
    frame: Frame
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    curves: list[Curve]
    now: float
    pruning: tuple[float, float] | None  # from where to where
    links: list[tuple[int, float, float]]  # a step, and the left and width of its strip


class _Axis:
    """Steps across the chart. A few cuts after many splits are spread out, or their effect could not be seen."""

    def __init__(self, grown: int, last: int) -> None:
        self.grown = grown
        self._steps = 0, grown, last
        self._places = 0, grown, max(last, grown * PRUNING_ROOM if grown < last else 0)
        self.end = self._places[-1]

    def places(self, steps: ArrayLike) -> Floats:
        places: Floats = np.interp(np.asarray(steps, float), self._steps, self._places)
        return places

    def steps(self, most: int) -> Ints:
        """Evenly spread over the chart."""
        steps = np.interp(np.linspace(0, self.end, most), self._places, self._steps)
        return np.unique(steps.round().astype(np.int64))


def timeline_view(view: View) -> Curves:
    model = view.run.model if view.path_tree is None else view.model  # a previewed tree has a history of its own
    regression, axis = view.task.regression, _Axis(model.tree.last_grown, model.step)
    scores = {part: model.scores(part) for part in DRAWN if len(view.task.parts[part])}
    low, high = extent(*scores.values(), pad=0.08)
    if not regression and (short_by := LEAST_RANGE - (high - low)) > 0:
        low, high = low - short_by / 2, high + short_by / 2
    y = max(low, 0), high if regression else min(high, 1)
    frame = Frame.of((0, max(axis.end, LEAST_STEPS)), y, width=850, height=70, right=114)

    shown = np.union1d(axis.steps(MOST_POINTS), [view.step, axis.grown])
    heights = _apart([frame.y(values[-1]) + 4 for values in scores.values()], frame)
    curves = [
        Curve(
            part,
            frame.line(axis.places(shown), values[shown]),
            frame.y(values[view.step]),
            f"{PART_NAMES[part]} {score_text(view.task, values[view.step])}",
            height,
        )
        for (part, values), height in zip(scores.items(), heights, strict=True)
    ]
    last, pruned = model.step, axis.grown < model.step
    ticks = round_values(0, axis.grown if axis.end > last else max(last, LEAST_STEPS), 4, whole=True)
    x_ticks = [Tick(frame.x(step), f"{step:,.0f}" if step else "step 0") for step in ticks]
    linked = axis.steps(MOST_LINKS)
    centres = frame.x.all(axis.places(linked))
    edges = np.concatenate([centres[:1] - 6, (centres[1:] + centres[:-1]) / 2, centres[-1:] + 6]).round(1)
    return Curves(
        frame,
        [*x_ticks, Tick(frame.x(axis.end), f"{last:,}")] if axis.end > last else x_ticks,
        frame.y.ticks(5, None if regression else percent_tick),
        curves,
        frame.x(float(axis.places(view.step))),
        (frame.x(axis.grown), frame.x(axis.end)) if pruned else None,
        list(zip(linked.tolist(), edges[:-1].tolist(), np.diff(edges).round(1).tolist(), strict=True)),
    )


def _apart(heights: list[float], frame: Frame) -> list[float]:
    """Two labels that would overlap make room for each other."""
    if len(heights) < 2 or abs(heights[0] - heights[1]) >= LABEL_ROOM:
        return heights
    top = max((sum(heights) - LABEL_ROOM) / 2, frame.y.end)
    return [top, top + LABEL_ROOM][:: 1 if heights[0] <= heights[1] else -1]
