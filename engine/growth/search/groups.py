"""The best grouping of an attribute's values: one branch each, two sets, or CHAID's merged groups."""

import numpy as np

from engine.arrays import Floats, Ints, Record, int64
from engine.data.matrix import Kind
from engine.growth.entries import MISSING_RANK
from engine.growth.impurity import is_regression, split_information, total_cost, total_impurity, weight_of
from engine.growth.parameters import Criterion, Missing, Parameters, Search
from engine.growth.rows import SIZE_TOLERANCE, Rows
from engine.growth.search.merging import log_multiplier, merge_values
from engine.growth.search.records import Parent
from engine.growth.search.subsets import best_subset
from engine.growth.search.values import Values, grouped, tally_values
from engine.growth.significance import independence
from engine.growth.training import Columns
from engine.jit import helper
from engine.tree.codes import Reason


@helper
def search_groups(
    entries: Ints,
    n_known: int,
    rows: Rows,
    columns: Columns,
    attribute: int,
    node: Parent,
    params: Parameters,
    found: Record,
    trace: Floats,
) -> tuple[Values, Ints]:
    """Fill in `found`, and return the values present with each one's group."""
    placed = entries if params.missing == Missing.OWN_BRANCH else entries[:n_known]
    values = tally_values(placed, rows, columns.n_labels, node, params.criterion)
    count, search = len(values.size), columns.search[attribute]
    ordered, floating = columns.kind[attribute] != Kind.NOMINAL, values.rank[-1] == MISSING_RANK
    fall = np.nan
    if search == Search.SUBSETS:
        group, fall, exact = best_subset(values, placed, rows, node, params)
        if fall == -np.inf:
            return values, group[:0]
        found.refusal, found.heuristic = Reason.NONE, not exact
    elif search == Search.MERGE:
        group = merge_values(values, ordered, floating, params, trace)
        found.refusal = Reason.NONE if group.max() else Reason.ALL_MERGED
    else:
        group, big = np.arange(count), 0
        for size in values.size:
            big += size >= params.min_leaf - SIZE_TOLERANCE
        if big >= (2 if params.two_big_branches or params.min_leaf <= 1 else count):
            found.refusal = Reason.NONE

    table = values.stats if search == Search.MULTIWAY else grouped(values.stats, group, group.max() + 1)
    together = grouped(table, np.zeros(len(table), np.int64), int64(1))[0]
    if params.criterion != Criterion.ABSOLUTE_ERROR:
        fall = total_cost(together, params)
        for stats in table:
            fall -= total_cost(stats, params)
    found.gain = found.score = max(fall, node.floor) / node.weight if abs(fall) > node.tolerance * 1e-3 else 0.0

    if search == Search.MERGE:
        found.penalty = log_multiplier(count, len(table), ordered, floating, params.bonferroni, params.exhaustive)
        found.score = -independence(table, is_regression(params.criterion))[3] - found.penalty
    elif params.criterion == Criterion.GAIN_RATIO:
        weights = np.empty(len(table) + 1)  # the rows that it cannot place count as one more branch
        for branch, stats in enumerate(table):
            weights[branch] = weight_of(stats, params.criterion)
        weights[-1] = node.weight - weight_of(together, params.criterion) if len(placed) < len(entries) else 0.0
        found.score /= split_information(weights)
    if len(placed) < len(entries) and not params.needs_gain and _is_pure(together, node, params):
        found.refusal = Reason.KNOWN_ROWS_PURE
    return values, group


@helper
def _is_pure(stats: Floats, node: Parent, params: Parameters) -> bool:
    if params.criterion == Criterion.ABSOLUTE_ERROR:
        return total_impurity(stats, int64(Criterion.VARIANCE)) == 0
    return total_impurity(stats, params.criterion) <= node.tolerance
