"""The choices that make an algorithm. ID3, C4.5, CART and CHAID are all values of `Parameters`."""

from enum import IntEnum, auto
from typing import NamedTuple

NO_LIMIT = 2**31 - 1
TOLERANCE = 1e-10


class Criterion(IntEnum):
    """Those for classes come before VARIANCE. The numbers are not stored. The formulas are in impurity.py."""

    ENTROPY = 0
    GAIN_RATIO = auto()
    GINI = auto()
    CHI_SQUARE = auto()
    ERROR = auto()
    VARIANCE = auto()
    ABSOLUTE_ERROR = auto()
    STANDARD_DEVIATION = auto()
    SIMILARITY = auto()  # XGBoost's, on a target of residual / hessian that is weighted by the hessian


class Search(IntEnum):
    """How an attribute's values become branches."""

    THRESHOLD = 0  # two branches
    MULTIWAY = 1  # a branch for each value
    SUBSETS = 2  # two branches, each a set of values
    MERGE = 3  # CHAID: merge values until all groups differ


class Missing(IntEnum):
    MOST_COMMON = 0
    MOST_COMMON_IN_CLASS = 1
    FRACTIONAL = 2
    OWN_BRANCH = 3
    SURROGATE = 4


class Threshold(IntEnum):
    """Where a threshold lies between two neighbouring values."""

    MIDPOINT = 0
    BELOW_MIDPOINT = 1  # rpart tests `<`, which is `<=` the float just below
    SEEN_VALUE = 2  # C4.5: the largest training value that does not exceed the midpoint


class Bonferroni(IntEnum):
    NONE = 0
    KASS = 1
    PAIRS = 2


class Order(IntEnum):
    BREADTH_FIRST = 0
    DEPTH_FIRST = 1
    BEST_FIRST = 2


class Parameters(NamedTuple):
    """Sizes count rows (parts of rows too), never weights.

    Ties: candidates are met in column order, thresholds in ascending order and classes in order of
    first appearance. A later one wins only if it is better by more than `tolerance`, which in
    regression is relative to the node's impurity.
    """

    criterion: int = Criterion.GINI
    missing: int = Missing.MOST_COMMON
    order: int = Order.BREADTH_FIRST
    tolerance: float = TOLERANCE

    # Searching
    nominal_search: int = Search.SUBSETS
    ordinal_search: int = Search.THRESHOLD
    numeric_search: int = Search.THRESHOLD  # anything else bins the values first
    bins: int = 10
    equal_width: bool = False  # of bins; otherwise equal frequency
    threshold: int = Threshold.MIDPOINT
    boundaries_only: bool = False  # a threshold only where the class changes
    exhaustive_subsets: int = 12  # try every subset of up to this many values
    surrogates: int = 5
    attributes_per_node: int = NO_LIMIT  # fewer than all makes a random forest's tree
    draws_on: bool = False  # scikit-learn: if none of those varies at the node, up to the first that does
    l2: float = 0.0  # XGBoost's lambda, in the similarity

    # Stopping
    max_depth: int = NO_LIMIT
    max_leaves: int = NO_LIMIT
    min_split: float = 2.0
    min_leaf: float = 1.0
    min_gain: float = 0.0
    needs_gain: bool = False  # otherwise a split that gains nothing is still made, which solves XOR
    alpha_split: float = 1.0
    cp: float = 0.0  # stop where a node's risk is at most this share of the root's

    # C4.5's fine print
    two_big_branches: bool = False  # min_leaf binds two branches of a multiway split, not all
    scaled_min_leaf: bool = False  # a threshold leaves 10% of the rows per class on each side, up to 25
    threshold_penalty: bool = False  # lg(number of thresholds) / rows comes off the gain
    average_gain: bool = False  # only candidates of at least average gain compete
    least_gap: float = 0.0  # closer neighbours have no threshold between them

    # rpart's fine print: blank rows are left out, and a row that nothing places may stay at its node
    rpart: bool = False

    # CHAID
    alpha_merge: float = 0.05
    bonferroni: int = Bonferroni.KASS
    exhaustive: bool = False

    max_nodes: int = NO_LIMIT

    def plain(self) -> "Parameters":
        """With each field exactly its declared type, so that kernels are compiled for one signature."""
        return Parameters._make(
            kind(value) for kind, value in zip(Parameters.__annotations__.values(), self, strict=True)
        )
