"""Where trees grown on the same rows first part ways."""

import heapq
from collections.abc import Sequence

import numpy as np

from engine.codes import State
from engine.tree import Tree


def first_difference(trees: Sequence[Tree]) -> list[int] | None:
    """Each tree's node for the earliest decision, in the first tree's order, that they do not all share.

    Two splits are the same if they test one attribute and their branches hold the same rows, as far as counts
    can tell. So the order of branches, and where a threshold lies between two neighbours, make no difference.
    """
    waiting = [(0, [0] * len(trees))]
    while waiting:
        nodes = heapq.heappop(waiting)[1]
        outcomes = [_outcome(tree, node) for tree, node in zip(trees, nodes, strict=True)]
        if any(outcome != outcomes[0][0] for outcome, _ in outcomes):
            return nodes
        for children in zip(*(children for _, children in outcomes), strict=True):
            heapq.heappush(waiting, (int(trees[0].nodes["step"][children[0]]), list(children)))
    return None


def _outcome(tree: Tree, node: int) -> tuple[object, list[int]]:
    """What to compare, and the children that have rows, in an order that owes nothing to the algorithm."""
    if tree.nodes["state"][node] != State.SPLIT:
        return None, []
    children = tree.children(node)
    sizes = np.round(tree.nodes["n"][children.start : children.stop], 6).tolist()
    answers = tree.nodes["prediction"][children.start : children.stop].tolist()
    branches = sorted(branch for branch in zip(sizes, answers, children, strict=True) if branch[0])
    return (tree.nodes["attribute"][node], [size for size, *_ in branches]), [child for *_, child in branches]
