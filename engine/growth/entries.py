"""One row as the search meets it: its rank in a column, its position and its class, in one integer.

Sorting entries sorts by rank, and a scan of them reads nothing else.
"""

from typing import Any

from engine.arrays import Ints, int64
from engine.jit import inlined

LABEL_BITS, POSITION_BITS, RANK_BITS = 12, 28, 23
RANK_SHIFT = LABEL_BITS + POSITION_BITS
MAX_CLASSES, MAX_POSITIONS = 1 << LABEL_BITS, 1 << POSITION_BITS
MISSING_RANK = (1 << RANK_BITS) - 1  # sorts last
MAX_ROWS = MISSING_RANK

Integer = Any  # numba's integers come in several widths


@inlined
def pack(rank: Integer, position: Integer, label: Integer) -> int:
    return int(rank << RANK_SHIFT | position << LABEL_BITS | label)


@inlined
def repositioned(entry: int, position: Integer) -> int:
    return int(entry & ~(MAX_POSITIONS - 1 << LABEL_BITS) | int64(position) << LABEL_BITS)


@inlined
def rank_of(entry: int) -> int:
    return entry >> RANK_SHIFT


@inlined
def position_of(entry: int) -> int:
    return entry >> LABEL_BITS & MAX_POSITIONS - 1


@inlined
def label_of(entry: int) -> int:
    return entry & MAX_CLASSES - 1


@inlined
def count_known(entries: Ints) -> int:
    known = len(entries)
    while known and rank_of(entries[known - 1]) == MISSING_RANK:
        known -= 1
    return known
