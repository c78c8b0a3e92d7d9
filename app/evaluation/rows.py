"""The Rows view."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.evaluation.parts import part_chosen
from app.explanations.conditions import condition_text
from app.explanations.names import two_lines
from app.explanations.scores import actual_text
from app.runs.paging import ListPage, row_link
from app.runs.rows import Row, RowQuery, described, filtered
from app.runs.selection import Selection
from app.runs.view import View
from app.web.sizes import Size
from engine import Part

USUAL_SIZE = Size(369, 457)
LEAST_ROWS, MOST_ROWS = 25, 100  # on a page, which otherwise has as many as fit
ROW_HEIGHT = 25
MOST_COLUMNS = 40
MOST_LETTERS = 60  # of a cell
MOST_LABELS = 3


class Line(NamedTuple):
    at: int  # in its part
    row: Row
    target: str
    cells: list[str | None]


@dataclass(frozen=True)
class RowsView:
    size: Size
    selected: Selection
    query: RowQuery
    page: ListPage
    weight: float | None  # of all the rows, if some are here only in part
    target: str  # its heading
    columns: list[tuple[str, str]]  # with the condition on each, for those that come first
    tested: int  # columns that have one
    unshown: int  # columns
    lines: list[Line]
    chosen: int | None  # the selected row's place in its part
    outsider: Line | None  # the selected row, if the list lacks it
    link: str  # to a row, without its place


def content(view: View) -> RowsView:
    task, selected, size = view.tree.task, Selection(view), view.size("rows", USUAL_SIZE)
    actual, predicted = _cell(view)
    part, wrong = part_chosen(view, "rows_part", "train"), bool(view.query.get("rows_wrong"))
    query = RowQuery(part=part, wrong=wrong, actual=actual, predicted=predicted)
    rows, weights = filtered(view.tree, query, *selected.rows(part))

    row = selected.row
    places = np.flatnonzero(rows == row.index).tolist() if row and row.part == part else []
    fitting = min(max(size.height // ROW_HEIGHT - 1, LEAST_ROWS), MOST_ROWS)
    page = ListPage(view, "rows", fitting, len(rows), places[0] if places else None)
    shown, shares = rows[page.start : page.end], weights[page.start : page.end]

    tests = {clause.attribute: clause.condition for clause in selected.clauses}
    node = view.tree.node(selected.node)
    # Those on the path, then the one that splits the node. The root shows the table as it is.
    own = [node.column] if node.id and node.is_split and node.column is not None else []
    order = list(dict.fromkeys([*tests, *own, *range(len(task.attributes))]))[:MOST_COLUMNS]

    def line(at: int, found: Row, part: Part = part) -> Line:
        cells = [found.cells[column] for column in (-1, *order)]
        target, *others = [
            cell if not cell or len(cell) <= MOST_LETTERS else f"{cell[:MOST_LETTERS]}…" for cell in cells
        ]
        if task.regression:
            target = actual_text(task, task.parts[part].target.item(at))
        return Line(at, found, target or "", others)

    outsider = None
    if row and not places:
        outsider = line(row.index, described(view.tree, row.part, np.array([row.index]), np.zeros(1))[0], row.part)
    return RowsView(
        size=size,
        selected=selected,
        query=query,
        page=page,
        weight=weight if (weight := float(weights.sum())) != len(rows) else None,
        target=two_lines(task.target.name),
        columns=[
            (
                two_lines(task.attributes[at].name),
                condition_text(task, at, tests[at], MOST_LABELS) if at in tests else "",
            )
            for at in order
        ],
        tested=min(len(tests), len(order)),
        unshown=len(task.attributes) - len(order),
        lines=list(map(line, shown.tolist(), described(view.tree, part, shown, shares))),
        chosen=row.index if row and places else None,
        outsider=outsider,
        link=f"{row_link(view, **page.kept)}{part}.",
    )


def _cell(view: View) -> tuple[str | None, str | None]:
    """The actual and predicted class of the confusion matrix's cell that led here, if one did."""
    if not (cell := view.query.get("node_cell")):
        return None, None
    labels = {str(number): label for number, label in enumerate(view.tree.task.classes)}
    actual, _, predicted = cell.partition(".")
    return (labels[actual], labels[predicted]) if {actual, predicted} <= labels.keys() else (None, None)
