"""The Trials view: the ways of pruning that cross-validation tried."""

from typing import NamedTuple

import numpy as np

from app.drawing.charts import Frame, Note, extent
from app.drawing.ticks import NumberAxis, log_axis
from app.explanations.choices import LABELS
from app.explanations.metrics import METRICS
from app.runs.view import View
from app.web.figures import plural, short
from app.web.sizes import Size
from engine import Trial, Tuning, tuning

USUAL = Size(369, 183)


class Tried(NamedTuple):
    text: str
    leaves: int
    score: str
    auc: str  # if it decides
    is_close: bool


class Trials(NamedTuple):
    found: Tuning
    tried: list[Tried]  # the chosen one first, then the others that are close to the best, then the rest
    best: Tried
    close: int
    standard_error: str  # of the best
    title: str  # of the metric
    size: Size
    frame: Frame
    dots: str
    chosen: list[Note]


class Outcome(NamedTuple):
    chosen: int  # leaves
    grown: int


def outcome(view: View) -> Outcome | None:
    """For the banner, once all its cuts are made."""
    if (found := tuning(view.task, view.tree.tree, view.job)) is None:
        return None
    return Outcome(int(found.standings.leaves[found.chosen]), view.tree.leaves_grown)


def sole_answer(view: View) -> str | None:
    """The one of two classes that is the majority at every leaf of Auto's finished tree, if there is such a class."""
    task, model = view.task, view.model
    applies = view.method == "auto" and model.kind == "tree" and len(task.classes) == 2 and task.rule.is_majority
    if not (applies and view.can_change) or model.is_edited or view.tree.leaves_grown == 1:
        return None
    tree = view.tree.tree
    answers = np.unique(tree.nodes["prediction"][tree.leaves()])
    return task.classes[int(answers[0])] if len(answers) == 1 and model.is_done(view.job) else None


def content(view: View) -> Trials | None:
    """None until the tree is grown, or if there are too few rows."""
    task, size = view.task, view.size("auto", USUAL)
    if view.tree.is_growing or (found := tuning(task, view.tree.tree, view.job)) is None:
        return None
    metric, leaves, scores, spread, auc, _ = standings = found.standings
    words, logs, is_close = METRICS[metric], np.log(leaves), standings.is_close
    tried = [
        Tried(
            _text(trial),
            int(leaves[at]),
            words.text(scores[at]),
            "" if auc is None else METRICS["auc"].text(auc[at]),
            bool(is_close[at]),
        )
        for at, trial in enumerate(found.trials)
    ]
    is_weighted = metric == "accuracy" and task.settings.class_weight and task.costs is None
    title = "Weighted accuracy" if is_weighted else words.title
    low, high = extent(scores, pad=0.1)
    low = low if metric == "cost" else max(low, 0)
    frame = Frame.fit(
        size, log_axis(*extent(logs), "leaves"), NumberAxis(low, high, title=title, percent="accuracy" in metric)
    )
    return Trials(
        found,
        [tried[at] for at in standings.ranking],
        tried[standings.best],
        int(is_close.sum()),
        words.text(spread[standings.best]),
        title,
        size,
        frame,
        frame.marks(logs, scores, "h0"),
        frame.notes([(frame.x(logs[found.chosen]), frame.y(scores[found.chosen]), "Chosen")]),
    )


def _text(trial: Trial) -> str:
    setting, value, smoothing = trial
    if setting != "max_leaves":
        return f"{LABELS[setting]} {short(value)}"
    return f"Up to {plural(value, 'leaf', 'leaves')}" + f", m = {short(smoothing)}" * bool(smoothing)
