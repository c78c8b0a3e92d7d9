"""The most that each attribute can gain at a large node, in a fifth of the time that searching it takes.

One pass adds up the rows in each block of an attribute's values, with no sorting. Those sums give the gain of every
threshold between two blocks, and a bound on those within one. Where that bound is not below the best gain so far, the
rows of that block alone are sorted, which makes it exact.

This takes a gain that is the rise in a score of each side's sums: see `_score`.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, Ints32, Records, boolean, uint64
from engine.growth.entries import Spare, label_of, new_spare, pack, position_of, rank_of, sort_entries
from engine.growth.impurity import similarity
from engine.growth.parameters import Criterion, Missing, Parameters, Search
from engine.growth.ranking import BLOCKS, Blocks
from engine.growth.rows import Rows
from engine.growth.search.records import describe
from engine.growth.training import Columns, Training
from engine.jit import add_pair, in_parallel, inlined, kernel, unmanaged

SLACK = 1e4  # tolerances added to a bound: far more than rounding, or a chain of ties, comes to
MOST_OPEN = BLOCKS // 3  # with more blocks to sort, a search of the whole attribute is as quick

# A block's sums: the weight and the weighted deviations of its rows above the centre, and of those below.
UPPER_WEIGHT, UPPER_SUM, LOWER_WEIGHT, LOWER_SUM, SUMS = 0, 1, 2, 3, 4
LEFT, RIGHT = 0, 1


class Prospects(NamedTuple):
    """[attribute, node]"""

    most: Floats  # no split gains more
    likely: Floats  # some split gains as much, unless a rule forbids it


class Deviations(NamedTuple):
    """Of one node's rows."""

    row: Ints
    terms: Floats  # for each, its weight and its weighted deviation
    is_lower: Records
    lightest: float
    farthest: float
    l2: float
    counts_errors: bool


class Scratch(NamedTuple):
    totals: Floats  # [LEFT or RIGHT, block]: the deviations on that side of the block's start
    weights: Floats
    is_open: Bools  # by block
    entries: Ints
    spare: Spare
    scores: Floats


def can_be_bounded(training: Training) -> bool:
    params = training.params
    if params.criterion in (Criterion.GINI, Criterion.ERROR):
        return training.data.n_classes == 2 and params.missing != Missing.MOST_COMMON_IN_CLASS
    return params.criterion in (Criterion.VARIANCE, Criterion.SIMILARITY)


def prospects(rows: Rows, stats: Floats, training: Training, wanted: Bools) -> Prospects:
    """Of those that are not `wanted`, nothing is known."""
    out = Prospects(np.full(wanted.shape, np.inf), np.full(wanted.shape, -np.inf))
    blocks, cells = training.attributes.blocks, len(rows.row) * len(wanted)
    in_parallel(_prospects, cells // 4, rows, stats, blocks, training.columns, training.params, wanted, *out)
    return out


@kernel
def _prospects(
    part: int,
    parts: int,
    rows: Rows,
    stats: Floats,
    blocks: Blocks,
    columns: Columns,
    params: Parameters,
    wanted: Bools,
    most: Floats,
    likely: Floats,
) -> None:
    n, sides = len(rows.row), (2, BLOCKS)
    is_gini, is_error = params.criterion == Criterion.GINI, params.criterion == Criterion.ERROR
    l2 = params.l2 if params.criterion == Criterion.SIMILARITY else 0.0
    entries, spare = np.empty(n, np.int64), new_spare(n)
    scratch = Scratch(np.empty(sides), np.empty(sides), np.empty(BLOCKS, np.bool_), entries, spare, np.empty(n))
    terms, is_lower, own = np.empty(2 * n), np.empty(n, np.uint8), np.empty(len(wanted), np.int64)
    sums = np.empty((len(wanted) // parts + 2, BLOCKS * SUMS))
    for i in range(len(stats)):
        count, turn = 0, i
        for attribute in range(len(wanted)):  # the parts take turns
            own[count], turn = attribute, turn + wanted[attribute, i]
            count += wanted[attribute, i] and turn % parts == part
        if count == 0:
            continue
        node = describe(stats[i], params, boolean(False))
        centre, scale = (stats[i, 1] / node.weight, 2.0) if is_gini else (0.5 if is_error else node.centre, 1.0)
        lightest, farthest = _deviations(rows, i, centre, terms, is_lower)
        deviations = Deviations(
            rows.row[rows.start[i] : rows.end[i]], terms, is_lower, lightest, farthest, l2, is_error
        )
        _bound(own[:count], deviations, blocks, columns, sums, scratch, most[:, i], likely[:, i])
        for attribute in own[:count]:
            most[attribute, i] = (scale * most[attribute, i] + SLACK * node.tolerance) / node.weight
            likely[attribute, i] *= scale / node.weight


@inlined
def _score(total: float, weight: float, node: Deviations) -> float:
    """Of a side, from its deviations. Variance falls by the rise in similarity, and two-class Gini by twice that.

    About a centre of a half, the deviations of two classes add up to half the majority's lead.
    """
    return abs(total) if node.counts_errors else similarity(total, weight, 0.0)


@inlined
def _deviations(rows: Rows, i: int, centre: float, terms: Floats, is_lower: Records) -> tuple[float, float]:
    """Fill in the arrays of `Deviations`. Returns the least weight and the largest deviation."""
    weight, y = rows.weight[rows.start[i] : rows.end[i]], rows.y[rows.start[i] : rows.end[i]]
    lightest, farthest = np.inf, 0.0
    for at in range(len(y)):
        deviation = y[at] - centre
        terms[2 * at], terms[2 * at + 1], is_lower[at] = weight[at], weight[at] * deviation, deviation < 0
        lightest, farthest = min(lightest, weight[at]), max(farthest, abs(deviation))
    return lightest, farthest


@inlined
def _bound(
    attributes: Ints,
    node: Deviations,
    blocks: Blocks,
    columns: Columns,
    sums: Floats,
    scratch: Scratch,
    most: Floats,
    likely: Floats,
) -> None:
    """By attribute, as rises in score."""
    for k in range(0, len(attributes), 2):
        pair = attributes[k], attributes[min(k + 1, len(attributes) - 1)]
        _add_up(node, blocks.block[pair[0]], blocks.block[pair[1]], sums[k], sums[k + 1])
    best = -np.inf
    for k, at in enumerate(attributes):
        if columns.search[at] == Search.THRESHOLD:
            most[at], likely[at], _ = _of_thresholds(sums[k], blocks.is_mixed[at], node, np.inf, scratch)
        else:
            most[at], likely[at] = _of_groups(sums[k], blocks.is_mixed[at], node)
        best = max(best, likely[at])
    for k, at in enumerate(attributes):
        if columns.search[at] == Search.THRESHOLD and most[at] > best:
            elsewhere, _, shift = _of_thresholds(sums[k], blocks.is_mixed[at], node, best, scratch)
            if 0 < scratch.is_open.sum() <= MOST_OPEN:
                entries = scratch.entries[: _list_open(node, blocks.block[at], columns.ranks[at], scratch)]
                sort_entries(entries, scratch.spare)
                most[at] = max(elsewhere, _within_blocks(entries, node, scratch) + shift)


@inlined
def _add_up(node: Deviations, one: Records, other: Records, ones: Floats, others: Floats) -> None:
    """The blocks of two attributes at once, which takes two thirds of the time."""
    for at in range(len(ones)):
        ones[at] = others[at] = 0.0
    for at in range(len(node.row)):
        row, offset = uint64(node.row[at]), node.is_lower[at] * LOWER_WEIGHT
        slots = uint64(one[row] * SUMS + offset), uint64(other[row] * SUMS + offset)
        weight, deviation = node.terms[2 * at], node.terms[2 * at + 1]
        add_pair(ones, slots[0], weight, deviation)
        add_pair(others, slots[1], weight, deviation)


@inlined
def _block(sums: Floats, block: int) -> tuple[float, float]:
    """Its sum of deviations, and its weight."""
    at = block * SUMS
    return sums[at + UPPER_SUM] + sums[at + LOWER_SUM], sums[at + UPPER_WEIGHT] + sums[at + LOWER_WEIGHT]


@unmanaged
def _of_thresholds(
    sums: Floats, is_mixed: Bools, node: Deviations, bar: float, scratch: Scratch
) -> tuple[float, float, float]:
    """Open the blocks within which a threshold may gain more than the bar.

    Returns the most gain of any other, the likely gain, and what turns the score of two sides into a bound on
    their gain: wherever missing values go, they gain no more than as a branch of their own.
    """
    totals, weights, l2 = scratch.totals, scratch.weights, node.l2
    left = right = left_weight = right_weight = 0.0  # each is built up from nothing, so small ones keep their digits
    totals[LEFT, 0] = weights[LEFT, 0] = totals[RIGHT, -1] = weights[RIGHT, -1] = 0.0
    for block in range(BLOCKS - 1):
        (total, weight), back = _block(sums, block), BLOCKS - 2 - block
        totals[LEFT, block + 1], weights[LEFT, block + 1] = left, left_weight = left + total, left_weight + weight
        total, weight = _block(sums, back)
        totals[RIGHT, back], weights[RIGHT, back] = right, right_weight = right + total, right_weight + weight
    total, weight = _block(sums, BLOCKS - 1)
    shift = _score(total, weight, node) - _score(right + total, right_weight + weight + l2, node)
    between = within = 0.0
    for block in range(BLOCKS):
        score = _score(totals[LEFT, block], weights[LEFT, block] + l2, node)
        between = max(between, score + _score(totals[RIGHT, block], weights[RIGHT, block] + l2, node))
        score = 0.0
        if is_mixed[block]:
            upper, lower = sums[block * SUMS + UPPER_SUM], sums[block * SUMS + LOWER_SUM]
            score += _with_part(totals[LEFT, block], weights[LEFT, block], upper, lower, node)
            score += _with_part(totals[RIGHT, block + 1], weights[RIGHT, block + 1], upper, lower, node)
        scratch.is_open[block] = is_open = is_mixed[block] and score + shift > bar
        within = max(within, 0.0 if is_open else score)
    likely = (between - _score(right, right_weight + l2, node)) * right_weight / (right_weight + weight)
    return max(between, within) + shift, likely if right_weight else -np.inf, shift


@inlined
def _with_part(total: float, weight: float, upper: float, lower: float, node: Deviations) -> float:
    """The most that a side can score with some of a block's rows: just those that deviate one way."""
    total = max(total + upper, -total - lower)
    return _score(total, max(weight + node.lightest + node.l2, total * (1 / node.farthest)), node)


@inlined
def _list_open(node: Deviations, blocks: Records, ranks: Ints32, scratch: Scratch) -> int:
    """Write entries for the rows in open blocks, with the block for a label. Returns how many."""
    count, entries = 0, scratch.entries
    for at in range(len(node.row)):
        entries[uint64(count)], count = at, count + scratch.is_open[blocks[uint64(node.row[at])]]
    for k in range(count):
        row = node.row[entries[k]]
        entries[k] = pack(ranks[row], entries[k], blocks[row])
    return count


@inlined
def _within_blocks(entries: Ints, node: Deviations, scratch: Scratch) -> float:
    """The highest score of two sides with a threshold after one of the entries."""
    n, highest, total, weight = len(entries), 0.0, 0.0, 0.0
    for side in RIGHT, LEFT:
        block = -1
        for taken in range(n):
            k = taken if side == LEFT else n - 1 - taken
            if label_of(entries[k]) != block:
                block = label_of(entries[k])
                total, weight = scratch.totals[side, block + side], scratch.weights[side, block + side]
            if side == RIGHT:
                scratch.scores[k] = _score(total, weight + node.l2, node)
            at = 2 * position_of(entries[k])
            weight, total = weight + node.terms[at], total + node.terms[at + 1]
            if side == LEFT and k + 1 < n and rank_of(entries[k]) != rank_of(entries[k + 1]):
                highest = max(highest, _score(total, weight + node.l2, node) + scratch.scores[k])
    return highest


@inlined
def _of_groups(sums: Floats, is_mixed: Bools, node: Deviations) -> tuple[float, float]:
    """No grouping gains more than a branch for each value, and the best two groups seldom less than half of that."""
    most = whole_total = whole_weight = 0.0
    for block in range(BLOCKS):
        if is_mixed[block]:
            return np.inf, -np.inf
        total, weight = _block(sums, block)
        most += _score(total, weight, node)
        whole_total, whole_weight = whole_total + total, whole_weight + weight
    most -= _score(whole_total, whole_weight + node.l2, node)
    return most, most / 2
