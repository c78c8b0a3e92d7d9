"""Folds for cross-validation."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.sampling import grouped, shuffled_by_stratum


def folds(target: Floats, regression: bool, k: int, seed: int, groups: Ints | None = None) -> Ints:
    """Each row's fold, from 0 to min(k, rows) - 1. The rows of one of the `groups` count as one, and share theirs.

    Rows are dealt like cards, class by class (or decile by decile), so the folds differ by at most one row
    in size and in every class.
    """
    if groups is not None:
        first, group = grouped(groups)
        return folds(target[first], regression, k, seed)[group]
    fold = np.empty(len(target), np.int64)
    fold[shuffled_by_stratum(target, regression, seed)] = np.arange(len(target)) % k
    return fold
