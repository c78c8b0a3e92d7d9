"""One row as the search meets it: its rank in a column, its position and its class, in one integer.

Sorting entries sorts by rank, and a scan of them reads nothing else.
"""

from typing import Any

from engine.arrays import Ints, int64, uint64
from engine.jit import inlined, unmanaged

LABEL_BITS, POSITION_BITS, RANK_BITS = 12, 28, 23
RANK_SHIFT = LABEL_BITS + POSITION_BITS
MAX_CLASSES, MAX_POSITIONS = 1 << LABEL_BITS, 1 << POSITION_BITS
MISSING_RANK = (1 << RANK_BITS) - 1  # sorts last
MAX_ROWS = MISSING_RANK
FEW_ENTRIES, DIGITS = 48, 2048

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


@unmanaged
def sort_entries(entries: Ints, n_levels: int, spare: Ints) -> None:
    """They come in order of position. `spare` is scratch, longer than they are by DIGITS."""
    n, counts, source, target = len(entries), spare[:DIGITS], entries, spare[DIGITS:]
    if n <= FEW_ENTRIES:  # counting the lower ones takes no jumps, and does several at a time
        for i in range(n):
            entry, lower = entries[i], 0
            for other in range(n):
                lower += entries[other] < entry
            target[uint64(lower)] = entry
        source, passes = target, 1
    else:  # a radix sort, with no more digits than are worth counting
        bits = _bit_length(n_levels)
        passes = -(-bits // min(max(_bit_length(n) + 1, 8), 11))
        for done in range(passes):
            low, high = bits * done // passes, bits * (done + 1) // passes
            _sort_by_digit(source[:n], RANK_SHIFT + low, counts[: 1 << high - low], target)
            source, target = target, source
    for i in range(n * (passes % 2)):
        entries[i] = source[i]


@inlined
def _sort_by_digit(entries: Ints, shift: int, counts: Ints, out: Ints) -> None:
    mask, total = len(counts) - 1, 0
    for digit in range(len(counts)):
        counts[digit] = 0
    for i in range(len(entries)):
        counts[uint64(entries[i] >> shift & mask)] += 1
    for digit in range(len(counts)):
        counts[digit], total = total, total + counts[digit]
    for i in range(len(entries)):
        entry = entries[i]
        at = counts[uint64(entry >> shift & mask)]
        out[uint64(at)], counts[uint64(entry >> shift & mask)] = entry, at + 1


@inlined
def _bit_length(number: int) -> int:
    bits = 0
    while number >> bits:
        bits += 1
    return bits
