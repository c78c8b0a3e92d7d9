"""Folds for cross-validation, and hold-outs, made of sampling units."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.sampling import PARTS, Role, hold_out, shuffled_by_stratum
from engine.data.units import Units


def folds(target: Floats, regression: bool, k: int, seed: int) -> Ints:
    """Each row's fold, from 0 to min(k, rows) - 1.

    Rows are dealt like cards, class by class (or decile by decile), so the folds differ by at most one row
    in size and in every class.
    """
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


def held_out(units: Units, target: Floats, regression: bool, validation: float, test: float, seed: int) -> Floats:
    """[part, row]: `hold_out` of the units."""
    target = target[units.first]
    if units.owner is not None:
        roles = hold_out(target[units.owner], regression, validation, test, seed)
        return np.array([units.tally(roles == role) for role in PARTS.values()])
    reserved = np.zeros_like(units.count)
    reserved[0 if regression else np.unique(target, return_index=True)[1]] = 1
    drawn = np.random.default_rng(seed).multinomial(units.count - reserved, [1 - validation - test, validation, test]).T
    drawn[Role.TRAIN] += reserved
    return np.array([units.sizes(each) for each in drawn])
