"""The timeline: training and validation scores over the steps. Dragging along it revisits a step."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from app.drawing.charts import BASELINE, LINE, Frame, Label, Rect, polyline
from app.drawing.ticks import LabelAxis, NumberAxis, label_width
from app.explanations.scores import PART_NAMES, score_text
from app.runs.view import View
from app.web.sizes import Size
from engine import Floats, Part

USUAL = Size(842, 62)
POINT_GAP = 6  # pixels, when there are more steps than that
LEAST_STEPS = 4
LEAST_RANGE = 0.1  # of accuracy, so that a row or two does not look like a gulf
PRUNING_ROOM = 1.35  # the chart is at least this many times as wide as its growth
LABEL_GAP = 10
DRAWN: tuple[Part, ...] = ("train", "validation")  # never the test rows, which must not steer anything


class Curve(NamedTuple):
    part: Part
    d: str
    y: float  # of the model on view
    label: Label


@dataclass(frozen=True)
class Timeline:
    size: Size
    frame: Frame
    curves: list[Curve]
    now: float
    pruning: Rect | None
    pruning_label: Label | None
    bends: list[tuple[int, float]]  # steps and their places, between which the steps are evenly spread


class Steps(NamedTuple):
    """Along the axis. A few cuts after many splits are spread out, or their effect could not be seen."""

    grown: int
    last: int

    @property
    def end(self) -> float:
        return max(self.last, self.grown * PRUNING_ROOM) if self.last > self.grown else self.last

    def place(self, step: int) -> float:
        grown, last = self
        return step if step <= grown else grown + (step - grown) * (self.end - grown) / (last - grown)

    def some(self, most: float) -> list[int]:
        """About so many, evenly spread, with the first, the last, and the last of growth."""
        (grown, last), each = self, (self.end or 1) / most
        per_cut = self.place(grown + 1) - grown if last > grown else 1
        return [*range(0, grown, int(each) + 1), *range(grown, last, int(each / per_cut) + 1), last]


def timeline_view(view: View) -> Timeline:
    """The curves are always the run's. A previewed tree is no step of it, so its dots lie off them."""
    task, model, size = view.task, view.run.model, view.size("timeline", USUAL)
    steps = Steps(model.last_grown, model.step)
    scores = {
        part: np.array([model.score(part, step) for step in range(model.step + 1)])
        if view.ensemble
        else model.member().scores(part)
        for part in DRAWN
        if len(task.parts[part])
    }
    shown = [
        float(values[view.run_step] if view.path_tree is None else view.model.score(part))
        for part, values in scores.items()
    ]
    low, high = _range(list(scores.values()), shown, task.regression)
    texts = [f"{PART_NAMES[part]} {score_text(task, score)}" for part, score in zip(scores, shown, strict=True)]
    # Room for the widest score too, or the plot would shift under a drag.
    widest = max(map(label_width, [*texts, f"{PART_NAMES[[*scores][-1]]} {score_text(task, high / 1.001)}"]))
    across = LabelAxis(0, max(steps.end, LEAST_STEPS))
    frame = Frame.fit(size, across, NumberAxis(low, high, percent=not task.regression), right=int(widest) + LABEL_GAP)

    x, y, some = frame.x, frame.y, steps.some(size.width / POINT_GAP)
    xs = x.all([steps.place(step) for step in some])
    heights = _apart([y(values[-1]) for values in scores.values()], y.end, y.start)
    curves = [
        Curve(part, polyline(xs, y.all(values[some])), y(score), Label(x.end + LABEL_GAP, height + BASELINE, text))
        for (part, values), score, text, height in zip(scores.items(), shown, texts, heights, strict=True)
    ]
    start, end = x(steps.grown), x(steps.end)
    pruning = Rect(start, 0, round(end - start, 1), size.height) if steps.last > steps.grown else None
    cuts = [y(values[(steps.grown + steps.last + 1) // 2]) for values in scores.values()]
    label = _pruning_label(pruning, cuts) if pruning else None
    bends = [(0, x.start), (steps.grown, start), (steps.last, end)]
    return Timeline(size, frame, curves, x(steps.place(view.run_step)), pruning, label, bends)


def _range(series: list[Floats], shown: list[float], regression: bool) -> tuple[float, float]:
    low = min(*shown, *(float(values.min()) for values in series))
    high = max(*shown, *(float(values.max()) for values in series))
    if regression:
        room = 0.04 * (high - low) or 0.1 * high or 1
        return max(low - room, 0), high + room
    room = max(0.04 * (high - low), (LEAST_RANGE - (high - low)) / 2)
    return max(low - room, 0), min(high + room, 1)


def _pruning_label(area: Rect, heights: list[float]) -> Label | None:
    """In the widest gap that the curves leave, halfway along."""
    above, below = max(pairwise([0, *sorted(heights), area.height]), key=lambda gap: gap[1] - gap[0])
    label = Label(round(area.x + area.width / 2), round((above + below) / 2) + BASELINE - 1, "pruning")
    return label if label_width(label.text) <= area.width else None


def _apart(heights: list[float], top: float, bottom: float) -> list[float]:
    """Two labels that would overlap make room for each other."""
    if len(heights) < 2 or abs(heights[0] - heights[1]) >= LINE:
        return heights
    upper = round(max(min((sum(heights) - LINE) / 2, bottom - LINE), top))
    return [upper, upper + LINE] if heights[0] <= heights[1] else [upper + LINE, upper]
