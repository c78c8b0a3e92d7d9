"""The training rows at a batch of nodes, sorted by every attribute. A cache, rebuilt from the tree."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, Ints32, Record, Records, int64, offsets
from engine.codes import LARGEST, SHARE, STAY
from engine.entries import Integer, pack, position_of, repositioned
from engine.jit import in_parallel, inlined, kernel
from engine.routing import UNPLACED, apply_test, arrivals, follow
from engine.rules import Criterion
from engine.training import Training
from engine.tree import Tree

# Where a position goes: to node -1 if nowhere. A shared row has a chain of moves, one for each child.
MOVE = np.dtype([("node", "i4"), ("position", "i4"), ("next", "i4")])
MAX_SHARED_CELLS = 150_000_000
CHUNK = 256


class TreeTooLarge(Exception):
    """The tree would pass the limit on nodes, or shared rows would not fit in memory."""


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

    def kept(self, positions: Bools) -> "Rows":
        """Some of the rows of a single node."""
        row = self.row[positions]
        return Rows(np.array([0]), np.array([len(row)]), row, self.size[positions], self.y[positions])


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


def rows_at(tree: Tree, training: Training, nodes: Ints) -> Rows:
    data = training.data
    row, node, part = arrivals(tree, data.values, nodes)
    index = np.empty(len(tree.nodes), np.int64)
    index[nodes] = np.arange(len(nodes))
    size, owner = part * training.size[row], index[node]
    order = np.flatnonzero(size)
    if training.rules.criterion == Criterion.ABSOLUTE_ERROR:
        order = order[np.argsort(data.target[row[order]], kind="stable")]
    if len(nodes) > 1:
        order = order[np.argsort(owner[order], kind="stable")]
    bounds = offsets(np.bincount(owner[order], minlength=len(nodes)))
    return Rows(bounds[:-1], bounds[1:], row[order], size[order], data.target[row[order]])


def sort(rows: Rows, training: Training) -> SortedRows:
    """For rows as `rows_at` gives them."""
    ranks, count = training.ranks, len(rows.row)
    entries = np.empty((len(ranks), count), np.int64)
    labels = rows.y.astype(np.int64) if training.data.n_classes else np.zeros(count, np.int64)

    in_parallel(_sort, entries.size, ranks, training.columns.n_levels, rows.row, labels, entries)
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


def branches(rows: Rows, splits: Records, routes: Records, values: Floats) -> Ints32:
    """The branch of each position, by the split of its node."""
    branch = np.empty(len(rows.row), np.int32)
    in_parallel(follow_all, 2 * len(branch), rows, splits, routes, values, branch)
    return branch


def divide(rows: Rows, splits: Records, branch: Ints32, training: Training) -> Division:
    """Hand the rows to the children, which `splits` numbers from 0. Settles which branch is the LARGEST."""
    counts, share = count_children(rows, splits, branch, training.rules.rpart)
    if counts.sum() > len(branch) and counts.sum() * max(len(training.data.kinds), 8) > MAX_SHARED_CELLS:
        raise TreeTooLarge
    return Division(*place_children(rows, splits, branch, counts, share))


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
def follow_all(
    part: int, parts: int, rows: Rows, splits: Records, routes: Records, values: Floats, branch: Ints32
) -> None:
    fetched = np.empty(CHUNK)
    for i, split in enumerate(splits):
        first, length = rows.start[i], rows.end[i] - rows.start[i]
        end = first + length * (part + 1) // parts
        for start in range(first + length * part // parts, end, CHUNK):
            _follow_chunk(split, routes, values, rows.row[start : min(start + CHUNK, end)], fetched, branch[start:])


@inlined
def _follow_chunk(split: Record, routes: Records, values: Floats, row: Ints, fetched: Floats, branch: Ints32) -> None:
    for i in range(len(row)):  # in a loop of their own, the cache misses overlap
        fetched[i] = values[split.attribute, row[i]]
    for i in range(len(row)):
        taken = apply_test(routes, int64(split.first_route), fetched[i]) if split.n_children else STAY
        branch[i] = follow(split, routes, values, row[i]) if taken == UNPLACED else taken


@kernel
def count_children(rows: Rows, splits: Records, branch: Ints32, tie_stays: bool) -> tuple[Ints, Floats]:
    """How many positions each child gets, and its share of the rows that have a branch."""
    n_children = 0
    for split in splits:
        n_children += split.n_children
    counts, share = np.zeros(n_children, np.int64), np.zeros(n_children)
    for i, split in enumerate(splits):
        first, end, shared, to_largest = split.first_child, split.first_child + split.n_children, 0, 0
        if first == end:
            continue
        for position in range(rows.start[i], rows.end[i]):
            if branch[position] >= 0:
                counts[first + branch[position]] += 1
                share[first + branch[position]] += rows.size[position]
            shared, to_largest = shared + (branch[position] == SHARE), to_largest + (branch[position] == LARGEST)
        total, largest = 0.0, first
        for child in range(first, end):
            total += share[child]
            largest = child if share[child] > share[largest] * (1 + 1e-9) else largest
        fallback = STAY if tie_stays and share[first] == share[first + 1] == share[largest] else largest - first
        split.missing = fallback if split.missing == LARGEST else split.missing
        split.unseen = fallback if split.unseen == LARGEST else split.unseen
        for position in range(rows.start[i], rows.end[i] if to_largest else 0):
            branch[position] = fallback if branch[position] == LARGEST else branch[position]
        counts[largest] += to_largest * (fallback != STAY)
        for child in range(first, end):
            share[child] = share[child] / total if total else 1 / split.n_children
            counts[child] += shared * (share[child] > 0)
    return counts, share


@kernel
def place_children(
    rows: Rows, splits: Records, branch: Ints32, counts: Ints, share: Floats
) -> tuple[Rows, Floats, Records, Ints]:
    start, cursor, total = np.empty_like(counts), np.empty_like(counts), 0
    for child in range(len(counts)):
        start[child] = cursor[child] = total
        total += counts[child]
    out = Rows(start, cursor, np.empty(total, np.int64), np.empty(total), np.empty(total))
    moves, spare = np.empty(len(branch) + total, MOVE), len(branch)
    pairs = np.empty(len(splits), np.int64)
    for i, split in enumerate(splits):
        pairs[i] = split.first_child if split.n_children == 2 else -1
        for position in range(rows.start[i], rows.end[i]):
            move = moves[position]
            move.node = move.next = -1
            if branch[position] >= 0:
                _place(rows, position, rows.size[position], out, split.first_child + int64(branch[position]), move)
                continue
            pairs[i] = -1
            for child in range(split.first_child, split.first_child + split.n_children * (branch[position] == SHARE)):
                if share[child] > 0:
                    if move.node >= 0:
                        move.next, move, spare = spare, moves[spare], spare + 1
                    _place(rows, position, rows.size[position] * share[child], out, child, move)
    return out, share, moves, pairs


@inlined
def _place(rows: Rows, position: int, size: float, out: Rows, child: int, move: Record) -> None:
    to = out.end[child]
    out.row[to], out.size[to], out.y[to], out.end[child] = rows.row[position], size, rows.y[position], to + 1
    move.node, move.position, move.next = child, to, -1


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
