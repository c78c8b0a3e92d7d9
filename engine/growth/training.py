"""What one tree is grown from: rows, rules, and how much each row counts and weighs.

A row's *size* is how many rows it stands for: a frequency, or its count in a bootstrap sample. Size limits and the
ways of missing values go by size. Its *weight* multiplies its size in impurities and predictions, and nowhere else.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, Ints32
from engine.data.matrix import Kind, Matrix
from engine.errors import Refusal, TooLarge
from engine.growth.entries import MAX_CLASSES, MAX_ROWS
from engine.growth.impurity import has_whole_terms, is_regression, whole_terms
from engine.growth.parameters import Criterion, Missing, Parameters, Search
from engine.growth.ranking import Attributes, Blocks
from engine.memo import cached_property
from engine.tree.deciding import MAJORITY, DecisionRule

MANY_VALUES = 0.3  # C4.5 keeps attributes with this many values per training row out of the average gain


class Columns(NamedTuple):
    """What the search knows of each attribute, and of the target."""

    search: Ints
    kind: Ints
    ranks: Ints32  # [attribute, row]
    levels: Floats  # [attribute, rank]: its distinct values, or the upper ends of its bins
    n_levels: Ints
    n_labels: int  # 1 in regression
    terms: Floats  # see `whole_terms`
    is_whole: bool  # whether every weight at every node is a whole number, and their sums are within `terms`
    mean_weight: float  # see `Training.mean_weight`


class Training:
    """`seed` and `member`, its tree's number in an ensemble, decide which attributes a node draws."""

    def __init__(
        self,
        data: Matrix,
        params: Parameters,
        class_weight: Floats | None = None,
        size: Floats | None = None,
        row_weight: Floats | None = None,
        seed: int = 0,
        member: int = 0,
        attributes: Attributes | None = None,
        rule: DecisionRule = MAJORITY,
        held: Matrix | None = None,
    ) -> None:
        """`attributes` are another training's, whose sort is shared if it holds for this one too.

        `held` are validation rows, if a split has to help on them.
        """
        _check(data, params)
        params = params._replace(needs_gain=params.needs_gain or params.criterion == Criterion.SIMILARITY)
        self.data, self.params, self.seed, self.member, self.rule = data, params.plain(), seed, member, rule
        bins = None if params.numeric_search == Search.THRESHOLD else (params.bins, params.equal_width)
        if (
            not attributes
            or attributes.values is not data.attributes
            or (attributes.kinds, attributes.bins) != (data.kinds, bins)
        ):
            attributes = Attributes(data.attributes, data.kinds, bins, data.size)
        self.attributes, self.held = attributes, held

        self.class_weight = _amounts(class_weight, max(data.n_classes, 1), "class weight")
        self.size, self._row_weight = _amounts(data.sizes if size is None else size, len(data), "size"), row_weight
        if params.rpart and attributes.any_known.any():
            self.size = self.size * attributes.any_known

        self.weight = np.zeros(0)
        """By row: its class's weight times its own. Empty if all weigh 1, which kernels take for None."""
        if data.n_classes and (self.class_weight != 1).any():
            self.weight = self.class_weight[data.target.astype(np.int64)]
        self.mean_weight = 1.0
        """Of `row_weight`: so much weight counts as one row in C4.5's penalty and in a chi-square test."""
        if row_weight is not None:
            own = _amounts(row_weight, len(data), "weight")
            self.weight, self.mean_weight = own * (self.weight if len(self.weight) else 1), data.mean(own)
            self.size = self.size * (self.weight > 0)

    def varied(
        self,
        data: Matrix | None = None,
        params: Parameters | None = None,
        size: Floats | None = None,
        row_weight: Floats | None = None,
        seed: int | None = None,
        member: int | None = None,
        rule: DecisionRule | None = None,
    ) -> "Training":
        """The same attributes, not sorted again, with another target, other rules, sizes or weights.

        Bins, value lists and C4.5's thresholds still come from all the rows. Where that must not be,
        as in cross-validation, use `on`. No validation rows stop its growth.
        """
        data = self.data if data is None else data
        return Training(
            data,
            params or self.params,
            self.class_weight if data.n_classes == self.data.n_classes else None,
            self.size if size is None else size,
            self._row_weight if row_weight is None else row_weight,
            self.seed if seed is None else seed,
            self.member if member is None else member,
            self.attributes,
            rule or (self.rule if data.n_classes == self.data.n_classes else MAJORITY),
        )

    def on(self, data: Matrix, params: Parameters | None = None) -> "Training":
        """The same way of learning, from other rows."""
        return Training(data, params or self.params, self.class_weight, rule=self.rule, held=self.held)

    @cached_property
    def stakes(self) -> Floats:
        """By class: what its stats are multiplied by where pruning counts training errors. All 1 without costs.

        Costs become weights as in CART's altered priors, which is exact for two classes: each class weighs what
        getting it wrong adds on average. They are scaled to keep the number of rows, which estimates depend on.
        """
        costs, data = self.rule.costs, self.data
        if costs is None:
            return np.ones(len(self.class_weight))
        stakes: Floats = (costs[:-1] - costs[:-1].min(axis=1, keepdims=True)).sum(axis=1)
        stakes /= 1 if self.rule.weights is None else self.rule.weights
        mean = data.mean((stakes * self.class_weight)[data.target.astype(np.int64)])
        return stakes / mean if mean else np.ones(len(stakes))

    @cached_property
    def prices(self) -> Floats:
        return self.priced(self.rule.costs)

    def priced(self, costs: Floats | None) -> Floats:
        """What each answer counts for, like `Task.costs`: that which the nodes' own answers keep lowest.

        It is the cost, or else for a mistake the true class's weight. Empty if every mistake counts 1.
        """
        weight, classes = np.append(self.class_weight, 1)[:, None], self.data.n_classes
        if costs is not None:
            return costs * (weight if self.rule.weights is None else 1)
        return (1 - np.eye(classes + 1, classes)) * weight if (weight != 1).any() else np.zeros((0, 0))

    @cached_property
    def columns(self) -> Columns:
        params, data = self.params, self.data
        searches = {
            Kind.NUMERIC: params.numeric_search,
            Kind.NOMINAL: params.nominal_search,
            Kind.ORDINAL: params.ordinal_search,
        }
        search, kind = np.array([[searches[kind] for kind in data.kinds], data.kinds], np.int64)
        whole = self._whole_weight() if has_whole_terms(params.criterion) else 0
        terms = whole_terms(max(whole, len(data)), params.criterion)
        return Columns(
            search, kind, *self.attributes.sorted, len(self.class_weight), terms, whole > 0, self.mean_weight
        )

    def _whole_weight(self) -> int:
        """The rows' total, if each weighs a small whole number, as in a bootstrap sample. Otherwise 0."""
        weight = self.size * self.weight if len(self.weight) else self.size
        is_whole = self.params.missing != Missing.FRACTIONAL and (weight == weight.round()).all()
        return int(total) if is_whole and (total := weight.sum()) <= 2 * len(weight) else 0

    @property
    def weight_per_row(self) -> Floats:
        """By class: stats divided by this are the counts that significance is tested on."""
        return self.class_weight * (self.mean_weight if self.data.n_classes else 1)

    @property
    def is_drawing(self) -> bool:
        """Whether a node tries only some of the attributes."""
        return self.params.attributes_per_node < len(self.data.kinds)

    @property
    def has_surrogates(self) -> bool:
        return self.params.missing == Missing.SURROGATE and (self.params.surrogates > 0 or self.params.rpart)

    @cached_property
    def averaged(self) -> Bools:
        """Which attributes count in C4.5's average gain. Unlike in Weka, a constant column cannot tip the exception."""
        columns = self.columns
        many: Bools = (columns.kind == Kind.NOMINAL) & (columns.n_levels > MANY_VALUES * self.data.n - 1e-6)
        return many if (many | (columns.n_levels < 2)).all() else ~many

    @property
    def nbytes(self) -> int:
        """With the sort, made or not, and the blocks only once they are: single steps need none."""
        blocks: Blocks | None = vars(self.attributes).get("blocks")
        return self.data.nbytes * 5 // 2 + (blocks.block.nbytes if blocks else 0)


def _check(data: Matrix, params: Parameters) -> None:
    """Kernels check no bounds."""
    if len(data) > MAX_ROWS or data.n_classes > MAX_CLASSES:
        raise TooLarge(f"A tree can learn from at most {MAX_ROWS:,} rows and {MAX_CLASSES:,} classes.")
    if not data.kinds:
        raise Refusal("There is no attribute to split on.")
    if is_regression(int(params.criterion)) != (data.n_classes == 0):
        raise Refusal(f"The criterion is not one for {'classes' if data.n_classes else 'a numeric target'}.")
    labels = data.target
    if data.n_classes and ((labels < 0) | (labels >= data.n_classes) | (labels != labels.round())).any():
        raise Refusal(f"The classes must be numbered from 0 to {data.n_classes - 1}.")


def _amounts(given: Floats | None, count: int, name: str) -> Floats:
    amounts = np.ones(count) if given is None else np.ascontiguousarray(given, np.float64)
    if amounts.shape != (count,) or not ((amounts >= 0) & (amounts < np.inf)).all():
        raise Refusal(f"Give {count:,} {name}s, each finite and not negative.")
    return amounts
