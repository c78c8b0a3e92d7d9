"""From a batch of nodes to their children: search, choose, provide for missing values, divide the rows."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, Records, boolean, int64, offsets, stretches
from engine.codes import Reason, State
from engine.dividing import TreeTooLarge, branches, divide
from engine.entries import count_known
from engine.impurity import is_regression
from engine.jit import kernel
from engine.nodes import summarise
from engine.routing import apply_test
from engine.rows import Division, Rows, SortedRows
from engine.rules import Missing, Rules, Search
from engine.search.attributes import search, stand_ins
from engine.search.choosing import choose
from engine.search.proposing import propose, write_test
from engine.search.surrogates import surrogates
from engine.significance import independence
from engine.training import Columns, Training
from engine.tree import ROUTE


class Splits(NamedTuple):
    """Decided nodes. Their `first_child` and `first_route` count from the start of these arrays."""

    nodes: Records
    routes: Records
    children: Records
    stats: Floats  # of the children
    division: Division


def decide(at: SortedRows, nodes: Records, stats: Floats, training: Training, room: int, drawn: Bools | None) -> Splits:
    """`room` is how many children the tree may still have."""
    rules, columns = training.rules, training.columns
    candidates = search(at, stats, training, rules, drawn)
    winners, reasons = choose(candidates, stats, training, rules)
    nodes["reason"] = reasons
    attributes = np.where(reasons == Reason.BEST, winners, -1)
    if np.where(columns.search == Search.MULTIWAY, columns.n_levels, 2)[attributes[attributes >= 0]].sum() > room:
        raise TreeTooLarge
    routes = propose(at, nodes, stats, attributes, candidates[winners, np.arange(len(nodes))], training)
    splits = carry_out(at, nodes, routes, training)
    if rules.alpha_split < 1 and rules.nominal_search != Search.MERGE:
        _stop_insignificant(nodes, splits.children, splits.stats / training.class_weight, rules)
    return splits


def carry_out(at: SortedRows, nodes: Records, routes: Records, training: Training) -> Splits:
    """Complete splits whose tests are given."""
    rules, values = training.rules, training.data.values
    routes = with_stand_ins(at, nodes, routes, training)
    branch = branches(at.rows, nodes, routes, values)
    if rules.missing == Missing.SURROGATE and (rules.surrogates or rules.rpart):
        routes = _appended(nodes, routes, *surrogates(at, nodes, branch, training))
        branch = branches(at.rows, nodes, routes, values)
    division = divide(at.rows, nodes, branch, training)
    children, stats = summarise(division.rows, training.class_weight, rules.criterion)
    parent = np.repeat(np.arange(len(nodes)), nodes["n_children"])
    children["share"], children["depth"] = division.share, nodes["depth"][parent] + 1
    children["prediction"] = np.where(children["n"] > 0, children["prediction"], nodes["prediction"][parent])
    return Splits(nodes, routes, children, stats, division)


def with_stand_ins(at: SortedRows, nodes: Records, routes: Records, training: Training) -> Records:
    """Send missing values the way of the most common value, if that is the rule."""
    if training.rules.missing > Missing.MOST_COMMON_IN_CLASS:
        return routes
    return _appended(nodes, routes, *_stand_ins(*at, nodes, routes, training.columns, training.rules))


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
    rows: Rows, entries: Ints, nodes: Records, routes: Records, columns: Columns, rules: Rules
) -> tuple[Records, Ints]:
    k, by_class = len(columns.class_weight), rules.missing == Missing.MOST_COMMON_IN_CLASS
    more, counts, used = np.empty(len(nodes) * k * by_class, ROUTE), np.zeros(len(nodes), np.int64), int64(0)
    for i, node in enumerate(nodes):
        attribute = int64(node.attribute)
        here = entries[attribute, rows.start[i] : rows.end[i]]
        n_known = count_known(here)
        if attribute < 0 or n_known == 0:
            continue
        taken, labels = stand_ins(here[:n_known], rows.size, columns, attribute, rules), np.empty(k + 1)
        for label, rank in enumerate(taken):
            taken[label], labels[label] = (
                apply_test(routes, int64(node.first_route), columns.levels[attribute, rank]),
                label,
            )
        node.missing = taken[k]
        if by_class and n_known < len(here):  # a test on the target, so rows to be predicted never see it
            used, counts[i] = write_test(more, used, len(entries), labels[:k], taken[:k], boolean(True), 0.0), k
    return more[:used], counts


@kernel
def _stop_insignificant(nodes: Records, children: Records, stats: Floats, rules: Rules) -> None:
    for node in nodes:
        first, end = node.first_child, node.first_child + node.n_children
        if end > first and independence(stats[first:end], is_regression(rules.criterion))[3] > np.log(
            rules.alpha_split
        ):
            node.state, node.reason, node.attribute = State.LEAF, Reason.NOT_SIGNIFICANT, -1
            node.n_children = node.n_routes = node.gain = 0
            for child in range(first, end):
                children[child].state = State.LEAF  # never handed out, so not to be searched
