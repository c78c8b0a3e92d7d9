"""One row as the search meets it: its rank in a column, its position and its class, in one integer.

Sorting entries sorts by rank, and a scan of them reads nothing else.
"""

from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Ints, Records, int64, uint64
from engine.jit import helper, inlined, unmanaged

LABEL_BITS, POSITION_BITS, RANK_BITS = 12, 28, 23
RANK_SHIFT = LABEL_BITS + POSITION_BITS
MAX_CLASSES, MAX_POSITIONS = 1 << LABEL_BITS, 1 << POSITION_BITS
MISSING_RANK = (1 << RANK_BITS) - 1  # sorts last
MAX_ROWS = MISSING_RANK
FEW_ENTRIES, DIGIT_BITS = 48, 11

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


class Spare(NamedTuple):
    """Room to sort in."""

    entries: Ints
    counts: Records


@helper
def new_spare(entries: int) -> Spare:
    return Spare(np.empty(entries, np.int64), np.empty(max(entries + 1, 1 << DIGIT_BITS), np.uint32))


@unmanaged
def sort_entries(entries: Ints, spare: Spare) -> None:
    """They come in order of position."""
    n, source, target, passes = len(entries), entries, spare.entries, 1
    lowest, highest = (0, 0) if n <= FEW_ENTRIES else _span(entries)
    if n <= FEW_ENTRIES:  # counting the lower ones takes no jumps, and does several at a time
        for i in range(n):
            entry, lower = entries[i], 0
            for other in range(n):
                lower += entries[other] < entry
            target[uint64(lower)] = entry
    elif highest - lowest < n:  # a counting sort, since a radix sort's even buckets would collide in the cache
        _sort_by_digit(entries, lowest, highest + 1, int64(0), int64(-1), spare.counts[: highest - lowest + 2], target)
    else:  # a radix sort, with no more digits than are worth counting
        bits = _bit_length(highest + 1)
        passes = -(-bits // min(max(_bit_length(n) + 1, 8), DIGIT_BITS))
        for done in range(passes):
            shift = bits * done // passes
            digits = 1 << bits * (done + 1) // passes - shift
            _sort_by_digit(source[:n], int64(0), int64(MISSING_RANK), shift, digits - 1, spare.counts[:digits], target)
            source, target = target, source
    for i in range(n * (passes % 2)):
        entries[i] = spare.entries[i]


@inlined
def _span(entries: Ints) -> tuple[int, int]:
    """The lowest and the highest known rank."""
    lowest, above = MISSING_RANK, 0
    for i in range(len(entries)):
        lowest, above = min(lowest, rank_of(entries[i])), max(above, rank_of(entries[i]) + 1 & MISSING_RANK)
    return min(lowest, above - 1), above - 1


@inlined
def _sort_by_digit(entries: Ints, low: int, top: int, shift: int, mask: int, counts: Records, out: Ints) -> None:
    """A digit is some bits of a rank, counted from `low` and cut off at `top`."""
    total = 0
    for digit in range(len(counts)):
        counts[digit] = 0
    for i in range(len(entries)):
        counts[uint64(min(rank_of(entries[i]), top) - low >> shift & mask)] += 1
    for digit in range(len(counts)):
        counts[digit], total = total, total + counts[digit]
    for i in range(len(entries)):
        entry = entries[i]
        own = uint64(min(rank_of(entry), top) - low >> shift & mask)
        at = counts[own]
        out[at], counts[own] = entry, at + 1


@inlined
def _bit_length(number: int) -> int:
    bits = 0
    while number >> bits:
        bits += 1
    return bits
