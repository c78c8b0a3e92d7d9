"""The timeline: the scores over a tree's steps, or over an ensemble's rounds. Dragging along it revisits one."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from app.drawing.charts import BASELINE, LINE, Frame, Label, Rect, polyline
from app.drawing.ticks import LabelAxis, NumberAxis, label_width
from app.explanations.metrics import METRICS, Wording
from app.explanations.scores import ROWS_NAMES, scored_rows
from app.runs.algorithms import ENSEMBLES
from app.runs.view import View
from app.web.jobs import SMALL_CELLS
from app.web.sizes import Size
from engine import Ensemble, Floats, MetricName, Part, Rows, TooLarge, TreeModel

USUAL, USUAL_FOR_ROUNDS = Size(842, 62), Size(842, 70)
POINT_GAP = 6  # pixels, when there are more steps than that
LEAST_STEPS = 4
LEAST_RANGE = 0.1  # of a share, so that a row or two does not look like a gulf
PRUNING_ROOM = 1.35  # the chart is at least this many times as wide as its growth
LABEL_GAP = 10
SINGLE_TREE = "single tree {}"  # among a run's stored results
FEWEST_SAMPLES, MOST_SAMPLES = 8, 64  # steps at which a tree is scored afresh, for a metric that its log cannot give
SAMPLED_ROWS, ROWS_PER_NODE = 2_000_000, 4  # the work of all those together, and of a node in terms of rows

Scores = dict[Rows, Floats]


class Curve(NamedTuple):
    rows: Rows
    d: str
    y: float | None  # of the model on view
    label: Label


class Best(NamedTuple):
    rounds: int
    x: float
    y: float
    judged_on: str


@dataclass(frozen=True)
class Timeline:
    metric: MetricName
    other: MetricName | None  # that it can be switched to
    size: Size
    frame: Frame
    curves: list[Curve]
    at: int  # the step on view, or the round
    last: int
    now: float
    pruning: Rect | None
    pruning_label: Label | None
    bends: list[tuple[int, float]]  # steps and their places, between which the steps are evenly spread
    single: Curve | None  # the level of one tree, for an ensemble
    unit: str = "step"
    best: Best | None = None
    lacks_single: bool = False  # as yet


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

    def sampled(self, most: int) -> list[int]:
        """Fewer, and mostly the same ones as steps are added. They crowd at the start, where the score moves most."""
        grown, last = self
        stride, per_cut = 1 << (grown // most).bit_length(), 1 << (2 * (last - grown) // most).bit_length()
        early = [1 << power for power in range(stride.bit_length() - 1)]
        return sorted({*early, *range(0, grown, stride), *range(grown, last, per_cut), last})


def timeline_view(view: View) -> Timeline:
    """The curves are always the run's. A previewed tree is no step of it, so its dots lie off them."""
    model, offered = view.run.model, _offered(view)
    metric = offered[-1] if view.query.get("timeline") == offered[-1] else offered[0]
    if isinstance(model, Ensemble):
        return _over_rounds(view, model, metric)
    parts = [part for part in scored_rows(model) if part != "out_of_bag"]
    steps = Steps(model.last_grown, model.step)
    scores: Scores = {part: _over_steps(view, model.member(), steps, part, metric) for part in parts}
    previewed = [] if view.path_tree is None else [view.model.measure(part, metric) for part in parts]
    return _drawn(view, metric, view.size("timeline", USUAL), steps, view.run_step, scores, previewed)


def _offered(view: View) -> list[MetricName]:
    """The run's own metric, unless it is undefined, and then accuracy or RMSE."""
    task = view.task
    if task.metric == task.usual_metric or math.isnan(view.run.model.measure(task.judged_on)):
        return [task.usual_metric]
    return [task.metric, task.usual_metric]


def _over_steps(view: View, model: TreeModel, steps: Steps, part: Part, metric: MetricName) -> Floats:
    """After each step. Unless it is accuracy or RMSE, it is exact at some, and a straight line between them."""
    task = view.task
    if metric == task.usual_metric:
        return model.scores(part)
    work = (len(task.table) + ROWS_PER_NODE * len(model.live)) * max(math.isqrt(len(task.classes)), 1)
    some = sorted({view.run_step, *steps.sampled(min(max(SAMPLED_ROWS // work, FEWEST_SAMPLES), MOST_SAMPLES))})
    scores = [model.measure(part, metric, step) for step in view.job.through(some, "Scoring the steps")]
    return np.interp(np.arange(steps.last + 1), some, scores)


def store_single_tree(view: View) -> None:
    """Its score is kept with the run, where every server process finds it."""
    for metric in _offered(view):
        if view.ensemble and _single_tree(view, view.ensemble, metric) is None:
            score = _grown_single_tree(view, view.ensemble, metric)
            view.app.store.results.set_study(view.run.row, SINGLE_TREE.format(metric), repr(score).encode())


def _single_tree(view: View, ensemble: Ensemble, metric: MetricName) -> float | None:
    """The score to beat. On a large table, no click waits for that tree: it is None until it has been stored."""
    if view.task.cells < SMALL_CELLS:
        return _grown_single_tree(view, ensemble, metric)
    stored = view.app.store.results.latest_study(view.run.row.id, [SINGLE_TREE.format(metric)])
    return float(stored[1]) if stored else None


def _grown_single_tree(view: View, ensemble: Ensemble, metric: MetricName) -> float:
    with suppress(TooLarge):
        return ensemble.single_tree(view.job, metric)[view.task.judged_on]
    return math.nan


def _over_rounds(view: View, ensemble: Ensemble, metric: MetricName) -> Timeline:
    """A tree that is growing has no say yet, so the score stays that of the round before it."""
    scores, last = {rows: ensemble.curve(rows, metric) for rows in scored_rows(ensemble)}, ensemble.rounds
    at, single = ensemble.rounds_at(view.run_step), _single_tree(view, ensemble, metric)
    shown = [float(values[at]) for values in scores.values()]
    if last > 1:  # the leap from no tree to one would flatten all the rest
        scores = {rows: np.append(np.nan, values[1:]) for rows, values in scores.items()}
    size = view.size("timeline", USUAL_FOR_ROUNDS)
    timeline = _drawn(view, metric, size, Steps(last, last), at, scores, shown, np.nan if single is None else single)
    best, frame = ensemble.best_round, timeline.frame
    place = frame.x(best), frame.y(scores[ensemble.judged_on][best]) if best else 0
    return replace(
        timeline,
        unit=ENSEMBLES[str(view.task.settings.ensemble)].unit,
        best=Best(best, *place, ROWS_NAMES[ensemble.judged_on]) if last > 1 else None,
        lacks_single=single is None,
    )


def _drawn(
    view: View,
    metric: MetricName,
    size: Size,
    steps: Steps,
    at: int,
    scores: Scores,
    shown: list[float],
    single: float = np.nan,
) -> Timeline:
    """`shown` are the scores of the model on view, if they are not the curves' own. NaN is left out."""
    task, shown = view.task, shown or [float(values[at]) for values in scores.values()]
    words = METRICS[metric]
    low, high = _range(np.concatenate([*scores.values(), shown, [single]]), words)
    rival = "full tree" if view.ensemble and view.ensemble.method.is_boosting else "one tree"
    names = [ROWS_NAMES[rows] for rows in scores] + [rival] * (not math.isnan(single))
    texts = [f"{name} {words.text(score)}" for name, score in zip(names, [*shown, single], strict=False)]
    # Room for the widest score too, or the plot would shift under a drag.
    ends_of_axis = [f"{max(names, key=label_width)} {words.text(end / 1.001)}" for end in (high, min(low, 0))]
    widest = max(map(label_width, [*texts, *ends_of_axis]))
    across = LabelAxis(0, max(steps.end, LEAST_STEPS))
    frame = Frame.fit(size, across, NumberAxis(low, high, percent=words.is_percent), right=int(widest) + LABEL_GAP)

    x, y, some = frame.x, frame.y, steps.some(size.width / POINT_GAP)
    xs, ends = x.all([steps.place(step) for step in some]), [values[-1] for values in scores.values()]
    heights = _apart([y(low if math.isnan(end) else end) for end in [*ends, single][: len(names)]], y.end, y.start)
    labels = [Label(x.end + LABEL_GAP, height + BASELINE, text) for height, text in zip(heights, texts, strict=True)]
    curves = [
        Curve(rows, polyline(xs, y.all(values[some])), None if math.isnan(score) else y(score), label)
        for (rows, values), score, label in zip(scores.items(), shown, labels, strict=False)
    ]
    level = None if math.isnan(single) else Curve(task.judged_on, f"M{x.start} {y(single)}H{x.end}", None, labels[-1])
    start, end = x(steps.grown), x(steps.end)
    pruning = Rect(start, 0, round(end - start, 1), size.height) if steps.last > steps.grown else None
    middle = steps.grown + steps.last
    cuts = [y((values[middle // 2] + values[(middle + 1) // 2]) / 2) for values in scores.values()]
    label = _pruning_label(pruning, [cut for cut in cuts if not math.isnan(cut)]) if pruning else None
    bends = [(0, x.start), (steps.grown, start), (steps.last, end)]
    other = next((each for each in _offered(view) if each != metric), None)
    return Timeline(
        metric, other, size, frame, curves, at, steps.last, x(steps.place(at)), pruning, label, bends, level
    )


def _range(scores: Floats, words: Wording) -> tuple[float, float]:
    low, high = float(np.fmin.reduce(scores)), float(np.fmax.reduce(scores))
    room = 0.04 * (high - low)
    room = max(room, (LEAST_RANGE - (high - low)) / 2) if words.is_share else room or 0.1 * abs(high) or 1
    return max(low - room, words.limits[0]), min(high + room, words.limits[1])


def _pruning_label(area: Rect, heights: list[float]) -> Label | None:
    """In the widest gap that the curves leave, halfway along."""
    above, below = max(pairwise([0, *sorted(heights), area.height]), key=lambda gap: gap[1] - gap[0])
    label = Label(round(area.x + area.width / 2), round((above + below) / 2) + BASELINE - 1, "pruning")
    return label if label_width(label.text) <= area.width else None


def _apart(heights: list[float], top: float, bottom: float) -> list[float]:
    """Labels that would overlap make room for each other. Less a line for each above it, none may then be higher."""
    order = sorted(range(len(heights)), key=heights.__getitem__)
    own = [heights[label] - place * LINE for place, label in enumerate(order)]
    lowest, placed = bottom - (len(order) - 1) * LINE, list(heights)
    for place, label in enumerate(order):
        height = (max(own[: place + 1]) + min(own[place:])) / 2
        placed[label] = round(max(min(height, lowest), top) + place * LINE, 1)
    return placed
