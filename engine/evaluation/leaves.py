"""Figures for all of a tree's leaves at once, to sort them by."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.tree.codes import State
from engine.tree_model import TreeModel


class LeafFigures(NamedTuple):
    """From left to right."""

    node: Ints
    value: Floats


def leaves_below(model: TreeModel, node: int) -> Ints:
    """From left to right. A leaf has itself."""
    order = model.preorder()
    onwards = order[(order == node).argmax() :]
    return np.compress(model.tree.nodes["state"][onwards] != State.SPLIT, onwards)[: int(model.leaves_under[node])]


def leaf_figures(model: TreeModel) -> LeafFigures:
    ids = leaves_below(model, 0)
    return LeafFigures(ids, model.tree.nodes["prediction"][ids])
