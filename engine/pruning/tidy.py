"""Tidying: a split whose leaves all give the same answer decides nothing."""

import numpy as np

from engine.arrays import Bools, Ints, Records
from engine.jit import kernel
from engine.tree.codes import Reason
from engine.tree.log import Tree
from engine.tree.subtrees import leaf_sums, topmost


def tidy(tree: Tree) -> None:
    """A step's figure is the number of leaves that it merges."""
    nodes = tree.nodes
    children = np.flatnonzero(tree.live())[1:]
    dissenters = children[nodes["prediction"][children] != nodes["prediction"][nodes["parent"][children]]]
    cut = topmost(nodes, ~_at_or_above(nodes, nodes["parent"][dissenters].astype(np.int64)))
    tree.prune(cut, Reason.TIDY, leaf_sums(nodes, np.ones(len(nodes)))[cut, None])


@kernel
def _at_or_above(nodes: Records, some: Ints) -> Bools:
    marked = np.zeros(len(nodes), np.bool_)
    for first in some:
        at = first
        while at >= 0 and not marked[at]:
            marked[at] = True
            at = nodes[at].parent
    return marked
