"""Cross-validation of the cost-complexity path (Breiman et al. 1984), in rpart's manner."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.folds import folds
from engine.data.matrix import Matrix
from engine.data.sampling import grouped
from engine.growth.edits import Split, plant_with
from engine.growth.growing import grow
from engine.growth.impurity import impurity
from engine.growth.nodes import plant, risk_measure
from engine.growth.training import Training
from engine.pruning import Tick
from engine.pruning.complexity import SAME_ALPHA, Links, weakest_links
from engine.pruning.nested import ERRORS, LEAVES, NORM, score_stages
from engine.tree.log import Tree

FOLDS = 10
RPART_FIRST_ROW = 10  # rpart judges the root at this many times the strongest link


class Fold(NamedTuple):
    tree: Tree  # grown in full on the other folds
    training: Training
    held: Matrix


class Folding(NamedTuple):
    """What folds need besides the training rows."""

    seed: int = 0
    groups: Ints | None = None  # the rows of one share a fold
    splits: tuple[Split, ...] = ()  # every fold's tree begins with them


def grown_folds(training: Training, folding: Folding, tick: Tick, repeats: int = 1) -> Iterator[Fold]:
    """The same rules on nine tenths of the rows, for each tenth. Under rpart's, row i is in fold i mod 10 at first."""
    data, params, rows = training.data, training.params, np.flatnonzero(training.size)
    least_risk, groups = params.cp * _root_risk(training), None if folding.groups is None else folding.groups[rows]
    for repeat in range(repeats):
        if params.rpart and not repeat:
            fold = (rows if groups is None else grouped(groups)[1]) % FOLDS
        else:
            fold = folds(data.target[rows], not data.n_classes, FOLDS, folding.seed + repeat, groups)
        for number in np.unique(fold) if np.ptp(fold) else ():
            inner = Training(data.take(rows[fold != number]), params, training.class_weight)
            if least_risk and (risk := _root_risk(inner)):  # rpart keeps alpha, not cp
                inner = Training(inner.data, params._replace(cp=least_risk / risk), training.class_weight)
            tree = grown(inner, folding.splits, partial(tick, (repeat + number / FOLDS) / repeats))
            yield Fold(tree, inner, data.take(rows[fold == number]))


def grown(training: Training, splits: tuple[Split, ...], tick: Callable[[], None]) -> Tree:
    tree = plant_with(splits, training)
    for _ in grow(tree, training):
        tick()
    return tree


def costs(training: Training) -> Floats:
    """What a wrong row of each class costs: its class weight, scaled so that the training rows average 1."""
    weight, data = training.class_weight, training.data
    return weight / weight[data.target.astype(np.int64)].mean() if data.n_classes else weight


def _root_risk(training: Training) -> float:
    return impurity(plant(training).stats[0], risk_measure(training.params.criterion))


class Path(NamedTuple):
    """The distinct trees of a weakest-link sequence, from the largest to the root."""

    links: Links
    alpha: Floats  # the least strength that gives each
    cuts: Ints  # how many of the links it has lost

    @classmethod
    def of(cls, links: Links, least: float = 0.0) -> "Path":
        alpha = np.append(least, links.alpha[links.up_to(least) :])
        cuts = np.searchsorted(links.alpha, alpha + SAME_ALPHA * links.root_risk, "right")
        cuts, first = np.unique(cuts, return_index=True)
        return cls(links, alpha[first], cuts)

    def scores(self, tree: Tree, data: Matrix, cost: Floats) -> Floats:
        """See `score_stages`."""
        cut_at = np.full(len(tree.nodes), len(self.cuts))
        cut_at[self.links.nodes] = np.searchsorted(self.cuts, np.arange(len(self.links.nodes)), "right")
        return score_stages(tree, cut_at, len(self.cuts), data, cost)

    def typical_alpha(self, rpart: bool) -> Floats:
        """The geometric middle of the strengths that give each tree."""
        roots = np.sqrt(self.alpha)
        return np.append(roots[:-1] * roots[1:], RPART_FIRST_ROW * self.alpha[-1] if rpart else np.inf)


class FoldPath(NamedTuple):
    """What is kept of a fold: how each tree on its own path did on its held-out rows."""

    alpha: Floats
    scores: Floats
    rows: int

    @classmethod
    def of(cls, fold: Fold, by_impurity: bool, cost: Floats) -> "FoldPath":
        path = Path.of(weakest_links(fold.tree, fold.training.params, by_impurity))
        slack = SAME_ALPHA * path.links.root_risk
        return cls(path.alpha - slack, path.scores(fold.tree, fold.held, cost), len(fold.held))

    def at(self, alpha: Floats, most_leaves: float = np.inf) -> Floats:
        small_enough = np.count_nonzero(self.scores[:, LEAVES] > most_leaves)
        scores: Floats = self.scores[np.maximum(np.searchsorted(self.alpha, alpha, "right") - 1, small_enough)]
        return scores


class Estimates(NamedTuple):
    """Of the error rate, or the mean squared error, of several trees."""

    error: Floats
    standard_error: Floats

    @classmethod
    def of(cls, scores: Floats, rows: int, repeats: int = 1) -> "Estimates":
        """From each fold's scores. Repeats add no rows, so they leave the standard error as it is."""
        error = scores[..., ERRORS].sum(axis=0) / (rows * repeats)
        root_mean_square = np.hypot.reduce(scores[..., NORM], axis=0) / np.sqrt(rows * repeats)
        deviation = np.sqrt((root_mean_square - error).clip(min=0)) * np.sqrt(root_mean_square + error)
        return cls(error, deviation / np.sqrt(rows))

    def choice(self, rule: Literal["best", "one_se"]) -> int:
        """The last tree, which is the smallest, that has the least error or is within one standard error of it."""
        best = np.flatnonzero(self.error <= self.error.min() * (1 + 1e-12))[-1]
        limit = self.error[best] + (self.standard_error[best] if rule == "one_se" else 0)
        return int(np.flatnonzero(self.error <= limit)[-1])
