"""The value that lowers the loss most at each node of a tree that was fitted to its gradient.

Inner nodes get one too, since they answer for a category that they never saw.
"""

import numpy as np

from engine.arrays import Floats, Ints, Records, uint64
from engine.growth.parameters import Missing
from engine.growth.training import Training
from engine.jit import kernel
from engine.tree.log import Tree
from engine.tree.routing import Arrivals, arrivals, predict
from engine.tree.subtrees import leaf_sums

FLAT = 1e-150  # scikit-learn takes no step where the mean hessian is below this


def newton_steps(tree: Tree, training: Training, hessians: Floats) -> Floats:
    """By node id: the sum of the residuals over the sum of the hessians."""
    at_nodes = _add_up(
        *at_leaves(tree, training), np.ascontiguousarray(training.data.target), hessians, len(tree.nodes)
    )
    total, residuals, curvature = (leaf_sums(tree.nodes, sums) for sums in at_nodes)
    return _inherited(tree, np.divide(residuals, curvature, np.zeros(len(total)), where=curvature > FLAT * total))


def medians(tree: Tree, training: Training, errors: Floats) -> Floats:
    """By node id: the lower median of the rows' errors."""
    row, leaf, weight = at_leaves(tree, training)
    order = np.argsort(errors[row])
    total = leaf_sums(tree.nodes, np.bincount(leaf, weight, len(tree.nodes)).astype(np.float64))
    return _inherited(tree, _medians(tree.nodes, leaf[order], weight[order], errors[row[order]], total))


def at_leaves(tree: Tree, training: Training) -> Arrivals:
    """Where the training rows end. A part is a weight here, and is 0 for a row that was not drawn."""
    values = training.data.attributes
    if training.params.missing == Missing.FRACTIONAL:
        row, leaf, part = arrivals(tree, values, tree.leaves(), size=training.size)
    else:  # no row is shared out, and this is far quicker
        row, leaf, part = np.arange(values.shape[1]), predict(tree, values, 0).node.astype(np.int64), training.size
    return Arrivals(row, leaf, part * training.weight[row] if len(training.weight) else part)


def _inherited(tree: Tree, values: Floats) -> Floats:
    """An empty node answers as its parent does."""
    nodes = tree.nodes
    return np.where(nodes["n"] > 0, values, values[nodes["parent"]])


@kernel
def _add_up(row: Ints, leaf: Ints, weight: Floats, residuals: Floats, hessians: Floats, n_nodes: int) -> Floats:
    """By node: the weight, residuals and hessians of the rows that end there."""
    sums = np.zeros((3, n_nodes))
    for i in range(len(row)):
        own, at, w = uint64(row[i]), uint64(leaf[i]), weight[i]
        sums[0, at], sums[1, at], sums[2, at] = (
            sums[0, at] + w,
            sums[1, at] + w * residuals[own],
            sums[2, at] + w * hessians[own],
        )
    return sums


@kernel
def _medians(nodes: Records, leaf: Ints, weight: Floats, errors: Floats, total: Floats) -> Floats:
    """The errors come in ascending order."""
    medians, seen = np.zeros(len(nodes)), np.zeros(len(nodes))
    for i in range(len(leaf)):
        at = leaf[i]
        while at >= 0:
            if seen[at] < total[at] / 2:
                medians[at] = errors[i]
            seen[at] += weight[i]
            at = nodes[at].parent
    return medians
