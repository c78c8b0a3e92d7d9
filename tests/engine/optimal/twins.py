"""The optimal tree by brute force: every test at every node, with no bounds."""

from functools import cache
from itertools import combinations

import numpy as np

from engine.data.matrix import Kind


def sides(values, kind):
    """One side of every test on an attribute."""
    missing, known = np.isnan(values), np.unique(values[~np.isnan(values)])
    if kind == Kind.NOMINAL:
        groups = [group for size in range(1, len(known) + 1) for group in combinations(known, size)]
        return [np.isin(values, group) for group in groups]
    return [(values <= value) | also for value in known for also in (missing, False)]


def brute_force(training):
    """A function of some rows and a depth, which gives the fewest errors and then the fewest leaves."""
    data = training.data
    weight = training.size * (training.weight if len(training.weight) else 1)
    tests = {
        frozenset(np.flatnonzero(side).tolist())
        for values, kind in zip(data.attributes, data.kinds, strict=True)
        for side in sides(values, kind)
    }
    labels, weights = data.target.astype(int).tolist(), weight.tolist()

    @cache
    def best(rows, depth):
        totals = [0.0] * data.n_classes
        for row in rows:
            totals[labels[row]] += weights[row]
        trees = [(sum(totals) - max(totals), 1)]
        for left in {rows & test for test in tests} - {rows, frozenset()} if depth and trees[0][0] else ():
            one, other = best(left, depth - 1), best(rows - left, depth - 1)
            trees.append((one[0] + other[0], one[1] + other[1]))
        return min(trees, key=lambda tree: (round(tree[0], 7), tree[1]))

    return lambda rows, depth: best(frozenset(map(int, rows)), depth)
