"""The Rows tab."""

from collections import defaultdict
from dataclasses import dataclass

from app.evaluation.parts import is_large, part_chosen
from app.explanations.conditions import condition_text
from app.runs.rows import RowQuery, Rows, rows_at
from app.runs.view import View

PAGE_ROWS, LARGE_PAGE_ROWS = 25, 100
MOST_COLUMNS = 40
MOST_CONDITIONS = 4  # on one column: the last ones, which are the narrowest


@dataclass(frozen=True)
class RowsView:
    found: Rows
    query: RowQuery
    columns: list[tuple[int, str]]  # position among the cells, and the path's conditions on it
    unshown: int  # columns
    fractional: bool
    earlier: str | None
    later: str | None


def content(view: View) -> RowsView:
    task, limit = view.task, LARGE_PAGE_ROWS if is_large(view, "rows") else PAGE_ROWS
    actual, predicted = _cell(view)
    query = RowQuery(
        part=part_chosen(view, "rows_part", "train"),
        node=view.node if actual is None else 0,
        wrong=bool(view.query.get("rows_wrong")),
        actual=actual,
        predicted=predicted,
        offset=view.query.number("node_offset") or 0,
        limit=limit,
    )
    found = rows_at(view.model, query)
    if not found.rows and found.offset:  # a page left over from a wider choice of rows
        found = rows_at(view.model, query.model_copy(update={"offset": 0}))

    tests = defaultdict(list)
    for step in found.path:
        tests[task.attribute(step.attribute)].append(step.test)
    order = [*tests, *(at for at in range(len(task.attributes)) if at not in tests)]
    columns = [
        (at, " and ".join(condition_text(task, at, test, 3) for test in tests[at][-MOST_CONDITIONS:]))
        for at in order[:MOST_COLUMNS]
    ]
    return RowsView(
        found=found,
        query=query,
        columns=columns,
        unshown=len(order) - len(columns),
        fractional=found.weight != found.total,
        earlier=view.link(node_offset=max(found.offset - limit, 0) or None) if found.offset else None,
        later=view.link(node_offset=found.offset + limit) if found.offset + limit < found.total else None,
    )


def _cell(view: View) -> tuple[str | None, str | None]:
    """The actual and predicted class of the confusion matrix's cell that led here, if one did."""
    labels = {str(number): label for number, label in enumerate(view.task.classes)}
    actual, _, predicted = view.query.get("node_cell").partition(".")
    return (labels[actual], labels[predicted]) if {actual, predicted} <= labels.keys() else (None, None)
