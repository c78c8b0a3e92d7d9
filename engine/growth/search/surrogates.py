"""CART's surrogates: splits on other attributes that mimic a two-way split, by rpart's rules."""

import numpy as np

from engine.arrays import Floats, Ints, Ints32, Records, boolean, int64, offsets, stretches, uint64
from engine.data.matrix import Kind
from engine.growth.entries import count_known, position_of, rank_of
from engine.growth.parameters import Parameters, Threshold
from engine.growth.rows import SIZE_TOLERANCE, Rows, SortedRows
from engine.growth.search.attributes import idlest_part
from engine.growth.search.proposing import write_test
from engine.growth.search.thresholds import threshold_between
from engine.growth.training import Columns, Training
from engine.jit import in_parallel, inlined, kernel
from engine.tree.codes import STAY
from engine.tree.log import ROUTE

LEAST_ROWS = 2 - SIZE_TOLERANCE  # on each side of a surrogate


def surrogates(at: SortedRows, splits: Records, branch: Ints32, training: Training) -> tuple[Records, Ints]:
    """The routes of each split's surrogates, best first, and how many belong to each split."""
    columns, params = training.columns, training.params
    sizes, left, lean = _sides(at.rows, splits, branch)
    agreed = np.zeros((len(at.entries), len(splits)))
    if params.surrogates:
        in_parallel(_agreements, at.cells, *at, splits, lean, left, columns, params, sizes, agreed)
    agreed[agreed <= sizes.max(axis=1) + SIZE_TOLERANCE] = 0  # no better than following the majority
    keys = -np.rint(agreed.T / SIZE_TOLERANCE)  # so that a tie goes to the earlier column, not by rounding
    ranked = np.ascontiguousarray(keys.argsort(axis=1, kind="stable")[:, : params.surrogates])
    longest = np.where(columns.kind == int(Kind.NOMINAL), columns.n_levels, 2)[ranked]
    places = offsets(np.minimum(longest, (at.rows.end - at.rows.start)[:, None]).sum(axis=1) + 1)
    routes, counts = np.empty(places[-1], ROUTE), np.empty(len(splits), np.int64)
    found = sizes, agreed, ranked, places, routes, counts
    in_parallel(_write, len(branch) * ranked.shape[1], *at, splits, lean, left, columns, params, *found)
    return routes.take(stretches(places[:-1], counts)), counts


@kernel
def _sides(rows: Rows, splits: Records, branch: Ints32) -> tuple[Floats, Ints, Floats]:
    """The rows that each split sends either way; rpart's left side, that of the lower mean target; and how each
    row leans: by its size to the first branch, by minus its size to the second, or not at all.
    """
    sizes, left = np.zeros((len(splits), 2)), np.ones(len(splits), np.int64)
    lean = np.zeros(len(branch))
    for i in range(len(splits)):
        low = high = 0.0
        for position in range(rows.start[i], rows.end[i] if splits[i].n_children == 2 else 0):
            if branch[position] >= 0:
                sizes[i, branch[position]] += rows.size[position]
                lean[position] = rows.size[position] * (1 - 2 * branch[position])
                total = rows.size[position] * rows.y[position]
                low, high = (low, high + total) if branch[position] else (low + total, high)
        left[i] = not low / sizes[i, 0] < high / sizes[i, 1]
    return sizes, left, lean


@kernel
def _agreements(
    part: int,
    parts: int,
    rows: Rows,
    entries: Ints,
    splits: Records,
    lean: Floats,
    left: Ints,
    columns: Columns,
    params: Parameters,
    sizes: Floats,
    agreed: Floats,
) -> None:
    values, sides = np.empty(entries.shape[1]), np.empty(entries.shape[1], np.int64)
    for attribute in range(part, len(entries), parts):
        for i, split in enumerate(splits):
            if split.n_children == 2 and split.attribute != attribute:
                here = entries[attribute, rows.start[i] : rows.end[i]]
                agreeing, _ = _mimic(here, lean, left[i], sizes[i], columns, attribute, params, values, sides)
                agreed[attribute, i] = agreeing


@kernel
def _write(
    part: int,
    parts: int,
    rows: Rows,
    entries: Ints,
    splits: Records,
    lean: Floats,
    left: Ints,
    columns: Columns,
    params: Parameters,
    sizes: Floats,
    agreed: Floats,
    ranked: Ints,
    places: Ints,
    routes: Records,
    counts: Ints,
) -> None:
    """Each split's go to its own of the `places`."""
    values, sides = np.empty(entries.shape[1]), np.empty(entries.shape[1], np.int64)
    work = np.zeros(parts, np.int64)
    for i in range(len(splits)):
        if idlest_part(work, rows.end[i] - rows.start[i]) != part:
            continue
        used, (first, second) = places[i], sizes[i]
        for attribute in ranked[i]:
            if agreed[attribute, i]:
                here, exact = entries[attribute, rows.start[i] : rows.end[i]], columns.kind[attribute] == Kind.NOMINAL
                agreeing, n = _mimic(here, lean, left[i], sizes[i], columns, attribute, params, values, sides)
                used = write_test(routes, used, attribute, values[:n], sides[:n], exact, agreeing / (first + second))
        if params.rpart and splits[i].n_children == 2:  # in training, the last resort counts known rows only
            sides[0] = STAY if first == second else second > first
            used = write_test(routes, used, len(entries), values[:1], sides[:1], boolean(False), 0.0)
        counts[i] = used - places[i]


@inlined
def _mimic(
    entries: Ints,
    lean: Floats,
    left: int,
    sizes: Floats,
    columns: Columns,
    attribute: int,
    params: Parameters,
    values: Floats,
    sides: Ints,
) -> tuple[float, int]:
    """Write an attribute's best surrogate to `values` and `sides`. Returns the rows that agree, and its length."""
    known, levels = entries[: count_known(entries)], columns.levels[attribute]
    first, second = sizes[0], sizes[1]  # the split's, less the rows that lack this attribute
    for entry in entries[len(known) :]:
        first, second = first - max(lean[position_of(entry)], 0.0), second + min(lean[position_of(entry)], 0.0)
    nominal = columns.kind[attribute] == Kind.NOMINAL
    on_tie = left if (second > first if left else first > second) else 1 - left
    best = 0.0 if nominal else max(sizes[0], sizes[1])  # few thresholds beat the majority, which saves jumps
    count, after, seen_first, seen_second = 0, -1, 0.0, 0.0
    for i in range(len(known)):
        entry = known[i]
        own = lean[uint64(position_of(entry))]
        toward_first = (own + abs(own)) / 2  # no jump: it cannot be predicted
        seen_first, seen_second = seen_first + toward_first, seen_second + (toward_first - own)
        if i + 1 < len(known) and rank_of(known[i + 1]) == rank_of(entry):
            continue
        seen = seen_first + seen_second
        if nominal and seen:
            values[count] = levels[rank_of(entry)]
            sides[count] = on_tie if seen_first == seen_second else seen_second > seen_first
            best, count, seen_first, seen_second = best + max(seen_first, seen_second), count + 1, 0.0, 0.0
        elif not nominal and min(seen, first + second - seen) >= LEAST_ROWS:
            same, flipped = seen_first + second - seen_second, seen_second + first - seen_first
            if max(same, flipped) > best + SIZE_TOLERANCE:
                best, after, sides[0], sides[1] = max(same, flipped), i, flipped > same, flipped <= same
    if nominal:  # rpart discards one that is (almost) perfect
        return (0.0 if best < LEAST_ROWS or (params.rpart and first + second - best < LEAST_ROWS) else best), count
    if after >= 0:
        low, high = rank_of(known[after]), rank_of(known[after + 1])
        style = params.threshold if params.rpart else int64(Threshold.MIDPOINT)
        values[0] = (
            levels[low] if columns.kind[attribute] == Kind.ORDINAL else threshold_between(levels, low, high, style)
        )
    return best, 2
