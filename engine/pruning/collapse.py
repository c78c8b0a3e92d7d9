"""C4.5's collapse: a subtree that makes no fewer training errors than a leaf would becomes that leaf."""

import numpy as np

from engine.codes import Reason
from engine.impurity import total_impurities
from engine.rules import Criterion
from engine.subtrees import leaf_sums, topmost
from engine.tree import Tree

SLACK = 1e-3


def collapse(tree: Tree) -> None:
    """A step's figures are the node's errors as a leaf, and its subtree's."""
    errors = total_impurities(tree.stats, int(Criterion.ERROR))[tree.nodes["stats"]]
    below = leaf_sums(tree.nodes, errors)
    nodes = topmost(tree.nodes, below >= errors - SLACK)
    tree.prune(nodes, Reason.COLLAPSE, np.column_stack((errors[nodes], below[nodes])))
