"""The decision rule: how the stats of a node, or a blend of several, become probabilities and a class."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.growth.impurity import CLASS_TOLERANCE, majority
from engine.jit import helper, inlined, kernel
from engine.memo import cached_property


class Choice(NamedTuple):
    """The first class in `order` whose expected cost is within `tolerance` of the least. If empty, the majority."""

    costs: Floats  # [actual, predicted]
    order: Ints
    tolerance: float


@dataclass(frozen=True, eq=False)
class DecisionRule:
    """The positive class from the `cutoff` up, or else the class of least expected cost, or else the heaviest."""

    costs: Floats | None = None  # as `Task.costs`
    cutoff: float | None = None
    positive: int = 0
    weights: Floats | None = None  # the class weights that probabilities are cleared of, to be the real shares

    @property
    def is_majority(self) -> bool:
        return self.costs is None and self.cutoff is None

    @cached_property
    def choice(self) -> Choice:
        """A cut-off is the costs under which both classes are equally dear there, with ties to the positive one."""
        costs = np.zeros((0, 0)) if self.costs is None else self.costs[:-1]
        order = np.arange(len(costs))
        if self.cutoff is not None:
            costs, order = np.zeros((2, 2)), np.array([self.positive, 1 - self.positive])
            costs[order, order[::-1]] = 1 - self.cutoff, self.cutoff
        return Choice(costs, order, CLASS_TOLERANCE * least_step(costs))

    @cached_property
    def without_cutoff(self) -> "DecisionRule":
        """What a tree is pruned by, so that every cut-off has the same tree."""
        return self if self.cutoff is None else replace(self, cutoff=None)

    def counts(self, stats: Floats) -> Floats:
        """What probabilities are shares of. Whole numbers come out whole, so that equal shares are equal to the bit."""
        if self.weights is None:
            return stats
        counts = stats / self.weights
        return np.where(abs(counts - counts.round()) <= CLASS_TOLERANCE * counts, counts.round(), counts)

    def probabilities(self, stats: Floats) -> Floats:
        """Of one row of stats, or of each."""
        counts = self.counts(stats)
        total = counts.sum(axis=-1, keepdims=True)
        shares: Floats = counts / np.where(total > 0, total, 1)
        return shares

    def predictions(self, stats: Floats) -> Floats:
        """A class for each row of stats."""
        return self.chosen(stats if self.is_majority else self.probabilities(stats))

    def chosen(self, probabilities: Floats) -> Floats:
        """A class for each row of probabilities."""
        return _verdicts(np.ascontiguousarray(probabilities), self.choice)

    def blended(self, stats: Floats) -> Floats:
        """The stats from which a shared row's `verdict` is blended."""
        return stats if self.is_majority else self.counts(stats)


MAJORITY = DecisionRule()


def least_step(amounts: Floats) -> float:
    """The smallest that is not 0, beside which rounding is measured."""
    sizes = abs(amounts[amounts != 0])
    return float(sizes.min()) if len(sizes) else 0.0


@inlined
def verdict(blend: Floats, n_classes: int, choice: Choice) -> float:
    if n_classes == 0:
        return float(blend[0])
    return float(_cheapest(blend, choice) if len(choice.order) else majority(blend))


@helper
def _cheapest(shares: Floats, choice: Choice) -> int:
    expected, least = np.zeros(len(shares)), np.inf
    for actual in range(len(shares)):
        for label in range(len(shares) if shares[actual] else 0):  # of many classes, a node has few
            expected[label] += shares[actual] * choice.costs[actual, label]
    for cost in expected:
        least = min(least, cost)
    for label in choice.order:
        if expected[label] <= least + choice.tolerance:
            return int(label)
    return 0


@kernel
def _verdicts(shares: Floats, choice: Choice) -> Floats:
    found = np.empty(len(shares))
    for row in range(len(shares)):
        found[row] = verdict(shares[row], shares.shape[1], choice)
    return found
