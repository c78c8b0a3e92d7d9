"""Writing a candidate out as a test that routes rows."""

import numpy as np

from engine.arrays import Floats, Ints, Record, Records, boolean, int64
from engine.data.matrix import Kind
from engine.growth.entries import MISSING_RANK
from engine.growth.parameters import Missing, Parameters, Search
from engine.growth.rows import Rows, SortedRows, entries_of
from engine.growth.search.attributes import prepared
from engine.growth.search.groups import search_groups
from engine.growth.search.records import describe
from engine.growth.search.thresholds import threshold_between
from engine.growth.training import Columns, Training
from engine.jit import helper, inlined, kernel
from engine.tree.codes import LARGEST, SHARE, STAY, State
from engine.tree.log import ROUTE, unsplit


def propose(
    at: SortedRows, nodes: Records, stats: Floats, attributes: Ints, chosen: Records, training: Training
) -> Records:
    """Make each node a split by its chosen best split, unless its attribute is -1. Returns their routes."""
    return _propose(at.rows, at.entries, nodes, stats, attributes, chosen, training.columns, training.params)


@kernel
def open_splits(nodes: Records, attributes: Ints, params: Parameters) -> None:
    """Start splits afresh, with the fallbacks that the rules give them."""
    shared = params.missing == Missing.FRACTIONAL
    for i, node in enumerate(nodes):
        unsplit(node)
        node.attribute, node.state = attributes[i], State.SPLIT if attributes[i] >= 0 else State.LEAF
        node.missing = SHARE if shared else LARGEST
        node.unseen = SHARE if shared else LARGEST if params.missing == Missing.SURROGATE else STAY


@kernel
def write_test(
    routes: Records, at: int, attribute: int, values: Floats, branches: Ints, exact: bool, agreement: float
) -> int:
    """Write a test from routes[at] on, and return where it ends."""
    for i in range(len(values)):
        route = routes[at + i]
        route.value, route.branch, route.attribute = values[i], branches[i], attribute
        route.length, route.exact, route.agreement = len(values), exact, agreement
    if not exact:
        routes[at + len(values) - 1].value = np.inf
    return at + len(values)


@kernel
def _propose(
    rows: Rows,
    entries: Ints,
    nodes: Records,
    stats: Floats,
    attributes: Ints,
    chosen: Records,
    columns: Columns,
    params: Parameters,
) -> Records:
    open_splits(nodes, attributes, params)
    routes = np.empty(_most_routes(rows, attributes, columns), ROUTE)
    used, children, room = int64(0), 0, (np.zeros(2), np.arange(2))
    for i, node in enumerate(nodes):
        attribute, found = int64(node.attribute), chosen[i]
        node.first_child = children
        if attribute < 0:
            continue
        node.first_route, node.gain, node.heuristic = used, found.gain, found.heuristic
        if columns.search[attribute] == Search.THRESHOLD:
            _write_threshold(node, found, columns, params, room[0], room[1], routes)
        else:
            _write_groups(node, found, rows, i, entries, stats[i], columns, params, routes)
        used, children = used + node.n_routes, children + node.n_children
    return routes[:used]


@inlined
def _write_threshold(
    node: Record, found: Record, columns: Columns, params: Parameters, values: Floats, branches: Ints, routes: Records
) -> None:
    levels, count = columns.levels[node.attribute], 1 if found.high == MISSING_RANK else 2
    if columns.kind[node.attribute] == Kind.ORDINAL:
        values[0] = levels[found.low]
    elif count == 2:
        values[0] = threshold_between(levels, int64(found.low), int64(found.high), params.threshold)
    _write_split(node, values[:count], branches[:count], int64(found.missing), boolean(False), routes)


@helper
def _write_groups(
    node: Record,
    found: Record,
    rows: Rows,
    i: int,
    entries: Ints,
    stats: Floats,
    columns: Columns,
    params: Parameters,
    routes: Records,
) -> None:
    """A grouping does not fit in a BEST_SPLIT, so it is found again."""
    attribute, about = int64(node.attribute), describe(stats, params, boolean(False))
    levels, kind, search = columns.levels[attribute], columns.kind[attribute], columns.search[attribute]
    here = entries_of(rows, i, columns, attribute, entries)
    here, n_known = prepared(here, rows.size, columns, attribute, params)
    present, group = search_groups(here, n_known, rows, columns, attribute, about, params, found, np.empty((0, 0)))
    values, branches, missing = _groups(present.rank, group, levels[: columns.n_levels[attribute]], kind, search)
    exact = kind == Kind.NOMINAL or (kind == Kind.ORDINAL and search == Search.MULTIWAY)
    _write_split(node, values, branches, missing, exact, routes)


@inlined
def _write_split(node: Record, values: Floats, branches: Ints, missing: int, exact: bool, routes: Records) -> None:
    write_test(routes, int64(node.first_route), int64(node.attribute), values, branches, exact, 0.0)
    node.n_routes, node.n_children = len(values), missing + 1
    for branch in branches:
        node.n_children = max(node.n_children, branch + 1)
    if missing >= 0:
        node.missing, node.tests_missing = missing, True


@helper
def _most_routes(rows: Rows, attributes: Ints, columns: Columns) -> int:
    most = 0
    for i, attribute in enumerate(attributes):
        if attribute >= 0:
            values = 2 if columns.search[attribute] == Search.THRESHOLD else columns.n_levels[attribute]
            most += values if columns.search[attribute] == Search.MULTIWAY else min(values, rows.end[i] - rows.start[i])
    return most


@helper
def _groups(ranks: Ints, group: Ints, levels: Floats, kind: int, search: int) -> tuple[Floats, Ints, int]:
    has_missing = ranks[-1] == MISSING_RANK
    if search == Search.MULTIWAY:  # a branch for every value in training, here or not
        return levels.copy(), np.arange(len(levels)), len(levels) if has_missing else -1
    known, count = len(ranks) - has_missing, 0
    values, branches = np.empty(known), np.empty(known, np.int64)
    for i in range(known):
        if kind == Kind.NOMINAL or i == known - 1 or group[i] != group[i + 1]:  # a range needs only its upper end
            values[count], branches[count], count = levels[ranks[i]], group[i], count + 1
    return values[:count], branches[:count], group[-1] if has_missing else -1
