"""Cost-complexity pruning (Breiman et al. 1984): cut the weakest link, up to a strength or as cross-validation says."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.task import Task
from engine.growth.edits import hand_splits
from engine.growth.parameters import Parameters
from engine.jobs import Job
from engine.pruning.cuts import Context, Cuts, Kept, PruningMethod
from engine.pruning.folds import FOLDS, Estimates, Fold, costs, held_parts, judged_folds
from engine.pruning.nested import LEAVES
from engine.pruning.weakest_links import Links, NestedTrees, subtree_risks, weakest_links
from engine.tree.codes import Action, Reason, State
from engine.tree.log import Tree

if TYPE_CHECKING:
    from engine.settings import Strength


def cut_weakest_links(tree: Tree, context: Context) -> Iterator[Cuts]:
    task, strength, job = context
    trees, chosen = nested_trees(task, tree, strength, by_impurity(task, strength)), 0
    if _cross_validates(strength):
        if len(trees.alpha) > 1 and (estimates := cross_validated(task, tree, trees, job)):
            chosen = estimates.choice(strength.cross_validation or task.settings.cross_validation or "one_se")
    elif strength.ccp_alpha == 0:  # scikit-learn then cuts nothing, not even the links that save nothing
        return
    yield first_cuts(trees.links, trees.cuts[chosen])


def links_kept(task: Task, tree: Tree, strength: "Strength", nodes: Ints, params: Parameters | None = None) -> Kept:
    """Beside a cut's figures is the `limit` up to which links are cut, which is `cp` times the root's risk, or else
    was given as it is, or else was `chosen` by cross-validation."""
    impurity = by_impurity(task, strength)
    risk, below, leaves, weight = subtree_risks(tree, params or task.training.params, impurity, task.training.stakes)
    limit = _least_alpha(task, strength, impurity, risk[0] / weight)
    if chosen := _cross_validates(strength):
        latest = tree.steps[np.flatnonzero(tree.steps["reason"] != Reason.COST_COMPLEXITY)[-1] + 1 :]
        limit = latest["figures"][:, COST_COMPLEXITY.figures.index("alpha")].max(initial=limit)
    risk, below, leaves = risk[nodes] / weight, below[nodes] / weight, leaves[nodes]
    alpha = np.maximum(risk - below, 0) / (leaves - 1)
    figures = dict(zip(COST_COMPLEXITY.figures, (alpha, risk, below, leaves), strict=True))
    cp = np.nan if strength.cp is None else strength.cp
    return Kept.nearest(COST_COMPLEXITY, nodes, alpha, **figures, limit=limit, cp=cp, chosen=chosen)


COST_COMPLEXITY: PruningMethod = PruningMethod(
    Reason.COST_COMPLEXITY,
    cut_weakest_links,
    figures=("alpha", "leaf_risk", "subtree_risk", "leaves"),
    keeps=lambda tree, context, nodes: links_kept(context.task, tree, context.strength, nodes),
    strengths=("cp", "ccp_alpha", "cross_validation"),
)


def first_cuts(links: Links, count: int) -> Cuts:
    figures = {name: getattr(links, name)[:count] for name in COST_COMPLEXITY.figures}
    return Cuts(COST_COMPLEXITY, links.nodes[:count], figures)


def by_impurity(task: Task, strength: "Strength") -> bool:
    """Whether risk is impurity, as in scikit-learn, or errors, as in CART and rpart."""
    return strength.ccp_alpha is not None or (strength.cp is None and task.settings.convention == "sklearn")


def nested_trees(task: Task, tree: Tree, strength: "Strength", impurity: bool) -> NestedTrees:
    links = weakest_links(tree, task.training.params, impurity, task.training.stakes)
    return NestedTrees.of(links, _least_alpha(task, strength, impurity, links.root_risk))


def _least_alpha(task: Task, strength: "Strength", impurity: bool, root_risk: float) -> float:
    """The strength given, or else that at which rpart stopped growing."""
    cp = task.training.params.cp if strength.cp is None else strength.cp
    return strength.ccp_alpha or 0.0 if impurity else cp * root_risk


def _cross_validates(strength: "Strength") -> bool:
    return bool(strength.cross_validation) or (strength.cp is None and strength.ccp_alpha is None)


def cross_validated(task: Task, tree: Tree, trees: NestedTrees, job: Job) -> Estimates | None:
    """For each of the trees within `tree`. None if there are too few rows for folds."""
    splits, impurity = hand_splits(tree), trees.links.by_impurity

    def score_folds() -> list[FoldScores]:
        cost = costs(task.training)
        with job.turn(task.cells, FOLDS):
            return judged_folds(
                lambda fold, _: FoldScores.of(fold, impurity, cost), task, splits, held_parts(task), job
            )

    # Folds owe the tree only its splits by hand, so they are kept with the task.
    if not (folds := task.memo.fetch(("fold scores", impurity, splits), score_folds)):
        return None
    # A tree that is unfinished or already cut must not be credited with what the folds' full trees can do.
    alpha, most = trees.typical_alpha(task.training.params.rpart), np.inf if _is_full(tree) else len(tree.leaves())
    return Estimates.of(np.array([fold.at(alpha, most) for fold in folds]), sum(fold.rows for fold in folds))


class FoldScores(NamedTuple):
    """What is kept of a fold: how each of its own nested trees did on its held-out rows."""

    alpha: Floats
    scores: Floats
    rows: float

    @classmethod
    def of(cls, fold: Fold, impurity: bool, cost: Floats) -> "FoldScores":
        trees = NestedTrees.of(weakest_links(fold.tree, fold.training.params, impurity, fold.training.stakes))
        scores = trees.scores(fold.tree, fold.held, cost, fold.training.rule.without_cutoff)
        return cls(trees.alpha - trees.links.rounding, scores, fold.held.n)

    def at(self, alpha: Floats, most_leaves: float) -> Floats:
        small_enough = np.count_nonzero(self.scores[:, LEAVES] > most_leaves)
        scores: Floats = self.scores[np.maximum(np.searchsorted(self.alpha, alpha, "right") - 1, small_enough)]
        return scores


def _is_full(tree: Tree) -> bool:
    cuts = tree.steps[tree.steps["action"] > Action.LEAF]
    return not len(tree.having(State.OPEN)) and bool(np.isin(cuts["reason"], (Reason.COLLAPSE, Reason.RULES)).all())
