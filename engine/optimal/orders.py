"""Every test that is searched is a cut in some order of the rows. Here are the orders, and the way back to a test."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations

import numpy as np

from engine.arrays import Bools, Floats, Ints, Ints32, int64
from engine.data.matrix import Kind
from engine.growth.edits import Test
from engine.growth.parameters import Threshold
from engine.growth.search.thresholds import threshold_between
from engine.jit import kernel
from engine.optimal.subsets import NEW_VALUE

FEW_LABELS = 8  # every division of up to so many is searched, the missing value being one
MOST_SINGLED_OUT = 32  # of more labels, the commonest are each tried against the rest
MOST_RANKINGS = 8  # and all are ranked by their share of each of the commonest classes


def keys_of(values: Floats, kind: Kind, label: Ints32, weight: Ints) -> Iterator[Floats]:
    """For each order of an attribute, what the rows are sorted by. NaN comes last."""
    if kind == Kind.NOMINAL:
        code = np.unique(values, return_inverse=True)[1]
        places = _chains(int(code.max()) + 1) if code.max() < FEW_LABELS else _rankings(code, label, weight)
        yield from (place[code] for place in places)
    else:
        yield values
        if np.isnan(values).any():
            yield -values  # so the missing values join the lowest, too


def entries_by(key: Floats) -> Ints32:
    entries = key.argsort().astype(np.int32)
    ordered = key[entries]
    entries[1:] |= ((ordered[1:] != ordered[:-1]) & ~np.isnan(ordered[:-1])) * np.int32(NEW_VALUE)
    return entries


@cache
def _chains(count: int) -> list[Floats]:
    """Each label's place in a few orders whose cuts make every division. The last label is always on the right."""
    others = range(count - 1)
    chains: list[list[set[int]]] = []
    for size in range(1, count):
        for group in map(set, combinations(others, size)):
            if chain := next((chain for chain in chains if chain[-1] < group), None):
                chain.append(group)
            else:
                chains.append([group])
    return [np.array([sum(one not in group for group in chain) for one in range(count)], float) for chain in chains]


def _rankings(code: Ints, label: Ints32, weight: Ints) -> Iterator[Floats]:
    totals, classes = np.bincount(code, weight), np.argsort(-np.bincount(label, weight), kind="stable")
    for one in classes[: 1 if len(classes) == 2 else MOST_RANKINGS]:
        yield np.bincount(code, weight * (label == one)) / totals
    commonest = np.argsort(-totals, kind="stable")[:MOST_SINGLED_OUT]
    for at in range(0, len(commonest), 2):  # one at each end
        places = np.zeros(len(totals))
        places[commonest[at + 1 : at + 2]], places[commonest[at]] = 1, -1
        yield places


def test_between(attribute: int, kind: Kind, values: Floats, side: Bools) -> tuple[Test, bool]:
    """The test that divides these rows so, and whether `side` is its second branch. The first has the lowest value."""
    known = ~np.isnan(values)
    is_second = not side[known][values[known].argmin()]
    second = side == is_second
    missing = -1 if known.all() else int(second[~known][0])
    if kind == Kind.NOMINAL:
        labels, first = np.unique(values[known], return_index=True)
        branches = second[known][first].astype(int).tolist()
        return Test(attribute, tuple(labels.tolist()), tuple(branches), True, missing), is_second
    if not (known & second).any():
        return Test(attribute, (np.inf,), (0,), False, missing), is_second
    ends = np.array([values[known & ~second].max(), values[known & second].min()])
    threshold = ends.item(0) if kind == Kind.ORDINAL else _midpoint(ends)
    return Test(attribute, (threshold, np.inf), (0, 1), False, missing), is_second


@kernel
def _midpoint(ends: Floats) -> float:
    return threshold_between(ends, int64(0), int64(1), int64(Threshold.MIDPOINT.value))
