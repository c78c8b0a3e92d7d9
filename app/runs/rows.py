"""The rows at a node, as the file spells them, with what the model makes of each."""

from dataclasses import dataclass
from operator import itemgetter
from typing import Annotated

import numpy as np
from pydantic import Field

from app.datasets.reading import FileTable
from app.errors import Refusal
from engine import Condition, Floats, Input, Ints, Part, Task, TreeModel, listed, quoted


class RowQuery(Input):
    part: Part = "train"
    node: int = Field(0, description="Only the rows that reach this node.")
    wrong: bool = Field(False, description="Only wrongly classified rows; for a numeric target, largest errors first.")
    actual: str | None = Field(None, description="Only rows of this class.")
    predicted: str | None = Field(None, description="Only rows that the model gives this class.")
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(50, ge=1, le=1000)


@dataclass(frozen=True)
class Row:
    number: Annotated[int, Field(description="Where it is in its file, counting from 1.")]
    cells: list[str | None]
    weight: Annotated[float, Field(description="The part of it that reaches the node.")]
    prediction: Annotated[str | float, Field(description="The whole model's, wherever the row ends.")]
    error: Annotated[float, Field(description="1 for a wrong class and 0 for a right one, or predicted less actual.")]


@dataclass(frozen=True)
class PathTest:
    attribute: str
    test: Condition


@dataclass(frozen=True)
class Rows:
    part: Part
    node: int
    path: Annotated[list[PathTest], Field(description="The conditions that lead to the node, from the root.")]
    columns: Annotated[list[str], Field(description="The attributes, then the target.")]
    total: Annotated[int, Field(description="Rows that match, on all pages.")]
    weight: Annotated[float, Field(description="The sum of their weights.")]
    offset: int
    rows: list[Row]


def rows_at(model: TreeModel, query: RowQuery) -> Rows:
    model.check_node(query.node)
    node = model.node(query.node)
    row, weight = filtered(model, query, *node.rows(query.part))
    page = slice(query.offset, query.offset + query.limit)
    return Rows(
        part=query.part,
        node=query.node,
        path=[PathTest(*condition) for condition in node.conditions],
        columns=[column.name for column in (*model.task.attributes, model.task.target)],
        total=len(row),
        weight=float(weight.sum()),
        offset=query.offset,
        rows=described(model, query.part, row[page], weight[page]),
    )


def filtered(model: TreeModel, query: RowQuery, row: Ints, weight: Floats) -> tuple[Ints, Floats]:
    """Those of a part's rows that have the class or the mistake that is asked for."""
    data = model.task.part(query.part)
    if not query.wrong and query.actual is None and query.predicted is None:
        return row, weight
    is_most = 8 * len(row) > len(data)  # then picking them out costs more than predicting all
    predicted = model.route(data.attributes).value[row] if is_most else model.route(data.take(row).attributes).value
    chosen = _matching(model.task, query, data.target[row], predicted)
    return row[chosen], weight[chosen]


def described(model: TreeModel, part: Part, row: Ints, weight: Floats) -> list[Row]:
    task, table = model.task, table_of(model.task, part)
    shown, in_file = task.parts[part].take(row), task.rows[part][row]
    predicted = model.route(shown.attributes).value
    errors = predicted - shown.target if task.regression else (predicted != shown.target).astype(np.float64)
    names = (column.name for column in (*task.attributes, task.target))
    in_order = itemgetter(*(table.position(table.match(name) or name) for name in names))
    lines = zip(
        table.row_numbers[in_file].tolist(),
        table.cells(in_file.tolist()) if len(in_file) else [],
        weight.tolist(),
        predicted.tolist(),
        errors.tolist(),
        strict=True,
    )
    return [
        Row(number, list(in_order(cells)), share, task.target.label(value), error)
        for number, cells, share, value, error in lines
    ]


def table_of(task: Task, part: Part) -> FileTable:
    return FileTable.of((part == "validation" and task.validation_table) or task.table)


def _matching(task: Task, query: RowQuery, actual: Floats, predicted: Floats) -> Ints:
    keep = actual != predicted if query.wrong else np.ones(len(actual), np.bool_)
    for label, values in ((query.actual, actual), (query.predicted, predicted)):
        if label is None:
            continue
        if task.regression:
            raise Refusal("A numeric target has no classes to choose rows by. Leave out actual and predicted.")
        if label not in task.classes:
            raise Refusal(f"There is no class {quoted(label)}. The classes are {listed(task.classes, 12)}.")
        keep &= values == task.classes.index(label)
    chosen = np.flatnonzero(keep)
    return chosen[np.argsort(-abs(predicted - actual)[chosen], kind="stable")] if task.regression else chosen
