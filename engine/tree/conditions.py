"""The condition on each branch of a test, in the user's own labels and numbers."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, NotRequired

from typing_extensions import TypedDict

from engine.arrays import Floats, Record, Records
from engine.data.column import Column
from engine.data.task import Task
from engine.tree.log import Tree


class Condition(TypedDict):
    """`<=` and `>` have a value; `between` is above `low` and up to `value`; `in` and `not in` have values."""

    op: Literal["<=", ">", "between", "in", "not in"]
    value: NotRequired[float]
    low: NotRequired[float]
    values: NotRequired[list[str | None]]
    missing: NotRequired[bool]
    """On a numeric branch that also holds the missing values. Elsewhere null among the values says so."""


class Route(NamedTuple):
    """A ROUTE record in Python's own numbers, which are far quicker to read."""

    value: float
    agreement: float
    attribute: int
    branch: int
    length: int
    exact: int


def split_conditions(task: Task, split: Record, routes: Records) -> list[Condition]:
    """For each branch of a split: a node of a tree, or a candidate's."""
    missing = int(split["missing"]) if split["tests_missing"] else None
    own = routes[split["first_route"] :]
    first = Route._make(own.item(0))
    return conditions(task.attributes[first.attribute], own[: first.length], int(split["n_children"]), missing)


def condition_of(task: Task, tree: Tree, node: int) -> Condition:
    """The parent's condition that leads to a node."""
    parent = tree.nodes[tree.nodes[node]["parent"]]
    return split_conditions(task, parent, tree.routes)[node - int(parent["first_child"])]


def conditions(column: Column, test: Records, branches: int, missing: int | None = None) -> list[Condition]:
    found: list[Condition] = [{"op": "in", "values": []} for _ in range(branches)]
    low = -math.inf
    for value, _, _, branch, _, exact in test.tolist():
        if column.kind == "numeric":
            found[branch] = interval(low, value)
        elif exact:
            found[branch]["values"].append(column.labels[int(value)])
        else:
            found[branch]["values"] += column.labels[int(max(low, -1)) + 1 : int(min(value, len(column.labels))) + 1]
        low = value
    if missing is not None and found[missing]["op"] == "in":
        found[missing]["values"].append(None)
    elif missing is not None:
        found[missing]["missing"] = True
    return found


def group_condition(column: Column, values: Floats | Sequence[float], members: Sequence[int]) -> Condition:
    """For a group of CHAID's: some of the categories, or a run of the bins, that `values` lists for a node.

    Any missing value is the last of them.
    """
    known = [member for member in members if not math.isnan(values[member])]
    missing = len(known) < len(members)
    if column.kind != "numeric" or not known:
        return {"op": "in", "values": [*(column.labels[int(values[member])] for member in known), *[None] * missing]}
    is_last = known[-1] + 1 == len(values) - math.isnan(values[-1])
    condition = interval(values[known[0] - 1] if known[0] else -math.inf, math.inf if is_last else values[known[-1]])
    if missing:
        condition["missing"] = True
    return condition


def interval(low: float, high: float) -> Condition:
    if low == -math.inf:
        return {"op": "not in", "values": [None]} if high == math.inf else {"op": "<=", "value": high}
    return {"op": ">", "value": low} if high == math.inf else {"op": "between", "low": low, "value": high}
