"""The rows at a node, as the search has them: in several orders, each of which a test may cut between two values."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Ints, Ints32, int64, uint64
from engine.jit import helper, kernel

ROW = 2**31 - 1  # the bits of an entry that are its row
NEW_VALUE = -(2**31)  # and the bit that says that its value differs from the one before


class Subset(NamedTuple):
    """A tree on it costs `per_error` for each unit of weight that it gets wrong, and `per_leaf` for each leaf."""

    entries: Ints32  # [order, position]
    label: Ints32  # by row
    weight: Ints
    origin: Ints32  # its row where the search began
    n_classes: int
    per_error: int
    per_leaf: int


@kernel
def part(subset: Subset, members: Ints32) -> Subset:
    """Of these rows, or entries, which are numbered afresh."""
    count, number = len(members), np.full(len(subset.label), -1, np.int32)
    label, weight, origin = np.empty(count, np.int32), np.empty(count, np.int64), np.empty(count, np.int32)
    for at in range(count):
        row = members[at] & ROW
        number[row], label[at], weight[at], origin[at] = at, subset.label[row], subset.weight[row], subset.origin[row]
    orders = len(subset.entries)
    entries = np.empty(orders * count + 1, np.int32)  # with no jumps, each entry is written before it is judged
    for order in range(orders):
        end, flag = uint64(order * count), int64(0)
        for entry in subset.entries[order]:
            own, flag = number[uint64(entry & ROW)], flag | (entry & NEW_VALUE)
            entries[end] = own | flag
            end, flag = end + uint64(own >= 0), flag & (own >> 31)
    kept = entries[: orders * count].reshape(orders, count)
    return Subset(kept, label, weight, origin, subset.n_classes, subset.per_error, subset.per_leaf)


@helper
def class_weights(subset: Subset) -> Ints:
    weights = np.zeros(subset.n_classes, np.int64)
    for row in range(len(subset.label)):
        weights[subset.label[row]] += subset.weight[row]
    return weights


@helper
def leaf_cost(subset: Subset) -> int:
    total = most = 0
    for weight in class_weights(subset):
        total, most = total + weight, max(most, weight)
    return (total - most) * subset.per_error + subset.per_leaf
