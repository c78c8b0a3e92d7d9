"""A node's rows tallied by the values of one attribute: where every grouping of values starts."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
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
def tally_values(entries: Ints, rows: Rows, n_labels: int, node: Parent, criterion: int) -> Values:
    count, last = 0, -1
    for entry in entries:
        count, last = count + (rank_of(entry) != last), rank_of(entry)
    regression = is_regression(criterion)
    ranks, sizes = np.empty(count, np.int64), np.zeros(count)
    stats = np.zeros((count, REGRESSION_STATS if regression else n_labels))
    value, last = -1, -1
    for entry in entries:
        value, last = value + (rank_of(entry) != last), rank_of(entry)
        size, weight = (1.0, 1.0) if node.unit else (rows.size[position_of(entry)], rows.weight[position_of(entry)])
        ranks[value] = last
        sizes[value] += size
        if regression:
            deviation = rows.y[position_of(entry)] - node.centre
            stats[value, WEIGHT] += weight
            stats[value, SUM] += weight * deviation
            stats[value, SQUARES] += weight * deviation**2
        else:
            stats[value, label_of(entry)] += weight
    return Values(ranks, sizes, stats)


@inlined
def add(target: Floats, source: Floats, sign: float) -> None:
    for column in range(len(source)):
        target[column] += sign * source[column]


@helper
def grouped(stats: Floats, group: Ints, n_groups: int) -> Floats:
    table = np.zeros((n_groups, stats.shape[1]))
    for value in range(len(stats)):
        add(table[group[value]], stats[value], 1.0)
    return table


@helper
def ascending(keys: Floats) -> Ints:
    """A stable argsort, by merging. numba's own takes seconds to compile."""
    n, width = len(keys), 1
    order, merged = np.arange(n), np.empty(n, np.int64)
    while width < n:
        for start in range(0, n, 2 * width):
            middle, end = min(start + width, n), min(start + 2 * width, n)
            left, right = start, middle
            for at in range(start, end):
                if right == end or (left < middle and keys[order[left]] <= keys[order[right]]):
                    merged[at], left = order[left], left + 1
                else:
                    merged[at], right = order[right], right + 1
        order, merged, width = merged, order, 2 * width
    return order
