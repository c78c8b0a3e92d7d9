"""Stratified, seeded divisions of rows."""

from enum import IntEnum
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Ints

REGRESSION_STRATA = 10


class Role(IntEnum):
    TRAIN = 0
    VALIDATION = 1
    TEST = 2
    UNUSED = 3  # it has no target, or nothing to be held out by


Part = Literal["train", "validation", "test"]
PARTS: dict[Part, Role] = {"train": Role.TRAIN, "validation": Role.VALIDATION, "test": Role.TEST}
Roles = NDArray[np.uint8]


def shuffled_by_stratum(target: Floats, regression: bool, seed: int) -> Ints:
    """Row numbers, class by class (or decile by decile), in random order within each."""
    strata = (
        np.searchsorted(np.quantile(target, np.arange(1, REGRESSION_STRATA) / REGRESSION_STRATA), target)
        if regression
        else target
    )
    shuffled = np.random.default_rng(seed).permutation(len(target))
    return shuffled[np.argsort(strata[shuffled].astype(np.int16), kind="stable")]


def grouped(groups: Ints) -> tuple[Ints, Ints]:
    """The first row of each group, and each row's group as a position among those."""
    return np.unique(groups, return_index=True, return_inverse=True)[1:]


def hold_out(
    target: Floats, regression: bool, validation: float, test: float, seed: int, groups: Ints | None = None
) -> Roles:
    """Each row's Role. The rows of one of the `groups` count as one, and share theirs.

    The first row of every class trains. So a rare class is never unknown to the tree, and the order
    of the classes, which settles ties, owes nothing to held-out rows.
    """
    if groups is not None:
        first, group = grouped(groups)
        return hold_out(target[first], regression, validation, test, seed)[group]
    roles, usable = np.full(len(target), Role.UNUSED, np.uint8), np.flatnonzero(~np.isnan(target))
    roles[usable] = Role.TRAIN
    if not validation and not test:
        return roles
    free = np.ones(len(usable), np.bool_)
    free[0 if regression else np.unique(target[usable], return_index=True)[1]] = False
    order = shuffled_by_stratum(target[usable], regression, seed)
    pool = usable[order[free[order]]]
    for role, share in ((Role.TEST, test), (Role.VALIDATION, validation)):
        count = min(max(round(share * len(usable)), share > 0), len(pool))
        picked = ((np.arange(count) + 0.5) * len(pool) / max(count, 1)).astype(np.int64)  # evenly along the strata
        roles[pool[picked]] = role
        pool = np.delete(pool, picked)
    return roles
