"""Writing a candidate out as a test that routes rows."""

import numpy as np

from engine.arrays import Floats, Ints, Record, Records, boolean, int64
from engine.data.matrix import Kind
from engine.growth.entries import MISSING_RANK
from engine.growth.parameters import Missing, Parameters, Search
from engine.growth.rows import Rows, SortedRows
from engine.growth.search.attributes import to_search
from engine.growth.search.groups import GroupScratch, new_group_scratch, search_groups
from engine.growth.search.records import describe
from engine.growth.search.sweep import Scratch, new_scratch
from engine.growth.search.thresholds import threshold_between
from engine.growth.training import Columns, Training
from engine.jit import brief, in_parallel, inlined, kernel, unmanaged
from engine.tree.codes import LARGEST, SHARE, STAY, State
from engine.tree.log import ROUTE, unsplit

CELLS_A_TEST = 200  # writing one takes about as long as searching so many


def propose(
    at: SortedRows, nodes: Records, stats: Floats, attributes: Ints, chosen: Records, training: Training
) -> Records:
    """Make each node a split by its chosen best split, unless its attribute is -1. Returns their routes."""
    columns, params = training.columns, training.params
    places = _places(at.rows.start, at.rows.end, attributes, columns.search, columns.n_levels)
    routes = np.empty(places[-1], ROUTE)
    work = CELLS_A_TEST * len(nodes)
    in_parallel(_propose, work, *at, nodes, stats, attributes, chosen, columns, params, places, routes)
    return routes[: _close_up(nodes, routes)]


@unmanaged
def open_splits(nodes: Records, attributes: Ints, params: Parameters) -> None:
    """Start splits afresh, with the fallbacks that the rules give them."""
    shared = params.missing == Missing.FRACTIONAL
    for i, node in enumerate(nodes):
        unsplit(node)
        node.attribute, node.state = attributes[i], State.SPLIT if attributes[i] >= 0 else State.LEAF
        node.missing = SHARE if shared else LARGEST
        node.unseen = SHARE if shared else LARGEST if params.missing == Missing.SURROGATE else STAY


@unmanaged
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


@brief
def _places(start: Ints, end: Ints, attributes: Ints, searches: Ints, n_levels: Ints) -> Ints:
    """Where each node's routes start if all get the most room that they could need, and where the last end."""
    places = np.zeros(len(attributes) + 1, np.int64)
    for i, attribute in enumerate(attributes):
        values = 0 if attribute < 0 else 2 if searches[attribute] == Search.THRESHOLD else n_levels[attribute]
        most = values if searches[attribute] == Search.MULTIWAY else min(values, end[i] - start[i])
        places[i + 1] = places[i] + most
    return places


@brief
def _close_up(nodes: Records, routes: Records) -> int:
    """Number the children, and leave no gaps between the routes. Returns how many routes there are."""
    used = children = 0
    for node in nodes:
        for at in range(node.n_routes):
            routes[used + at] = routes[node.first_route + at]
        node.first_child, node.first_route = children, used if node.n_routes else 0
        used, children = used + node.n_routes, children + node.n_children
    return used


@kernel
def _propose(
    part: int,
    parts: int,
    rows: Rows,
    entries: Ints,
    nodes: Records,
    stats: Floats,
    attributes: Ints,
    chosen: Records,
    columns: Columns,
    params: Parameters,
    places: Ints,
    routes: Records,
) -> None:
    scratch, groups = new_scratch(len(rows.row), columns.n_labels), new_group_scratch(len(rows.row), columns, params)
    low, high = len(nodes) * part // parts, len(nodes) * (part + 1) // parts
    values, branches = np.zeros(2), np.arange(2)
    open_splits(nodes[low:high], attributes[low:high], params)
    for i in range(low, high):
        node, found = nodes[i], chosen[i]
        if node.attribute < 0:
            continue
        node.first_route, node.gain, node.heuristic = places[i], found.gain, found.heuristic
        if columns.search[node.attribute] == Search.THRESHOLD:
            _write_threshold(node, found, columns, params, values, branches, routes)
        else:
            _write_groups(node, found, rows, i, entries, stats, columns, params, scratch, groups, routes)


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


@inlined
def _write_groups(
    node: Record,
    found: Record,
    rows: Rows,
    i: int,
    entries: Ints,
    stats: Floats,
    columns: Columns,
    params: Parameters,
    scratch: Scratch,
    groups: GroupScratch,
    routes: Records,
) -> None:
    """A grouping does not fit in a BEST_SPLIT, so it is found again."""
    attribute, about = int64(node.attribute), describe(stats[i], params, boolean(False))
    levels, kind, search = columns.levels[attribute], columns.kind[attribute], columns.search[attribute]
    here, n_known = to_search(entries[attribute], rows, i, columns, attribute, params, scratch)
    present = search_groups(here, n_known, rows, columns, attribute, about, params, -np.inf, groups, found)
    ranks, branches, values = groups.values.rank, groups.group, groups.weights
    known, count = present - (ranks[present - 1] == MISSING_RANK), 0
    missing = branches[known] if known < present else -1
    if search == Search.MULTIWAY:  # a branch for every value in training, here or not
        count = columns.n_levels[attribute]
        values, missing = levels, count if known < present else -1
        for value in range(count):
            branches[value] = value
    else:
        for at in range(known):  # a range needs only its upper end
            if kind == Kind.NOMINAL or at == known - 1 or branches[at] != branches[at + 1]:
                values[count], branches[count], count = levels[ranks[at]], branches[at], count + 1
    exact = kind == Kind.NOMINAL or (kind == Kind.ORDINAL and search == Search.MULTIWAY)
    _write_split(node, values[:count], branches[:count], missing, exact, routes)


@inlined
def _write_split(node: Record, values: Floats, branches: Ints, missing: int, exact: bool, routes: Records) -> None:
    write_test(routes, int64(node.first_route), int64(node.attribute), values, branches, exact, 0.0)
    node.n_routes, node.n_children = len(values), missing + 1
    for branch in branches:
        node.n_children = max(node.n_children, branch + 1)
    if missing >= 0:
        node.missing, node.tests_missing = missing, True
