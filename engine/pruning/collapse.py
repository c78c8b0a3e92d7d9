"""C4.5's collapse: a subtree that makes no fewer training errors than a leaf would becomes that leaf."""

from collections.abc import Iterator

from engine.growth.impurity import total_impurities
from engine.growth.parameters import Criterion
from engine.pruning.cuts import Cuts, PruningMethod
from engine.tree.codes import Reason
from engine.tree.log import Tree
from engine.tree.subtrees import leaf_sums, topmost

SLACK = 1e-3


def collapse(tree: Tree) -> Iterator[Cuts]:
    errors = total_impurities(tree.stats, int(Criterion.ERROR))[tree.nodes["stats"]]
    below = leaf_sums(tree.nodes, errors)
    nodes = topmost(tree.nodes, below >= errors - SLACK)
    yield Cuts(COLLAPSE, nodes, {"leaf_errors": errors[nodes], "subtree_errors": below[nodes]})


COLLAPSE = PruningMethod(
    Reason.COLLAPSE,
    lambda tree, context: collapse(tree),
    figures=("leaf_errors", "subtree_errors"),
    follows_growth=False,
    classes_only=True,
)
