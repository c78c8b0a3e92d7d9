"""The Rows tab."""

from collections import defaultdict
from dataclasses import dataclass

from app.pages.bench import Bench
from app.pages.views import is_large, part_chosen
from app.services.rows import RowQuery, Rows, rows_at
from app.wording.conditions import condition_text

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


def view(bench: Bench) -> RowsView:
    study, limit = bench.study, LARGE_PAGE_ROWS if is_large(bench, "rows") else PAGE_ROWS
    actual, predicted = _cell(bench)
    query = RowQuery(
        part=part_chosen(bench, "rows_part", "train"),
        node=bench.node if actual is None else 0,
        wrong=bool(bench.place.get("rows_wrong")),
        actual=actual,
        predicted=predicted,
        offset=bench.place.number("node_offset") or 0,
        limit=limit,
    )
    found = rows_at(bench.model, query)
    if not found.rows and found.offset:  # a page left over from a wider choice of rows
        found = rows_at(bench.model, query.model_copy(update={"offset": 0}))

    tests = defaultdict(list)
    for step in found.path:
        tests[study.attribute(step.attribute)].append(step.test)
    order = [*tests, *(at for at in range(len(study.attributes)) if at not in tests)]
    columns = [
        (at, " and ".join(condition_text(study, at, test, 3) for test in tests[at][-MOST_CONDITIONS:]))
        for at in order[:MOST_COLUMNS]
    ]
    return RowsView(
        found=found,
        query=query,
        columns=columns,
        unshown=len(order) - len(columns),
        fractional=found.weight != found.total,
        earlier=bench.link(node_offset=max(found.offset - limit, 0) or None) if found.offset else None,
        later=bench.link(node_offset=found.offset + limit) if found.offset + limit < found.total else None,
    )


def _cell(bench: Bench) -> tuple[str | None, str | None]:
    """The actual and predicted class of the confusion matrix's cell that led here, if one did."""
    labels = {str(number): label for number, label in enumerate(bench.study.classes)}
    actual, _, predicted = bench.place.get("node_cell").partition(".")
    return (labels[actual], labels[predicted]) if {actual, predicted} <= labels.keys() else (None, None)
