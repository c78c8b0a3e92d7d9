"""The rows at a node, as the file spells them, with what the model makes of each."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from app.datasets.reading import FileTable
from app.errors import Refusal
from engine import Condition, Floats, Input, Ints, Model, Part, Task, listed, quoted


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


def rows_at(model: Model, query: RowQuery) -> Rows:
    task = model.task
    model.check_node(query.node)
    node = model.node(query.node)
    data = task.part(query.part)
    row, weight = node.rows(query.part)
    if query.wrong or query.actual is not None or query.predicted is not None:
        chosen = _matching(task, query, data.target[row], model.route(data.attributes).value[row])
        row, weight = row[chosen], weight[chosen]

    page = slice(query.offset, query.offset + query.limit)
    shown, in_file = data.take(row[page]), task.rows[query.part][row[page]]
    predicted = model.route(shown.attributes).value
    errors = predicted - shown.target if task.regression else (predicted != shown.target).astype(np.float64)
    table = FileTable.of((query.part == "validation" and task.validation_table) or task.table)
    names = [column.name for column in (*task.attributes, task.target)]
    positions = [table.position(table.match(name) or name) for name in names]
    lines = zip(
        table.row_numbers[in_file].tolist(),
        table.cells(in_file.tolist()) if len(in_file) else [],
        weight[page].tolist(),
        predicted.tolist(),
        errors.tolist(),
        strict=True,
    )
    return Rows(
        part=query.part,
        node=query.node,
        path=[PathTest(*condition) for condition in node.conditions],
        columns=names,
        total=len(row),
        weight=float(weight.sum()),
        offset=query.offset,
        rows=[
            Row(number, [cells[at] for at in positions], part, task.target.label(value), error)
            for number, cells, part, value, error in lines
        ],
    )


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
