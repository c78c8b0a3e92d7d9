"""Branch and bound over a node's cuts, at any depth, after ConTree (Brita, van der Linden and Demirović 2025).

More rows never make the best subtree cheaper. So between two cuts that have been tried, none costs less than the left
side of the lower plus the right side of the upper. A span of cuts is divided until that rules it out.
"""

import numpy as np

from engine.arrays import Ints, Ints32, Records, int64, uint64
from engine.jit import kernel
from engine.optimal.subsets import Subset, leaf_cost

SPAN = np.dtype(
    [
        ("order", "i8"),
        ("first", "i8"),  # its cuts are cuts[order, first:end]
        ("end", "i8"),
        ("left", "i8"),  # the least that each side can cost
        ("right", "i8"),
        ("tried", "i8"),  # the one that is tried next
    ]
)

Best = tuple[int, int, int]
"""A cost, an order and the position of a cut in it, so that the least is the winner of any tie. -1 is no cut."""


@kernel
def all_spans(subset: Subset, bar: int) -> tuple[Ints32, Records, Best]:
    """The positions of each order's cuts, a span for each order that has any, and what they have to beat."""
    orders, rows = subset.entries.shape
    cuts, spans, count = np.empty((orders, rows), np.int32), np.empty(orders, SPAN), 0
    for order in range(orders):
        entries, own, end = subset.entries[order], cuts[order], uint64(0)
        for position in range(uint64(1), uint64(rows)):
            own[end], end = position, end + uint64(entries[position] < 0)
        span = spans[count]
        span.order, span.first, span.end, span.left, span.right = order, 0, end, subset.per_leaf, subset.per_leaf
        count += int64(end > 0)
    return cuts, spans[:count], (min(bar, leaf_cost(subset)), int64(-1), int64(-1))


@kernel
def next_trials(spans: Records, cuts: Ints32, best: Best, batch: int) -> Records:
    """The spans that could hold a winner, each with a cut to try. They are cut into pieces so as to fill a batch."""
    alive, count = np.empty(len(spans), np.int64), 0
    for at in range(len(spans)):
        span = spans[at]
        if span.first < span.end and (span.left + span.right, span.order, int64(cuts[span.order, span.first])) < best:
            alive[count], count = at, count + 1
    trials, used = np.empty(count + -count % batch, SPAN), 0
    for at in range(count):
        span = spans[alive[at]]
        first, length = span.first, span.end - span.first
        pieces = min((len(trials) - used) // (count - at), length)
        for piece in range(1, pieces + 1):
            trials[used] = span
            trial, used = trials[used], used + 1
            trial.first, trial.tried = first, span.first + piece * (length + 1) // (pieces + 1) - 1
            first = trial.end = span.end if piece == pieces else trial.tried + 1
    return trials[:used]


@kernel
def spans_left(trials: Records, left: Ints, right: Ints) -> Records:
    """Those below and above each cut that was tried, given the least that its sides cost."""
    spans = np.empty(2 * len(trials), SPAN)
    for at in range(len(trials)):
        trial = spans[2 * at] = spans[2 * at + 1] = trials[at]
        below, above = spans[2 * at], spans[2 * at + 1]
        below.end, below.right = trial.tried, max(trial.right, right[at])
        above.first, above.left = trial.tried + 1, max(trial.left, left[at])
        if at and trials[at - 1].order == trial.order:
            below.left = max(trial.left, left[at - 1])
    return spans
