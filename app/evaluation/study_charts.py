"""Cross-validation, the learning curve and bootstrap trees, drawn at the size of their frames."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from app.drawing.charts import Frame, extent
from app.drawing.palette import SHAPES
from app.drawing.sketch import Sketch, SketchNode, sketch, sketch_nodes
from app.drawing.ticks import NumberAxis
from app.runs.view import View
from app.web.sizes import Size
from engine import CrossValidation, InstabilityPlan, LearningCurve, instability

CHART, SAMPLE = Size(376, 280), Size(376, 160)


@dataclass(frozen=True)
class Chart:
    size: Size
    frame: Frame
    paths: dict[str, str]


@dataclass(frozen=True)
class Sample:
    leaves: int
    validation: float | None
    top: list[SketchNode]


@dataclass(frozen=True)
class Samples:
    roots: list[tuple[str | None, int]]  # how often each attribute took the root
    trees: list[Sample]


def folds_chart(view: View, found: CrossValidation) -> Chart:
    held_out, train = [fold.score for fold in found.folds], [fold.train_score for fold in found.folds]
    numbers, span = np.arange(1, len(held_out) + 1), (0.5, len(held_out) + 0.5)
    low, high = found.metric.interval
    size, frame = _framed(view, "folds", NumberAxis(*span, title="fold", whole=True), [*held_out, *train, low, high])
    paths = {
        "band": frame.band(span, [low] * 2, [high] * 2),
        "pooled": frame.line(span, [found.metric.score] * 2),
        "held_out": frame.marks(numbers, held_out, SHAPES[0]),
        "train": frame.marks(numbers, train, SHAPES[0]),
    }
    return Chart(size, frame, paths)


def curve_chart(view: View, found: LearningCurve) -> Chart:
    rows, train, held_out, error = np.array([(p.rows, p.train, p.held_out, p.held_out_se) for p in found.points]).T
    low, high = (held_out - error).clip(min=0), (held_out + error).clip(max=None if view.task.regression else 1)
    size, frame = _framed(view, "curve", NumberAxis(0, rows[-1], title="training rows", whole=True), [train, low, high])
    paths = {"band": frame.band(rows, low, high), "held_out": frame.line(rows, held_out)}
    return Chart(
        size, frame, paths | {"train": frame.line(rows, train), "dots": frame.marks(rows, held_out, SHAPES[0])}
    )


def samples(view: View, plan: InstabilityPlan) -> Samples:
    found = instability(view.model, plan, view.job)
    trees = [Sample(tree.leaves, tree.validation, sketch_nodes(view.task, tree.top)) for tree in found.trees]
    return Samples([(root.attribute, root.samples) for root in found.roots], trees)


def sample_sketches(view: View, found: Samples) -> list[Sketch]:
    size = view.size("sample", SAMPLE)
    return [sketch(tree.top, size) for tree in found.trees]


def _framed(view: View, name: str, across: NumberAxis, scores: ArrayLike) -> tuple[Size, Frame]:
    (low, high), regression, size = extent(scores, pad=0.08), view.task.regression, view.size(name, CHART)
    up = NumberAxis(
        max(low, 0), high if regression else min(high, 1), title=view.task.target.measure, percent=not regression
    )
    return size, Frame.fit(size, across, up)
