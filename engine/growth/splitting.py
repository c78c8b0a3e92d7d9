"""From a batch of nodes to their children: write their tests, provide for missing values, divide the rows."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, Records, boolean, int64
from engine.growth.dividing import TreeTooLarge, branches, divide
from engine.growth.entries import count_known
from engine.growth.impurity import is_regression
from engine.growth.nodes import nodes_for
from engine.growth.parameters import Missing, Parameters, Search
from engine.growth.rows import Division, Rows, SortedRows, entries_of
from engine.growth.search.attributes import stand_ins
from engine.growth.search.proposing import propose, write_test
from engine.growth.search.records import BEST_SPLIT
from engine.growth.search.surrogates import surrogates
from engine.growth.significance import independence
from engine.growth.training import Columns, Training
from engine.jit import brief, kernel
from engine.tree.codes import Reason, State
from engine.tree.log import ROUTE
from engine.tree.routing import apply_test


class Batch(NamedTuple):
    """Undecided nodes."""

    numbers: Ints  # in the draft
    nodes: Records
    stats: Floats
    at: SortedRows
    drawn: Bools | None  # [attribute, node], if not all are searched
    room: int  # how many children the tree may still have


class Splits(NamedTuple):
    """Decided nodes. Their `first_child` and `first_route` count from the start of these arrays."""

    nodes: Records
    routes: Records
    children: Records
    stats: Floats  # of the children
    parents: Ints  # of the children, some of which a split that was taken back has disowned
    at: SortedRows  # the nodes' rows
    division: Division


def split(batch: Batch, scores: Records, best: Ints, reasons: Ints, training: Training) -> Splits:
    """Split each node by its best attribute, or make it a leaf if that is what its reason says."""
    params, columns, at, nodes = training.params, training.columns, batch.at, batch.nodes
    attributes, chosen, children = _take_winners(nodes, scores, best, reasons, columns, params.max_leaves)
    if children > batch.room:
        raise TreeTooLarge
    routes = propose(at, nodes, batch.stats, attributes, chosen, training)
    splits = carry_out(at, nodes, routes, training)
    if params.alpha_split < 1 and params.nominal_search != Search.MERGE:
        is_chance = _insignificant(nodes, splits.stats / training.weight_per_row, params)
        disown(nodes, splits.children, is_chance, Reason.NOT_SIGNIFICANT.value)
    return splits


def carry_out(at: SortedRows, nodes: Records, routes: Records, training: Training) -> Splits:
    """Complete splits whose tests are given."""
    values = training.data.attributes
    routes = with_stand_ins(at, nodes, routes, training)
    branch = branches(at.rows, nodes, routes, values)
    if training.has_surrogates:
        routes = _appended(nodes, routes, *surrogates(at, nodes, branch, training))
        branch = branches(at.rows, nodes, routes, values)
    division = divide(at.rows, nodes, branch, training)
    children, stats = nodes_for(division.rows, training)
    return Splits(nodes, routes, children, stats, _adopt(nodes, children, division.share), at, division)


def with_stand_ins(at: SortedRows, nodes: Records, routes: Records, training: Training) -> Records:
    """Send missing values the way of the most common value, if that is the rule."""
    if training.params.missing > Missing.MOST_COMMON_IN_CLASS:
        return routes
    return _appended(nodes, routes, *_stand_ins(*at, nodes, routes, training.columns, training.params))


@kernel
def _appended(nodes: Records, routes: Records, more: Records, counts: Ints) -> Records:
    """Put each node's further routes behind its own."""
    if len(more) == 0:
        return routes
    merged, used, taken = np.empty(len(routes) + len(more), ROUTE), 0, 0
    for i, node in enumerate(nodes):
        for at in range(node.n_routes):
            merged[used + at] = routes[node.first_route + at]
        for at in range(counts[i]):
            merged[used + node.n_routes + at] = more[taken + at]
        node.first_route, node.n_routes = used, node.n_routes + counts[i]
        used, taken = used + node.n_routes, taken + counts[i]
    return merged[:used]


@brief
def _take_winners(
    nodes: Records, scores: Records, best: Ints, reasons: Ints, columns: Columns, max_leaves: int
) -> tuple[Ints, Records, int]:
    """Give the nodes their reasons. Returns each one's attribute (or -1) and split, and the fewest children in all."""
    attributes, chosen, children = np.empty(len(nodes), np.int64), np.empty(len(nodes), BEST_SPLIT), 0
    for i, node in enumerate(nodes):
        node.reason, attributes[i], chosen[i] = reasons[i], -1, scores[best[i], i]
        branches = columns.n_levels[best[i]] if columns.search[best[i]] == Search.MULTIWAY else 2
        if reasons[i] == Reason.BEST and branches > max_leaves:  # it could never be made
            node.reason = Reason.MAX_LEAVES
        elif reasons[i] == Reason.BEST:
            attributes[i], children = best[i], children + branches
    return attributes, chosen, children


@brief
def _adopt(nodes: Records, children: Records, share: Floats) -> Ints:
    """Fill in what children have from their parents, and return whose each one is."""
    parents = np.empty(len(children), np.int64)
    for i, node in enumerate(nodes):
        for at in range(node.first_child, node.first_child + node.n_children):
            child = children[at]
            parents[at], child.share, child.depth = i, share[at], node.depth + 1
            child.prediction = child.prediction if child.n > 0 else node.prediction
    return parents


@kernel
def _stand_ins(
    rows: Rows, entries: Ints, nodes: Records, routes: Records, columns: Columns, params: Parameters
) -> tuple[Records, Ints]:
    k, by_class = columns.n_labels, params.missing == Missing.MOST_COMMON_IN_CLASS
    more, counts, used = np.empty(len(nodes) * k * by_class, ROUTE), np.zeros(len(nodes), np.int64), int64(0)
    for i, node in enumerate(nodes):
        attribute = int64(node.attribute)
        if attribute < 0:
            continue
        here = entries_of(rows, i, columns, attribute, entries)
        n_known = count_known(here)
        if n_known == 0:
            continue
        taken, labels = stand_ins(here[:n_known], rows.size, columns, attribute, params), np.empty(k + 1)
        for label, rank in enumerate(taken):
            taken[label] = apply_test(routes, int64(node.first_route), columns.levels[attribute, rank])
            labels[label] = label
        node.missing = taken[k]
        if by_class and n_known < len(here):  # a test on the target, so rows to be predicted never see it
            used, counts[i] = write_test(more, used, len(entries), labels[:k], taken[:k], boolean(True), 0.0), k
    return more[:used], counts


@kernel
def _insignificant(nodes: Records, stats: Floats, params: Parameters) -> Bools:
    found, regression = np.zeros(len(nodes), np.bool_), is_regression(params.criterion)
    for i, node in enumerate(nodes):
        first, end = node.first_child, node.first_child + node.n_children
        found[i] = end > first and independence(stats[first:end], regression)[3] > np.log(params.alpha_split)
    return found


@brief
def disown(nodes: Records, children: Records, which: Bools, reason: int) -> None:
    """Take these nodes' splits back, if they have any."""
    for i, node in enumerate(nodes):
        if which[i] and node.n_children:
            for child in range(node.first_child, node.first_child + node.n_children):
                children[child].state = State.LEAF  # never written to the tree, so not to be searched
            node.state, node.reason, node.attribute = State.LEAF, reason, -1
            node.n_children = node.n_routes = node.gain = 0
