"""One way to split one node, with every figure that can be worked out from its branches."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Record, Records
from engine.data.task import Task
from engine.growth.impurity import (
    ABSOLUTE,
    SUM,
    WEIGHT,
    is_regression,
    majority,
    similarity,
    total_impurities,
    weights_of,
)
from engine.growth.parameters import Criterion
from engine.growth.significance import independence
from engine.growth.tallies import branch_information, fall
from engine.memo import cached_property
from engine.tree.codes import Reason
from engine.tree.conditions import Condition, Route, split_conditions


class Fall(NamedTuple):
    """How far a split lowers one measure of impurity: gain = known * (before - after).

    Similarities rise instead, and are not averaged: `after` is the branches' sum, and gain = after - before.
    """

    before: float  # among the rows that the split places
    branches: Floats
    after: float  # the branches' mean, by weight
    known: float  # the placed rows' share of the node
    gain: float


def residual_sum(stats: Floats) -> float:
    """Of stats gathered under the similarity. It is 0 if residuals cancel, as about their mean, but for rounding."""
    return stats.item(SUM) if abs(stats[SUM]) > 1e-10 * stats[ABSOLUTE] else 0.0


def similarity_of(stats: Floats, l2: float) -> float:
    return similarity(residual_sum(stats), stats.item(WEIGHT), l2)


class Significance(NamedTuple):
    statistic: float  # chi-square, or F in regression
    df: float
    df_within: float  # F's second
    log_p: float


class HalfSpace(NamedTuple):
    """sign(v * x + b) is +1 for the positive class, which is the later of the two."""

    v: int
    b: float
    positive: int
    negative: int


@dataclass(frozen=True, eq=False)
class Branching:
    """A test, and what it does to a node's rows."""

    criterion: int
    numeric: bool  # whether the attribute is
    split: Record  # a NODE record, whose routes are:
    routes: Records
    sizes: Floats  # rows in each branch
    table: Floats  # [branch]: stats
    placed: Floats  # the stats of all the branches together
    unplaced: float  # the weight of the rows whose value is missing and takes no part in the score
    weight_per_row: Floats  # by class
    l2: float

    @cached_property
    def weights(self) -> Floats:
        return weights_of(self.table, self.criterion)

    @property
    def attribute(self) -> int:
        return int(self.split["attribute"])

    @property
    def heuristic(self) -> bool:
        """Whether a better division of the categories may exist."""
        return bool(self.split["heuristic"])

    @cached_property
    def boundary(self) -> float | None:
        """Where it divides an ordered attribute in two, if it does."""
        first = Route._make(self.routes.item(0))
        return first.value if first.length == 2 and (self.numeric or not first.exact) else None

    @property
    def threshold(self) -> float | None:
        """If it divides a number at exactly one."""
        return self.boundary if self.numeric else None

    def tests(self, task: Task) -> list[Condition]:
        """The condition on each branch."""
        return split_conditions(task, self.split, self.routes)

    @property
    def unweighted(self) -> "Branching":
        """Without the class weights, as significance is tested."""
        weights = self.weight_per_row
        return replace(self, table=self.table / weights, placed=self.placed / weights, weight_per_row=weights**0)

    @property
    def errors(self) -> float:
        """If each branch predicts its majority."""
        return float(sum(total_impurities(self.table, int(Criterion.ERROR)).tolist()))

    @property
    def expected(self) -> Floats:
        """The table if the branches did not differ."""
        return np.outer(self.weights, self.placed / self.weights.sum())

    def fall(self, criterion: int) -> Fall:
        if criterion == Criterion.SIMILARITY:
            before, *branches = (similarity_of(stats, self.l2) for stats in (self.placed, *self.table))
            after = sum(branches)
            return Fall(
                before,
                np.array(branches),
                after,
                1.0,
                0.0 if math.isclose(after, before, rel_tol=1e-14) else after - before,
            )
        return Fall._make(fall(self.table, self.placed, self.unplaced, int(criterion)))

    @cached_property
    def split_information(self) -> float:
        """The rows that are not placed count as one more branch."""
        return branch_information(self.table, self.unplaced, self.criterion)

    @cached_property
    def significance(self) -> Significance:
        """On the rows themselves, whatever the class weights."""
        return Significance(*independence(self.table / self.weight_per_row, is_regression(self.criterion)))


@dataclass(frozen=True, eq=False)
class CandidateSplit:
    attribute: int
    branching: Branching | None  # None if the rules allow the attribute no split here
    refusal: Reason = Reason.NONE  # why it could not compete
    score: float = 0.0  # what it competed on: gain, gain ratio, or -log of CHAID's adjusted p
    penalty: float = 0.0  # C4.5's charge for choosing among so many thresholds, in bits
    n_thresholds: int = 0
    log_multiplier: float = 0.0  # CHAID's Bonferroni multiplier
    tied: bool = False  # it is one of several best

    @property
    def competes(self) -> bool:
        return self.branching is not None and self.refusal == Reason.NONE

    @cached_property
    def gain(self) -> float:
        """The fall in the criterion's impurity, after the penalty."""
        assert self.branching
        return self.branching.fall(self.branching.criterion).gain - self.penalty

    @cached_property
    def information_gain(self) -> float:
        """After the penalty."""
        assert self.branching
        return self.branching.fall(Criterion.ENTROPY).gain - self.penalty

    @property
    def gain_ratio(self) -> float:
        assert self.branching
        return self.information_gain / self.branching.split_information if self.branching.split_information else 0.0

    @property
    def half_space(self) -> HalfSpace | None:
        """A numeric threshold whose two sides predict different classes, as a linear classifier."""
        branching = self.branching
        if not branching or branching.threshold is None or is_regression(branching.criterion):
            return None
        low, high = majority(branching.table[0]), majority(branching.table[1])
        v = 1 if high > low else -1
        return HalfSpace(v, -v * branching.threshold + 0.0, max(low, high), min(low, high)) if low != high else None

    @property
    def multiplier(self) -> float | None:
        """A whole number; None if too large for a float."""
        return float(f"{math.exp(self.log_multiplier):.12g}") if self.log_multiplier < 700 else None

    @property
    def adjusted_log_p(self) -> float:
        assert self.branching
        return min(self.branching.significance.log_p + self.log_multiplier, 0.0)
