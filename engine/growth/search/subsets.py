"""CART's division of a nominal attribute's values into two sets.

With two classes or a mean, the best division is a prefix of the values ordered by their target
(Breiman et al. 1984, theorem 4.5). Otherwise few values are tried in every way, and many by a
heuristic: order them by each common class in turn, then move single values while that helps.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.growth.entries import position_of, rank_of
from engine.growth.impurity import SUM, WEIGHT, is_regression, total_cost, weight_of
from engine.growth.parameters import Criterion, Parameters
from engine.growth.rows import SIZE_TOLERANCE, Rows
from engine.growth.search.records import Parent
from engine.growth.search.values import Values, add, ascending
from engine.jit import helper, inlined, unmanaged

ORDERINGS = 8  # classes by which the heuristic orders the values
PASSES = 10  # of single moves
EXHAUSTIVE_ABSOLUTE = 8  # each try reads all the rows under absolute error, so fewer values are tried in full


class Sides(NamedTuple):
    """The division being tried. All values start on side 1."""

    side: Ints
    stats: Floats  # [side]
    sizes: Floats  # [side]
    value: Ints  # under absolute error: each row's value, weight and deviation, in target order
    weight: Floats
    deviation: Floats


@helper
def best_subset(
    values: Values, entries: Ints, rows: Rows, node: Parent, params: Parameters
) -> tuple[Ints, float, bool]:
    """Each value's side, the total fall in impurity (-inf if no division is allowed), and whether it is exact."""
    count, width = values.stats.shape
    absolute, regression = params.criterion == Criterion.ABSOLUTE_ERROR, is_regression(params.criterion)
    sides = _undivided(values, entries, rows, node, absolute)
    whole = _remaining(sides, params)
    best, lowest = sides.side.copy(), np.inf

    present = 0
    for weight in sides.stats[1]:
        present += weight > 0
    ordering_is_exact = not absolute and (regression or present <= 2)
    limited = not params.rpart and values.size.min() < params.min_leaf  # min_leaf may rule out the best prefix
    few = count <= (EXHAUSTIVE_ABSOLUTE if absolute else params.exhaustive_subsets)
    if few and (absolute or (width > 2 and not regression) or limited):
        for trial in range(1, 1 << count - 1):  # Gray code: one value changes sides each time
            value = 0
            while not trial >> value & 1:
                value += 1
            remaining = _move(sides, values, value, params)
            if remaining < lowest - node.tolerance:
                best, lowest = sides.side.copy(), remaining
        return best, whole - lowest, True

    labels = np.zeros(1, np.int64) if regression or width == 2 else ascending(-sides.stats[1])
    for label in labels[: 1 if present <= 2 else min(present, ORDERINGS)]:
        order, length = ascending(_keys(values, sides, label, params.criterion)), 0
        for taken in range(count - 1):
            remaining = _move(sides, values, order[taken], params)
            if remaining < lowest - node.tolerance:
                length, lowest = taken + 1, remaining
        for taken in range(count):
            if length:
                best[order[taken]] = taken >= length
            if sides.side[taken] == 0:
                _flip(sides, values, taken)
    if ordering_is_exact or lowest == np.inf:
        return best, whole - lowest, ordering_is_exact and not limited

    for value in range(count):
        if best[value] == 0:
            _flip(sides, values, value)
    for _ in range(PASSES):
        before = lowest
        for value in range(count):
            remaining = _move(sides, values, value, params)
            if remaining < lowest - node.tolerance:
                lowest = remaining
            else:
                _flip(sides, values, value)
        if lowest == before:
            break
    return sides.side, whole - lowest, False


@helper
def _undivided(values: Values, entries: Ints, rows: Rows, node: Parent, absolute: bool) -> Sides:
    stats, sizes = np.zeros((2, values.stats.shape[1])), np.zeros(2)
    for value in range(len(values.size)):
        add(stats[1], values.stats[value], 1.0)
        sizes[1] += values.size[value]
    n, side = len(entries), np.ones(len(values.size), np.int64)
    if not absolute:
        return Sides(side, stats, sizes, side[:0], sizes[:0], sizes[:0])
    positions, of_entry, value = np.empty(n), np.empty(n, np.int64), 0
    for i in range(n):
        value += values.rank[value] != rank_of(entries[i])
        positions[i], of_entry[i] = position_of(entries[i]), value
    of_row, weight, deviation = np.empty(n, np.int64), np.empty(n), np.empty(n)
    for at, i in enumerate(ascending(positions)):
        position = position_of(entries[i])
        of_row[at], weight[at], deviation[at] = of_entry[i], rows.weight[position], rows.y[position] - node.centre
    return Sides(side, stats, sizes, of_row, weight, deviation)


@helper
def _keys(values: Values, sides: Sides, label: int, criterion: int) -> Floats:
    """Each value's share of a class, its mean, or its median."""
    keys = np.zeros(len(values.size))
    if criterion == Criterion.ABSOLUTE_ERROR:
        seen = np.zeros(len(keys))
        for at, value in enumerate(sides.value):
            if seen[value] < values.stats[value, WEIGHT] / 2:
                keys[value] = sides.deviation[at]
            seen[value] += sides.weight[at]
        return keys
    for value, stats in enumerate(values.stats):
        keys[value] = (
            stats[SUM] / stats[WEIGHT] if is_regression(criterion) else stats[label] / weight_of(stats, criterion)
        )
    return keys


@inlined
def _flip(sides: Sides, values: Values, value: int) -> None:
    for side in range(2):
        sign = -1.0 if side == sides.side[value] else 1.0
        add(sides.stats[side], values.stats[value], sign)
        sides.sizes[side] += sign * values.size[value]
    sides.side[value] ^= 1


@unmanaged
def _move(sides: Sides, values: Values, value: int, params: Parameters) -> float:
    """Flip a value, and return the impurity that then remains."""
    _flip(sides, values, value)
    if min(sides.sizes[0], sides.sizes[1]) < max(params.min_leaf - SIZE_TOLERANCE, SIZE_TOLERANCE):
        return np.inf
    return _remaining(sides, params)


@unmanaged
def _remaining(sides: Sides, params: Parameters) -> float:
    if params.criterion != Criterion.ABSOLUTE_ERROR:
        return total_cost(sides.stats[0], params) + total_cost(sides.stats[1], params)
    total = 0.0  # the deviations from a median add up to the upper half less the lower
    below = sides.stats[0, WEIGHT] / 2, sides.stats[1, WEIGHT] / 2  # what each side's lower half has yet to get
    for at, value in enumerate(sides.value):
        side, weight = sides.side[value], sides.weight[at]
        total += (weight - 2 * min(max(below[side], 0.0), weight)) * sides.deviation[at]
        below = below[0] - weight * (1 - side), below[1] - weight * side
    return total
