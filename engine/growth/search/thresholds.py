"""The best threshold of a numeric or ordinal attribute."""

import math

import numpy as np

from engine.arrays import Floats, Ints, Record, int64
from engine.growth.entries import MISSING_RANK, label_of, position_of, rank_of
from engine.growth.impurity import split_information
from engine.growth.parameters import Criterion, Missing, Parameters, Search, Threshold
from engine.growth.rows import SIZE_TOLERANCE, Rows
from engine.growth.search.records import Parent
from engine.growth.search.sweep import Scratch, score_thresholds
from engine.growth.training import Columns
from engine.jit import inlined
from engine.tree.codes import Reason

SIDE_SHARE, MAX_SIDE = 0.1, 25.0  # C4.5's smallest side of a threshold


@inlined
def search_thresholds(
    entries: Ints,
    n_known: int,
    rows: Rows,
    columns: Columns,
    levels: Floats,
    node: Parent,
    params: Parameters,
    bar: float,
    scratch: Scratch,
    found: Record,
) -> None:
    """Fill in `found`, if a threshold's total gain passes the bar.

    Missing values that are not a branch take no part, which lowers the gain.
    """
    n_missing = len(entries) - n_known
    own = n_missing > 0 and params.missing == Missing.OWN_BRANCH
    binary, gains = params.nominal_search == Search.SUBSETS, scratch.gains
    best, apart, first, second = -np.inf, 0.0, n_known, n_known
    for trial in range(2 if own else 1):
        if own and trial == 0:  # missing values go right; the last threshold sets them apart
            tried, missing = entries, 1
        elif own and binary:  # missing values go left
            tried, missing = scratch.entries[: len(entries)], 0
            missing_first(entries, n_known, tried)
        else:  # they are a third branch, or none
            tried, missing = entries[:n_known], 2 if own else -1
        whole = score_thresholds(tried, rows, columns, node, params, scratch)
        low, high = admissible(tried, rows.size, columns.n_labels, node, params)
        if own and not binary and trial == 0:
            if n_known > high and params.min_leaf > 1 and not params.two_big_branches:
                return
            low, high = max(low, n_known - 1), min(high, n_known)
            apart = gains[n_known - 1]
        if missing < 0 and n_missing and whole <= node.tolerance and not params.needs_gain:
            found.refusal = Reason.KNOWN_ROWS_PURE
            return
        count = strike_out(tried, low, high, levels, params, gains)
        at = _highest(tried, low, high, gains, bar - apart * trial, node.tolerance)
        gain = gains[at] + apart * trial
        if at >= 0 and gain > best + node.tolerance:
            best = gain
            found.low, found.high, found.missing, found.thresholds = (
                rank_of(tried[at]),
                rank_of(tried[at + 1]),
                missing,
                count,
            )
            first = at + 1 - n_missing * (missing == 0)
    if best == -np.inf:
        return
    found.refusal, found.gain = Reason.NONE, max(best, node.floor) / node.weight
    if params.threshold_penalty:
        found.penalty = math.log2(found.thresholds) * columns.mean_weight / node.weight
        if found.gain - found.penalty < params.tolerance:
            found.refusal = Reason.THRESHOLD_PENALTY
    found.score = found.gain - found.penalty
    if params.criterion == Criterion.GAIN_RATIO:
        weights, last = scratch.counts[:3], found.missing if found.missing >= 0 else 2
        weights[0] = weights[1] = weights[2] = 0.0
        for side, start, end in ((0, 0, first), (1, first, second), (int64(last), second, len(entries))):
            weights[side] += _weight(entries[start:end], rows.weight, node)
        found.score /= split_information(weights)


@inlined
def missing_first(entries: Ints, n_known: int, out: Ints) -> None:
    for i in range(len(entries)):
        out[i + len(entries) - n_known if i < n_known else i - n_known] = entries[i]


@inlined
def admissible(entries: Ints, size: Floats, n_classes: int, node: Parent, params: Parameters) -> tuple[int, int]:
    """The range of entries after which a threshold leaves enough rows on both sides."""
    least = params.min_leaf
    if params.scaled_min_leaf:
        known = 1.0 * len(entries)
        for entry in entries[: 0 if node.unit else len(entries)]:
            known -= 1 - size[position_of(entry)]
        scaled = SIDE_SHARE * known / n_classes
        least = least if scaled < least + SIZE_TOLERANCE else min(scaled, MAX_SIDE)
        if known < 2 * (least - SIZE_TOLERANCE):
            return 0, 0
    low, high, left, right = -1, len(entries), 0.0, 0.0
    while low + 1 < len(entries) and (low < 0 or left < least - SIZE_TOLERANCE):
        low += 1
        left += size[position_of(entries[low])]
    while high > 0 and (high == len(entries) or right < least - SIZE_TOLERANCE):
        high -= 1
        right += size[position_of(entries[high])]
    return low, high


@inlined
def strike_out(entries: Ints, low: int, high: int, levels: Floats, params: Parameters, gains: Floats) -> int:
    """Rule out the thresholds that the rules forbid, and count those that C4.5's penalty charges for."""
    count = 0
    if params.threshold_penalty or params.least_gap > 0:
        for i in range(low, high):
            below, above = rank_of(entries[i]), rank_of(entries[i + 1])
            if below != above and (
                max(below, above) == MISSING_RANK or levels[below] + params.least_gap < levels[above]
            ):
                count += 1
            else:
                gains[i] = -np.inf
    if params.boundaries_only:  # no threshold between two values whose rows are all of one class
        start, previous, last_label = 0, -1, -1
        for end in range(1, len(entries) + 1):
            if end == len(entries) or rank_of(entries[end]) != rank_of(entries[start]):
                label = label_of(entries[start])
                for i in range(start, end):
                    label = label if label_of(entries[i]) == label else -1
                if label >= 0 and label == last_label:
                    gains[previous] = -np.inf
                start, previous, last_label = end, end - 1, label
    return count


@inlined
def _highest(entries: Ints, low: int, high: int, gains: Floats, bar: float, tolerance: float) -> int:
    best = -1
    for i in range(np.uint64(low), np.uint64(max(low, high))):
        if gains[i] > bar and rank_of(entries[i]) != rank_of(entries[i + np.uint64(1)]):
            best, bar = int64(i), gains[i] + tolerance
    return best


@inlined
def _weight(entries: Ints, weights: Floats, node: Parent) -> float:
    if node.unit:
        return float(len(entries))
    weight = 0.0
    for entry in entries:
        weight += weights[position_of(entry)]
    return weight


@inlined
def threshold_between(levels: Floats, low: int, high: int, style: int) -> float:
    """A finite t with levels[low] <= t < levels[high]."""
    below, above = levels[low], levels[high]
    if below == -np.inf:
        return float(np.nextafter(above, -np.inf)) if above < np.inf else 0.0
    middle = below / 2 + above / 2
    if style == Threshold.BELOW_MIDPOINT:
        middle = np.nextafter(middle, -np.inf)
    elif 1e-7 < abs(middle) < 1e14:  # 42.35, as one would write it, not 42.349999999999994
        scale = 10.0 ** float(14 - math.floor(math.log10(max(abs(below), abs(above)))))
        tidy = np.rint(middle * scale) / scale
        middle = tidy if below <= tidy < above else middle
    if not below <= middle < above:
        return float(below)
    if style == Threshold.SEEN_VALUE:
        while low + 1 < high:
            half = (low + high) // 2
            low, high = (half, high) if levels[half] < middle + SIZE_TOLERANCE else (low, half)
        return float(levels[low])
    return float(middle)
