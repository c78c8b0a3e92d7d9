"""The training rows at a batch of nodes, and their entries in each attribute's order. A cache, rebuilt from the tree.

Entries that are sorted once can be partitioned from level to level, at about half the cost of sorting them again.
That pays if most of them will be searched. Otherwise none are kept, and a node sorts the few that it needs.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, Records, int64, offsets, uint64
from engine.growth.entries import Integer, Spare, new_spare, pack, position_of, repositioned, sort_entries
from engine.growth.parameters import Criterion
from engine.growth.training import Columns, Training
from engine.jit import THREADS, helper, in_parallel, inlined, kernel, unmanaged
from engine.tree.log import Tree
from engine.tree.routing import arrivals

SIZE_TOLERANCE = 1e-6  # shared rows add up to 1.9999999 where 2 is meant
LARGE_BYTES, SLICES = 64_000_000, 16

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
    weight: Floats  # its size times the row's weight
    y: Floats

    def only(self, nodes: Ints) -> "Rows":
        return self._replace(start=self.start[nodes], end=self.end[nodes])


class SortedRows(NamedTuple):
    rows: Rows
    entries: Ints  # [attribute, position]: sorted within each node. If none are kept, it has no positions.

    @property
    def has_entries(self) -> bool:
        return self.entries.size > 0

    @property
    def cells(self) -> int:
        return int((self.rows.end - self.rows.start).sum()) * len(self.entries)


class Division(NamedTuple):
    """The rows of a batch's children, and how they got there."""

    rows: Rows
    share: Floats
    pairs: Ints  # for each parent whose every row goes to one of two children: the first of them; otherwise -1
    to: Records  # by position in those parents: the new one
    moves: Records  # by position in the other parents


@kernel
def weigh(row: Ints, size: Floats, row_weight: Floats) -> Floats:
    """The weight at each position. `row_weight` is `Training.weight`."""
    if len(row_weight) == 0:
        return size
    weight = np.empty(len(row))
    for position in range(len(row)):
        weight[position] = size[position] * row_weight[uint64(row[position])]
    return weight


def rows_at_root(training: Training) -> Rows:
    row, size, y = (training.size > 0).nonzero()[0], training.size, np.ascontiguousarray(training.data.target)
    if training.params.criterion == Criterion.ABSOLUTE_ERROR:
        row = row[np.argsort(y[row], kind="stable")]
    if len(row) < len(y) or training.params.criterion == Criterion.ABSOLUTE_ERROR:
        size, y = size.take(row), y.take(row)
    return Rows(np.array([0]), np.array([len(row)]), row, size, weigh(row, size, training.weight), y)


def rows_at(tree: Tree, training: Training, nodes: Ints) -> Rows:
    if len(nodes) == 1 and nodes[0] == 0:
        return rows_at_root(training)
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
    row, size = row[order], size[order]
    return Rows(bounds[:-1], bounds[1:], row, size, weigh(row, size, training.weight), data.target[row])


def unsorted(rows: Rows, training: Training) -> SortedRows:
    return SortedRows(rows, np.empty((len(training.data.kinds), 0), np.int64))


def sort(rows: Rows, training: Training) -> SortedRows:
    at = SortedRows(rows, np.empty((len(training.data.kinds), len(rows.row)), np.int64))
    in_parallel(_sort, at.cells, *at, training.columns)
    return at


@unmanaged
def write_entries(rows: Rows, i: int, columns: Columns, attribute: int, entries: Ints, spare: Spare) -> None:
    """Fill `entries` with those of node i, in order."""
    rank, start, has_labels = columns.ranks[attribute], rows.start[i], columns.n_labels > 1
    for at in range(len(entries)):
        position = uint64(start + at)
        entries[at] = pack(rank[uint64(rows.row[position])], start + at, int64(rows.y[position]) if has_labels else 0)
    sort_entries(entries, spare)


@helper
def entries_of(rows: Rows, i: int, columns: Columns, attribute: int, kept: Ints) -> Ints:
    """Node i's, whether or not its batch's are kept."""
    if kept.size:
        return kept[attribute, rows.start[i] : rows.end[i]]
    entries = np.empty(rows.end[i] - rows.start[i], np.int64)
    write_entries(rows, i, columns, attribute, entries, new_spare(len(entries)))
    return entries


def partition(parents: SortedRows, division: Division) -> SortedRows:
    """A stable partition keeps every column sorted."""
    moved = np.empty((len(parents.entries), len(division.rows.row)), np.int64)
    in_parallel(_move, parents.cells, *parents, division.pairs, division.to, division.moves, division.rows.start, moved)
    return SortedRows(division.rows, moved)


def hand_down(parents: SortedRows, division: Division) -> SortedRows:
    """A partition that uses up the parents' entries: large ones are overwritten, a block of attributes at a time."""
    if not parents.has_entries:
        return parents._replace(rows=division.rows)
    old, width = parents.entries, len(division.rows.row)
    if old.nbytes < LARGE_BYTES or width > old.shape[1]:
        return partition(parents, division)
    new = old.reshape(-1)[: len(old) * width].reshape(len(old), width)
    block = THREADS * -(-len(old) // (SLICES * THREADS))
    for first in range(0, len(old), block):
        new[first : first + block] = partition(parents._replace(entries=old[first : first + block]), division).entries
    return SortedRows(division.rows, new)


@kernel
def _sort(part: int, parts: int, rows: Rows, entries: Ints, columns: Columns) -> None:
    spare = new_spare(len(rows.row))
    for attribute in range(part, len(entries), parts):
        for i in range(len(rows.start)):
            write_entries(rows, i, columns, attribute, entries[attribute, rows.start[i] : rows.end[i]], spare)


@kernel
def _move(
    part: int, parts: int, rows: Rows, entries: Ints, pairs: Ints, to: Records, moves: Records, start: Ints, moved: Ints
) -> None:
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
