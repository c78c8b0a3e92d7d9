"""Sending rows down a tree: to a branch, to given nodes, or all the way to a prediction."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, Ints32, Record, Records, int64
from engine.growth.impurity import majority
from engine.jit import helper, in_parallel, inlined, kernel
from engine.tree.codes import SHARE, STAY, State
from engine.tree.log import Tree

UNPLACED = -9
FORK = np.dtype([("threshold", "f8"), ("attribute", "u4"), ("left", "u4")])
ABREAST = 4096


@inlined
def apply_test(routes: Records, first: int, value: float) -> int:
    """The branch that the test starting at `first` gives a value, or UNPLACED."""
    if np.isnan(value):
        return UNPLACED
    low, high = first, first + routes[first].length - 1
    while high - low > 1:
        middle = (low + high) // 2
        if routes[middle].value < value:
            low = middle + 1
        else:
            high = middle
    route = routes[low + ((high - low) & (routes[low].value < value))]  # no jump: it cannot be predicted
    return UNPLACED if route.exact and route.value != value else route.branch


@inlined
def follow(node: Record, routes: Records, values: Floats, row: int) -> int:
    """The branch that a row takes, or STAY or SHARE. Rows to be predicted come without their target."""
    at = int64(node.first_route)
    while at < node.first_route + node.n_routes:
        if routes[at].attribute < len(values):
            branch = apply_test(routes, at, values[routes[at].attribute, row])
            if branch != UNPLACED:
                return branch
        at += routes[at].length
    return int(node.missing if np.isnan(values[node.attribute, row]) else node.unseen)


class Arrivals(NamedTuple):
    """Which rows reach which nodes, and what part of each. In row order."""

    row: Ints
    node: Ints
    part: Floats


def arrivals(tree: Tree, values: Floats, nodes: Ints) -> Arrivals:
    """The rows that reach the given nodes, or would if the tree above them were restored."""
    return Arrivals(*_arrivals(tree.nodes, tree.routes, values, np.asarray(nodes, np.int64)))


@kernel
def _arrivals(nodes: Records, routes: Records, values: Floats, wanted: Ints) -> tuple[Ints, Ints, Floats]:
    is_wanted, leads_on = np.zeros(len(nodes), np.bool_), np.zeros(len(nodes), np.bool_)
    for at in wanted:
        is_wanted[at] = True
        above = nodes[at].parent
        while above >= 0 and not leads_on[above]:
            leads_on[above] = True
            above = nodes[above].parent
    stack, parts = np.empty(len(nodes), np.int64), np.empty(len(nodes))
    room = values.shape[1]
    while True:  # shared rows arrive more than once, so a second try may be needed
        found = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
        count = _collect(nodes, routes, values, is_wanted, leads_on, stack, parts, *found)
        if count <= room:
            return found[0][:count], found[1][:count], found[2][:count]
        room = count


@inlined
def _collect(
    nodes: Records,
    routes: Records,
    values: Floats,
    is_wanted: Bools,
    leads_on: Bools,
    stack: Ints,
    parts: Floats,
    found_row: Ints,
    found_node: Ints,
    found_part: Floats,
) -> int:
    count = 0
    for row in range(values.shape[1]):
        stack[0], parts[0], top = 0, 1.0, 1
        while top:
            top -= 1
            at, part = stack[top], parts[top]
            if is_wanted[at]:
                if count < len(found_row):
                    found_row[count], found_node[count], found_part[count] = row, at, part
                count += 1
            if leads_on[at]:
                top = push_children(nodes, at, follow(nodes[at], routes, values, row), part, stack, parts, top)
    return count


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


@helper
def verdict(blend: Floats, n_classes: int) -> float:
    return float(majority(blend)) if n_classes else float(blend[0])


class Predictions(NamedTuple):
    value: Floats  # a class or a number
    node: Ints32  # where the row ended, or where it was first shared out
    probabilities: Floats  # a column per class, if they were asked for


def predict(tree: Tree, attributes: Floats, n_classes: int, probabilities: bool = False) -> Predictions:
    rows = attributes.shape[1]
    out = Predictions(np.empty(rows), np.empty(rows, np.int32), np.zeros((rows, n_classes * probabilities)))
    in_parallel(_predict, 10 * rows, tree.nodes, tree.routes, tree.stats, attributes, n_classes, *out)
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
    predicted: Floats,
    reached: Ints32,
    probabilities: Floats,
) -> None:
    stack, shares, blend = np.empty(len(nodes), np.int64), np.empty(len(nodes)), np.empty(max(n_classes, 1))
    start, end = len(predicted) * part // parts, len(predicted) * (part + 1) // parts
    _pass_thresholds(nodes, routes, values, start, end, reached)
    for row in range(start, end):
        at, branch = int64(reached[row]), STAY
        while nodes[at].state == State.SPLIT:
            branch = follow(nodes[at], routes, values, row)
            if branch < 0:
                break
            at = nodes[at].first_child + branch
        reached[row], predicted[row] = at, nodes[at].prediction
        if branch != SHARE and probabilities.shape[1] == 0:
            continue
        blend[:] = 0.0
        stack[0], shares[0], top = at, 1.0, 1
        while top:
            top -= 1
            at, share = stack[top], shares[top]
            branch = follow(nodes[at], routes, values, row) if nodes[at].state == State.SPLIT else STAY
            if branch == STAY:
                add_answer(blend, nodes[at], stats, share, n_classes)
            top = push_children(nodes, at, branch, share, stack, shares, top)
        predicted[row] = verdict(blend, n_classes)
        for label in range(probabilities.shape[1]):
            probabilities[row, label] = blend[label]


@helper
def _pass_thresholds(nodes: Records, routes: Records, values: Floats, start: int, end: int, reached: Ints32) -> None:
    """Take rows as far as plain thresholds and known values lead, many abreast so that their cache misses overlap."""
    forks = np.zeros(len(nodes), FORK)
    for at in range(len(nodes)):
        node, fork = nodes[at], forks[at]
        fork.threshold = np.nan  # no value is above or below it
        if node.state == State.SPLIT and routes[node.first_route].length == 2 and not routes[node.first_route].exact:
            fork.threshold, fork.attribute, fork.left = routes[node.first_route].value, node.attribute, node.first_child
    moving = np.empty(ABREAST, np.uint64)
    for first in range(start, end, ABREAST):
        count = min(ABREAST, end - first)
        for i in range(count):
            moving[i], reached[first + i] = first + i, 0
        while count:
            count, before = 0, count
            for i in range(before):
                row = moving[i]
                at = reached[row]
                fork = forks[np.uint32(at)]
                value = values[fork.attribute, row]
                moves = int64(value <= fork.threshold) | int64(value > fork.threshold)
                reached[row] = at + moves * (int64(fork.left) + (value > fork.threshold) - at)
                moving[np.uint64(count)], count = row, count + moves
