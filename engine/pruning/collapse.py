"""C4.5's collapse: a subtree that makes no fewer training errors than a leaf would becomes that leaf."""

from collections.abc import Iterator

from engine.arrays import Floats, Ints
from engine.growth.impurity import total_impurities
from engine.growth.parameters import Criterion
from engine.pruning.cuts import Context, Cuts, Kept, PruningMethod
from engine.tree.codes import Reason
from engine.tree.log import Tree
from engine.tree.subtrees import leaf_sums, topmost

SLACK = 1e-3


def collapse(tree: Tree, stakes: Floats | float = 1.0) -> Iterator[Cuts]:
    """Errors count by their `Training.stakes`."""
    errors, below = _errors(tree, stakes)
    nodes = topmost(tree.nodes, below >= errors - SLACK)
    yield Cuts(COLLAPSE, nodes, {"leaf_errors": errors[nodes], "subtree_errors": below[nodes]})


def _keeps(tree: Tree, context: Context, nodes: Ints) -> Kept:
    errors, below = (each[nodes] for each in _errors(tree, context.task.training.stakes))
    return Kept.nearest(COLLAPSE, nodes, errors - below, leaf_errors=errors, subtree_errors=below)


def _errors(tree: Tree, stakes: Floats | float) -> tuple[Floats, Floats]:
    """By node: as a leaf, and of its subtree."""
    errors = total_impurities(tree.stats * stakes, int(Criterion.ERROR))[tree.nodes["stats"]]
    return errors, leaf_sums(tree.nodes, errors)


COLLAPSE: PruningMethod = PruningMethod(
    Reason.COLLAPSE,
    lambda tree, context: collapse(tree, context.task.training.stakes),
    figures=("leaf_errors", "subtree_errors"),
    keeps=_keeps,
    follows_growth=False,
    classes_only=True,
)
