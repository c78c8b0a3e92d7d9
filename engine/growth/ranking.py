"""Ranking a column exactly, in half the time of an argsort.

numpy sorts integers far faster than it sorts indices. So a value's leading bits and its row number are packed into one
integer and sorted, and the few values that share their leading bits are then put in order by the rest.
"""

import numpy as np

from engine.arrays import Floats, Ints, Ints32
from engine.growth.entries import MISSING_RANK
from engine.jit import inlined, kernel


def rank(values: Floats, ranks: Ints32, levels: Floats) -> int:
    """Write each row's rank, and the distinct values in ascending order. Returns how many there are."""
    row_bits = len(values).bit_length()
    keys = _keys(values.view(np.int64), row_bits)
    keys.sort()
    _settle_close_values(values.view(np.int64), keys, row_bits)
    return _number(values, keys, row_bits, ranks, levels)


@inlined
def _ascending(bits: int) -> int:
    """A float's bits as an integer that sorts as the float does."""
    return bits ^ (bits >> 63 & 0x7FFF_FFFF_FFFF_FFFF)


@kernel
def _keys(bits: Ints, row_bits: int) -> Ints:
    keys = np.empty_like(bits)
    for row in range(len(bits)):
        keys[row] = _ascending(bits[row]) >> row_bits << row_bits | row
    return keys


@kernel
def _settle_close_values(bits: Ints, keys: Ints, row_bits: int) -> None:
    start, mask = 0, (1 << row_bits) - 1
    for end in range(1, len(keys) + 1):
        if end < len(keys) and (keys[end] ^ keys[start]) >> row_bits == 0:
            continue
        in_order = True
        for i in range(start, end if end - start > 1 else start):
            keys[i] = (_ascending(bits[keys[i] & mask]) & mask) << row_bits | keys[i] & mask
            in_order &= i == start or keys[i - 1] < keys[i]
        if not in_order:
            keys[start:end].sort()
        start = end


@kernel
def _number(values: Floats, keys: Ints, row_bits: int, ranks: Ints32, levels: Floats) -> int:
    count, last = 0, np.nan
    for key in keys:
        row = np.uint64(key & (1 << row_bits) - 1)
        value = values[row]
        if np.isnan(value):
            ranks[row] = MISSING_RANK
        else:
            count += value != last
            ranks[row], levels[count - 1], last = count - 1, value + 0.0, value
    return count
