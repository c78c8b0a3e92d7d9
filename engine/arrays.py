"""Array types, and the few array tools that numpy lacks."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Ints32 = NDArray[np.int32]
Bools = NDArray[np.bool_]
Records = NDArray[Any]  # a structured array
Record = Any  # one element of it: record.field in a kernel, record["field"] anywhere

# numba compiles a helper again for each width of integer and each literal that it is given. These make them one type.
int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]
uint64: Callable[[Any], int] = np.uint64  # type: ignore[assignment]  # as an index, it saves the test for a negative
boolean: Callable[[Any], bool] = np.bool_  # type: ignore[assignment]

GROWTH = 6  # spare room costs nothing until it is touched, and moving house touches everything


class Growing:
    """An array that is appended to at the cost of what is appended."""

    def __init__(self, first: NDArray[Any]) -> None:
        self._buffer = np.empty((_with_room(len(first)), *first.shape[1:]), first.dtype)
        self.array = self._buffer[:0]
        self.extend(first)

    def __len__(self) -> int:
        return len(self.array)

    def room(self, count: int) -> NDArray[Any]:
        """Where so many more will go. What is written there costs nothing to `extend` by."""
        start, buffer = len(self.array), self._buffer
        if start + count > len(buffer):
            self._buffer = np.empty((max(GROWTH * start, _with_room(start + count)), *buffer.shape[1:]), buffer.dtype)
            _copy(self.array, self._buffer[:start])
            self.array = self._buffer[:start]
        return self._buffer[start : start + count]

    def extend(self, more: NDArray[Any]) -> None:
        if count := len(more):
            _copy(more, self.room(count))
            self.array = self._buffer[: len(self.array) + count]

    def take(self, rows: Ints) -> NDArray[Any]:
        return self.array.take(rows, axis=0)


def _with_room(length: int) -> int:
    return length * 9 // 8 + 16


def _copy(source: NDArray[Any], target: NDArray[Any]) -> None:
    if source.dtype.names:  # as bytes, because numpy copies records field by field
        source, target = np.ascontiguousarray(source).view(np.uint8), target.view(np.uint8)
    target[...] = source


def offsets(lengths: NDArray[Any]) -> Ints:
    """Where each of consecutive stretches starts, and where the last ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=starts[1:])  # cumsum, less its wrappers
    return starts


def stretches(starts: NDArray[Any], lengths: NDArray[Any]) -> Ints:
    """The indices of range(start, start + length) for each pair, end to end."""
    packed = offsets(lengths)
    indices: Ints = (starts - packed[:-1]).repeat(lengths) + np.arange(packed[-1])
    return indices
