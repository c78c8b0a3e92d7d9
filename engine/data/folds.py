"""Folds for cross-validation."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.sampling import grouped, shuffled_by_stratum
from engine.data.units import Units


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


def dealt(units: Units, target: Floats, regression: bool, k: int, seed: int | None) -> Iterator[Floats]:
    """For each fold, how much of each row it holds: see `Matrix.resized`. Without a seed, unit i is in fold i mod k."""
    if units.owner is None:
        random, left = np.random.default_rng(seed or 0), units.count
        for to_come in range(k, 0, -1):
            left = left - (held := random.binomial(left, 1 / to_come))
            yield units.sizes(held)
        return
    fold = np.arange(units.total) % k if seed is None else folds(target[units.first][units.owner], regression, k, seed)
    for number in range(min(k, units.total)):
        yield units.tally(fold == number)
