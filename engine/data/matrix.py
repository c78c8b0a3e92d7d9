"""Rows as the engine takes them: numbers only."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats


class Kind(IntEnum):
    NUMERIC = 0
    NOMINAL = 1
    ORDINAL = 2


@dataclass(frozen=True, eq=False)
class Matrix:
    """`values` has a row for each attribute and a last one for the target.

    Categories and classes are numbered from 0, and NaN is a missing value. A category that training
    never saw is any other number. The target is never missing.
    """

    values: Floats
    kinds: tuple[Kind, ...]
    n_classes: int  # 0 in regression

    def __len__(self) -> int:
        return int(self.values.shape[1])

    @property
    def attributes(self) -> Floats:
        return self.values[:-1]

    @property
    def target(self) -> Floats:
        target: Floats = self.values[-1]
        return target

    def take(self, rows: NDArray[Any]) -> "Matrix":
        return replace(self, values=np.take(self.values, rows, axis=1))
