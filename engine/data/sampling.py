"""Stratified, seeded divisions of rows."""

from enum import IntEnum
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Bools, Floats, Ints

REGRESSION_STRATA = 10


class Role(IntEnum):
    TRAIN = 0
    VALIDATION = 1
    TEST = 2
    UNUSED = 3  # it has no target, or nothing to be held out by


Part = Literal["train", "validation", "test"]
PARTS: dict[Part, Role] = {"train": Role.TRAIN, "validation": Role.VALIDATION, "test": Role.TEST}
Roles = NDArray[Any]
"""Each row's Role, as a byte. Or, where the repeats of a weighted row go different ways, floats: [part, row]."""


def is_in(roles: Roles, *parts: Part) -> Bools:
    """By row: whether any of it is in one of these parts."""
    found: Bools = np.any([roles[PARTS[part]] if roles.ndim > 1 else roles == PARTS[part] for part in parts], axis=0)
    return found


def amounts(roles: Roles, sizes: Floats) -> Floats:
    """[part, row]: how much of each row each part has."""
    return roles if roles.ndim > 1 else np.equal.outer(range(len(PARTS)), roles) * (sizes if len(sizes) else 1.0)


def roles_from(content: bytes, rows: int) -> Roles:
    """The reverse of `tobytes`, for a table of so many rows."""
    is_parted = len(content) == len(PARTS) * rows * np.dtype(np.float64).itemsize
    return np.frombuffer(content).reshape(len(PARTS), rows) if is_parted else np.frombuffer(content, np.uint8)


def shuffled_by_stratum(target: Floats, regression: bool, seed: int) -> Ints:
    """Row numbers, class by class (or decile by decile), in random order within each."""
    strata = (
        np.searchsorted(np.quantile(target, np.arange(1, REGRESSION_STRATA) / REGRESSION_STRATA), target)
        if regression
        else target
    )
    shuffled = np.random.default_rng(seed).permutation(len(target))
    return shuffled[np.argsort(strata[shuffled].astype(np.int16), kind="stable")]


def hold_out(target: Floats, regression: bool, validation: float, test: float, seed: int) -> Roles:
    """Each row's Role.

    The first row of every class trains. So a rare class is never unknown to the tree, and the order
    of the classes, which settles ties, owes nothing to held-out rows.
    """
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
