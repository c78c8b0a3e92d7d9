"""The condition on each branch of a test, in the user's own labels and numbers."""

import math
from typing import Literal, NotRequired

import numpy as np
from typing_extensions import TypedDict

from engine.arrays import Floats, Record, Records
from engine.data.column import Column
from engine.data.task import Task
from engine.tree.log import Tree, tests_of


class Condition(TypedDict):
    """`<=` and `>` have a value; `between` is above `low` and up to `value`; `in` and `not in` have values."""

    op: Literal["<=", ">", "between", "in", "not in"]
    value: NotRequired[float]
    low: NotRequired[float]
    values: NotRequired[list[str | None]]
    missing: NotRequired[bool]
    """On a numeric branch that also holds the missing values. Elsewhere null among the values says so."""


def split_conditions(task: Task, split: Record, routes: Records) -> list[Condition]:
    """For each branch of a split: a node of a tree, or a candidate's."""
    missing = int(split["missing"]) if split["tests_missing"] else None
    return conditions(
        task.attributes[split["attribute"]], tests_of(split, routes)[0], int(split["n_children"]), missing
    )


def condition_of(task: Task, tree: Tree, node: int) -> Condition:
    """The parent's condition that leads to a node."""
    parent = tree.nodes[tree.nodes[node]["parent"]]
    return split_conditions(task, parent, tree.routes)[node - int(parent["first_child"])]


def conditions(column: Column, test: Records, branches: int, missing: int | None = None) -> list[Condition]:
    routes = list(zip(test["value"].tolist(), test["branch"].tolist(), strict=True))
    found: list[Condition] = [{"op": "in", "values": []} for _ in range(branches)]
    low = -math.inf
    for value, branch in routes:
        if column.kind == "numeric":
            found[branch] = interval(low, value)
        elif test[0]["exact"]:
            found[branch]["values"].append(column.labels[int(value)])
        else:
            found[branch]["values"] += column.labels[int(max(low, -1)) + 1 : int(min(value, len(column.labels))) + 1]
        low = value
    if missing is not None and found[missing]["op"] == "in":
        found[missing]["values"].append(None)
    elif missing is not None:
        found[missing]["missing"] = True
    return found


def group_condition(column: Column, values: Floats, members: list[int]) -> Condition:
    """For a group of CHAID's: some of the categories, or a run of the bins, that `values` lists for a node."""
    known = [member for member in members if not math.isnan(values[member])]
    missing = len(known) < len(members)
    if column.kind != "numeric" or not known:
        return {"op": "in", "values": [*(column.labels[int(values[member])] for member in known), *[None] * missing]}
    is_last = known[-1] + 1 == np.count_nonzero(~np.isnan(values))
    condition = interval(values[known[0] - 1] if known[0] else -math.inf, math.inf if is_last else values[known[-1]])
    if missing:
        condition["missing"] = True
    return condition


def interval(low: float, high: float) -> Condition:
    if low == -math.inf:
        return {"op": "not in", "values": [None]} if high == math.inf else {"op": "<=", "value": high}
    return {"op": ">", "value": low} if high == math.inf else {"op": "between", "low": low, "value": high}
