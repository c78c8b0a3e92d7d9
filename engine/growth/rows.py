"""The training rows at a batch of nodes, sorted by every attribute. A cache, rebuilt from the tree."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, Ints32, Records, offsets
from engine.growth.entries import Integer, pack, position_of, repositioned
from engine.growth.parameters import Criterion
from engine.growth.training import Training
from engine.jit import THREADS, in_parallel, inlined, kernel
from engine.tree.log import Tree
from engine.tree.routing import arrivals

SIZE_TOLERANCE = 1e-6  # shared rows add up to 1.9999999 where 2 is meant
LARGE_BYTES, BLOCKS = 64_000_000, 16

# Where a position goes: to node -1 if nowhere. A shared row has a chain of moves, one for each child.
MOVE = np.dtype([("node", "i4"), ("position", "i4"), ("next", "i4")])


class Rows(NamedTuple):
    """Node i holds the positions from start[i] to end[i]. A shared row has a position in several nodes.

    Within a node, positions are in row order, or in target order under absolute error.
    """

    start: Ints
    end: Ints
    row: Ints
    size: Floats  # how much of the row is here
    y: Floats

    def only(self, nodes: Ints) -> "Rows":
        return self._replace(start=self.start[nodes], end=self.end[nodes])


class WeightedRows(NamedTuple):
    """As the search reads them."""

    start: Ints
    end: Ints
    size: Floats
    weight: Floats
    y: Floats


class SortedRows(NamedTuple):
    rows: Rows
    entries: Ints  # [attribute, position]: sorted within each node

    @property
    def cells(self) -> int:
        return int((self.rows.end - self.rows.start).sum()) * len(self.entries)


class Division(NamedTuple):
    """The rows of a batch's children, and how they got there."""

    rows: Rows
    share: Floats
    moves: Records
    pairs: Ints  # for each parent whose every row goes to one of two children: the first of them; otherwise -1


def weighted(rows: Rows, training: Training) -> WeightedRows:
    weight = weigh(rows, training.weight) if len(training.weight) else rows.size
    return WeightedRows(rows.start, rows.end, rows.size, weight, rows.y)


@kernel
def weigh(rows: Rows, weight: Floats) -> Floats:
    """The weight at each position, from `Training.weight`."""
    if len(weight) == 0:
        return rows.size
    weights = np.empty(len(rows.row))
    for position, row in enumerate(rows.row):
        weights[position] = rows.size[position] * weight[row]
    return weights


def rows_at(tree: Tree, training: Training, nodes: Ints) -> Rows:
    data = training.data
    row, node, size = arrivals(tree, data.attributes, nodes, data.target, training.size)
    order = size.nonzero()[0]
    if training.params.criterion == Criterion.ABSOLUTE_ERROR:
        order = order[np.argsort(data.target[row[order]], kind="stable")]
    bounds = np.array([0, len(order)])
    if len(nodes) > 1:
        index = np.empty(len(tree.nodes), np.int64)
        index[nodes] = np.arange(len(nodes))
        owner = index[node[order]]
        order, bounds = order[np.argsort(owner, kind="stable")], offsets(np.bincount(owner, minlength=len(nodes)))
    row = row[order]
    return Rows(bounds[:-1], bounds[1:], row, size[order], data.target[row])


def sort(rows: Rows, training: Training) -> SortedRows:
    """For rows as `rows_at` gives them."""
    (ranks, _, n_levels), count = training.attributes.sorted, len(rows.row)
    entries = np.empty((len(ranks), count), np.int64)
    labels = rows.y.astype(np.int64) if training.data.n_classes else np.zeros(count, np.int64)

    in_parallel(_sort, entries.size, ranks, n_levels, rows.row, labels, entries)
    if len(rows.start) == 1:
        return SortedRows(rows, entries)
    moves = np.empty(count, MOVE)
    moves["node"] = np.repeat(np.arange(len(rows.start)), rows.end - rows.start)
    moves["position"], moves["next"] = np.arange(count), -1
    together = rows._replace(start=np.array([0]), end=np.array([count]))
    return partition(SortedRows(together, entries), Division(rows, rows.size, moves, np.array([-1])))


def partition(parents: SortedRows, division: Division) -> SortedRows:
    """A stable partition keeps every column sorted."""
    moved = np.empty((len(parents.entries), len(division.rows.row)), np.int64)
    in_parallel(_move, parents.cells, *parents, division.moves, division.pairs, division.rows.start, moved)
    return SortedRows(division.rows, moved)


def hand_down(parents: SortedRows, division: Division) -> SortedRows:
    """A partition that uses up the parents' entries: large ones are overwritten, a block of attributes at a time."""
    old, width = parents.entries, len(division.rows.row)
    if old.nbytes < LARGE_BYTES or width > old.shape[1]:
        return partition(parents, division)
    new = old.reshape(-1)[: len(old) * width].reshape(len(old), width)
    block = THREADS * -(-len(old) // (BLOCKS * THREADS))
    for first in range(0, len(old), block):
        new[first : first + block] = partition(parents._replace(entries=old[first : first + block]), division).entries
    return SortedRows(division.rows, new)


@kernel
def _sort(part: int, parts: int, ranks: Ints32, n_levels: Ints, row: Ints, labels: Ints, entries: Ints) -> None:
    """The ranks are known, so counting them is enough."""
    for attribute in range(part, len(ranks), parts):
        rank, last = ranks[attribute], n_levels[attribute]
        cursor = np.zeros(last + 2, np.uint32)
        for at in row:
            cursor[min(rank[at], last) + 1] += 1
        for level in range(last):
            cursor[level + 1] += cursor[level]
        for position, at in enumerate(row):
            entries[attribute, cursor[min(rank[at], last)]] = pack(rank[at], position, labels[position])
            cursor[min(rank[at], last)] += 1


@kernel
def _move(
    part: int, parts: int, rows: Rows, entries: Ints, moves: Records, pairs: Ints, start: Ints, moved: Ints
) -> None:
    to = np.empty(entries.shape[1], np.uint32)  # a third of the size of the moves, so it stays in the cache
    for position in range(len(to)):
        to[position] = moves[position].position
    for attribute in range(part, len(entries), parts):
        cursor, column, out = start.astype(np.uint64), entries[attribute], moved[attribute]
        for i, first in enumerate(pairs):
            if first >= 0:
                _move_to_two(column, rows.start[i], rows.end[i], to, cursor[first], cursor[first + 1], out)
            else:
                _move_to_any(column, rows.start[i], rows.end[i], moves, cursor, out)


@inlined
def _move_to_two(column: Ints, start: int, end: int, to: Records, left: Integer, right: Integer, out: Ints) -> None:
    border = right
    for i in range(np.uint64(start), np.uint64(end)):
        position = to[position_of(column[i])]
        high = np.uint64(position >= border)
        out[left ^ ((left ^ right) * high)] = repositioned(column[i], position)  # no jump: it cannot be predicted
        left, right = left + (np.uint64(1) - high), right + high


@inlined
def _move_to_any(column: Ints, start: int, end: int, moves: Records, cursor: Records, out: Ints) -> None:
    for i in range(np.uint64(start), np.uint64(end)):
        at = position_of(column[i])
        while at >= 0:
            move = moves[at]
            if move.node >= 0:
                out[cursor[move.node]] = repositioned(column[i], move.position)
                cursor[move.node] += np.uint64(1)
            at = move.next
