"""The Trials view: the ways of pruning that cross-validation tried."""

from typing import NamedTuple

import numpy as np

from app.drawing.charts import Frame, Note, extent
from app.drawing.ticks import NumberAxis, log_axis
from app.explanations.choices import LABELS
from app.explanations.scores import error_name, errors_of, score_text
from app.runs.view import View
from app.web.figures import short
from app.web.sizes import Size
from engine import tuning

USUAL = Size(369, 183)


class Tried(NamedTuple):
    text: str
    leaves: int
    error: str


class Trials(NamedTuple):
    tried: list[Tried]  # the chosen one first, then by error
    measure: str
    folds: int
    repeats: int
    first_confidence: float | None
    size: Size
    frame: Frame
    dots: str
    chosen: list[Note]
    tied: int  # for the least error
    smallest: int  # of those, with the fewest leaves


class Outcome(NamedTuple):
    chosen: int  # leaves
    grown: int


def outcome(view: View) -> Outcome | None:
    """For the banner, once all its cuts are made."""
    if (found := tuning(view.task, view.tree.tree, view.job)) is None:
        return None
    return Outcome(int(found.leaves[found.chosen]), view.tree.leaves_grown)


def content(view: View) -> Trials | None:
    """None until the tree is grown, or if there are too few rows."""
    task, size = view.task, view.size("auto", USUAL)
    if view.tree.is_growing or (found := tuning(task, view.tree.tree, view.job)) is None:
        return None
    errors, logs = errors_of(task, found.estimates.error), np.log(found.leaves)
    tried = [
        Tried(f"{LABELS[name]} {short(value)}", int(leaves), score_text(task, error))
        for (name, value), leaves, error in zip(found.trials, found.leaves, errors, strict=True)
    ]
    low, high = extent(errors, pad=0.1)
    up = NumberAxis(max(low, 0), high, title=error_name(task), percent=not task.regression)
    frame = Frame.fit(size, log_axis(*extent(logs), "leaves"), up)
    x, y = frame.x(logs[found.chosen]), frame.y(errors[found.chosen])
    tied = np.isclose(errors, errors[found.chosen], rtol=1e-12, atol=0)
    return Trials(
        [tried[at] for at in found.ranking],
        error_name(task),
        found.folds,
        found.repeats,
        found.first_confidence,
        size,
        frame,
        frame.marks(logs, errors, "h0"),
        frame.notes([(x, y, "Best")]),
        int(tied.sum()),
        int((found.leaves[tied] == found.leaves[found.chosen]).sum()),
    )
