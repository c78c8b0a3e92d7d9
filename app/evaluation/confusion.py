"""The Confusion view, and Fit, its counterpart for a numeric target."""

import math
from dataclasses import dataclass

import numpy as np

from app.drawing.charts import Frame, extent
from app.drawing.ticks import axis_of
from app.evaluation.parts import part_chosen
from app.evaluation.rows import WHOLE
from app.runs.selection import Selection
from app.runs.view import View
from app.web.sizes import Size
from engine import (
    MOST_POINTS,
    ClassScore,
    Confusion,
    Mistake,
    Part,
    Residuals,
    confusion,
    predicted_at,
    residuals,
    sample,
)

USUAL = Size(369, 397)
MOST_CLASSES = 24
FEW_CLASSES = 4  # whose names fit over their columns
LEVELS = 4  # of shading


@dataclass(frozen=True)
class Cell:
    n: float
    level: int  # by its share of the actual class
    link: str | None  # to its rows
    meaning: str


@dataclass(frozen=True)
class Line:
    name: str
    label: int | None  # None for the lumped classes, as is `score`
    score: ClassScore | None
    cells: list[Cell]


@dataclass(frozen=True)
class ConfusionView:
    found: Confusion
    lines: list[Line]
    many: bool
    mistakes: list[tuple[Mistake, str | None]]
    listed: str  # the link of the cell whose rows are on view


@dataclass(frozen=True)
class FitView:
    found: Residuals
    size: Size
    frame: Frame
    diagonal: str
    points: str  # of the selected node's rows
    faint: str  # of the others
    ring: str  # round the selected row
    selected: Selection
    worst: str  # a link to the rows with the largest errors


def matrix_view(view: View) -> ConfusionView:
    found = confusion(view.model, part_chosen(view, "judged", view.task.judged_on), MOST_CLASSES)
    numbers: dict[str | None, int] = {label: number for number, label in enumerate(view.task.classes)}
    names = ["other classes" if label is None else label for label in found.labels]
    to_cell = view.link_to("node_cell", **_to_rows(view, found.part), rows_wrong=None)

    def link(actual: str | None, predicted: str | None) -> str | None:
        return None if actual is None or predicted is None else f"{to_cell}{numbers[actual]}.{numbers[predicted]}"

    lines = []
    for actual, name, counts in zip(found.labels, names, found.matrix, strict=True):
        cells = [
            Cell(n, math.ceil(n / sum(counts) * LEVELS), link(actual, predicted), f"{name}, predicted as {other}")
            if n
            else Cell(0, 0, None, "")
            for predicted, other, n in zip(found.labels, names, counts, strict=True)
        ]
        lines.append(Line(name, numbers.get(actual), None if actual is None else found.classes[numbers[actual]], cells))
    mistakes = [(mistake, link(mistake.actual, mistake.predicted)) for mistake in found.mistakes]
    is_listed = view.query.shows("rows") and view.query.get("rows_part") == found.part
    listed = to_cell + view.query.get("node_cell") if is_listed else ""
    return ConfusionView(found, lines, len(lines) > FEW_CLASSES, mistakes, listed)


def fit_view(view: View) -> FitView:
    found = residuals(view.model, part_chosen(view, "judged", view.task.judged_on), MOST_POINTS)
    size, target, span = view.size("fit", USUAL), view.task.target, extent(found.actual, found.predicted)
    frame = Frame.fit(size, *(axis_of(target, *span, f"{word} {target.name}") for word in ("actual", "predicted")))
    worst = view.link(**_to_rows(view, found.part), rows_wrong=1)
    selected, (actual, predicted) = Selection(view), np.array([found.actual, found.predicted])
    lit = np.zeros(len(actual), bool)
    lit[selected.rows(found.part, sample(found.n, MOST_POINTS))[0]] = True
    points, faint = (frame.marks(actual[some], predicted[some], "h0") for some in (lit, ~lit))
    ring = ""
    if (row := selected.row) and row.part == found.part:
        at = np.array([row.index])
        ring = frame.marks(view.task.parts[row.part].target[at], predicted_at(view.model, row.part, at), "h0")
    return FitView(found, size, frame, frame.line(span, span), points, faint, ring, selected, worst)


def _to_rows(view: View, part: Part) -> dict[str, object]:
    """The changes to the query that list a part's rows. If Rows is beside the tree, the inspector keeps its view."""
    tab = view.query.get("tab") if "rows" in view.query.beside else "rows"
    whole = {WHOLE: 1} if view.ensemble else {}
    return {"tab": tab, "rows_part": part, "node": 0, "node_test": view.query.get("node_test"), **whole}
