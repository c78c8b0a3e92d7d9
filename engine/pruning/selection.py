"""How complex a tree should be: its cost-complexity path, and cross-validation inside the training rows."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import TypeVar

import numpy as np

from engine.data.task import Task
from engine.growth.edits import hand_splits
from engine.jobs import Job
from engine.pruning import Tick
from engine.pruning.complexity import weakest_links
from engine.pruning.tuning import Tuning, tune
from engine.pruning.validating import FOLDS, Estimates, Folding, FoldPath, Path, costs, grown_folds
from engine.settings import Strength
from engine.tree.codes import Action, Reason, State
from engine.tree.log import Tree

Value = TypeVar("Value")


def cross_validated(task: Task, tree: Tree, key: Hashable, job: Job, work: Callable[[Folding, Tick], Value]) -> Value:
    """Folds owe the run's own tree only its splits by hand. So work on them is kept with the study."""
    splits = hand_splits(tree)

    def in_turn() -> Value:
        folding = Folding(task.settings.seed or 0, task.groups(task.rows["train"]), splits)
        with job.turn(FOLDS * task.cells):
            return work(folding, lambda share: job.report("Cross-validating", share))

    return task.memo.fetch((key, splits), in_turn)


def by_impurity(task: Task, strength: Strength) -> bool:
    """Whether risk is impurity, as in scikit-learn, or errors, as in CART and rpart."""
    return strength.ccp_alpha is not None or (strength.cp is None and task.settings.convention == "sklearn")


def path_of(task: Task, tree: Tree, impurity: bool, strength: Strength) -> Path:
    """It starts at the strength given, or else where rpart stopped growing."""
    links = weakest_links(tree, task.training.params, impurity)
    cp = task.training.params.cp if strength.cp is None else strength.cp
    return Path.of(links, strength.ccp_alpha or 0.0 if impurity else cp * links.root_risk)


def estimates(task: Task, tree: Tree, path: Path, impurity: bool, job: Job) -> Estimates | None:
    """For each tree on the path. None if there are too few rows for folds."""

    def work(folding: Folding, tick: Tick) -> list[FoldPath]:
        cost = costs(task.training)
        return [FoldPath.of(fold, impurity, cost) for fold in grown_folds(task.training, folding, tick)]

    if not (folds := cross_validated(task, tree, ("paths", impurity), job, work)):
        return None
    # A tree that is unfinished or already cut must not be credited with what the folds' full trees can do.
    alpha, most = path.typical_alpha(task.training.params.rpart), np.inf if _is_full(tree) else len(tree.leaves())
    return Estimates.of(np.array([fold.at(alpha, most) for fold in folds]), sum(fold.rows for fold in folds))


def tuning(task: Task, tree: Tree, job: Job) -> Tuning | None:
    """What "Find a good tree" tries, and which it takes."""
    return cross_validated(task, tree, "tuning", job, partial(tune, task.training))


def _is_full(tree: Tree) -> bool:
    cuts = tree.steps[tree.steps["action"] > Action.LEAF]
    return not len(tree.having(State.OPEN)) and bool(np.isin(cuts["reason"], (Reason.COLLAPSE, Reason.RULES)).all())
