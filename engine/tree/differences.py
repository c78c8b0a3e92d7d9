"""Where trees grown on the same rows first part ways, in their histories or in their shapes."""

import heapq
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, Ints
from engine.tree.codes import State
from engine.tree.log import Tree, tests_of
from engine.tree.routing import branches_met


def last_common_step(one: Tree, other: Tree) -> int:
    """Up to which their logs are the same, or -1."""
    last = min(one.step, other.step)

    def differ(step: int) -> bool:
        pairs = zip(one.log(0, step), other.log(0, step), strict=True)
        return not all(np.array_equal(ours.view(np.uint8), theirs.view(np.uint8)) for ours, theirs in pairs)

    return bisect_left(range(last), True, key=differ) - 1 if differ(last) else last


def first_difference(trees: Sequence[Tree], attributes: Floats) -> list[int] | None:
    """Each tree's node for the earliest decision, in the first tree's order, that they do not all share.

    Two splits are the same if they test one attribute and divide the node's rows alike. So the order of branches,
    and where a threshold lies between two neighbours, make no difference. Nor does the fallback for a missing value:
    such a row is followed no further, unless being missing is part of a test.
    """
    waiting = [(0, [0] * len(trees), np.arange(attributes.shape[1]))]
    while waiting:
        _, nodes, rows = heapq.heappop(waiting)
        records = [tree.nodes[node] for tree, node in zip(trees, nodes, strict=True)]
        tested = {int(record["attribute"]) if record["state"] == State.SPLIT else None for record in records}
        if len(tested) > 1:
            return nodes
        if (attribute := tested.pop()) is None:
            continue
        if not any(record["tests_missing"] for record in records):
            rows = rows[~np.isnan(attributes[attribute, rows])]
        values = attributes[attribute, rows]
        taken = np.array([_children(tree, node, values) for tree, node in zip(trees, nodes, strict=True)])
        children, first, group = np.unique(taken[0], return_index=True, return_inverse=True)
        matched = taken[:, first]
        if (matched[:, group] != taken).any() or any(len(set(line)) < len(children) for line in matched.tolist()):
            return nodes
        for number in np.flatnonzero((matched >= 0).all(axis=0)):
            step = int(trees[0].nodes["step"][children[number]])
            heapq.heappush(waiting, (step, matched[:, number].tolist(), rows[group == number]))
    return None


def _children(tree: Tree, node: int, values: Floats) -> Ints:
    """The child that the node's own test gives each value, or -1."""
    split = tree.nodes[node]
    missing = int(split["missing"]) if split["tests_missing"] else -1
    branches = branches_met(tests_of(split, tree.routes)[0], missing, values)
    return np.where(branches >= 0, split["first_child"] + branches, -1)
