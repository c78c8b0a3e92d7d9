"""The Confusion tab, and its counterpart for a numeric target."""

from dataclasses import dataclass

import numpy as np

from app.drawing.charts import Frame, extent
from app.drawing.regions import small_marks
from app.evaluation.parts import chart_size, part_chosen
from app.runs.view import View
from engine import MOST_POINTS, ClassScore, Confusion, Mistake, Part, Residuals, confusion, residuals

MOST_CLASSES = 24
FEW_CLASSES = 4  # whose names fit over their columns
LEVELS = 4  # of shading


@dataclass(frozen=True)
class Cell:
    n: int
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


@dataclass(frozen=True)
class FitView:
    found: Residuals
    frame: Frame
    diagonal: str
    points: str


def matrix_view(view: View) -> ConfusionView:
    found = confusion(view.model, part_chosen(view, "judged", view.task.judged_on), MOST_CLASSES)
    numbers: dict[str | None, int] = {label: number for number, label in enumerate(view.task.classes)}
    names = ["other classes" if label is None else label for label in found.labels]

    def link(actual: str | None, predicted: str | None) -> str | None:
        return _rows_link(view, found.part, numbers.get(actual), numbers.get(predicted))

    lines = []
    for actual, name, counts in zip(found.labels, names, found.matrix, strict=True):
        cells = [
            Cell(n, -(-LEVELS * n // sum(counts)), link(actual, predicted), f"{name}, predicted as {other}")
            if n
            else Cell(0, 0, None, "")
            for predicted, other, n in zip(found.labels, names, counts, strict=True)
        ]
        lines.append(Line(name, numbers.get(actual), None if actual is None else found.classes[numbers[actual]], cells))
    mistakes = [(mistake, link(mistake.actual, mistake.predicted)) for mistake in found.mistakes]
    return ConfusionView(found, lines, len(lines) > FEW_CLASSES, mistakes)


def fit_view(view: View) -> FitView:
    found = residuals(view.model, part_chosen(view, "judged", view.task.judged_on), MOST_POINTS)
    span = extent(found.actual, found.predicted)
    frame = Frame.of(span, span, *chart_size(view, "fit"), left=60, bottom=34, top=3)
    return FitView(
        found, frame, frame.line(span, span), small_marks(frame, np.array(found.actual), np.array(found.predicted))
    )


def _rows_link(view: View, part: Part, actual: int | None, predicted: int | None) -> str | None:
    if actual is None or predicted is None:
        return None
    cell = f"{actual}.{predicted}"
    return view.link(tab="rows", rows_part=part, rows_wrong=None, node_cell=cell, node_offset=None)
