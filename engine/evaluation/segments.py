"""Nodes as segments of the rows: how many reach each, and how often those have a class, or else their mean.

They are counted from the rows themselves, so no weight of a class or of boosting, and no smoothing, has a part in them.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.task import Part
from engine.evaluation.cutoffs import ratio
from engine.tree.codes import State
from engine.tree.routing import arrivals, predict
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
    # a training row with a gap, which its target may have placed.
    reached = predict(tree, data.attributes, len(model.task.classes)).node
    is_plain = (tree.nodes["state"] != State.SPLIT)[reached]
    known = training.data.target if part == "train" else data.target[:0]
    if len(known) and (tree.routes["attribute"] == len(data.attributes)).any():
        is_plain[:] = False
    others = np.flatnonzero(~is_plain)
    row, node, share = arrivals(tree, data.attributes.take(others, 1), nodes, known[others] if len(known) else known)

    def sums(values: Floats) -> Floats:
        at_leaves = np.bincount(reached, values * is_plain, len(tree.nodes)).astype(np.float64)
        in_all: Floats = leaf_sums(tree.nodes, at_leaves) + np.bincount(
            node, share * values[others[row]], len(at_leaves)
        )
        return in_all[nodes]

    labels = (
        np.full(len(nodes), label or 0) if label is not None or task.regression else tree.nodes["prediction"][nodes]
    )
    n, totals, overall = sums(size), np.zeros(len(nodes)), np.zeros(len(nodes))
    for each in np.unique(labels).tolist():
        values, its = size * (data.target if task.regression else data.target == each), labels == each
        totals[its], overall[its] = sums(values)[its], values.sum() / size.sum()
    return Segments(n, n / size.sum(), rate := ratio(totals, n), ratio(rate, overall))
