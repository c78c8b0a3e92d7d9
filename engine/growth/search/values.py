"""A node's rows tallied by the values of one attribute: where every grouping of values starts."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, uint64
from engine.growth.entries import label_of, position_of, rank_of
from engine.growth.impurity import REGRESSION_STATS, SQUARES, SUM, WEIGHT, is_regression
from engine.growth.rows import Rows
from engine.growth.search.records import Parent
from engine.jit import helper, inlined


class Values(NamedTuple):
    """One element for each value present, in order of rank."""

    rank: Ints
    size: Floats
    stats: Floats  # all about the node's centre, so that they add up


@helper
def new_values(most: int, n_labels: int, criterion: int) -> Values:
    width = REGRESSION_STATS if is_regression(criterion) else n_labels
    return Values(np.empty(most, np.int64), np.empty(most), np.empty((most, width)))


@inlined
def tally_values(entries: Ints, rows: Rows, node: Parent, criterion: int, room: Values) -> int:
    """Returns how many it has written. A value's sums are held in registers, unless they are of many classes."""
    regression, count, i = is_regression(criterion), 0, 0
    while i < len(entries):
        rank, stats = rank_of(entries[i]), room.stats[count]
        n = first = second = squares = 0.0
        erase(stats)
        while i < len(entries) and rank_of(entries[uint64(i)]) == rank:
            position, label = uint64(position_of(entries[uint64(i)])), label_of(entries[uint64(i)])
            size, weight = (1.0, 1.0) if node.unit else (rows.size[position], rows.weight[position])
            n, i = n + size, i + 1
            if regression:
                deviation = rows.y[position] - node.centre
                first, second, squares = first + weight, second + weight * deviation, squares + weight * deviation**2
            elif len(stats) == 2:
                first, second = first + weight * (1 - label), second + weight * label
            else:
                stats[label] += weight
        if regression:
            stats[WEIGHT], stats[SUM], stats[SQUARES] = first, second, squares
        elif len(stats) == 2:
            stats[0], stats[1] = first, second
        room.rank[count], room.size[count], count = rank, n, count + 1
    return count


@inlined
def erase(stats: Floats) -> None:
    for column in range(len(stats)):
        stats[column] = 0.0


@inlined
def add(target: Floats, source: Floats, sign: float) -> None:
    for column in range(len(source)):
        target[column] += sign * source[column]


@inlined
def ascending(keys: Floats, room: Ints) -> int:
    """A stable argsort, by merging between the two rows of `room`. Returns the row that it ends in.

    numba's own allocates, and takes seconds to compile.
    """
    n, width, row = len(keys), 1, 0
    order, merged = room[0], room[1]
    for at in range(n):
        order[at] = at
    while width < n:
        for start in range(0, n, 2 * width):
            middle, end = min(start + width, n), min(start + 2 * width, n)
            left, right = start, middle
            for at in range(start, end):
                if right == end or (left < middle and keys[order[left]] <= keys[order[right]]):
                    merged[at], left = order[left], left + 1
                else:
                    merged[at], right = order[right], right + 1
        order, merged, width, row = merged, order, 2 * width, 1 - row
    return row
