"""The innermost loops: what a threshold after each of a node's sorted rows would gain."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, Ints32, Records, int64, uint64
from engine.growth.entries import Spare, label_of, new_spare, position_of
from engine.growth.impurity import (
    REGRESSION_STATS,
    SQUARES,
    SUM,
    WEIGHT,
    has_whole_terms,
    is_regression,
    similarity,
    total_impurity,
    xlogx,
)
from engine.growth.parameters import Criterion, Parameters
from engine.growth.rows import Rows
from engine.growth.search.records import Parent
from engine.growth.training import Columns
from engine.jit import helper, inlined

LEAST_SHARE = 1e-7  # of a node's weight: a side with less would lose its digits in a subtraction


class Scratch(NamedTuple):
    gains: Floats
    beyond: Floats
    counts: Floats
    whole_counts: Records
    before: Ints32
    sorted: Ints
    entries: Ints
    spare: Spare


@helper
def new_scratch(rows: int, n_labels: int) -> Scratch:
    return Scratch(
        gains=np.empty(rows),
        beyond=np.empty(rows),
        counts=np.empty(2 * n_labels + 1),
        whole_counts=np.empty(n_labels, np.uint64),
        before=np.empty(rows, np.int32),
        sorted=np.empty(rows, np.int64),
        entries=np.empty(rows, np.int64),
        spare=new_spare(rows),
    )


@inlined
def score_thresholds(
    entries: Ints, rows: Rows, columns: Columns, node: Parent, params: Parameters, scratch: Scratch
) -> float:
    """gains[i] becomes the fall in total impurity from a threshold after entry i. Returns the total before it."""
    gains, beyond, criterion, k = scratch.gains, scratch.beyond, params.criterion, columns.n_labels
    has_sums = criterion == Criterion.VARIANCE or (criterion == Criterion.GINI and k == 2)
    if has_sums and (node.unit or rows.weight[position_of(entries[-1])] > LEAST_SHARE * node.weight):
        return _score_by_sums(entries, rows, node, criterion == Criterion.GINI, scratch)
    if (node.unit or columns.is_whole) and has_whole_terms(criterion):
        return _score_by_counts(entries, rows.weight, node.unit, columns.terms, criterion == Criterion.GINI, scratch)
    for side in range(2):
        _sweep(entries, side == 1, rows, k, node, params, scratch.counts, beyond if side else gains)
    whole: float = gains[len(entries) - 1]
    for i in range(1, len(entries)):
        gains[i - 1] = whole - gains[i - 1] - beyond[i]
    return whole


@inlined
def _score_by_sums(entries: Ints, rows: Rows, node: Parent, gini: bool, scratch: Scratch) -> float:
    """The commonest cases need only running sums: two-class Gini is twice the variance of the class number."""
    n, gains, before, weight, total, squares = len(entries), scratch.gains, scratch.beyond, 0.0, 0.0, 0.0
    if gini and node.unit:
        ones = 0
        for i in range(n):
            ones += label_of(entries[i])
            gains[i] = ones
        weight, total, squares = 1.0 * n, 1.0 * ones, 1.0 * ones
    elif gini:
        for i in range(n):
            w = rows.weight[position_of(entries[i])]
            before[i] = weight = weight + w
            gains[i] = squares = total = total + w * label_of(entries[i])
    else:
        for i in range(n):
            w = 1.0 if node.unit else rows.weight[position_of(entries[i])]
            deviation = rows.y[position_of(entries[i])] - node.centre
            before[i] = weight = weight + w
            gains[i] = total = total + w * deviation
            squares += w * deviation**2
    mean, factor = total / weight, 2.0 if gini else 1.0
    for i in range(n - 1):
        left = np.float64(np.int32(i)) + 1 if node.unit else before[i]  # 32 bits convert several at a time
        gains[i] = factor * weight * (gains[i] - left * mean) ** 2 / (left * (weight - left))
    return factor * (squares - total * mean)


@inlined
def _score_by_counts(entries: Ints, weights: Floats, unit: bool, terms: Floats, gini: bool, scratch: Scratch) -> float:
    """Whole weights make whole counts, whose terms (squares for Gini, x lg x for entropy) come from a table."""
    n, gains, beyond, counts, before = len(entries), scratch.gains, scratch.beyond, scratch.whole_counts, scratch.before
    total, weight = 0.0, uint64(0)
    for side in range(2):
        for label in range(len(counts)):
            counts[label] = 0
        out, total, weight = gains if side else beyond, 0.0, uint64(0)
        i, step = (uint64(0), uint64(1)) if side else (uint64(n - 1), ~uint64(0))
        for _ in range(n):
            count, w = counts[label_of(entries[i])], uint64(1 if unit else int64(weights[position_of(entries[i])]))
            counts[label_of(entries[i])] = count + w
            total, weight = total + (terms[count + w] - terms[count]), weight + w
            out[i], before[i], i = total, weight, i + step
    whole: float = 1.0 * int64(weight)
    if gini:
        for at in range(n - 1):
            gains[at] = gains[at] / before[at] + beyond[at + 1] / (whole - before[at]) - total / whole
        return whole - total / whole
    whole = float(terms[weight] - total)
    for at in range(n - 1):
        left = uint64(before[at])
        gains[at] = whole - (terms[left] - gains[at]) - (terms[weight - left] - beyond[at + 1])
    return whole


@inlined
def _sweep(
    entries: Ints,
    backward: bool,
    rows: Rows,
    k: int,
    node: Parent,
    params: Parameters,
    counts: Floats,
    out: Floats,
) -> None:
    """out[i] becomes the total cost of entries[: i + 1], or of entries[i:] going backward.

    Each side is built up from nothing, never taken away from the whole, so small sides keep their digits.
    `counts` is scratch, two slots per class. These are shortcuts: a criterion without one is worked out afresh.
    """
    n, i, step = (
        len(entries),
        np.uint64(len(entries) - 1 if backward else 0),
        ~np.uint64(0) if backward else np.uint64(1),
    )
    weight = running = squares = 0.0
    weights, y, criterion = rows.weight, rows.y, params.criterion
    if criterion == Criterion.ABSOLUTE_ERROR:
        _sweep_absolute(entries, backward, weights, y, node.centre, out)
    elif criterion == Criterion.SIMILARITY:
        for _ in range(n):
            w = 1.0 if node.unit else weights[position_of(entries[i])]
            weight, running = weight + w, running + w * y[position_of(entries[i])]
            out[i], i = -similarity(running, weight, params.l2), i + step
    elif criterion == Criterion.VARIANCE or criterion == Criterion.STANDARD_DEVIATION:
        for _ in range(n):
            w = 1.0 if node.unit else weights[position_of(entries[i])]
            deviation = y[position_of(entries[i])] - node.centre
            weight, running, squares = weight + w, running + w * deviation, squares + w * deviation**2
            out[i] = squares - running * (running / weight)
            if criterion == Criterion.STANDARD_DEVIATION:
                out[i] = weight * np.sqrt(out[i] / weight) if out[i] > 1e-13 * squares else 0.0
            i += step
    elif criterion == Criterion.ERROR or has_whole_terms(criterion):
        for slot in range(2 * k):
            counts[slot] = 0.0
        for _ in range(n):
            label = label_of(entries[i])
            w = 1.0 if node.unit else weights[position_of(entries[i])]
            count = counts[label] + w
            counts[label], weight = count, weight + w
            if criterion == Criterion.GINI:
                running += w * (2 * count - w)
                out[i] = weight - running / weight
            elif criterion == Criterion.ERROR:
                running = max(running, count)
                out[i] = weight - running
            else:
                term = xlogx(count)
                running, counts[k + label] = running + (term - counts[k + label]), term
                out[i] = xlogx(weight) - running
            i += step
    else:
        _sweep_afresh(entries, backward, rows, k, node.centre, criterion, out)


@helper
def _sweep_afresh(
    entries: Ints, backward: bool, rows: Rows, k: int, centre: float, criterion: int, out: Floats
) -> None:
    """For any criterion that is a function of the stats."""
    stats = np.zeros(REGRESSION_STATS if is_regression(criterion) else k)
    for taken in range(len(entries)):
        i = len(entries) - 1 - taken if backward else taken
        w, deviation = rows.weight[position_of(entries[i])], rows.y[position_of(entries[i])] - centre
        if is_regression(criterion):
            stats[WEIGHT] += w
            stats[SUM] += w * deviation
            stats[SQUARES] += w * deviation**2
        else:
            stats[label_of(entries[i])] += w
        out[i] = total_impurity(stats, criterion)


@helper
def _sweep_absolute(entries: Ints, backward: bool, w: Floats, y: Floats, centre: float, out: Floats) -> None:
    """Positions are in target order. Link them all, then unlink one at a time while the median walks along."""
    low = high = position_of(entries[0])
    for entry in entries:
        low, high = min(low, position_of(entry)), max(high, position_of(entry))
    span = high - low + 1
    weights, values = np.zeros(span + 2), np.zeros(span + 2)  # with a weightless slot at each end
    after, before = np.full(span + 2, span + 1), np.zeros(span + 2, np.int64)
    for entry in entries:
        at = position_of(entry)
        weights[at - low + 1], values[at - low + 1] = w[at], y[at] - centre
    weight = total = weight_below = total_below = 0.0
    for at in range(1, span + 1):
        if weights[at] > 0:
            after[before[span + 1]], before[at], before[span + 1] = at, before[span + 1], at
            weight, total = weight + weights[at], total + weights[at] * values[at]
    median = after[0]
    for taken in range(len(entries)):
        while before[median] > 0 and (weight_below > weight / 2 or median > span):
            median = before[median]
            weight_below, total_below = weight_below - weights[median], total_below - weights[median] * values[median]
        while after[median] <= span and weight_below + weights[median] < weight / 2:
            weight_below, total_below = weight_below + weights[median], total_below + weights[median] * values[median]
            median = after[median]
        i = taken if backward else len(entries) - 1 - taken
        out[i] = total - 2 * total_below - values[median] * (weight - 2 * weight_below)
        at = position_of(entries[i]) - low + 1
        weight, total = weight - weights[at], total - weights[at] * values[at]
        if at < median:
            weight_below, total_below = weight_below - weights[at], total_below - weights[at] * values[at]
        elif at == median:
            median = after[at]
        after[before[at]], before[after[at]] = after[at], before[at]
