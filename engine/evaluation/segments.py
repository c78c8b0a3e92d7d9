"""Nodes as segments of the rows: how many reach each, and how often those have a class, or else their mean.

They are counted from the rows themselves, so no weight of a class or of boosting, and no smoothing, has a part in them.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.task import Part
from engine.evaluation.cutoffs import ratio
from engine.tree.codes import State
from engine.tree.routing import NONE, arrivals, predict
from engine.tree.subtrees import leaf_sums
from engine.tree_model import TreeModel


class Segments(NamedTuple):
    """By node. What would divide by no rows is NaN."""

    n: Floats
    share: Floats  # of the part's rows
    rate: Floats
    lift: Floats  # the rate over that of all the part's rows; NaN too if a mean of all is not above 0


def segments(model: TreeModel, part: Part, nodes: Ints, label: int | None) -> Segments:
    """Without a `label`, each node's rate is of the class that it predicts. The part must have rows.

    A member's training rows are its own sample. One that is fitted to residuals has the rates of the run's target.
    """
    tree, task = model.tree, model.task.residuals_of or model.task
    data, training = task.part(part), model.task.training
    size = training.size if part == "train" and len(training.size) else data.sizes

    # Predicting is far the quicker way to a leaf. It will not do for a row that is shared out or stops early, nor for
    # training rows if their targets may have placed them.
    reached = model.remembered(("reached", part), lambda: predict(tree, data.attributes, len(model.task.classes)).node)
    by_target = part == "train" and (tree.routes["attribute"] == len(data.attributes)).any()
    is_plain = ((tree.nodes["state"] != State.SPLIT) & (not by_target))[reached]

    def sums(values: Floats, rows: Bools) -> Floats:
        """Over those of these rows that reach each node."""
        plain, others, count = np.flatnonzero(rows & is_plain), np.flatnonzero(rows & ~is_plain), len(tree.nodes)
        found = leaf_sums(tree.nodes, np.bincount(reached[plain], values[plain], count).astype(np.float64))
        if len(others):
            target = training.data.target[others] if by_target else NONE
            row, node, share = arrivals(tree, data.attributes.take(others, 1), nodes, target)
            found += np.bincount(node, share * values[others[row]], count)
        return found[nodes]

    n, whole = sums(size, size > 0), size.sum()
    if task.regression:
        totals, overall = sums(size * data.target, size > 0), size @ data.target / whole
    else:
        labels = tree.nodes["prediction"][nodes] if label is None else np.full(len(nodes), label)
        totals, overall = np.zeros((2, len(nodes)))
        for each in np.unique(labels).tolist():
            rows, its = data.target == each, labels == each
            totals[its], overall[its] = sums(size, rows)[its], size[rows].sum() / whole
    return Segments(n, n / whole, rate := ratio(totals, n), ratio(rate, overall))
