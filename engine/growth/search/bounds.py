"""The most that each attribute can gain at a large node, in a fifth of the time that searching it takes.

One pass adds up the rows in each block of an attribute's values, with no sorting. Those sums give the gain of every
threshold between two blocks, and a bound on those within one. That takes a criterion whose gain is the rise in a score
of each side's sums: see `_score`.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, Records, boolean, uint64
from engine.growth.impurity import similarity
from engine.growth.parameters import Criterion, Missing, Parameters, Search
from engine.growth.ranking import Blocks
from engine.growth.rows import Rows
from engine.growth.search.records import describe
from engine.growth.training import Training
from engine.jit import add_pair, in_parallel, inlined, kernel

SLACK = 1e4  # tolerances added to a bound: far more than rounding, or ties among attributes, come to

# A block's sums: the weight and the weighted deviations of its rows above the centre, and of those below.
UPPER_WEIGHT, UPPER_SUM, LOWER_WEIGHT, LOWER_SUM, SUMS = 0, 1, 2, 3, 4


class Prospects(NamedTuple):
    """[attribute, node]"""

    most: Floats  # no split gains more
    likely: Floats  # some split gains as much, unless a rule forbids it


class Scoring(NamedTuple):
    """At one node."""

    counts_errors: bool
    l2: float
    lightest: float  # the least weight of a row
    farthest: float  # the largest deviation


def can_be_bounded(training: Training) -> bool:
    params = training.params
    if params.criterion in (Criterion.GINI, Criterion.ERROR):
        return training.data.n_classes == 2 and params.missing != Missing.MOST_COMMON_IN_CLASS
    return params.criterion in (Criterion.VARIANCE, Criterion.SIMILARITY)


def prospects(rows: Rows, stats: Floats, training: Training, wanted: Bools) -> Prospects:
    """Of those that are not `wanted`, nothing is known."""
    out = Prospects(np.full(wanted.shape, np.inf), np.full(wanted.shape, -np.inf))
    blocks, cells = training.attributes.blocks, len(rows.row) * len(wanted)
    in_parallel(_prospects, cells // 4, rows, stats, blocks, training.columns.search, training.params, wanted, *out)
    return out


@kernel
def _prospects(
    part: int,
    parts: int,
    rows: Rows,
    stats: Floats,
    blocks: Blocks,
    searches: Ints,
    params: Parameters,
    wanted: Bools,
    most: Floats,
    likely: Floats,
) -> None:
    is_gini, is_error = params.criterion == Criterion.GINI, params.criterion == Criterion.ERROR
    l2, n_blocks = params.l2 if params.criterion == Criterion.SIMILARITY else 0.0, blocks.is_mixed.shape[1]
    terms, is_lower = np.empty(2 * len(rows.row)), np.empty(len(rows.row), np.uint8)
    sums, scratch, own = np.empty((2, n_blocks * SUMS)), np.empty((4, n_blocks)), np.empty(len(wanted), np.int64)
    for i in range(len(stats)):
        start, end, count, turn = rows.start[i], rows.end[i], 0, i
        for attribute in range(len(wanted)):  # the parts take turns
            own[count], turn = attribute, turn + wanted[attribute, i]
            count += wanted[attribute, i] and turn % parts == part
        if count == 0:
            continue
        node = describe(stats[i], params, boolean(False))
        centre, scale = (stats[i, 1] / node.weight, 2.0) if is_gini else (0.5 if is_error else node.centre, 1.0)
        lightest, farthest = _deviations(rows.weight[start:end], rows.y[start:end], centre, terms, is_lower)
        scoring = Scoring(is_error, l2, lightest, farthest)
        for k in range(count):
            attribute, following = own[k], own[min(k + 1, count - 1)]
            if k % 2 == 0:
                _add_up(rows.row[start:end], terms, is_lower, blocks, attribute, following, sums)
            if searches[attribute] == Search.THRESHOLD:
                bound, rise = _of_thresholds(sums[k % 2], blocks, attribute, scoring, scratch)
            else:
                bound, rise = _of_groups(sums[k % 2], blocks, attribute, scoring)
            most[attribute, i] = (scale * bound + SLACK * node.tolerance) / node.weight
            likely[attribute, i] = scale * rise / node.weight


@inlined
def _score(total: float, weight: float, scoring: Scoring) -> float:
    """Of a side, from its deviations. Variance falls by the rise in similarity, and two-class Gini by twice that.

    About a centre of a half, the deviations of two classes add up to half the majority's lead.
    """
    return abs(total) if scoring.counts_errors else similarity(total, weight, 0.0)


@inlined
def _deviations(weight: Floats, y: Floats, centre: float, terms: Floats, is_lower: Records) -> tuple[float, float]:
    """Write each row's weight and weighted deviation. Returns the least weight and the largest deviation."""
    lightest, farthest = _bits(np.inf), 0
    for at in range(len(y)):
        deviation = y[at] - centre
        terms[2 * at], terms[2 * at + 1], is_lower[at] = weight[at], weight[at] * deviation, deviation < 0
        lightest, farthest = min(lightest, _bits(weight[at])), max(farthest, _bits(abs(deviation)))
    return _number(lightest), _number(farthest)


@inlined
def _add_up(row: Ints, terms: Floats, is_lower: Records, blocks: Blocks, first: int, second: int, sums: Floats) -> None:
    """The blocks of two attributes at once, which takes three quarters of the time."""
    one, other, ones, others = blocks.block[first], blocks.block[second], sums[0], sums[1]
    for at in range(max(blocks.n_blocks[first], blocks.n_blocks[second]) * SUMS):
        ones[at] = others[at] = 0.0
    for at in range(len(row)):
        own, offset, weight, deviation = uint64(row[at]), is_lower[at] * LOWER_WEIGHT, terms[2 * at], terms[2 * at + 1]
        slots = uint64(one[own] * SUMS + offset), uint64(other[own] * SUMS + offset)
        add_pair(ones, slots[0], weight, deviation)
        add_pair(others, slots[1], weight, deviation)


@inlined
def _block(sums: Floats, block: int) -> tuple[float, float]:
    """Its sum of deviations, and its weight."""
    own = sums[block * SUMS :]
    return own[UPPER_SUM] + own[LOWER_SUM], own[UPPER_WEIGHT] + own[LOWER_WEIGHT]


@inlined
def _of_thresholds(
    sums: Floats, blocks: Blocks, attribute: int, scoring: Scoring, scratch: Floats
) -> tuple[float, float]:
    """The most and the likely rise. Wherever missing values go, they gain no more than as a branch of their own."""
    left, left_weight, right, right_weight = scratch[0], scratch[1], scratch[2], scratch[3]
    is_mixed, last = blocks.is_mixed[attribute], blocks.n_blocks[attribute] - 1
    below = below_weight = above = above_weight = 0.0  # each is built up from nothing, so small sides keep their digits
    left[0] = left_weight[0] = right[last] = right_weight[last] = 0.0
    for block in range(last):  # the sides of each block's start
        (total, weight), back = _block(sums, block), uint64(last - 1 - block)
        left[block + 1], left_weight[block + 1] = below, below_weight = below + total, below_weight + weight
        total, weight = _block(sums, last - 1 - block)
        right[back], right_weight[back] = above, above_weight = above + total, above_weight + weight
    between, within, l2 = 0, 0, scoring.l2
    for block in range(last):
        score = _score(left[block + 1], left_weight[block + 1] + l2, scoring)
        between = max(between, _bits(score + _score(right[block + 1], right_weight[block + 1] + l2, scoring)))
        upper, lower = sums[block * SUMS + UPPER_SUM], sums[block * SUMS + LOWER_SUM]
        score = _with_part(left[block], left_weight[block], upper, lower, scoring)
        score += _with_part(right[block + 1], right_weight[block + 1], upper, lower, scoring)
        within = max(within, _bits(score) * is_mixed[block])
    total, weight = _block(sums, last)
    whole, known = _score(above + total, above_weight + weight + l2, scoring), _score(above, above_weight + l2, scoring)
    most = _number(max(between, within)) + _score(total, weight, scoring) - whole
    return most, (_number(between) - known) * above_weight / (above_weight + weight) if above_weight else -np.inf


@inlined
def _with_part(total: float, weight: float, upper: float, lower: float, scoring: Scoring) -> float:
    """The most that a side can score with some of a block's rows: just those that deviate one way."""
    total = max(total + upper, -total - lower)
    return _score(total, max(weight + scoring.lightest + scoring.l2, total * (1 / scoring.farthest)), scoring)


@inlined
def _of_groups(sums: Floats, blocks: Blocks, attribute: int, scoring: Scoring) -> tuple[float, float]:
    """No grouping gains more than a branch for each value, and the best two groups seldom less than half of that."""
    most = whole = whole_weight = 0.0
    for block in range(blocks.n_blocks[attribute]):
        if blocks.is_mixed[attribute, block]:
            return np.inf, -np.inf
        total, weight = _block(sums, block)
        most, whole, whole_weight = most + _score(total, weight, scoring), whole + total, whole_weight + weight
    most -= _score(whole, whole_weight + scoring.l2, scoring)
    return most, most / 2


@inlined
def _bits(number: float) -> int:
    """Numbers from 0 up are in the order of their bits, whose highest the processor finds several at a time."""
    return int(np.float64(number).view(np.int64))


@inlined
def _number(bits: int) -> float:
    return float(np.int64(bits).view(np.float64))
