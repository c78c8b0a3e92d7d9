"""The best trees of depth one and two, which is where all of the search's time goes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Bools, Ints, Ints32, Records, int64, uint64
from engine.jit import helper, kernel
from engine.optimal.lanes import LANES, add_where, load, maximum, store
from engine.optimal.spans import Best, all_spans, next_trials, spans_left
from engine.optimal.subsets import ROW, Subset, leaf_cost, part

TESTS = LANES // 2  # that are tried at once: each has a lane for its left side, and one for its right
CACHE_LINE = 64
ALL, LEAF, STUMP, SUMS = range(4)  # the rows of a table of lanes: see `_sweep`


@kernel
def depth_one(subset: Subset, bar: int) -> Best:
    """If no tree costs less than `bar`, that is the cost given."""
    best = min(bar, leaf_cost(subset)), int64(-1), int64(-1)
    rows, sums = len(subset.label), np.empty(subset.n_classes, np.int64)
    correct_above = np.empty(rows, np.int64)
    for order in range(len(subset.entries)):
        entries, total, most, sums[:] = subset.entries[order], 0, 0, 0
        for position in range(rows - 1, -1, -1):
            row = entries[position] & ROW
            sums[subset.label[row]] += subset.weight[row]
            total, most = total + subset.weight[row], max(most, sums[subset.label[row]])
            correct_above[position] = most
        most, sums[:] = 0, 0
        for position in range(rows):
            cost = (total - most - correct_above[position]) * subset.per_error + 2 * subset.per_leaf
            if cost < best[0] and entries[position] < 0:
                best = cost, order, position
            row = entries[position] & ROW
            sums[subset.label[row]] += subset.weight[row]
            most = max(most, sums[subset.label[row]])
    return best


@kernel
def depth_two(whole: Subset, members: Ints32, bar: int, halted: Bools) -> Best:
    """The root of the best tree on these members. Once another thread sets `halted`, it is the best so far."""
    subset = part(whole, members)
    cuts, spans, best = all_spans(subset, bar)
    varying, masks, total = spans["order"].copy(), np.empty(len(members), np.int64), subset.weight.sum()
    size = (SUMS + 2 * subset.n_classes) * LANES
    room = np.empty(size + CACHE_LINE // 8, np.int64)
    table = room[-int64(room.ctypes.data) % CACHE_LINE // 8 :][:size]
    while len(spans):
        trials = next_trials(spans, cuts, best, int64(TESTS))
        left, right = np.empty(len(trials), np.int64), np.empty(len(trials), np.int64)
        for first in range(0, len(trials), TESTS):
            batch = trials[first : first + TESTS]
            _mark_sides(subset.entries, cuts, batch, masks)
            if total < 2**15:  # the narrower the lanes, the quicker
                costs = _sweep(subset, varying, masks, table.view(np.int16), halted)
            elif total < 2**31:
                costs = _sweep(subset, varying, masks, table.view(np.int32), halted)
            else:
                costs = _sweep(subset, varying, masks, table, halted)
            if halted[0]:
                return best
            for lane in range(len(batch)):
                trial, left[first + lane], right[first + lane] = batch[lane], costs[lane], costs[TESTS + lane]
                found = costs[lane] + costs[TESTS + lane], trial.order, int64(cuts[trial.order, trial.tried])
                best = found if found < best else best  # noqa: FURB136 (numba has no min of tuples)
        spans = spans_left(trials, left, right)
    return best


@helper
def _mark_sides(entries: Ints32, cuts: Ints32, batch: Records, masks: Ints) -> None:
    """Give each row the bits of the lanes that it is in. Cuts in one order share one pass."""
    masks[:], flips = -1 << TESTS, 0  # all begin on the right
    for lane in range(len(batch) - 1, -1, -1):
        order, start = batch[lane].order, 0
        if lane and batch[lane - 1].order == order:
            start = cuts[order, batch[lane - 1].tried]
        flips |= (1 | 1 << TESTS) << lane
        for entry in entries[order, start : cuts[order, batch[lane].tried]]:
            masks[uint64(entry & ROW)] ^= flips
        flips = flips if start else 0


@helper
def _sweep(subset: Subset, orders: Ints, masks: Ints, table: NDArray[Any], halted: Bools) -> Ints:
    """For each lane, the cost of the best leaf or stump on its rows. More classes take no longer for a row.

    For each class, `alone` is the weight that a leaf of that class gets right so far, and `after` is the most that a
    stump gets right whose second leaf has that class. It may begin at any new value, after the best first leaf.
    """
    label, weight, classes = subset.label, subset.weight, subset.n_classes
    table[: SUMS * LANES] = 0
    nothing = everything = leaf = stump = load(table, ALL)
    for row in range(len(masks)):
        everything = add_where(everything, masks[row], weight[row])
    for order in orders:
        if halted[0]:
            break
        for at in range(SUMS, SUMS + 2 * classes):
            store(table, at, nothing)
        leaf = before_cut = nothing
        for entry in subset.entries[order]:
            own = uint64(entry & ROW)
            alone, mask, amount = SUMS + 2 * int64(label[own]), masks[own], weight[own]
            after = alone + 1
            before_cut = leaf if entry < 0 else before_cut
            store(table, after, add_where(maximum(load(table, after), before_cut), mask, amount))
            correct = add_where(load(table, alone), mask, amount)
            store(table, alone, correct)
            leaf = maximum(leaf, correct)
        for after in range(SUMS + 1, SUMS + 2 * classes, 2):
            stump = maximum(stump, load(table, after))
    store(table, ALL, everything)
    store(table, LEAF, leaf)
    store(table, STUMP, stump)
    costs = np.empty(LANES, np.int64)
    for lane in range(LANES):
        total = table[ALL * LANES + lane]
        as_leaf = (total - table[LEAF * LANES + lane]) * subset.per_error + subset.per_leaf
        costs[lane] = min(as_leaf, (total - table[STUMP * LANES + lane]) * subset.per_error + 2 * subset.per_leaf)
    return costs
