"""Training rows made ready for one set of rules: each column is sorted once, here."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, Ints32
from engine.data.matrix import Kind, Matrix
from engine.growth.parameters import Criterion, Parameters, Search
from engine.growth.ranking import rank
from engine.jit import in_parallel
from engine.memo import cached_property


class Columns(NamedTuple):
    """What the search knows of each attribute."""

    search: Ints
    kind: Ints
    levels: Floats  # [attribute, rank]: its distinct values, or the upper ends of its bins
    n_levels: Ints
    class_weight: Floats  # [1.0] in regression
    terms: Floats  # for each whole number of rows: its square under Gini, x lg x under entropy


class Training:
    """`size` counts each row, as a bootstrap sample does. `seed` draws a forest's attributes."""

    def __init__(
        self,
        data: Matrix,
        params: Parameters,
        class_weight: Floats | None = None,
        size: Floats | None = None,
        seed: int = 0,
    ) -> None:
        self.data, self.params, self.seed = data, params.plain(), seed
        self.class_weight = np.ones(max(data.n_classes, 1)) if class_weight is None else class_weight
        self.size = np.ones(len(data)) if size is None else size
        if params.rpart and (any_known := ~np.isnan(data.attributes).all(axis=0)).any():
            self.size = self.size * any_known

    def resampled(self, size: Floats, params: Parameters | None = None, seed: int = 0) -> "Training":
        """The same rows counted differently, without sorting them again.

        Bins, value lists and C4.5's thresholds still come from all the rows. Where that must not be,
        as in cross-validation, make a new Training of `data.take(rows)`.
        """
        other = Training(self.data, params or self.params, self.class_weight, size, seed)
        other._sorted = self._sorted
        return other

    @property
    def ranks(self) -> Ints32:
        return self._sorted[0]

    @property
    def columns(self) -> Columns:
        return self._sorted[1]

    @property
    def nbytes(self) -> int:
        return self.data.values.nbytes * 5 // 2

    @cached_property
    def _sorted(self) -> tuple[Ints32, Columns]:
        params, attributes = self.params, self.data.attributes
        searches = {
            Kind.NUMERIC: params.numeric_search,
            Kind.NOMINAL: params.nominal_search,
            Kind.ORDINAL: params.ordinal_search,
        }
        counts = np.arange(len(self.data) + 1.0 if params.criterion <= Criterion.GINI else 1.0)
        columns = Columns(
            search=np.array([searches[kind] for kind in self.data.kinds], np.int64),
            kind=np.array(self.data.kinds, np.int64),
            levels=np.empty(attributes.shape),
            n_levels=np.empty(len(attributes), np.int64),
            class_weight=self.class_weight,
            terms=counts * (counts if params.criterion == Criterion.GINI else np.log2(np.maximum(counts, 1))),
        )
        ranks = np.empty(attributes.shape, np.int32)

        def sort(part: int, parts: int) -> None:
            for attribute in range(part, len(attributes), parts):
                values = attributes[attribute]
                if columns.kind[attribute] == Kind.NUMERIC and params.numeric_search != Search.CUT:
                    values = binned(values, params.bins, params.equal_width)
                columns.n_levels[attribute] = rank(values, ranks[attribute], columns.levels[attribute])

        in_parallel(sort, attributes.size)
        return ranks, columns


def binned(values: Floats, bins: int, equal_width: bool) -> Floats:
    """Each value's bin, named by its upper end. Bins are (lower, upper], so equal values stay together."""
    ends = _equal_width(values, bins) if equal_width else _equal_frequency(values, bins)
    return np.where(np.isnan(values), np.nan, np.append(ends, np.inf)[np.searchsorted(ends, values)])


def _equal_width(values: Floats, bins: int) -> Floats:
    finite, shares = values[np.isfinite(values)], np.arange(1, bins) / bins
    if len(finite) == 0:
        return finite
    low, high = finite.min() * (1 - shares), finite.max() * shares
    ends = np.where(abs(low + high) > 1e-14 * abs(high), low + high, 0.0)  # what cancels leaves only rounding
    return np.array([float(f"{end:.15g}") for end in ends])


def _equal_frequency(values: Floats, bins: int) -> Floats:
    """A value's bin is ceil(bins * its mid-rank / rows), unless there are enough bins for one each.

    By its last rank, a value that most rows have would share the top bin with all the rare ones above it.
    """
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    ends: Floats = np.where(distinct[:-1] > -np.inf, distinct[:-1], np.nextafter(distinct[1:], -np.inf))  # finite
    if len(distinct) <= bins:
        return ends
    number = -(-bins * (2 * np.cumsum(counts) - counts) // (2 * counts.sum()))
    return ends[np.flatnonzero(np.diff(number))]
