"""Rows as the engine takes them: numbers only."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.errors import Refusal


class Kind(IntEnum):
    NUMERIC = 0
    NOMINAL = 1
    ORDINAL = 2


@dataclass(frozen=True, eq=False)
class Matrix:
    """Categories and classes are numbered from 0, and NaN is a missing value. The target is never missing.

    A category or class that training never saw is any other number. `replace(data, target=...)` shares the attributes.
    """

    attributes: Floats  # [attribute, row]
    kinds: tuple[Kind, ...]
    n_classes: int  # 0 in regression
    target: Floats
    size: Floats = field(default_factory=lambda: np.zeros(0))  # each row's frequency, or empty if all are 1

    def __post_init__(self) -> None:
        """Kernels check no bounds."""
        if self.attributes.dtype != np.float64 or self.target.dtype != np.float64:
            raise Refusal("The attributes and the target must be arrays of float64.")
        if self.target.ndim != 1 or self.attributes.shape != (len(self.kinds), len(self.target)):
            raise Refusal("Every attribute must have a kind, and as many rows as the target.")
        if self.size.dtype != np.float64 or self.size.shape not in ((0,), self.target.shape):
            raise Refusal("Every row must have a frequency, or else none.")
        if not np.isfinite(self.target).all():
            raise Refusal("The target must be known and finite in every row.")

    def __len__(self) -> int:
        return len(self.target)

    @property
    def sizes(self) -> Floats:
        """How many rows each stands for."""
        return self.size if len(self.size) else np.ones(len(self))

    @property
    def n(self) -> float:
        """How many they all stand for."""
        return float(self.size.sum()) if len(self.size) else len(self)

    @property
    def nbytes(self) -> int:
        return self.attributes.nbytes + self.target.nbytes + self.size.nbytes

    def total(self, values: Floats) -> float:
        """Of a value for each row, counted as often as the row is."""
        return float((values * self.size if len(self.size) else values).sum())

    def mean(self, values: Floats) -> float:
        return self.total(values) / self.n

    def resized(self, sizes: Floats) -> "Matrix":
        """So much of each row, without those of which there is none. Rows without frequencies are all or nothing."""
        return (replace(self, size=sizes) if len(self.size) else self).take(np.flatnonzero(sizes))

    def take(self, rows: NDArray[Any]) -> "Matrix":
        attributes, size = np.take(self.attributes, rows, axis=1), self.size.take(rows) if len(self.size) else self.size
        return replace(self, attributes=attributes, target=np.take(self.target, rows), size=size)


def row_losses(predicted: Floats, actual: Floats, n_classes: int) -> Floats:
    """1 for a wrong class, or the squared error."""
    return (predicted != actual).astype(np.float64) if n_classes else (predicted - actual) ** 2
