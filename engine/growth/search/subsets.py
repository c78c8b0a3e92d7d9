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
from engine.growth.search.values import Values, add, ascending, erase
from engine.jit import helper, inlined

ORDERINGS = 8  # classes by which the heuristic orders the values
PASSES = 10  # of single moves
EXHAUSTIVE_ABSOLUTE = 8  # each try reads all the rows under absolute error, so fewer values are tried in full


class ByTarget(NamedTuple):
    """Under absolute error: a node's rows in target order."""

    value: Ints
    weight: Floats
    deviation: Floats


class Sides(NamedTuple):
    """The division being tried, and room to order the values in."""

    side: Ints  # [value]
    stats: Floats  # [side]
    sizes: Floats  # [side]
    rows: ByTarget
    keys: Floats
    order: Ints
    labels: Ints


@helper
def new_sides(values: Values, rows: int, criterion: int) -> Sides:
    """With room for so many values and rows."""
    (most, width), n = values.stats.shape, rows * (criterion == Criterion.ABSOLUTE_ERROR)
    return Sides(
        side=np.empty(most, np.int64),
        stats=np.empty((2, width)),
        sizes=np.empty(2),
        rows=ByTarget(np.empty(n, np.int64), np.empty(n), np.empty(n)),
        keys=np.empty(max(most, width)),
        order=np.empty((2, most), np.int64),
        labels=np.empty((2, width), np.int64),
    )


@inlined
def best_subset(
    values: Values, entries: Ints, rows: Rows, node: Parent, params: Parameters, bar: float, sides: Sides, best: Ints
) -> tuple[float, bool]:
    """Write each value's side to `best`. Returns the total fall in impurity, and whether it is surely the greatest.

    The fall is -inf if no division is allowed, or none could pass the bar.
    """
    count, width = values.stats.shape
    absolute, regression = params.criterion == Criterion.ABSOLUTE_ERROR, is_regression(params.criterion)
    _undivide(sides, values)
    n, keys = len(entries) * absolute, sides.keys[:count]
    by_target = ByTarget(sides.rows.value[:n], sides.rows.weight[:n], sides.rows.deviation[:n])
    if absolute:
        _order_by_target(values, entries, rows, node, by_target)
    whole, lowest = _remaining(sides, by_target, params), np.inf
    if bar > -np.inf and whole - _least_remaining(values, params) <= bar:
        return -np.inf, True

    present = 0
    for weight in sides.stats[1]:
        present += weight > 0
    ordering_is_exact = not absolute and (regression or present <= 2)
    limited = not params.rpart and _smallest(values.size) < params.min_leaf  # min_leaf may rule out the best prefix
    few = count <= (EXHAUSTIVE_ABSOLUTE if absolute else params.exhaustive_subsets)
    if few and (absolute or (width > 2 and not regression) or limited):
        for trial in range(1, 1 << count - 1):  # Gray code: one value changes sides each time
            value = 0
            while not trial >> value & 1:
                value += 1
            remaining = _move(sides, values, value, by_target, params)
            if remaining < lowest - node.tolerance:
                lowest = remaining
                _copy(sides.side, best)
        return whole - lowest, True

    for label in range(width):
        sides.keys[label] = 0.0 if regression or width == 2 else -sides.stats[1, label]
    labels = sides.labels[ascending(sides.keys[:width], sides.labels)]
    for label in labels[: 1 if present <= 2 else min(present, ORDERINGS)]:
        _write_keys(values, by_target, label, params.criterion, keys)
        order, length = sides.order[ascending(keys, sides.order)], 0
        for taken in range(count - 1):
            remaining = _move(sides, values, order[taken], by_target, params)
            if remaining < lowest - node.tolerance:
                length, lowest = taken + 1, remaining
        for taken in range(count if length else 0):
            best[order[taken]] = taken >= length
        if ordering_is_exact:
            break
        _undivide(sides, values)
    if ordering_is_exact or lowest == np.inf:
        return whole - lowest, ordering_is_exact and not limited

    for value in range(count):
        if best[value] == 0:
            _flip(sides, values, value)
    for _ in range(PASSES):
        before = lowest
        for value in range(count):
            remaining = _move(sides, values, value, by_target, params)
            if remaining < lowest - node.tolerance:
                lowest = remaining
            else:
                _flip(sides, values, value)
        if lowest == before:
            break
    _copy(sides.side, best)
    return whole - lowest, False


@inlined
def _undivide(sides: Sides, values: Values) -> None:
    """Put all values on side 1."""
    for side in range(2):
        erase(sides.stats[side])
        sides.sizes[side] = 0.0
    for value in range(len(values.size)):
        add(sides.stats[1], values.stats[value], 1.0)
        sides.side[value], sides.sizes[1] = 1, sides.sizes[1] + values.size[value]


@helper
def _order_by_target(values: Values, entries: Ints, rows: Rows, node: Parent, out: ByTarget) -> None:
    """Positions are in that order."""
    n, value = len(entries), 0
    positions, of_entry, order = np.empty(n), np.empty(n, np.int64), np.empty((2, n), np.int64)
    for i in range(n):
        value += values.rank[value] != rank_of(entries[i])
        positions[i], of_entry[i] = position_of(entries[i]), value
    for at, i in enumerate(order[ascending(positions, order)]):
        position = position_of(entries[i])
        out.value[at], out.weight[at] = of_entry[i], rows.weight[position]
        out.deviation[at] = rows.y[position] - node.centre


@inlined
def _write_keys(values: Values, by_target: ByTarget, label: int, criterion: int, keys: Floats) -> None:
    """Each value's share of a class, its mean, or its median."""
    if criterion == Criterion.ABSOLUTE_ERROR:
        _medians(values, by_target, keys)
        return
    for value in range(len(keys)):
        stats = values.stats[value]
        keys[value] = stats[SUM if is_regression(criterion) else label] / weight_of(stats, criterion)


@helper
def _medians(values: Values, by_target: ByTarget, medians: Floats) -> None:
    seen = np.zeros(len(medians))
    erase(medians)
    for at, value in enumerate(by_target.value):
        if seen[value] < values.stats[value, WEIGHT] / 2:
            medians[value] = by_target.deviation[at]
        seen[value] += by_target.weight[at]


@inlined
def _flip(sides: Sides, values: Values, value: int) -> None:
    sign = 2.0 * sides.side[value] - 1  # of what side 0 gets
    for column in range(values.stats.shape[1]):
        sides.stats[0, column] += sign * values.stats[value, column]
        sides.stats[1, column] -= sign * values.stats[value, column]
    sides.sizes[0] += sign * values.size[value]
    sides.sizes[1] -= sign * values.size[value]
    sides.side[value] ^= 1


@inlined
def _move(sides: Sides, values: Values, value: int, by_target: ByTarget, params: Parameters) -> float:
    """Flip a value, and return the impurity that then remains."""
    _flip(sides, values, value)
    if min(sides.sizes[0], sides.sizes[1]) < max(params.min_leaf - SIZE_TOLERANCE, SIZE_TOLERANCE):
        return np.inf
    return _remaining(sides, by_target, params)


@inlined
def _remaining(sides: Sides, by_target: ByTarget, params: Parameters) -> float:
    if params.criterion != Criterion.ABSOLUTE_ERROR:
        return total_cost(sides.stats[0], params) + total_cost(sides.stats[1], params)
    total = 0.0  # the deviations from a median add up to the upper half less the lower
    below = sides.stats[0, WEIGHT] / 2, sides.stats[1, WEIGHT] / 2  # what each side's lower half has yet to get
    for at, value in enumerate(by_target.value):
        side, weight = sides.side[value], by_target.weight[at]
        total += (weight - 2 * min(max(below[side], 0.0), weight)) * by_target.deviation[at]
        below = below[0] - weight * (1 - side), below[1] - weight * side
    return total


@inlined
def _least_remaining(values: Values, params: Parameters) -> float:
    """No two sets leave less impurity than a branch for each value, unless λ charges for branches."""
    if params.criterion == Criterion.SIMILARITY and params.l2 > 0:
        return -np.inf
    total = 0.0
    for value in range(len(values.size)):
        total += total_cost(values.stats[value], params)
    return total


@inlined
def _smallest(sizes: Floats) -> float:
    smallest = np.inf
    for size in sizes:
        smallest = min(smallest, size)
    return smallest


@inlined
def _copy(source: Ints, target: Ints) -> None:
    for at in range(len(target)):
        target[at] = source[at]
