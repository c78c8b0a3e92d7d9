"""Tidying: a split whose leaves all give the same answer decides nothing."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Bools, Ints, Records
from engine.jit import kernel
from engine.pruning.cuts import Context, Cuts, PruningMethod
from engine.tree.codes import Reason
from engine.tree.log import Tree
from engine.tree.subtrees import leaf_sums, topmost


def tidy(tree: Tree, context: Context) -> Iterator[Cuts]:
    nodes = tree.nodes
    children = np.flatnonzero(tree.live())[1:]
    dissenters = children[nodes["prediction"][children] != nodes["prediction"][nodes["parent"][children]]]
    cut = topmost(nodes, ~_at_or_above(nodes, nodes["parent"][dissenters].astype(np.int64)))
    yield Cuts(TIDY, cut, {"leaves": leaf_sums(nodes, np.ones(len(nodes)))[cut]})


TIDY = PruningMethod(Reason.TIDY, tidy, figures=("leaves",), follows_growth=False)


@kernel
def _at_or_above(nodes: Records, some: Ints) -> Bools:
    marked = np.zeros(len(nodes), np.bool_)
    for first in some:
        at = first
        while at >= 0 and not marked[at]:
            marked[at] = True
            at = nodes[at].parent
    return marked
