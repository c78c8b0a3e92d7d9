"""The Rows view."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.evaluation.parts import part_chosen
from app.explanations.conditions import condition_text
from app.explanations.names import two_lines
from app.explanations.nodes import settled
from app.explanations.scores import actual_text, model_name
from app.runs.paging import ListPage, row_link
from app.runs.rows import Row, RowQuery, counted, described, filtered, in_sample
from app.runs.selection import Selection
from app.runs.view import View
from app.web.figures import amount, short
from app.web.sizes import Size
from engine import Floats, MemberSample, Part, member_sample

USUAL_SIZE = Size(369, 457)
LEAST_ROWS, MOST_ROWS = 25, 100  # on a page, which otherwise has as many as fit
ROW_HEIGHT = 25
MOST_COLUMNS = 40
MOST_LETTERS = 60  # of a cell
MOST_LABELS = 3
WHOLE = "rows_whole"  # lists an ensemble's rows and answers, in place of those of the tree on view


class Line(NamedTuple):
    at: int  # in its part
    row: Row
    target: str
    figures: list[str]
    cells: list[str | None]


class Weights(NamedTuple):
    heading: str
    meaning: str
    total: str


class Source(NamedTuple):
    """Whose rows and answers are listed in an ensemble, and the way to the other's."""

    said: str
    other: str
    link: str


@dataclass(frozen=True)
class RowsView:
    size: Size
    selected: Selection
    query: RowQuery
    page: ListPage
    source: Source | None
    judge: str  # what the predictions are of
    marks_errors: bool
    weights: Weights | None  # unless every row counts once
    target: str  # its heading
    figures: list[str]  # the headings of the numbers after it
    columns: list[tuple[str, str]]  # with the condition on each, for those that come first
    tested: int  # columns that have one
    unshown: int  # columns
    lines: list[Line]
    chosen: int | None  # the selected row's place in its part
    outsider: Line | None  # the selected row, if the list lacks it
    link: str  # to a row, without its place


def content(view: View) -> RowsView:
    task, selected, size = view.task, Selection(view), view.size("rows", USUAL_SIZE)
    actual, predicted = _cell(view)
    part, wrong = part_chosen(view, "rows_part", "train"), bool(view.query.get("rows_wrong"))
    query = RowQuery(part=part, wrong=wrong, actual=actual, predicted=predicted)
    is_of_tree = _is_of_tree(view, query)
    judge, (rows, weights) = view.tree if is_of_tree else view.model, selected.rows(part)
    sample = member_sample(view.ensemble, view.member) if view.ensemble and is_of_tree and part == "train" else None
    rows, weights = in_sample(sample, rows, weights) if sample else counted(task, part, rows, weights)
    rows, weights = filtered(judge, query, rows, weights)
    residuals = _residuals(view, sample)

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
        figures = [short(settled(judge.task, each.item(at))) if part == "train" else "" for each in residuals.values()]
        if task.regression and not residuals:
            figures = [short(float(found.prediction))]
        return Line(at, found, target or "", figures, others)

    outsider = None
    if row and not places:
        found = described(view.model if residuals else judge, row.part, np.array([row.index]), np.zeros(1))
        outsider = line(row.index, found[0], row.part)
    return RowsView(
        size=size,
        selected=selected,
        query=query,
        page=page,
        source=_source(view, is_of_tree, sample) if view.ensemble else None,
        judge=model_name(judge),
        marks_errors=not judge.task.regression,
        weights=_weights(sample, float(weights.sum()), len(rows), task.weight_name),
        target=two_lines(task.target.name),
        figures=list(residuals) or ["Predicted"] * task.regression,
        columns=[
            (
                two_lines(task.attributes[at].name),
                condition_text(task, at, tests[at], MOST_LABELS) if at in tests else "",
            )
            for at in order
        ],
        tested=min(len(tests), len(order)),
        unshown=len(task.attributes) - len(order),
        lines=list(map(line, shown.tolist(), described(judge, part, shown, shares))),
        chosen=row.index if row and places else None,
        outsider=outsider,
        link=f"{row_link(view, **page.kept)}{part}.",
    )


def _is_of_tree(view: View, query: RowQuery) -> bool:
    """A cell of the confusion matrix is the ensemble's. A tree on residuals has no mistakes or held-out rows."""
    is_plain = query.part == "train" and not query.wrong
    return not view.query.get(WHOLE) and query.actual is None and (is_plain or not view.tree.task.residuals_of)


def _residuals(view: View, sample: MemberSample | None) -> dict[str, Floats]:
    """By heading: what gradient boosting had made of each training row before the tree on view."""
    if not (view.ensemble and sample) or sample.predicted is None or sample.residuals is None:
        return {}
    classes, column = view.task.classes, view.ensemble.method.column_of(view.member)
    return {f"P({classes[column]})" if classes else "So far": sample.predicted, "Residual": sample.residuals}


def _weights(sample: MemberSample | None, total: float, rows: int, column: str | None) -> Weights | None:
    if sample and sample.weights is not None:
        return Weights("Weight", "Its weight for this tree. All the training rows’ add up to 1.", short(total, 3))
    if sample and sample.residuals is None:
        return Weights("Drawn", "How often it is in this tree’s sample.", amount(total))
    if column:
        return Weights(two_lines(column), "How many rows it stands for here.", amount(total))
    shared = "A row with a missing value is shared among the branches. This much of it arrives here."
    return Weights("Weight", shared, amount(total)) if total != rows else None


def _source(view: View, is_of_tree: bool, sample: MemberSample | None) -> Source:
    name = f"Tree {view.member + 1:,}"
    if not is_of_tree:
        plain = dict.fromkeys(("rows_part", "rows_wrong") if view.tree.task.residuals_of else ())
        link = view.link(**plain, **{WHOLE: None}, node_cell=None, node_rows_page=None)
        return Source("The whole ensemble’s answers", f"{name} alone", link)
    if sample is None:
        said = f"{name}’s own answers"
    elif sample.left_out:
        said = f"{name}’s sample; {amount(sample.left_out)} {'out of bag' if sample.residuals is None else 'not drawn'}"
    else:
        said = f"The rows as {name.lower()} gets them"
    return Source(said, "Whole ensemble", view.link(**{WHOLE: 1}, node_rows_page=None))


def _cell(view: View) -> tuple[str | None, str | None]:
    """The actual and predicted class of the confusion matrix's cell that led here, if one did."""
    if not (cell := view.query.get("node_cell")):
        return None, None
    labels = {str(number): label for number, label in enumerate(view.task.classes)}
    actual, _, predicted = cell.partition(".")
    return (labels[actual], labels[predicted]) if {actual, predicted} <= labels.keys() else (None, None)
