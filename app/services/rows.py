"""The rows at a node, as the file spells them, with what the tree makes of each."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import Field

from app.errors import Refusal
from app.services.conditions import Condition, condition_of
from app.services.model import Model
from app.services.settings import Input
from app.services.study import Part, Study
from app.tables.model import listed, quoted
from engine.arrays import Floats, Ints
from engine.routing import arrivals


class RowQuery(Input):
    part: Part = "train"
    node: int = Field(0, description="Only the rows that reach this node.")
    wrong: bool = Field(False, description="Only wrongly classified rows; for a numeric target, largest errors first.")
    actual: str | None = Field(None, description="Only rows of this class.")
    predicted: str | None = Field(None, description="Only rows that the tree gives this class.")
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(50, ge=1, le=1000)


@dataclass(frozen=True)
class Row:
    number: Annotated[int, Field(description="Where it is in its file, counting from 1.")]
    cells: list[str | None]
    weight: Annotated[float, Field(description="The part of it that reaches the node.")]
    prediction: Annotated[str | float, Field(description="The whole tree's, wherever the row ends.")]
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
    study, tree = model.study, model.tree
    model.check_node(query.node)
    data = study.part(query.part)
    row, weight = reaching(model, data.values if query.part == "train" else data.attributes, query.node)
    if query.wrong or query.actual is not None or query.predicted is not None:
        chosen = _matching(study, query, data.target[row], model.predict(data.attributes).value[row])
        row, weight = row[chosen], weight[chosen]

    page = slice(query.offset, query.offset + query.limit)
    shown, in_file = data.take(row[page]), study.rows[query.part][row[page]]
    predicted = model.predict(shown.attributes).value
    errors = predicted - shown.target if study.regression else (predicted != shown.target).astype(np.float64)
    table = study.validation_table if query.part == "validation" and study.validation_table else study.table
    names = [column.name for column in (*study.attributes, study.target)]
    positions = [table.position(table.match(name) or name) for name in names]
    lines = zip(
        table.row_numbers[in_file].tolist(),
        table.cells(in_file.tolist()) if len(in_file) else [],
        weight[page].tolist(),
        predicted.tolist(),
        errors.tolist(),
        strict=True,
    )
    path = tree.path(query.node)
    return Rows(
        part=query.part,
        node=query.node,
        path=[
            PathTest(names[tree.nodes["attribute"][parent]], condition_of(study, tree, child))
            for parent, child in pairwise(path)
        ],
        columns=names,
        total=len(row),
        weight=float(weight.sum()),
        offset=query.offset,
        rows=[
            Row(number, [cells[at] for at in positions], part, study.label(value), error)
            for number, cells, part, value, error in lines
        ],
    )


def reaching(model: Model, values: Floats, node: int) -> tuple[Ints, Floats]:
    """The rows that reach a node, and what part of each. Training rows come with their target, which may place them."""
    if node == 0:
        return np.arange(values.shape[1]), np.ones(values.shape[1])
    row, _, part = arrivals(model.tree, values, np.array([node]))
    return row, part


def _matching(study: Study, query: RowQuery, actual: Floats, predicted: Floats) -> Ints:
    keep = actual != predicted if query.wrong else np.ones(len(actual), np.bool_)
    for label, values in ((query.actual, actual), (query.predicted, predicted)):
        if label is None:
            continue
        if study.regression:
            raise Refusal("A numeric target has no classes to choose rows by. Leave out actual and predicted.")
        if label not in study.classes:
            raise Refusal(f"There is no class {quoted(label)}. The classes are {listed(study.classes, 12)}.")
        keep &= values == study.classes.index(label)
    chosen = np.flatnonzero(keep)
    return chosen[np.argsort(-abs(predicted - actual)[chosen], kind="stable")] if study.regression else chosen
