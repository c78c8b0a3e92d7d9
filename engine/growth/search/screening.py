"""Searching only the attributes that could win. The winner and its split are those of a search of all.

At a large node, one pass over an attribute adds up the rows in each block of its values, with no sorting. Those sums
give the gain of each threshold between two blocks, and a bound on any within one. An attribute whose bound is below
another's gain is passed over. That takes a gain that follows from the sides' sums: of variance, similarity, or Gini
of two classes.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, Records, boolean, uint64
from engine.growth.impurity import similarity
from engine.growth.parameters import Criterion, Missing, Parameters, Search
from engine.growth.ranking import BLOCKS, Blocks
from engine.growth.rows import SortedRows, WeightedRows, sort, weighted
from engine.growth.search.attributes import cells_wanted, search
from engine.growth.search.records import describe
from engine.growth.training import Training
from engine.jit import add_pair, in_parallel, inlined, kernel
from engine.tree.codes import Reason

LEAST_ROWS = 2000  # a smaller node is searched sooner than its blocks are gone through
WORTH_KEEPING = 0.4  # if more than this share of the entries is wanted, all are sorted and kept from then on
SLACK = 1e4  # tolerances added to a bound: far more than rounding, or a chain of ties, comes to

# A block's sums: the weight and the weighted deviations of the rows above the centre, and of those below.
UPPER_WEIGHT, UPPER_SUM, LOWER_WEIGHT, LOWER_SUM, SUMS = 0, 1, 2, 3, 4


class Prospects(NamedTuple):
    """[attribute, node]"""

    most: Floats  # no split gains more
    likely: Floats  # the best gains as much, unless a rule forbids it


def search_contenders(
    at: SortedRows, stats: Floats, training: Training, drawn: Bools | None
) -> tuple[SortedRows, Records]:
    """The rows, with any entries that were worth keeping, and the search of the attributes that are `drawn`."""
    if at.has_entries:
        return at, search(at, stats, training, training.params, drawn)
    wanted = drawn = np.ones((len(at.entries), len(stats)), np.bool_) if drawn is None else drawn
    if screened := _prospects(at, stats, training, drawn):
        bar = screened.likely.max(axis=0)
        wanted = drawn & (screened.most >= bar)
    if training.has_surrogates or cells_wanted(at.rows.start, at.rows.end, wanted).sum() > WORTH_KEEPING * at.cells:
        at = sort(at.rows, training)
    found = search(at, stats, training, training.params, wanted)
    if screened:
        best = found["score"].max(axis=0, where=found["refusal"] == int(Reason.NONE), initial=-np.inf)
        if (overlooked := drawn & ~wanted & (screened.most >= best)).any():
            found[overlooked] = search(at, stats, training, training.params, overlooked)[overlooked]
    return at, found


def _prospects(at: SortedRows, stats: Floats, training: Training, drawn: Bools) -> Prospects | None:
    params, columns = training.params, training.columns
    has_sums = params.criterion in (Criterion.VARIANCE, Criterion.SIMILARITY) or (
        params.criterion == Criterion.GINI and columns.n_labels == 2 and params.missing != Missing.MOST_COMMON_IN_CLASS
    )
    needs_all = params.average_gain or params.nominal_search == Search.MERGE or training.has_surrogates
    if not has_sums or needs_all or not (is_large := at.rows.end - at.rows.start >= LEAST_ROWS).any():
        return None
    out = Prospects(np.full(drawn.shape, np.inf), np.full(drawn.shape, -np.inf))
    rows, blocks = weighted(at.rows, training), training.attributes.blocks
    in_parallel(_screen, at.cells // 4, rows, stats, blocks, columns.search, params, drawn & is_large, *out)
    return out


@kernel
def _screen(
    part: int,
    parts: int,
    rows: WeightedRows,
    stats: Floats,
    blocks: Blocks,
    searches: Ints,
    params: Parameters,
    screened: Bools,
    most: Floats,
    likely: Floats,
) -> None:
    terms, is_lower = np.empty(2 * len(rows.row)), np.empty(len(rows.row), np.uint8)
    sums, sides = np.empty(BLOCKS * SUMS), np.empty((4, BLOCKS))
    for i in range(len(stats)):
        start, end = rows.start[i], rows.end[i]
        if not screened[:, i].any():
            continue
        node, is_gini = describe(stats[i], params, boolean(False)), params.criterion == Criterion.GINI
        centre, scale = (stats[i, 1] / node.weight, 2.0) if is_gini else (node.centre, 1.0)
        lightest, farthest = _deviations(rows.weight[start:end], rows.y[start:end], centre, terms, is_lower)
        l2, row, turn = params.l2 * (params.criterion == Criterion.SIMILARITY), rows.row[start:end], i
        for attribute in range(len(screened)):
            turn += screened[attribute, i]
            if not screened[attribute, i] or turn % parts != part:
                continue
            _add_up(blocks.block[attribute], row, terms, is_lower, sums)
            if searches[attribute] == Search.THRESHOLD:
                bound, gain = _of_thresholds(sums, blocks.is_mixed[attribute], l2, lightest, farthest, sides)
            else:
                bound, gain = _of_groups(sums, blocks.is_mixed[attribute], l2)
            most[attribute, i] = (scale * bound + SLACK * node.tolerance) / node.weight
            likely[attribute, i] = scale * gain / node.weight


@inlined
def _deviations(weight: Floats, y: Floats, centre: float, terms: Floats, is_lower: Records) -> tuple[float, float]:
    """Write each row's weight and weighted deviation. Returns the least weight and the largest deviation."""
    lightest, farthest = np.inf, 0.0
    for at in range(len(y)):
        deviation = y[at] - centre
        terms[2 * at], terms[2 * at + 1], is_lower[at] = weight[at], weight[at] * deviation, deviation < 0
        lightest, farthest = min(lightest, weight[at]), max(farthest, abs(deviation))
    return lightest, farthest


@inlined
def _add_up(block: Records, row: Ints, terms: Floats, is_lower: Records, sums: Floats) -> None:
    for at in range(len(sums)):
        sums[at] = 0.0
    for at in range(len(row)):
        slot = uint64(block[uint64(row[at])] * SUMS + is_lower[at] * LOWER_WEIGHT)
        add_pair(sums, slot, terms[2 * at], terms[2 * at + 1])


@inlined
def _block(sums: Floats, block: int) -> tuple[float, float]:
    """Its sum of deviations, and its weight."""
    at = block * SUMS
    return sums[at + UPPER_SUM] + sums[at + LOWER_SUM], sums[at + UPPER_WEIGHT] + sums[at + LOWER_WEIGHT]


@inlined
def _of_thresholds(
    sums: Floats, is_mixed: Bools, l2: float, lightest: float, farthest: float, sides: Floats
) -> tuple[float, float]:
    """The most and the likely gain. Wherever missing values go, they gain no more than as a branch of their own."""
    (left_sum, left_weight), (right_sum, right_weight) = (sides[0], sides[1]), (sides[2], sides[3])
    left_sum[0] = left_weight[0] = right_sum[-1] = right_weight[-1] = 0.0
    for block in range(BLOCKS - 1):  # each side is built up from nothing, so that small ones keep their digits
        (total, weight), back = _block(sums, block), BLOCKS - 2 - block
        left_sum[block + 1], left_weight[block + 1] = left_sum[block] + total, left_weight[block] + weight
        total, weight = _block(sums, back)
        right_sum[back], right_weight[back] = right_sum[back + 1] + total, right_weight[back + 1] + weight
    most = likely = 0.0
    for block in range(BLOCKS):
        gain = similarity(left_sum[block], left_weight[block], l2)
        likely = max(likely, gain + similarity(right_sum[block], right_weight[block], l2))
        if is_mixed[block]:
            upper, lower = sums[block * SUMS + UPPER_SUM], sums[block * SUMS + LOWER_SUM]
            bound = _with_part(left_sum[block], left_weight[block] + lightest + l2, upper, lower, farthest)
            bound += _with_part(right_sum[block + 1], right_weight[block + 1] + lightest + l2, upper, lower, farthest)
            most = max(most, bound)
    total, weight = _block(sums, BLOCKS - 1)
    whole = similarity(right_sum[0] + total, right_weight[0] + weight, l2)
    apart, known = similarity(total, weight, 0.0), right_weight[0] / (right_weight[0] + weight)
    return max(most, likely) + apart - whole, (likely - similarity(right_sum[0], right_weight[0], l2)) * known


@inlined
def _with_part(total: float, weight: float, upper: float, lower: float, farthest: float) -> float:
    """The most that a side can score with some of a block's rows: just those that deviate one way."""
    total = max(total + upper, -total - lower)
    return similarity(total, max(weight, total * (1 / farthest)), 0.0)


@inlined
def _of_groups(sums: Floats, is_mixed: Bools, l2: float) -> tuple[float, float]:
    """No grouping gains more than a branch for each value, and the best two groups seldom less than half of that."""
    most = whole_total = whole_weight = 0.0
    for block in range(BLOCKS):
        if is_mixed[block]:
            return np.inf, -np.inf
        total, weight = _block(sums, block)
        most, whole_total, whole_weight = (
            most + similarity(total, weight, 0.0),
            whole_total + total,
            whole_weight + weight,
        )
    most -= similarity(whole_total, whole_weight, l2)
    return most, most / 2
