"""Cross-validation, the learning curve, bootstrap trees and the forest, made ready to draw."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from app.drawing.charts import Frame, Range, Tick, extent
from app.drawing.palette import SHAPES
from app.drawing.sketch import Sketch, sketch
from app.runs.view import View
from app.web.figures import percent
from engine import (
    CrossValidation,
    CurvePlan,
    FoldPlan,
    Forest,
    ForestPlan,
    Input,
    Instability,
    InstabilityPlan,
    LearningCurve,
    cross_validation,
    forest,
    instability,
    learning_curve,
)

Plan = TypeVar("Plan", bound=Input)
Found = TypeVar("Found")

SKETCH_WIDTH = 330


@dataclass(frozen=True)
class Charted(Generic[Found]):
    found: Found
    frame: Frame
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    paths: dict[str, str]


def asked(view: View, kind: type[Plan], prefix: str = "_", **more: object) -> Plan:
    """From the form's fields. A blank one has its default."""
    given = {name: text for name in kind.model_fields if (text := view.request.query_params.get(prefix + name))}
    return kind.checked(given | more, lambda name: name.replace("_", " ").capitalize())


def folds_chart(view: View, plan: FoldPlan) -> Charted[CrossValidation]:
    found = cross_validation(view.model, plan, view.job)
    held_out, train = [fold.score for fold in found.folds], [fold.train_score for fold in found.folds]
    numbers, span = np.arange(1, len(held_out) + 1), (0.5, len(held_out) + 0.5)
    chart = _chart(view, found, span, [*held_out, *train, *found.metric.interval])
    frame, dot = chart.frame, SHAPES[0]
    chart.paths.update(
        band=frame.band(span, [found.metric.interval[0]] * 2, [found.metric.interval[1]] * 2),
        pooled=frame.line(span, [found.metric.score] * 2),
        held_out=frame.marks(numbers, held_out, dot),
        train=frame.marks(numbers, train, dot),
    )
    return chart


def curve_chart(view: View, plan: CurvePlan) -> Charted[LearningCurve]:
    found = learning_curve(view.model, plan, view.job)
    rows, train, held_out, error = np.array([(p.rows, p.train, p.held_out, p.held_out_se) for p in found.points]).T
    low, high = (held_out - error).clip(min=0), held_out + error
    chart = _chart(view, found, (0, rows[-1]), [train, low, high])
    frame = chart.frame
    chart.paths.update(
        band=frame.band(rows, low, high), held_out=frame.line(rows, held_out), train=frame.line(rows, train)
    )
    return chart


def bootstrap_sketches(view: View, plan: InstabilityPlan) -> tuple[Instability, list[Sketch]]:
    found = instability(view.model, plan, view.job)
    return found, [sketch(view.task, tree.top, SKETCH_WIDTH) for tree in found.trees]


def forest_chart(view: View, plan: ForestPlan) -> Charted[Forest]:
    found = forest(view.model, plan, view.job)
    trees, out_of_bag, validation = np.array([(p.trees, p.out_of_bag, p.validation) for p in found.curve], float).T
    single = np.full(2, found.single_tree.score if found.single_tree else np.nan)
    chart = _chart(view, found, (0, trees[-1]), [*out_of_bag, *validation, *single])
    frame = chart.frame
    chart.paths.update(
        out_of_bag=frame.line(trees, out_of_bag),
        validation=frame.line(trees, validation),
        single=frame.line((0, trees[-1]), single),
    )
    return chart


def _chart(view: View, found: Found, across: Range, scores: ArrayLike) -> Charted[Found]:
    (low, high), regression = extent(scores, pad=0.08), view.task.regression
    frame = Frame.of(across, (max(low, 0), high if regression else min(high, 1)), 560, 300, left=62, bottom=40)
    places = 0 if high - low > 0.05 else 1 if high - low > 0.005 else 2
    y_ticks = frame.y.ticks(5, None if regression else lambda share: percent(share, places))
    return Charted(found, frame, frame.x.ticks(10 if across[1] < 1000 else 6, whole=True), y_ticks, {})
