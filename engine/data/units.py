"""What is dealt into folds or drawn into samples: the sampling units of some rows.

A row is one unit, and one with a whole frequency is as many as its repeats would be. Copies of a row are one unit
together, and so is a row among fractional weights, which say what it is worth and not how often it was seen.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.copies import Copies
from engine.data.weights import are_whole
from engine.memo import cached_property

MOST_LISTED = 1_000_000  # repeats. More are sampled by their distribution, and no longer one by one.


@dataclass(frozen=True, eq=False)
class Units:
    """Equal units make a group: one row, or all the copies of one."""

    first: Ints  # by group: its first row
    count: Ints  # by group: its units
    group: Ints  # by row
    each: Floats  # by row: how much of it is in one unit

    @classmethod
    def of(cls, sizes: Floats, rows: Ints, copies: Copies | None = None) -> "Units":
        """Of these rows of a table. `sizes` and `copies` are the table's."""
        own = sizes[rows] if len(sizes) else np.ones(len(rows))
        first = group = np.arange(len(rows))
        if copies:
            _, first, group = np.unique(copies.first[rows], return_index=True, return_inverse=True)
        count = np.where(are_whole(sizes) & (copies.is_common[rows] if copies else True), own, 1)
        return cls(first, count[first].astype(np.int64), group, own / count)

    @cached_property
    def total(self) -> int:
        return int(self.count.sum())

    @cached_property
    def owner(self) -> Ints | None:
        """Each unit's group, unless there are too many to list."""
        groups = np.arange(len(self.count))
        return groups.repeat(self.count) if self.total - len(groups) <= MOST_LISTED else None

    def sizes(self, picked: Floats | Ints) -> Floats:
        """By row: how much of it there is in so many units of each group."""
        return picked[self.group] * self.each

    def tally(self, times: Floats | Ints | np.ndarray) -> Floats:
        """The same, from how often each listed unit is picked."""
        assert self.owner is not None
        return self.sizes(times if self.total == len(self.count) else np.bincount(self.owner, times))
