"""Tidying: a split whose leaves all give the same answer decides nothing."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Bools, Floats, Ints, Records
from engine.jit import kernel
from engine.pruning.cuts import Context, Cuts, Kept, PruningMethod
from engine.tree.codes import Reason
from engine.tree.log import Tree
from engine.tree.subtrees import leaf_sums, topmost


def tidy(tree: Tree, context: Context) -> Iterator[Cuts]:
    nodes = tree.nodes
    children = np.flatnonzero(tree.live())[1:]
    dissenters = children[nodes["prediction"][children] != nodes["prediction"][nodes["parent"][children]]]
    cut = topmost(nodes, ~_at_or_above(nodes, nodes["parent"][dissenters].astype(np.int64)))
    yield Cuts(TIDY, cut, {"leaves": _leaves(nodes)[cut]})


def _keeps(tree: Tree, context: Context, nodes: Ints) -> Kept:
    """Answers agree or they do not, so the nearest is the split that decides the fewest rows."""
    return Kept.nearest(TIDY, nodes, tree.nodes["n"][nodes], leaves=_leaves(tree.nodes)[nodes])


def _leaves(nodes: Records) -> Floats:
    return leaf_sums(nodes, np.ones(len(nodes)))


TIDY: PruningMethod = PruningMethod(Reason.TIDY, tidy, figures=("leaves",), keeps=_keeps, follows_growth=False)


@kernel
def _at_or_above(nodes: Records, some: Ints) -> Bools:
    marked = np.zeros(len(nodes), np.bool_)
    for first in some:
        at = first
        while at >= 0 and not marked[at]:
            marked[at] = True
            at = nodes[at].parent
    return marked
