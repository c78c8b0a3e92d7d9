"""Handing the rows at a batch of split nodes to their children."""

import numpy as np

from engine.arrays import Floats, Ints, Ints32, Record, Records, int64
from engine.growth.rows import MOVE, Division, Rows
from engine.growth.training import Training
from engine.jit import in_parallel, inlined, kernel
from engine.tree.codes import LARGEST, SHARE, STAY
from engine.tree.routing import UNPLACED, apply_test, route

MAX_SHARED_CELLS = 150_000_000
CHUNK = 256


class TreeTooLarge(Exception):
    """The tree would pass the limit on nodes, or shared rows would not fit in memory."""


def branches(rows: Rows, splits: Records, routes: Records, attributes: Floats) -> Ints32:
    """The branch of each position, by the split of its node."""
    branch = np.empty(len(rows.row), np.int32)
    in_parallel(follow_all, 2 * len(branch), rows, splits, routes, attributes, branch)
    return branch


def divide(rows: Rows, splits: Records, branch: Ints32, training: Training) -> Division:
    """Hand the rows to the children, which `splits` numbers from 0. Settles which branch is the LARGEST."""
    counts, share = count_children(rows, splits, branch, training.params.rpart)
    if (positions := counts.sum()) > len(branch) and positions * max(len(training.data.kinds), 8) > MAX_SHARED_CELLS:
        raise TreeTooLarge
    return Division(*place_children(rows, splits, branch, counts, share))


@kernel
def follow_all(
    part: int, parts: int, rows: Rows, splits: Records, routes: Records, attributes: Floats, branch: Ints32
) -> None:
    fetched = np.empty(CHUNK)
    for i, split in enumerate(splits):
        first, length = rows.start[i], rows.end[i] - rows.start[i]
        end = first + length * (part + 1) // parts
        for start in range(first + length * part // parts, end, CHUNK):
            row = rows.row[start : min(start + CHUNK, end)]
            _follow_chunk(split, routes, attributes, row, rows.y[start:], fetched, branch[start:])


@inlined
def _follow_chunk(
    split: Record, routes: Records, attributes: Floats, row: Ints, y: Floats, fetched: Floats, branch: Ints32
) -> None:
    for i in range(len(row)):  # in a loop of their own, the cache misses overlap
        fetched[i] = attributes[split.attribute, row[i]]
    for i in range(len(row)):
        taken = apply_test(routes, int64(split.first_route), fetched[i]) if split.n_children else STAY
        branch[i] = route(split, routes, attributes, row[i], y[i])[0] if taken == UNPLACED else taken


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
