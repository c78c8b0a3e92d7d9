"""Figures for all of a tree's leaves at once, to sort them by."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.growth.impurity import SQUARES, SUM, WEIGHT
from engine.tree.codes import State
from engine.tree_model import TreeModel


class LeafFigures(NamedTuple):
    """From left to right."""

    node: Ints
    value: Floats
    n: Floats
    fit: Floats  # the standard deviation, or the share of the predicted class; NaN if there are no rows
    depth: Ints


def leaves_below(model: TreeModel, node: int) -> Ints:
    """From left to right. A leaf has itself."""
    order = model.preorder()
    onwards = order[(order == node).argmax() :]
    return np.compress(model.tree.nodes["state"][onwards] != State.SPLIT, onwards)[: int(model.leaves_under[node])]


def leaf_figures(model: TreeModel) -> LeafFigures:
    tree, ids = model.tree, leaves_below(model, 0)
    records = tree.nodes.take(ids)
    stats = tree.stats[records["stats"]]
    with np.errstate(invalid="ignore"):
        if (run := model.task.residuals_of) and run.classes and run.settings.l2 is not None:
            fit = np.full(len(ids), np.nan)  # its target is each residual over its hessian, which means little
        elif model.task.regression:
            fit = np.sqrt((stats[:, SQUARES] / stats[:, WEIGHT] - (stats[:, SUM] / stats[:, WEIGHT]) ** 2).clip(min=0))
        else:
            fit = stats[np.arange(len(stats)), records["prediction"].astype(np.int64)] / stats.sum(axis=1)
    return LeafFigures(ids, records["prediction"], records["n"], fit, records["depth"])
