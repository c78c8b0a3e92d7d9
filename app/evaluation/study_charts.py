"""Cross-validation, the learning curve and bootstrap trees, drawn at the size of their frames."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from app.drawing.charts import Frame, extent
from app.drawing.palette import SHAPES
from app.drawing.sketch import Sketch, SketchNode, sketch, sketch_nodes
from app.drawing.ticks import NumberAxis
from app.explanations.metrics import METRICS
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
    held_out, train = np.array([(fold.judged, fold.train_judged) for fold in found.folds], float).T
    numbers, span = np.arange(1, len(held_out) + 1), (0.5, len(held_out) + 0.5)
    pooled = np.array([found.metric.judged.value] * 2, float)  # NaN if it is undefined, and then not drawn
    low, high = found.metric.judged.interval or pooled
    size, frame = _framed(view, "folds", NumberAxis(*span, title="fold", whole=True), [*held_out, *train, low, high])
    paths = {
        "band": frame.band(span, [low] * 2, [high] * 2),
        "pooled": frame.line(span, pooled),
        "held_out": frame.marks(numbers, held_out, SHAPES[0]),
        "train": frame.marks(numbers, train, SHAPES[0]),
    }
    return Chart(size, frame, paths)


def curve_chart(view: View, found: LearningCurve) -> Chart:
    points = [(point.rows, point.train_judged, point.judged, point.judged_se) for point in found.points]
    rows, train, held_out, error = np.array(points, float).T
    low, high = np.clip((held_out - error, held_out + error), *METRICS[view.task.metric].limits)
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
    (low, high), words, size = extent(scores, pad=0.08), METRICS[view.task.metric], view.size(name, CHART)
    up = NumberAxis(max(low, words.limits[0]), min(high, words.limits[1]), title=words.name, percent=words.is_percent)
    return size, Frame.fit(size, across, up)
