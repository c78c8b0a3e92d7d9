"""Rows of numbers that are mostly zero, such as the class counts of small nodes among many classes."""

import numpy as np

from engine.arrays import Floats, Growing, Ints, offsets, stretches


class SparseRows:
    """Compressed sparse rows that are appended to, and read back bit for bit."""

    def __init__(self, first: Floats) -> None:
        self.width = first.shape[1]
        self._starts = Growing(np.zeros(1, np.int64))
        self._columns, self._values = Growing(np.zeros(0, np.int64)), Growing(np.zeros(0))
        self.extend(first)

    def extend(self, more: Floats) -> None:
        rows, columns = more.view(np.int64).nonzero()  # so that -0.0 is kept
        self._starts.extend(len(self._values) + offsets(np.bincount(rows, minlength=len(more)))[1:])
        self._columns.extend(columns)
        self._values.extend(more[rows, columns])

    def take(self, rows: Ints) -> Floats:
        starts = self._starts.array[rows]
        lengths = self._starts.array[rows + 1] - starts
        at, dense = stretches(starts, lengths), np.zeros((len(rows), self.width))
        dense[np.arange(len(rows)).repeat(lengths), self._columns.array[at]] = self._values.array[at]
        return dense
