"""Sending rows down a tree: to a branch, to given nodes, or all the way to a prediction.

`route` says which branch a row takes, and every kernel that moves a row inlines it or its first part, `apply_test`.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, Ints32, Record, Records, int64, uint64
from engine.jit import helper, in_parallel, inlined, kernel
from engine.tree.codes import SHARE, STAY, State
from engine.tree.deciding import MAJORITY, Choice, DecisionRule, verdict
from engine.tree.log import Tree

UNPLACED = -9
FORK = np.dtype([("threshold", "f8"), ("attribute", "u4"), ("left", "u4")])
ABREAST, STRIDE = 1024, 4  # rows, and the levels that they go down before those that have stopped drop out
CACHE_LINE = 8  # values
FEW_NODES, FEW_ROUTES = 64, 16
SET_BITS = 63  # categories that fit in an integer, one to a bit
NONE = np.zeros(0)


@inlined
def apply_test(routes: Records, first: int, value: float) -> int:
    """The branch that the test starting at `first` gives a value, or UNPLACED."""
    if np.isnan(value):
        return UNPLACED
    low, count = int64(first), int64(routes[first].length)
    while count > FEW_ROUTES:
        half = count >> 1
        low, count = low + half * (routes[low + half - 1].value < value), count - half
    for at in range(uint64(low), uint64(low + count - 1)):  # counting takes no jumps, which could not be predicted
        low += routes[at].value < value
    found = routes[uint64(low)]
    return UNPLACED if found.exact and found.value != value else found.branch


@inlined
def threshold_of(node: Record, routes: Records) -> float:
    """If a node's test is just that: values up to it take branch 0, and those above 1. Otherwise NaN, which no value
    is above or below, so that a shortcut by this leaves all its hard cases to `route`.
    """
    if node.n_children == 0:
        return np.nan
    first = routes[node.first_route]
    is_plain = first.length == 2 and not first.exact and first.branch == 0 and routes[node.first_route + 1].branch == 1
    return float(first.value) if is_plain else np.nan


@inlined
def _sets_of(node: Record, routes: Records) -> tuple[int, int]:
    """If a node's test puts a few categories in two sets: each set, with a bit for each member. Otherwise none."""
    first = second = 0
    if node.n_children == 2 and routes[node.first_route].exact:
        for route in routes[node.first_route : node.first_route + routes[node.first_route].length]:
            bit = _bit_of(route.value)
            first, second = first | bit * (route.branch == 0), second | bit * (route.branch == 1)
    return first, second


@inlined
def _bit_of(value: float) -> int:
    """0 for a missing value, and for a category past SET_BITS, which `route` is left to place."""
    code = int(value) if (value >= 0) & (value < SET_BITS) else 0
    return int64(code == value) << code


@inlined
def route(node: Record, routes: Records, attributes: Floats, row: int, y: float) -> tuple[int, int]:
    """The branch that a row takes, or STAY or SHARE, and where the test that placed it starts, or -1.

    `y` is a training row's target. For a row to be predicted it is NaN, which no test places.
    """
    at = int64(node.first_route)
    while at < node.first_route + node.n_routes:
        tested = routes[at].attribute
        branch = apply_test(routes, at, attributes[tested, row] if tested < len(attributes) else y)
        if branch != UNPLACED:
            return branch, at
        at += routes[at].length
    return int64(node.missing if np.isnan(attributes[node.attribute, row]) else node.unseen), -1


@inlined
def follow(node: Record, routes: Records, attributes: Floats, row: int) -> int:
    """The branch of a row to be predicted."""
    return route(node, routes, attributes, row, np.nan)[0]


@inlined
def branch_met(node: Record, routes: Records, value: float) -> int:
    """The branch whose own condition a value meets, with no surrogate or fallback. Otherwise UNPLACED."""
    if np.isnan(value) and node.tests_missing:
        return int64(node.missing)
    return apply_test(routes, int64(node.first_route), value)


@kernel
def branches_met(test: Records, missing: int, values: Floats) -> Ints:
    """The branch that a test gives each value, or -1. A missing value gets `missing`."""
    branches = np.empty(len(values), np.int64)
    for i, value in enumerate(values):
        branches[i] = missing if np.isnan(value) else max(apply_test(test, int64(0), value), -1)
    return branches


class Walk(NamedTuple):
    """The nodes that one row visits, each before those under it, with its part there and the branch that it takes."""

    node: Ints
    part: Floats
    branch: Ints
    stack: Ints
    parts: Floats


@kernel
def new_walk(n: int) -> Walk:
    return Walk(np.empty(n, np.int64), np.empty(n), np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n))


@inlined
def descend(
    nodes: Records,
    routes: Records,
    attributes: Floats,
    row: int,
    y: float,
    at: int,
    part: float,
    opened: Bools,
    walk: Walk,
) -> int:
    """Take a part of a row from a node through all that are `opened`. Returns how many visits `walk` then lists."""
    count, top = 0, int64(0)
    while True:
        branch = route(nodes[at], routes, attributes, row, y)[0] if opened[at] else STAY
        walk.node[count], walk.part[count], walk.branch[count], count = at, part, branch, count + 1
        if branch >= 0:
            at = nodes[at].first_child + branch
            continue
        top = push_children(nodes, at, branch, part, walk.stack, walk.parts, top) - 1
        if top < 0:
            return count
        at, part = walk.stack[top], walk.parts[top]


class Arrivals(NamedTuple):
    """Which rows reach which nodes, and what part of each. In row order."""

    row: Ints
    node: Ints
    part: Floats


def arrivals(tree: Tree, attributes: Floats, nodes: Ints, target: Floats = NONE, size: Floats = NONE) -> Arrivals:
    """The rows that reach the given nodes, or would if the tree above them were restored.

    Training rows come with their `target`. A row starts as its `size`, or else as 1.
    """
    return Arrivals(*_arrivals(tree.nodes, tree.routes, attributes, target, size, np.asarray(nodes, np.int64)))


@kernel
def _arrivals(
    nodes: Records, routes: Records, attributes: Floats, target: Floats, size: Floats, wanted: Ints
) -> tuple[Ints, Ints, Floats]:
    is_wanted, leads_on = np.zeros(len(nodes), np.bool_), np.zeros(len(nodes), np.bool_)
    for at in wanted:
        is_wanted[at] = True
        above = nodes[at].parent
        while above >= 0 and not leads_on[above]:
            leads_on[above] = True
            above = nodes[above].parent
    walk, room = new_walk(len(nodes)), attributes.shape[1]
    visited, visited_part = walk.node, walk.part  # or each use would be reference-counted
    while True:  # shared rows arrive more than once, so a second try may be needed
        rows, reached, parts, count = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room), 0
        for row in range(attributes.shape[1]):
            y, whole = target[row] if len(target) else np.nan, size_of(size, row)
            for i in range(descend(nodes, routes, attributes, row, y, int64(0), whole, leads_on, walk) if whole else 0):
                if is_wanted[visited[i]]:
                    if count < room:
                        rows[count], reached[count], parts[count] = row, visited[i], visited_part[i]
                    count += 1
        if count <= room:
            return rows[:count], reached[:count], parts[:count]
        room = count


@inlined
def push_children(nodes: Records, at: int, branch: int, part: float, stack: Ints, parts: Floats, top: int) -> int:
    """Put the children that a row goes on to on the stack, and return its new height."""
    node = nodes[at]
    if branch >= 0:
        stack[top], parts[top] = node.first_child + branch, part
        return top + 1
    if branch == SHARE:
        for child in range(node.first_child + node.n_children - 1, node.first_child - 1, -1):
            if nodes[child].share > 0:
                stack[top], parts[top] = child, part * nodes[child].share
                top += 1
    return top


@inlined
def add_answer(blend: Floats, node: Record, stats: Floats, part: float, n_classes: int) -> None:
    """Add a part of a node's answer: its class probabilities, or in regression its value."""
    if n_classes == 0:
        blend[0] += part * node.prediction
        return
    total = 0.0
    for label in range(n_classes):
        total += stats[node.answer, label]
    for label in range(n_classes):
        blend[label] += part * (stats[node.answer, label] / total)


@inlined
def size_of(size: Floats, row: int) -> float:
    """`size` is as `Matrix.size`."""
    return float(size[row]) if len(size) else 1.0


class Predictions(NamedTuple):
    value: Floats  # a class or a number
    node: Ints32  # where the row ended, or where it was first shared out
    probabilities: Floats  # a column per class, if they were asked for


def predict(
    tree: Tree, attributes: Floats, n_classes: int, probabilities: bool = False, rule: DecisionRule = MAJORITY
) -> Predictions:
    """`rule` is the one that the tree was grown with."""
    rows = attributes.shape[1]
    out = Predictions(np.empty(rows), np.empty(rows, np.int32), np.zeros((rows, n_classes * probabilities)))
    cells = 10 * rows if len(tree.nodes) > FEW_NODES else rows // 2
    stats = rule.counts(tree.stats) if probabilities else rule.blended(tree.stats)
    in_parallel(_predict, cells, tree.nodes, tree.routes, stats, attributes, n_classes, rule.choice, *out)
    if probabilities and rule.is_majority and rule.weights is not None:  # the class still goes by weight
        return out._replace(value=predict(tree, attributes, n_classes).value)
    return out


@kernel
def _predict(
    part: int,
    parts: int,
    nodes: Records,
    routes: Records,
    stats: Floats,
    values: Floats,
    n_classes: int,
    choice: Choice,
    predicted: Floats,
    reached: Ints32,
    probabilities: Floats,
) -> None:
    walk, blend, opened = new_walk(len(nodes)), np.empty(max(n_classes, 1)), np.empty(len(nodes), np.bool_)
    for at in range(len(nodes)):
        opened[at] = nodes[at].state == State.SPLIT
    start, end = len(predicted) * part // parts, len(predicted) * (part + 1) // parts
    go_abreast(nodes, routes, opened, values, start, end, reached)
    if _answer_at_leaves(nodes, stats, opened, start, end, reached, predicted, probabilities):
        return
    visited, visited_part, taken = walk.node, walk.part, walk.branch
    for row in range(start, end):
        if not opened[reached[row]]:
            continue
        count, last = descend(nodes, routes, values, row, np.nan, int64(reached[row]), 1.0, opened, walk), 0
        while taken[last] >= 0:
            last += 1
        reached[row], predicted[row] = visited[last], nodes[visited[last]].prediction
        if taken[last] == STAY and probabilities.shape[1] == 0:
            continue
        blend[:] = 0.0
        for i in range(last, count):
            if taken[i] == STAY:
                add_answer(blend, nodes[visited[i]], stats, visited_part[i], n_classes)
        predicted[row] = verdict(blend, n_classes, choice)
        for label in range(probabilities.shape[1]):
            probabilities[row, label] = blend[label]


@inlined
def _answer_at_leaves(
    nodes: Records,
    stats: Floats,
    opened: Bools,
    start: int,
    end: int,
    reached: Ints32,
    predicted: Floats,
    probabilities: Floats,
) -> bool:
    """For the rows that have reached one. Returns whether all have."""
    waiting = 0
    for row in range(uint64(start), uint64(end)):
        at = uint64(reached[row])
        predicted[row], waiting = nodes[at].prediction, waiting + opened[at]
    for row in range(start, end if probabilities.shape[1] else start):
        if not opened[reached[row]]:
            add_answer(probabilities[row], nodes[reached[row]], stats, 1.0, probabilities.shape[1])
    return waiting == 0


@helper
def go_abreast(
    nodes: Records, routes: Records, opened: Bools, values: Floats, start: int, end: int, reached: Ints32
) -> None:
    """Take rows through `opened` nodes, many abreast. They stop where they are shared out, if not sooner."""
    forks, readers, sums = np.zeros(len(nodes), FORK), np.zeros(len(values)), np.empty(len(values))
    sets, has_sets = np.zeros((len(nodes), 2), np.int64), False
    for at in range(len(nodes)):
        node, fork = nodes[at], forks[at]
        fork.threshold = threshold_of(node, routes) if opened[at] else np.nan
        if opened[at] and np.isnan(fork.threshold):
            sets[at, 0], sets[at, 1] = _sets_of(node, routes)
            has_sets |= sets[at, 0] != 0
        fork.attribute, fork.left = max(node.attribute, 0), node.first_child
        readers[fork.attribute] += node.n * opened[at]
    waiting, scratch = np.empty(ABREAST, np.uint32), np.empty((3, ABREAST), np.uint32)
    for first in range(start, end, ABREAST):
        last = min(first + ABREAST, end)
        if len(nodes) <= FEW_NODES and not has_sets:
            _try_every_fork(forks, values, first, reached[first:last])
            continue
        for attribute in range(len(values)):
            if readers[attribute] * CACHE_LINE > nodes[0].n:  # most of it will be read, which is quickest in order
                sums[attribute] = _fetch(values[attribute, first:last])
        count = last - first
        for i in range(count):
            waiting[i], reached[first + i] = first + i, 0
        while count:
            _follow_forks(forks, sets if has_sets else sets[:0], values, waiting[:count], scratch, reached)
            count = _pass_one_node(nodes, routes, opened, values, waiting[:count], reached)


@inlined
def _fetch(values: Floats) -> float:
    """Into the cache. The sum is only so that the compiler keeps the loop."""
    total = 0.0
    for at in range(0, len(values), CACHE_LINE):
        total += values[uint64(at)]
    return total


@inlined
def _follow_forks(
    forks: Records, sets: Ints, values: Floats, waiting: Records, scratch: Records, reached: Ints32
) -> None:
    """As far as thresholds, sets and known values lead. With no jumps, so that the rows' cache misses overlap."""
    rows, places, moved, count = scratch[0], scratch[1], scratch[2], 0
    for row in waiting:
        rows[uint64(count)], places[uint64(count)], here = row, reached[row], uint64(reached[row])
        count += (not np.isnan(forks[here].threshold)) | (len(sets) > 0 and sets[here, 0] != 0)
    while count:
        for _ in range(STRIDE):
            for i in range(count):
                at = int64(places[i])
                fork = forks[uint64(at)]
                value = values[fork.attribute, rows[i]]
                low, high = value <= fork.threshold, value > fork.threshold
                if len(sets):
                    bit = _bit_of(value)
                    low, high = low | (sets[uint64(at), 0] & bit != 0), high | (sets[uint64(at), 1] & bit != 0)
                moves = int64(low) | int64(high)
                places[i], moved[i] = at + moves * (int64(fork.left) + high - at), moves
        count, before = 0, count
        for i in range(before):
            reached[rows[i]] = places[i]
            rows[uint64(count)], places[uint64(count)], count = rows[i], places[i], count + int64(moved[i])


@inlined
def _pass_one_node(
    nodes: Records, routes: Records, opened: Bools, values: Floats, waiting: Records, reached: Ints32
) -> int:
    """Whatever its test. The rows that have passed one stay at the start of `waiting`, and their number is returned."""
    count = 0
    for row in waiting:
        at = uint64(reached[row])
        branch = follow(nodes[at], routes, values, int64(row)) if opened[at] else STAY
        if branch >= 0:
            reached[row], waiting[count], count = nodes[at].first_child + branch, row, count + 1
    return count


@inlined
def _try_every_fork(forks: Records, values: Floats, first: int, reached: Ints32) -> None:
    """On every row. That is more work than following each row, but the processor does it many rows at a time."""
    for i in range(len(reached)):
        reached[i] = 0
    for at in range(len(forks)):
        threshold, left, column = forks[at].threshold, np.int32(forks[at].left), values[forks[at].attribute, first:]
        for i in range(0 if np.isnan(threshold) else len(reached)):
            moves = (reached[i] == at) & (not np.isnan(column[i]))
            reached[i] = left + (column[i] > threshold) if moves else reached[i]
