"""From a batch of nodes to their children: write their tests, provide for missing values, divide the rows."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, Records, boolean, int64, offsets, stretches
from engine.growth.dividing import TreeTooLarge, branches, divide
from engine.growth.entries import count_known
from engine.growth.impurity import is_regression
from engine.growth.nodes import nodes_for
from engine.growth.parameters import Missing, Parameters, Search
from engine.growth.rows import Division, Rows, SortedRows
from engine.growth.search.attributes import stand_ins
from engine.growth.search.proposing import propose, write_test
from engine.growth.search.surrogates import surrogates
from engine.growth.significance import independence
from engine.growth.training import Columns, Training
from engine.jit import kernel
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
    parents: Ints  # of the children, some of which a split that was not significant has disowned
    division: Division


def split(batch: Batch, scores: Records, best: Ints, reasons: Ints, training: Training) -> Splits:
    """Split each node by its best attribute, or make it a leaf if that is what its reason says."""
    params, columns, at, nodes = training.params, training.columns, batch.at, batch.nodes
    nodes["reason"], attributes = reasons, np.where(reasons == Reason.BEST, best, -1)
    if np.where(columns.search == Search.MULTIWAY, columns.n_levels, 2)[attributes[attributes >= 0]].sum() > batch.room:
        raise TreeTooLarge
    routes = propose(at, nodes, batch.stats, attributes, scores[best, np.arange(len(nodes))], training)
    splits = carry_out(at, nodes, routes, training)
    if params.alpha_split < 1 and params.nominal_search != Search.MERGE:
        _stop_insignificant(nodes, splits.children, splits.stats / training.class_weight, params)
    return splits


def carry_out(at: SortedRows, nodes: Records, routes: Records, training: Training) -> Splits:
    """Complete splits whose tests are given."""
    params, values = training.params, training.data.attributes
    routes = with_stand_ins(at, nodes, routes, training)
    branch = branches(at.rows, nodes, routes, values)
    if params.missing == Missing.SURROGATE and (params.surrogates or params.rpart):
        routes = _appended(nodes, routes, *surrogates(at, nodes, branch, training))
        branch = branches(at.rows, nodes, routes, values)
    division = divide(at.rows, nodes, branch, training)
    children, stats = nodes_for(division.rows, training)
    parent = np.repeat(np.arange(len(nodes)), nodes["n_children"])
    children["share"], children["depth"] = division.share, nodes["depth"][parent] + 1
    children["prediction"] = np.where(children["n"] > 0, children["prediction"], nodes["prediction"][parent])
    return Splits(nodes, routes, children, stats, parent, division)


def with_stand_ins(at: SortedRows, nodes: Records, routes: Records, training: Training) -> Records:
    """Send missing values the way of the most common value, if that is the rule."""
    if training.params.missing > Missing.MOST_COMMON_IN_CLASS:
        return routes
    return _appended(nodes, routes, *_stand_ins(*at, nodes, routes, training.columns, training.params))


def _appended(nodes: Records, routes: Records, more: Records, counts: Ints) -> Records:
    """Put each node's further routes behind its own."""
    if len(more) == 0:
        return routes
    starts = np.column_stack((nodes["first_route"], len(routes) + offsets(counts)[:-1]))
    order = stretches(starts.ravel(), np.column_stack((nodes["n_routes"], counts)).ravel())
    nodes["n_routes"] += counts
    nodes["first_route"] = offsets(nodes["n_routes"])[:-1]
    return np.concatenate((routes, more)).take(order)


@kernel
def _stand_ins(
    rows: Rows, entries: Ints, nodes: Records, routes: Records, columns: Columns, params: Parameters
) -> tuple[Records, Ints]:
    k, by_class = columns.n_labels, params.missing == Missing.MOST_COMMON_IN_CLASS
    more, counts, used = np.empty(len(nodes) * k * by_class, ROUTE), np.zeros(len(nodes), np.int64), int64(0)
    for i, node in enumerate(nodes):
        attribute = int64(node.attribute)
        here = entries[attribute, rows.start[i] : rows.end[i]]
        n_known = count_known(here)
        if attribute < 0 or n_known == 0:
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
def _stop_insignificant(nodes: Records, children: Records, stats: Floats, params: Parameters) -> None:
    regression = is_regression(params.criterion)
    for node in nodes:
        first, end = node.first_child, node.first_child + node.n_children
        if end > first and independence(stats[first:end], regression)[3] > np.log(params.alpha_split):
            node.state, node.reason, node.attribute = State.LEAF, Reason.NOT_SIGNIFICANT, -1
            node.n_children = node.n_routes = node.gain = 0
            for child in range(first, end):
                children[child].state = State.LEAF  # never written to the tree, so not to be searched
