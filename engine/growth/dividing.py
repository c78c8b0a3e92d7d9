"""Handing the rows at a batch of split nodes to their children."""

import numpy as np

from engine.arrays import Floats, Ints, Ints32, Record, Records, int64, uint64
from engine.growth.rows import MOVE, Division, Rows, weigh
from engine.growth.training import Training
from engine.jit import in_parallel, inlined, kernel, unmanaged
from engine.tree.codes import LARGEST, SHARE, STAY
from engine.tree.routing import UNPLACED, apply_test, route, threshold_of

MAX_SHARED_CELLS = 150_000_000
CHUNK = 256


class TreeTooLarge(Exception):
    """The tree would pass the limit on nodes, or shared rows would not fit in memory."""


def branches(rows: Rows, splits: Records, routes: Records, attributes: Floats) -> Ints32:
    """The branch of each position, by the split of its node."""
    branch = np.empty(len(rows.row), np.int32)
    in_parallel(follow_all, len(branch) // 2, rows, splits, routes, attributes, branch)
    return branch


def divide(rows: Rows, splits: Records, branch: Ints32, training: Training) -> Division:
    """Hand the rows to the children, which `splits` numbers from 0. Settles which branch is the LARGEST."""
    most = max(len(branch), MAX_SHARED_CELLS // max(len(training.data.kinds), 8))
    return Division(*hand_out(rows, splits, branch, training.weight, training.params.rpart, most))


@unmanaged
def follow_all(
    part: int, parts: int, rows: Rows, splits: Records, routes: Records, values: Floats, branch: Ints32
) -> None:
    low, high = len(branch) * part // parts, len(branch) * (part + 1) // parts
    for i in range(len(splits)):
        split, end = splits[i], min(rows.end[i], high)
        column, threshold = values[max(split.attribute, 0)], threshold_of(split, routes)
        for start in range(max(rows.start[i], low), end, CHUNK):
            chunk, left_over = range(uint64(start), uint64(min(start + CHUNK, end))), False
            for at in chunk:  # with no jumps, so that the cache misses overlap
                value = column[uint64(rows.row[at])]
                branch[at], left_over = value > threshold, left_over | np.isnan(value - threshold)
            if not left_over:
                continue
            for at in chunk:
                row = rows.row[at]
                if not np.isnan(column[row] - threshold):
                    continue
                taken = apply_test(routes, int64(split.first_route), column[row]) if split.n_children else STAY
                branch[at] = route(split, routes, values, row, rows.y[at])[0] if taken == UNPLACED else taken


@kernel
def hand_out(
    rows: Rows, splits: Records, branch: Ints32, row_weight: Floats, tie_stays: bool, most_positions: int
) -> tuple[Rows, Floats, Ints, Records, Records]:
    """The fields of a `Division`."""
    n_children = total = 0
    for split in splits:
        n_children += split.n_children
    start, share = np.zeros(n_children, np.int64), np.zeros(n_children)
    _count_children(rows, splits, branch, tie_stays, start, share)
    for child in range(n_children):
        start[child], total = total, total + start[child]
    if total > most_positions:
        raise TreeTooLarge
    end, row, size, y = start.copy(), np.empty(total, np.int64), np.empty(total), np.empty(total)
    pairs, to = np.empty(len(splits), np.int64), np.empty(len(branch), np.uint32)
    moves = np.empty(len(branch) + total, MOVE)
    _place_children(rows, splits, branch, share, Rows(start, end, row, size, size, y), pairs, to, moves)
    return Rows(start, end, row, size, weigh(row, size, row_weight), y), share, pairs, to, moves


@inlined
def _count_children(rows: Rows, splits: Records, branch: Ints32, tie_stays: bool, counts: Ints, share: Floats) -> None:
    """How many positions each child gets, and its share of the rows that have a branch."""
    for i, split in enumerate(splits):
        first, end, shared, to_largest = split.first_child, split.first_child + split.n_children, 0, 0
        if first == end:
            continue
        is_pair = split.n_children == 2 and _count_two(rows, i, branch, first, counts, share)
        for position in range(rows.start[i], 0 if is_pair else rows.end[i]):
            if branch[position] >= 0:
                counts[first + branch[position]] += 1
                share[first + branch[position]] += rows.size[position]
            shared, to_largest = shared + (branch[position] == SHARE), to_largest + (branch[position] == LARGEST)
        total, largest = 0.0, first
        for child in range(first, end):
            total += share[child]
            largest = child if share[child] > share[largest] * (1 + 1e-9) else largest
        tied = split.n_children == 2 and share[first] == share[first + 1]
        fallback = STAY if tie_stays and tied else largest - first
        split.missing = fallback if split.missing == LARGEST else split.missing
        split.unseen = fallback if split.unseen == LARGEST else split.unseen
        for position in range(rows.start[i], rows.end[i] if to_largest else 0):
            branch[position] = fallback if branch[position] == LARGEST else branch[position]
        counts[largest] += to_largest * (fallback != STAY)
        for child in range(first, end):
            share[child] = share[child] / total if total else 1 / split.n_children
            counts[child] += shared * (share[child] > 0)


@inlined
def _count_two(rows: Rows, i: int, branch: Ints32, first: int, counts: Ints, sizes: Floats) -> bool:
    """The same sums, but held in registers. Does nothing, and says so, unless every row has a branch."""
    low, high, count, lowest = 0.0, 0.0, 0, 0
    for at in range(uint64(rows.start[i]), uint64(rows.end[i])):
        taken, size = branch[at], rows.size[at]
        low, high, count, lowest = low + size * (1 - taken), high + size * taken, count + taken, min(lowest, taken)
    if lowest == 0:
        counts[first], counts[first + 1] = rows.end[i] - rows.start[i] - count, count
        sizes[first], sizes[first + 1] = low, high
    return lowest == 0


@inlined
def _place_children(
    rows: Rows, splits: Records, branch: Ints32, share: Floats, out: Rows, pairs: Ints, to: Records, moves: Records
) -> None:
    spare = len(branch)
    for i, split in enumerate(splits):
        lowest = 0
        for at in range(uint64(rows.start[i]), uint64(rows.end[i])):
            lowest = min(lowest, branch[at])
        pairs[i] = split.first_child if split.n_children == 2 and lowest == 0 else -1
        if pairs[i] >= 0:
            _place_in_two(rows, i, branch, pairs[i], out, to)
            continue
        for position in range(rows.start[i], rows.end[i]):
            move = moves[position]
            move.node = move.next = -1
            if branch[position] >= 0:
                _place(rows, position, rows.size[position], out, split.first_child + int64(branch[position]), move)
                continue
            for child in range(split.first_child, split.first_child + split.n_children * (branch[position] == SHARE)):
                if share[child] > 0:
                    if move.node >= 0:
                        move.next, move, spare = spare, moves[spare], spare + 1
                    _place(rows, position, rows.size[position] * share[child], out, child, move)


@inlined
def _place_in_two(rows: Rows, i: int, branch: Ints32, first: int, out: Rows, to: Records) -> None:
    left, right = uint64(out.start[first]), uint64(out.start[first + 1])
    for at in range(uint64(rows.start[i]), uint64(rows.end[i])):
        high = uint64(branch[at])
        new = to[at] = left ^ ((left ^ right) * high)  # no jump: it cannot be predicted
        out.row[new], out.size[new], out.y[new] = rows.row[at], rows.size[at], rows.y[at]
        left, right = left + (uint64(1) - high), right + high
    out.end[first], out.end[first + 1] = left, right


@inlined
def _place(rows: Rows, position: int, size: float, out: Rows, child: int, move: Record) -> None:
    to = out.end[child]
    out.row[to], out.size[to], out.y[to], out.end[child] = rows.row[position], size, rows.y[position], to + 1
    move.node, move.position, move.next = child, to, -1
