"""What a tree or a rule list answers over a grid of two attributes.

A split on either attribute divides the grid. At a split on any other, the whole block goes down every branch, in
proportion to their rows, as in partial dependence (Friedman 2001). A cell is settled if all its answers agree.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, Record, Records, int64, offsets
from engine.jit import inlined, kernel
from engine.tree.codes import SHARE, STAY, State
from engine.tree.log import Tree
from engine.tree.routing import UNPLACED, apply_test, branch_met

LEAST_PART = 1 / 256  # a smaller part is not followed further, which bounds the work in each cell


class Grid(NamedTuple):
    """Indexed [y, x]."""

    prediction: Floats  # the class with the largest part, or the mean of the values
    settled: Bools
    node: Ints  # the one whose answer has the largest part; 0 in an ensemble
    shares: Floats | None = None  # and by class, in an ensemble


class Blocks(NamedTuple):
    """Rectangles of cells, each with a node that gives a part of the answer there."""

    node: Ints
    part: Floats
    edges: Ints  # [block]: left, right, bottom and top
    is_cut_short: Bools  # it was not followed to its answers, which may differ


class Votes(NamedTuple):
    """The answers that each cell has had so far. Indexed [y, x]."""

    sums: Floats  # and by class
    low: Floats
    high: Floats
    largest: Floats  # part
    node: Ints  # that had it

    @classmethod
    def none(cls, rows: int, columns: int, n_classes: int) -> "Votes":
        shape = rows, columns
        low, high = np.full(shape, np.inf), np.full(shape, -np.inf)
        return cls(np.zeros((*shape, max(n_classes, 1))), low, high, np.zeros(shape), np.zeros(shape, np.int64))

    def counted(self, n_classes: int) -> Grid:
        settled, blend = self.low == self.high, self.sums.argmax(axis=2) if n_classes else self.sums[..., 0]
        return Grid(np.where(settled, self.low, blend), settled, self.node)


def grid(tree: Tree, n_attributes: int, n_classes: int, x: int, xs: Floats, y: int, ys: Floats) -> Grid:
    """`xs` and `ys` hold a value from within each column and row of cells. `y` may be -1, for no attribute."""
    votes = Votes.none(len(ys), len(xs), n_classes)
    _fill(tree.nodes, blocks(tree, n_attributes, x, xs, y, ys), n_classes, votes)
    return votes.counted(n_classes)


def blocks(tree: Tree, n_attributes: int, x: int, xs: Floats, y: int, ys: Floats) -> Blocks:
    return _blocks(tree.nodes, tree.routes, n_attributes, x, xs, y, ys)


def rule_grid(tree: Tree, rules: dict[int, list[int]], n_classes: int, x: int, xs: Floats, y: int, ys: Floats) -> Grid:
    """Each rule takes its part of what earlier ones left of a cell. `rules` has each one's leaf and conditions.

    A condition on another attribute holds for the share of the training rows that its branch had.
    """
    votes = Votes.none(len(ys), len(xs), n_classes)
    rules = rules | {0: []}  # the root gives the default
    starts = offsets(np.array([len(kept) for kept in rules.values()]))
    conditions = np.array([node for kept in rules.values() for node in kept], np.int64)
    _cover(tree.nodes, tree.routes, np.array(list(rules), np.int64), starts, conditions, n_classes, x, xs, y, ys, votes)
    return votes.counted(n_classes)


@inlined
def _vote(votes: Votes, row: int, column: int, node: int, answer: float, part: float, n_classes: int) -> None:
    votes.sums[row, column, int(answer) if n_classes else 0] += part if n_classes else part * answer
    votes.low[row, column] = min(votes.low[row, column], answer)
    votes.high[row, column] = max(votes.high[row, column], answer)
    if part > votes.largest[row, column]:
        votes.largest[row, column], votes.node[row, column] = part, node


@inlined
def _branch(node: Record, routes: Records, n_attributes: int, value: float) -> int:
    first = int64(node.first_route)
    branch = apply_test(routes, first, value)
    if branch != UNPLACED:
        return branch
    has_surrogate = (
        node.n_routes > routes[first].length and routes[first + routes[first].length].attribute < n_attributes
    )
    return SHARE if has_surrogate else int64(node.unseen)


@kernel
def _blocks(nodes: Records, routes: Records, n_attributes: int, x: int, xs: Floats, y: int, ys: Floats) -> Blocks:
    waiting, ended = [(int64(0), 1.0, int64(0), len(xs), int64(0), len(ys))], []
    while waiting:
        at, part, left, right, bottom, top = waiting.pop()
        node = nodes[at]
        is_split, across = node.state == State.SPLIT, node.attribute == x
        on_axis = is_split and (across or node.attribute == y)
        values, start, last = (xs, left, right) if across else (ys, bottom, top)
        while start < last:
            branch, end = int64(SHARE if is_split else STAY), last
            if on_axis:  # the next run of cells that take one branch
                branch, end = _branch(node, routes, n_attributes, values[start]), start + 1
                while end < last and _branch(node, routes, n_attributes, values[end]) == branch:
                    end += 1
            x0, x1, y0, y1 = (start, end, bottom, top) if across else (left, right, start, end)
            start = end
            if branch >= 0:
                waiting.append((node.first_child + branch, part, x0, x1, y0, y1))
            elif branch == SHARE and part >= LEAST_PART:
                for child in range(int64(node.first_child), node.first_child + node.n_children):
                    if nodes[child].share > 0:
                        waiting.append((child, part * nodes[child].share, x0, x1, y0, y1))  # noqa: PERF401
            else:
                ended.append((at, part, (x0, x1, y0, y1), branch != STAY))
    n = len(ended)
    found = Blocks(np.empty(n, np.int64), np.empty(n), np.empty((n, 4), np.int64), np.empty(n, np.bool_))
    for i in range(n):
        found.node[i], found.part[i], found.edges[i], found.is_cut_short[i] = ended[i]
    return found


@kernel
def _fill(nodes: Records, found: Blocks, n_classes: int, votes: Votes) -> None:
    for i, at in enumerate(found.node):
        part, is_cut_short = found.part[i], found.is_cut_short[i]
        for row in range(found.edges[i, 2], found.edges[i, 3]):
            for column in range(found.edges[i, 0], found.edges[i, 1]):
                _vote(votes, row, column, at, nodes[at].prediction, part, n_classes)
                if is_cut_short:
                    votes.high[row, column] = np.inf


@kernel
def _cover(
    nodes: Records,
    routes: Records,
    leaves: Ints,
    starts: Ints,
    conditions: Ints,
    n_classes: int,
    x: int,
    xs: Floats,
    y: int,
    ys: Floats,
    votes: Votes,
) -> None:
    left = np.ones((len(ys), len(xs)))
    for rule, leaf in enumerate(leaves):
        share, in_x, in_y = 1.0, np.ones(len(xs), np.bool_), np.ones(len(ys), np.bool_)
        for node in conditions[starts[rule] : starts[rule + 1]]:
            split = nodes[nodes[node].parent]
            if split.attribute not in (x, y):
                share *= nodes[node].share
                continue
            values, inside = (xs, in_x) if split.attribute == x else (ys, in_y)
            for at in range(len(values)):
                inside[at] = inside[at] and branch_met(split, routes, values[at]) == node - split.first_child
        for row in range(len(ys)):
            for column in range(len(xs) if in_y[row] else 0):
                part = left[row, column] * share
                if in_x[column] and part > 0:
                    _vote(votes, row, column, leaf, nodes[leaf].prediction, part, n_classes)
                    left[row, column] -= part
