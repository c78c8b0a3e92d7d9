"""The best grouping of an attribute's values: one branch each, two sets, or CHAID's merged groups.

A deep tree searches millions of groupings of a few rows each, so all but CHAID's are worked out in scratch arrays.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, Record, int64
from engine.data.matrix import Kind
from engine.growth.entries import MISSING_RANK
from engine.growth.impurity import is_regression, split_information, total_cost, total_impurity, weight_of
from engine.growth.parameters import Criterion, Missing, Parameters, Search
from engine.growth.rows import SIZE_TOLERANCE, Rows
from engine.growth.search.merging import log_multiplier, merge_values
from engine.growth.search.records import Parent
from engine.growth.search.subsets import Sides, best_subset, new_sides
from engine.growth.search.values import Values, add, erase, new_values, tally_values
from engine.growth.significance import independence
from engine.growth.training import Columns
from engine.jit import helper, inlined
from engine.tree.codes import Reason


class GroupScratch(NamedTuple):
    values: Values
    sides: Sides
    group: Ints  # [value]
    table: Floats  # [group]: stats
    together: Floats  # their sum
    weights: Floats  # [group]


@helper
def new_group_scratch(rows: int, columns: Columns, params: Parameters) -> GroupScratch:
    most = 0
    for attribute, n_levels in enumerate(columns.n_levels):
        most = max(most, (n_levels + 1) * (columns.search[attribute] != Search.THRESHOLD))
    values = new_values(most, columns.n_labels, params.criterion)
    sides, width = new_sides(values, rows, params.criterion), values.stats.shape[1]
    return GroupScratch(
        values, sides, np.empty(most, np.int64), np.empty((most, width)), np.empty(width), np.empty(most + 1)
    )


@inlined
def search_groups(
    entries: Ints,
    n_known: int,
    rows: Rows,
    columns: Columns,
    attribute: int,
    node: Parent,
    params: Parameters,
    bar: float,
    scratch: GroupScratch,
    found: Record,
) -> int:
    """Fill in `found`, though not with sets that cannot pass the bar.

    Returns how many values are present. The scratch then has them, with each one's group.
    """
    placed = entries if params.missing == Missing.OWN_BRANCH else entries[:n_known]
    room, search = scratch.values, columns.search[attribute]
    count = tally_values(placed, rows, node, params.criterion, room)
    values = Values(room.rank[:count], room.size[:count], room.stats[:count])
    ordered, floating = columns.kind[attribute] != Kind.NOMINAL, values.rank[-1] == MISSING_RANK
    group, table, fall = scratch.group[:count], values.stats, np.nan
    if search == Search.SUBSETS:
        fall, exact = best_subset(values, placed, rows, node, params, bar, scratch.sides, group)
        if fall == -np.inf:
            return count
        table = scratch.table[:2]
        found.refusal, found.heuristic = Reason.NONE, not exact
    elif search == Search.MERGE:
        table = scratch.table[: merge_values(values, ordered, floating, params, scratch.table[:0], group)]
        found.refusal = Reason.NONE if len(table) > 1 else Reason.ALL_MERGED
    else:
        big = 0
        for value in range(count):
            group[value], big = value, big + (values.size[value] >= params.min_leaf - SIZE_TOLERANCE)
        if big >= (2 if params.two_big_branches or params.min_leaf <= 1 else count):
            found.refusal = Reason.NONE

    if search != Search.MULTIWAY:
        _add_up_groups(values.stats, group, table)
    together = scratch.together
    erase(together)
    for branch in range(len(table)):
        add(together, table[branch], 1.0)
    if params.criterion != Criterion.ABSOLUTE_ERROR:
        fall = total_cost(together, params)
        for branch in range(len(table)):
            fall -= total_cost(table[branch], params)
    found.gain = found.score = max(fall, node.floor) / node.weight if abs(fall) > node.tolerance * 1e-3 else 0.0

    if search == Search.MERGE:
        found.penalty = log_multiplier(count, len(table), ordered, floating, params.bonferroni, params.exhaustive)
        found.score = -independence(table, is_regression(params.criterion))[3] - found.penalty
    elif params.criterion == Criterion.GAIN_RATIO:
        weights = scratch.weights[: len(table) + 1]  # the rows that it cannot place count as one more branch
        for branch in range(len(table)):
            weights[branch] = weight_of(table[branch], params.criterion)
        weights[-1] = node.weight - weight_of(together, params.criterion) if len(placed) < len(entries) else 0.0
        found.score /= split_information(weights)
    if len(placed) < len(entries) and not params.needs_gain and _is_pure(together, node, params):
        found.refusal = Reason.KNOWN_ROWS_PURE
    return count


@inlined
def _add_up_groups(stats: Floats, group: Ints, table: Floats) -> None:
    for branch in range(len(table)):
        erase(table[branch])
    for value in range(len(stats)):
        add(table[group[value]], stats[value], 1.0)


@inlined
def _is_pure(stats: Floats, node: Parent, params: Parameters) -> bool:
    if params.criterion == Criterion.ABSOLUTE_ERROR:
        return total_impurity(stats, int64(Criterion.VARIANCE)) == 0
    return total_impurity(stats, params.criterion) <= node.tolerance
