"""The one sort of the attributes, which every tree grown on them shares, whatever its target and weights.

A column is ranked exactly, in half the time of an argsort.
numpy sorts integers far faster than it sorts indices. So a value's leading bits and its row number are packed into one
integer and sorted, and the few values that share their leading bits are then put in order by the rest.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Bools, Floats, Ints, Ints32, uint64
from engine.data.matrix import Kind
from engine.growth.entries import MISSING_RANK
from engine.jit import in_parallel, inlined, kernel
from engine.memo import cached_property

BLOCKS = 1024  # of an attribute's values, at most. Its last is for missing ones.


class Ranks(NamedTuple):
    ranks: Ints32  # [attribute, row]
    levels: Floats  # [attribute, rank]: its distinct values, or the upper ends of its bins
    n_levels: Ints


class Blocks(NamedTuple):
    """Runs of neighbouring values, for search/bounds.py."""

    block: NDArray[np.uint16]  # [attribute, row]
    is_mixed: Bools  # [attribute, block]: whether it has more than one value
    n_blocks: Ints  # [attribute]


class Attributes:
    """Sorted when first needed. With `bins` (their number, and whether of equal width), numbers are binned first."""

    def __init__(self, values: Floats, kinds: tuple[Kind, ...], bins: tuple[int, bool] | None, size: Floats) -> None:
        self.values, self.kinds, self.bins, self._size = values, kinds, bins, size if len(size) else None
        self._among: tuple[Ints32, Ints] | None = None

    def follow(self, ranks: Ints32, rows: Ints) -> None:
        """Spares the sort, if these are so many `rows` of a table that has these ranks.

        Only their order is taken from it, so its other rows have no part in any value, bin or threshold.
        """
        self._among = ranks, rows

    @cached_property
    def any_known(self) -> Bools:
        known: Bools = np.logical_not(np.isnan(self.values).all(axis=0))
        return known

    @cached_property
    def sorted(self) -> Ranks:
        shape = self.values.shape
        out = Ranks(np.empty(shape, np.int32), np.empty(shape), np.empty(shape[0], np.int64))

        def sort(part: int, parts: int) -> None:
            for at in range(part, shape[0], parts):
                values, ranks, levels = self.values[at], out.ranks[at], out.levels[at]
                if self.bins and self.kinds[at] == Kind.NUMERIC:
                    out.n_levels[at] = rank(binned(values, *self.bins, self._size), ranks, levels)
                elif among := self._among:
                    out.n_levels[at] = _renumber(values, among[0][at], among[1], ranks, levels)
                else:
                    out.n_levels[at] = rank(values, ranks, levels)

        in_parallel(sort, self.values.size)
        return out

    @cached_property
    def blocks(self) -> Blocks:
        """They are smaller toward the ends, where each row sways a threshold's gain more."""
        ranks, _, n_levels = self.sorted
        n_blocks = np.minimum(n_levels + 1, BLOCKS)
        out = Blocks(np.empty(ranks.shape, np.uint16), np.zeros((len(ranks), BLOCKS), np.bool_), n_blocks)
        ends = np.sin(np.linspace(0, np.pi / 2, BLOCKS)[1:]) ** 2
        in_parallel(_cut_into_blocks, ranks.size, ranks, n_levels, ends, out.block, out.is_mixed)
        return out


def ranks_of(columns: Sequence[Floats]) -> Ints32:
    """[column, row], for `Attributes.follow`."""
    return Attributes(np.array(columns), (Kind.NUMERIC,) * len(columns), None, np.zeros(0)).sorted.ranks


def binned(values: Floats, bins: int, equal_width: bool, size: Floats | None = None) -> Floats:
    """Each value's bin, named by its upper end. Bins are (lower, upper], so equal values stay together."""
    ends = _equal_width(values, bins) if equal_width else _equal_frequency(values, bins, size)
    return np.where(np.isnan(values), np.nan, np.append(ends, np.inf)[np.searchsorted(ends, values)])


def _equal_width(values: Floats, bins: int) -> Floats:
    finite, shares = values[np.isfinite(values)], np.arange(1, bins) / bins
    if len(finite) == 0:
        return finite
    low, high = finite.min() * (1 - shares), finite.max() * shares
    ends = np.where(abs(low + high) > 1e-14 * abs(high), low + high, 0.0)  # what cancels leaves only rounding
    return np.array([float(f"{end:.15g}") for end in ends])


def _equal_frequency(values: Floats, bins: int, size: Floats | None) -> Floats:
    """A value's bin is ceil(bins * its mid-rank / rows), unless there are enough bins for one each.

    By its last rank, a value that most rows have would share the top bin with all the rare ones above it.
    """
    known = ~np.isnan(values)
    distinct, rows = np.unique(values[known], return_counts=True)
    counts = rows if size is None else np.bincount(distinct.searchsorted(values[known]), size[known])
    ends: Floats = np.where(distinct[:-1] > -np.inf, distinct[:-1], np.nextafter(distinct[1:], -np.inf))  # finite
    if len(distinct) <= bins:
        return ends
    number = -(-bins * (2 * np.cumsum(counts) - counts) // (2 * counts.sum()))
    return ends[np.flatnonzero(np.diff(number))]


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


@kernel
def _renumber(values: Floats, old: Ints32, rows: Ints, ranks: Ints32, levels: Floats) -> int:
    """As `rank`, by closing the gaps in the rows' `old` ranks."""
    new, count = np.zeros(len(old) + 1, np.int32), 0
    for at in range(len(rows)):
        ranks[at] = min(old[uint64(rows[at])], len(old))
        new[uint64(ranks[at])] = 1
    for level in range(len(old)):
        new[level], count = count, count + new[level]
    new[-1] = MISSING_RANK
    for at in range(len(rows)):
        ranks[at] = new[uint64(ranks[at])]
        if ranks[at] != MISSING_RANK:
            levels[uint64(ranks[at])] = values[at] + 0.0
    return int(count)


@kernel
def _cut_into_blocks(
    part: int, parts: int, ranks: Ints32, n_levels: Ints, ends: Floats, blocks: NDArray[np.uint16], is_mixed: Bools
) -> None:
    """`ends` are shares of the known rows. A value goes by its middle row, so a common one has a block to itself."""
    for attribute in range(part, len(ranks), parts):
        rank, last = ranks[attribute], n_levels[attribute]
        counts, block_of = np.zeros(last + 1, np.int32), np.full(last + 1, min(last, len(ends)), np.uint16)
        for row in range(len(rank)):
            counts[uint64(min(rank[row], last))] += 1
        block, below, known = 0, 0, len(rank) - counts[last]
        for level in range(last):
            while below + counts[level] / 2 > ends[block] * known:
                block += 1
            block_of[level], below = level if last <= len(ends) else block, below + counts[level]
            is_mixed[attribute, block] = level > 0 and block_of[level - 1] == block_of[level]
        for row in range(len(rank)):
            blocks[attribute, row] = block_of[uint64(min(rank[row], last))]
