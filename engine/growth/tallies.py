"""What tests would do to one node's rows: the stats of their branches, and the figures that follow from those."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints32, Records, boolean, int64
from engine.growth.dividing import follow_all, hand_out
from engine.growth.impurity import split_information, total_impurity, weight_of
from engine.growth.nodes import new_nodes
from engine.growth.rows import Rows
from engine.growth.training import Training
from engine.jit import helper, kernel
from engine.tree.codes import STAY


class Tallies(NamedTuple):
    """Rows that a test cannot place take no part."""

    sizes: Floats  # [branch], from each split's `first_child` on
    table: Floats  # [branch]: stats
    placed: Floats  # [split]: the stats of all its branches together
    unplaced: Floats  # [split]: the weight of the other rows, or NaN if that is all of them


def tally(rows: Rows, stats: Floats, splits: Records, routes: Records, training: Training) -> Tallies:
    """Of rival splits of the node that has these rows and stats."""
    branches, count, data = sum(splits["n_children"].tolist()), len(splits), training.data
    out = Tallies(np.empty(branches), np.empty((branches, len(stats))), np.empty((count, len(stats))), np.empty(count))
    criterion = training.params.criterion
    _tally(rows, stats, splits, routes, data.attributes, training.weight, data.n_classes, criterion, *out)
    return out


@kernel
def _tally(
    rows: Rows,
    stats: Floats,
    splits: Records,
    routes: Records,
    attributes: Floats,
    weight: Floats,
    n_classes: int,
    criterion: int,
    sizes: Floats,
    table: Floats,
    placed: Floats,
    unplaced: Floats,
) -> None:
    branch = np.empty(len(rows.row), np.int32)
    for i in range(len(splits)):
        split, first, left_out = splits[i : i + 1].copy(), splits[i].first_child, 0
        split[0].first_child = 0
        follow_all(int64(0), int64(1), rows, split, routes, attributes, branch)
        for position in range(len(branch)):
            left_out += branch[position] < 0
            branch[position] = max(branch[position], STAY)
        children, theirs = new_nodes(_divided(rows, split, branch, weight), n_classes, criterion)
        for child in range(len(children)):
            sizes[first + child] = children[child].n
            _put(theirs[child], table[first + child])
        together = stats
        if left_out:  # the others, as the one branch of a split
            split[0].n_children = 1
            for position in range(len(branch)):
                branch[position] = min(branch[position], 0)
            together = new_nodes(_divided(rows, split, branch, weight), n_classes, criterion)[1][0]
        _put(together, placed[i])
        unplaced[i] = weight_of(stats, criterion) - weight_of(together, criterion) if left_out < len(branch) else np.nan


@helper
def _divided(rows: Rows, split: Records, branch: Ints32, weight: Floats) -> Rows:
    return hand_out(rows, split, branch, weight, boolean(False), len(branch))[0]


@helper
def _put(source: Floats, target: Floats) -> None:
    for at in range(len(source)):  # a slice's assignment takes seconds to compile
        target[at] = source[at]


@kernel
def fall(table: Floats, placed: Floats, unplaced: float, measure: int) -> tuple[float, Floats, float, float, float]:
    """The fields of a `Fall`."""
    weight, total, branches = weight_of(placed, measure), 0.0, np.empty(len(table))
    for branch in range(len(table)):
        own = total_impurity(table[branch], measure)
        total, branches[branch] = total + own, own / (weight_of(table[branch], measure) or 1.0)
    before, after, known = total_impurity(placed, measure) / weight, total / weight, weight / (weight + unplaced)
    return before, branches, after, known, known * (before - after) if before - after > 1e-14 * before else 0.0


@kernel
def branch_information(table: Floats, unplaced: float, criterion: int) -> float:
    """The split information, with the rows that are not placed as one more branch."""
    weights = np.empty(len(table) + 1)
    for branch in range(len(table)):
        weights[branch] = weight_of(table[branch], criterion)
    weights[-1] = unplaced
    return split_information(weights)
