"""A tree's weakest links (Breiman et al. 1984), and the nested trees that cutting them gives.

A link's strength, alpha, is the risk that its subtree saves for each extra leaf. Risk is given per unit
of the root's weight. scikit-learn takes impurity as the risk; CART and rpart take the errors.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, Records, int64
from engine.data.matrix import Matrix
from engine.growth.impurity import is_regression, mean_of, total_impurities, weight_of
from engine.growth.nodes import risk_measure
from engine.growth.parameters import Parameters
from engine.jit import helper, kernel
from engine.pruning.nested import score_stages
from engine.tree.codes import State
from engine.tree.deciding import MAJORITY, DecisionRule
from engine.tree.log import Tree
from engine.tree.subtrees import leaf_sums, preorder

SAME_ALPHA = 1e-14  # relative to the root's risk
RPART_FIRST_ROW = 10  # rpart judges the root at this many times the strongest link


class Links(NamedTuple):
    """The cuts that take a tree down to its root, weakest first."""

    nodes: Ints
    alpha: Floats
    leaf_risk: Floats
    subtree_risk: Floats  # just before the cut
    leaves: Floats  # of the subtree then
    root_risk: float
    by_impurity: bool

    @property
    def rounding(self) -> float:
        """Strengths that differ by less are the same."""
        return SAME_ALPHA * self.root_risk

    def up_to(self, alpha: Floats | float) -> Ints:
        """How many of the cuts each strength makes."""
        return np.asarray(np.searchsorted(self.alpha, alpha + self.rounding, "right"))


class NestedTrees(NamedTuple):
    """Prunings of one tree along its links, from the largest."""

    links: Links
    alpha: Floats  # a strength that gives each
    cuts: Ints  # how many of the links it has lost

    @classmethod
    def of(cls, links: Links, least: float = 0.0) -> "NestedTrees":
        """Every distinct tree from this strength down to the root, each with the least strength that gives it."""
        alpha = np.append(least, links.alpha[int(links.up_to(least)) :])
        cuts, first = np.unique(links.up_to(alpha), return_index=True)
        return cls(links, alpha[first], cuts)

    def scores(self, tree: Tree, data: Matrix, cost: Floats, rule: DecisionRule = MAJORITY) -> Floats:
        """See `score_stages`."""
        return score_stages(tree, self.cut_at(tree), len(self.cuts), data, cost, rule)

    def cut_at(self, tree: Tree) -> Ints:
        """By node: the first of the trees in which it is cut."""
        cut_at = np.full(len(tree.nodes), len(self.cuts))
        cut_at[self.links.nodes] = np.searchsorted(self.cuts, np.arange(len(self.links.nodes)), "right")
        return cut_at

    def typical_alpha(self, rpart: bool) -> Floats:
        """The geometric middle of the strengths that give each tree."""
        roots = np.sqrt(self.alpha)
        return np.append(roots[:-1] * roots[1:], RPART_FIRST_ROW * self.alpha[-1] if rpart else np.inf)


def weakest_links(tree: Tree, params: Parameters, by_impurity: bool, stakes: Floats | float = 1.0) -> Links:
    """Errors count by their `Training.stakes`."""
    nodes, (risk, below, leaves, weight) = tree.nodes, subtree_risks(tree, params, by_impurity, stakes)
    order = preorder(nodes, np.zeros(len(nodes), np.bool_))
    fixed = np.zeros(0)
    if params.rpart and not by_impurity and nodes["n_children"][order].max() == 2:
        fixed = _rpart_complexities(nodes, risk, _mean_targets(tree, params), params.cp * risk[0], order)
    cut, figures = _weakest_links(nodes, risk, below, leaves, order, fixed)
    alpha, subtree_risk, leaves = figures.T
    alpha = np.maximum.accumulate(np.maximum(alpha, 0))
    return Links(cut, alpha / weight, risk[cut] / weight, subtree_risk / weight, leaves, risk[0] / weight, by_impurity)


def subtree_risks(
    tree: Tree, params: Parameters, by_impurity: bool, stakes: Floats | float
) -> tuple[Floats, Floats, Floats, float]:
    """By node: its risk as a leaf, its subtree's, and its subtree's leaves. Then the root's weight."""
    nodes, measure = tree.nodes, params.criterion if by_impurity else risk_measure(params.criterion)
    stats = tree.stats if by_impurity else tree.stats * stakes
    risk = total_impurities(stats, measure)[nodes["stats"]]
    return risk, leaf_sums(nodes, risk), leaf_sums(nodes, np.ones(len(nodes))), weight_of(stats[0], measure)


def _mean_targets(tree: Tree, params: Parameters) -> Floats:
    """rpart's left child is the one with the lower mean target, or mean class number."""
    stats = tree.stats[tree.nodes["stats"]]
    with np.errstate(invalid="ignore"):
        if is_regression(params.criterion):
            return mean_of(stats)
        means: Floats = stats @ np.arange(stats.shape[1]) / stats.sum(axis=1)
        return means


@helper
def _rounded(alpha: float, root_risk: float) -> float:
    """So that links which differ only by rounding are tied, and the upper or earlier one goes first."""
    digits, exponent = math.frexp(alpha)
    return math.ldexp(np.rint(digits * 2**32), exponent) if alpha > SAME_ALPHA * root_risk else 0.0


@kernel
def _weakest_links(
    nodes: Records, risk: Floats, below: Floats, leaves: Floats, order: Ints, fixed: Floats
) -> tuple[Ints, Floats]:
    """A cut only strengthens the links above it, so a stale entry in the queue is put back when it comes up."""
    queue = [(-np.inf, turn) for turn in range(len(order)) if nodes[order[turn]].state == State.SPLIT]
    cut, figures, count = np.empty(len(queue), np.int64), np.empty((len(queue), 3)), 0
    while queue:
        queued, turn = heapq.heappop(queue)
        at = above = order[turn]
        alpha = fixed[at] if len(fixed) else (risk[at] - below[at]) / (leaves[at] - 1)
        rank = _rounded(alpha, risk[0])
        if leaves[at] > 1 and rank > queued:
            heapq.heappush(queue, (rank, turn))
            continue
        while above >= 0 and leaves[above] > 1:
            above = nodes[above].parent
        if above >= 0:  # it went with an earlier cut
            continue
        cut[count], figures[count, 0], figures[count, 1], figures[count, 2] = at, alpha, below[at], leaves[at]
        count, more_risk, fewer_leaves = count + 1, risk[at] - below[at], leaves[at] - 1
        while at >= 0:
            below[at] += more_risk
            leaves[at] -= fewer_leaves
            at = nodes[at].parent
    return cut[:count], figures[:count]


@kernel
def _rpart_complexities(nodes: Records, risk: Floats, mean: Floats, alpha: float, order: Ints) -> Floats:
    """rpart estimates each link's strength while it grows, by a shortcut that is not always exact. This replays it."""
    complexity, bound = np.full(len(nodes), alpha), np.full(len(nodes), risk[0])
    below, splits, stage = risk.copy(), np.zeros(len(nodes)), np.zeros(len(nodes), np.int64)
    at = 0
    while at >= 0:
        node = nodes[at]
        stage[at] += 1
        if node.state != State.SPLIT or min(risk[at], bound[at]) <= alpha:
            at = node.parent
            continue
        left, right = int64(node.first_child), node.first_child + 1
        left, right = (left, right) if mean[left] < mean[right] else (right, left)
        if stage[at] == 1:
            bound[left], at = min(risk[at], bound[at]) - alpha, left
        elif stage[at] == 2:
            saved = max((risk[at] - below[left]) / (splits[left] + 1), risk[at] - risk[left])
            bound[right], at = min(bound[at], saved) - alpha, right
        else:
            for child in (left, right) if complexity[left] < complexity[right] else (right, left):
                if (risk[at] - below[left] - below[right]) / (splits[left] + splits[right] + 1) <= max(
                    complexity[child], alpha
                ):
                    break
                below[child], splits[child] = risk[child], 0
            complexity[at] = (risk[at] - below[left] - below[right]) / (splits[left] + splits[right] + 1)
            if complexity[at] > alpha:
                below[at], splits[at] = below[left] + below[right], splits[left] + splits[right] + 1
            at = node.parent
    for at in order[1:]:
        complexity[at] = min(complexity[at], complexity[nodes[at].parent])
    return complexity
