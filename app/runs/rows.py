"""The rows at a node, as the file spells them, with what the model makes of each."""

from dataclasses import dataclass
from operator import itemgetter
from typing import Annotated

import numpy as np
from pydantic import Field

from app.datasets.reading import FileTable
from app.errors import Refusal
from engine import (
    Condition,
    Ensemble,
    Floats,
    Input,
    Ints,
    MemberSample,
    Model,
    Node,
    Part,
    Task,
    listed,
    member_sample,
    predicted_at,
    quoted,
)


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
    weight: Annotated[
        float, Field(description="The part of it that reaches the node, times its count, draws or weight.")
    ]
    prediction: Annotated[str | float, Field(description="The model's or the member's, wherever the row ends.")]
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


def rows_at(model: Model, query: RowQuery, member: int | None = None) -> Rows:
    """Naming a `member` gives its own sample and answers. Otherwise the node is the newest tree's."""
    tree = model.member(member)
    tree.check_node(query.node)
    node, judge = tree.node(query.node), whole_or_member(model, member, query.part)
    row, weight = reaching(node, query.part)
    if isinstance(model, Ensemble) and member is not None and query.part == "train":
        row, weight = in_sample(member_sample(model, member), row, weight)
    else:
        row, weight = counted(model.task, query.part, row, weight)
    row, weight = filtered(judge, query, row, weight)
    page = slice(query.offset, query.offset + query.limit)
    return Rows(
        part=query.part,
        node=query.node,
        path=[PathTest(*condition) for condition in node.conditions],
        columns=[column.name for column in (*model.task.attributes, model.task.target)],
        total=len(row),
        weight=float(weight.sum()),
        offset=query.offset,
        rows=described(judge, query.part, row[page], weight[page]),
    )


def whole_or_member(model: Model, member: int | None, part: Part | None) -> Model:
    """The one whose answers for a part's rows are asked for."""
    judge = model if member is None else model.member(member)
    if judge.task.residuals_of and part not in ("train", None):
        raise Refusal("A tree of gradient boosting predicts the training rows' residuals. Leave out member or part.")
    return judge


def reaching(node: Node, part: Part, among: Ints | None = None) -> tuple[Ints, Floats]:
    """As `Node.rows`, though a tree on residuals has no held-out rows of its own."""
    return node._replace(task=node.task.residuals_of or node.task).rows(part, among)


def counted(task: Task, part: Part, row: Ints, share: Floats) -> tuple[Ints, Floats]:
    """These rows, and how many each stands for there."""
    return row, share * task.parts[part].size[row] if len(task.parts[part].size) else share


def in_sample(sample: MemberSample, row: Ints, share: Floats) -> tuple[Ints, Floats]:
    """Those of the training rows that a member drew, and how much each counts there."""
    weight = share * (sample.counts if sample.weights is None else sample.weights)[row]
    return row[weight > 0], weight[weight > 0]


def filtered(model: Model, query: RowQuery, row: Ints, weight: Floats) -> tuple[Ints, Floats]:
    """Those of a part's rows that have the class or the mistake that is asked for."""
    data = model.task.part(query.part)
    if not query.wrong and query.actual is None and query.predicted is None:
        return row, weight
    chosen = _matching(model.task, query, data.target[row], predicted_at(model, query.part, row))
    return row[chosen], weight[chosen]


def described(model: Model, part: Part, row: Ints, weight: Floats) -> list[Row]:
    task, table = model.task, table_of(model.task, part)
    actual, predicted, in_file = task.parts[part].target[row], predicted_at(model, part, row), task.rows[part][row]
    errors = predicted - actual if task.regression else (predicted != actual).astype(np.float64)
    names = (column.name for column in (*task.attributes, (task.residuals_of or task).target))
    in_order = itemgetter(*(table.position(table.match(*task.table.known_as(name)) or name) for name in names))
    lines = zip(
        table.shown_numbers[in_file].tolist(),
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
    return FileTable.of(task.files.get(part, task.table))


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
