"""What a tree answers over a grid of two attributes.

A split on either attribute divides the grid. At a split on any other, the whole block goes down every branch, in
proportion to their rows, as in partial dependence (Friedman 2001). A cell is settled if all its answers agree.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Record, Records, int64
from engine.jit import inlined, kernel
from engine.tree.codes import SHARE, STAY, State
from engine.tree.log import Tree
from engine.tree.routing import UNPLACED, apply_test

LEAST_PART = 1 / 256  # a smaller part is not followed further, which bounds the work in each cell


class Grid(NamedTuple):
    """Indexed [y, x]."""

    prediction: Floats  # the class with the largest part, or the mean of the values
    settled: Bools


def grid(tree: Tree, n_attributes: int, n_classes: int, x: int, xs: Floats, y: int, ys: Floats) -> Grid:
    """`xs` and `ys` hold a value from within each column and row of cells. `y` may be -1, for no attribute."""
    votes = np.zeros((len(ys), len(xs), max(n_classes, 1)))
    low, high = np.full(votes.shape[:2], np.inf), np.full(votes.shape[:2], -np.inf)
    _fill(tree.nodes, tree.routes, n_attributes, n_classes, x, xs, y, ys, votes, low, high)
    settled = low == high
    return Grid(np.where(settled, low, votes.argmax(axis=2) if n_classes else votes[..., 0]), settled)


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
def _fill(
    nodes: Records,
    routes: Records,
    n_attributes: int,
    n_classes: int,
    x: int,
    xs: Floats,
    y: int,
    ys: Floats,
    votes: Floats,
    low: Floats,
    high: Floats,
) -> None:
    """A block is a node, its part, and the columns and rows of cells that reach it."""
    blocks = [(int64(0), 1.0, int64(0), len(xs), int64(0), len(ys))]
    while blocks:
        at, part, left, right, bottom, top = blocks.pop()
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
                blocks.append((node.first_child + branch, part, x0, x1, y0, y1))
            elif branch == SHARE and part >= LEAST_PART:
                for child in range(int64(node.first_child), node.first_child + node.n_children):
                    if nodes[child].share > 0:
                        blocks.append((child, part * nodes[child].share, x0, x1, y0, y1))  # noqa: PERF401
            else:
                label, vote = (int(node.prediction), part) if n_classes else (0, part * node.prediction)
                most = node.prediction if branch == STAY else np.inf
                for row in range(y0, y1):
                    for column in range(x0, x1):
                        votes[row, column, label] += vote
                        low[row, column] = min(low[row, column], node.prediction)
                        high[row, column] = max(high[row, column], most)
