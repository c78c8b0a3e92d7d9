"""How complex a tree should be: its cost-complexity path, and cross-validation inside the training rows."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import TypeVar

import numpy as np

from app.services.jobs import Job
from app.services.settings import Strength
from app.services.study import Study
from engine.codes import Action, Reason, State
from engine.edits import hand_splits
from engine.pruning import Tick
from engine.pruning.complexity import weakest_links
from engine.pruning.tuning import Tuning, tune
from engine.pruning.validating import FOLDS, Estimates, Folding, FoldPath, Path, costs, grown_folds
from engine.tree import Tree

Value = TypeVar("Value")


def cross_validated(study: Study, tree: Tree, key: Hashable, job: Job, work: Callable[[Folding, Tick], Value]) -> Value:
    """Folds owe the run's own tree only its splits by hand. So work on them is kept with the study."""
    splits = hand_splits(tree)

    def in_turn() -> Value:
        folding = Folding(study.settings.seed or 0, study.groups(study.rows["train"]), splits)
        with job.turn(FOLDS * study.training.data.values.size):
            return work(folding, lambda share: job.report("Cross-validating", share))

    return study.memo.fetch((key, splits), in_turn)


def by_impurity(study: Study, strength: Strength) -> bool:
    """Whether risk is impurity, as in scikit-learn, or errors, as in CART and rpart."""
    return strength.ccp_alpha is not None or (strength.cp is None and study.settings.convention == "sklearn")


def path_of(study: Study, tree: Tree, impurity: bool, strength: Strength) -> Path:
    """It starts at the strength given, or else where rpart stopped growing."""
    links = weakest_links(tree, study.training.rules, impurity)
    cp = study.training.rules.cp if strength.cp is None else strength.cp
    return Path.of(links, strength.ccp_alpha or 0.0 if impurity else cp * links.root_risk)


def estimates(study: Study, tree: Tree, path: Path, impurity: bool, job: Job) -> Estimates | None:
    """For each tree on the path. None if there are too few rows for folds."""

    def work(folding: Folding, tick: Tick) -> list[FoldPath]:
        cost = costs(study.training)
        return [FoldPath.of(fold, impurity, cost) for fold in grown_folds(study.training, folding, tick)]

    if not (folds := cross_validated(study, tree, ("paths", impurity), job, work)):
        return None
    # A tree that is unfinished or already cut must not be credited with what the folds' full trees can do.
    alpha, most = path.typical_alpha(study.training.rules.rpart), np.inf if _is_full(tree) else len(tree.leaves())
    return Estimates.of(np.array([fold.at(alpha, most) for fold in folds]), sum(fold.rows for fold in folds))


def tuning(study: Study, tree: Tree, job: Job) -> Tuning | None:
    """What "Find a good tree" tries, and which it takes."""
    return cross_validated(study, tree, "tuning", job, partial(tune, study.training))


def _is_full(tree: Tree) -> bool:
    cuts = tree.steps[tree.steps["action"] > Action.LEAF]
    return not len(tree.having(State.OPEN)) and bool(np.isin(cuts["reason"], (Reason.COLLAPSE, Reason.RULES)).all())
