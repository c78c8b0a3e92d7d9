"""What differs between a run and the one whose table was edited to make it."""

from collections.abc import Hashable
from dataclasses import dataclass
from math import isclose
from typing import NamedTuple

import numpy as np

from app.datasets.reading import FileTable
from engine import Condition, Ensemble, Job, Model, Node, Task, TreeModel, is_in

Cells = tuple[str | None, ...]


@dataclass(frozen=True)
class CellChange:
    row: int  # in the old table, from 1, as its editor numbers them
    column: str
    was: str | None
    now: str | None


@dataclass(frozen=True)
class TableChanges:
    cells: list[CellChange]
    removed: dict[int, Cells]  # by row
    added: list[Cells]
    now_training: list[int]  # rows that were held out, or had no target


def table_changes(old: Task, new: Task, removed: list[int]) -> TableChanges:
    before, after = _rows(FileTable.of(old.table)), _rows(FileTable.of(new.table))
    kept = np.delete(np.arange(len(before)), removed)
    now_training = ~is_in(old.roles, "train")[kept] & is_in(new.roles, "train")[: len(kept)]
    return TableChanges(
        cells=[
            CellChange(row + 1, name, was, now)
            for row, cells in zip(kept.tolist(), after, strict=False)
            for name, was, now in zip(new.table.names, before[row], cells, strict=True)
            if was != now
        ],
        removed={row + 1: before[row] for row in removed},
        added=after[len(kept) :],
        now_training=(kept[now_training] + 1).tolist(),
    )


class ModelChanges(NamedTuple):
    member: int  # the first tree that differs
    pairs: list[tuple[int, int]]  # see `tree_changes`
    weights: tuple[float, float] | None = None  # of its vote, if that differs


def model_changes(old: Model, new: Model, job: Job) -> ModelChanges | None:
    """None if the trees that both have are the same."""
    if not (isinstance(old, Ensemble) and isinstance(new, Ensemble)):
        return ModelChanges(0, pairs) if (pairs := tree_changes(old.member(), new.member())) else None
    for was, now in zip(old.members, new.members, strict=False):
        job.report("Comparing the trees")
        pairs = tree_changes(old.member(was.number), new.member(now.number))
        is_reweighted = was.has_joined and now.has_joined and not isclose(was.weight, now.weight)
        if pairs or is_reweighted:
            return ModelChanges(now.number, pairs, (was.weight, now.weight) if is_reweighted else None)
    return None


def tree_changes(old: TreeModel, new: TreeModel) -> list[tuple[int, int]]:
    """Pairs of an old and a new node that the same branches lead to, but that test or predict differently.

    Labels are compared as text, since an edit can change their codes. Nothing under a change of attribute is paired.
    """
    changed, pairs = [], [(0, 0)]
    for one, other in pairs:  # it grows, level by level
        (what, branches), (new_what, new_branches) = _decision(old.node(one)), _decision(new.node(other))
        if what != new_what or _conditions(branches) != _conditions(new_branches):
            changed.append((one, other))
        if what == new_what:
            pairs += [(branches[key][0], child) for key, (child, _) in new_branches.items() if key in branches]
    return changed


Branches = dict[Hashable, tuple[int, Condition]]  # each child with its condition, by its labels or else its position


def _decision(node: Node) -> tuple[Hashable, Branches]:
    """The attribute that a node tests and its branches, or else what it predicts."""
    if not node.is_split:
        return ("predicts", f"{node.value:.12g}" if node.task.regression else node.prediction), {}
    return ("tests", node.column), {
        frozenset(condition["values"]) if condition["op"] == "in" else at: (child, condition)
        for at, (child, condition) in enumerate(zip(node.children, node.tests, strict=True))
    }


def _conditions(branches: Branches) -> dict[Hashable, object]:
    """The order of a branch's labels makes no difference."""
    return {key: {**condition, "values": None} for key, (_, condition) in branches.items()}


def _rows(table: FileTable) -> list[Cells]:
    return list(zip(*table.texts(), strict=True))
