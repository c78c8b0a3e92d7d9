"""Sums and orders over subtrees. A child's id is above its parent's, so a plain loop replaces recursion."""

import numpy as np

from engine.arrays import Bools, Floats, Ints, Records
from engine.jit import kernel
from engine.tree.codes import State


@kernel
def leaf_sums(nodes: Records, values: Floats) -> Floats:
    """For each node, the sum of the values of the leaves under it."""
    sums = values.copy()
    for at in range(len(nodes) - 1, -1, -1):
        if nodes[at].state == State.SPLIT:
            sums[at] = 0.0
            for child in range(nodes[at].first_child, nodes[at].first_child + nodes[at].n_children):
                sums[at] += sums[child]
    return sums


@kernel
def preorder(nodes: Records, stop: Bools) -> Ints:
    """The nodes in the tree, each before those under it, but none under a node marked `stop`."""
    order, stack, count, top = np.empty(len(nodes), np.int64), np.zeros(len(nodes), np.int64), 0, 1
    while top:
        top -= 1
        at = order[count] = stack[top]
        count += 1
        if nodes[at].state == State.SPLIT and not stop[at]:
            for child in range(nodes[at].first_child + nodes[at].n_children - 1, nodes[at].first_child - 1, -1):
                stack[top] = child
                top += 1
    return order[:count]


def topmost(nodes: Records, marked: Bools) -> Ints:
    """The marked inner nodes that have no marked node above them, from left to right."""
    marked = marked & (nodes["state"] == State.SPLIT)
    order = preorder(nodes, marked)
    return np.compress(marked[order], order)
