"""C4.5's collapse: a subtree that makes no fewer training errors than a leaf would becomes that leaf."""

import numpy as np

from engine.growth.impurity import total_impurities
from engine.growth.parameters import Criterion
from engine.tree.codes import Reason
from engine.tree.log import Tree
from engine.tree.subtrees import leaf_sums, topmost

SLACK = 1e-3


def collapse(tree: Tree) -> None:
    """A step's figures are the node's errors as a leaf, and its subtree's."""
    errors = total_impurities(tree.stats, int(Criterion.ERROR))[tree.nodes["stats"]]
    below = leaf_sums(tree.nodes, errors)
    nodes = topmost(tree.nodes, below >= errors - SLACK)
    tree.prune(nodes, Reason.COLLAPSE, np.column_stack((errors[nodes], below[nodes])))
