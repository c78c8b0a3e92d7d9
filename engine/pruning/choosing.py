"""A good tree from a table alone: Auto tunes each algorithm on the same folds, and its rule then chooses among them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.conventions import ALGORITHM_NAMES, Algorithm, rate_rows
from engine.data.task import Task
from engine.errors import Refusal
from engine.jobs import Job
from engine.pruning.tuning import Standings, Tuning, tuning
from engine.settings import MetricName
from engine.tree_model import TreeModel

ALGORITHMS: tuple[Algorithm, ...] = "cart", "c45", "chaid"  # the first of equals wins
READABLE = 32  # leaves, or two for each class
LEAVES_FOR_RAREST = 10  # the rarest class must have the rows to fill so many
MOST_MERGED = 100  # categories: CHAID's time grows with their cube


class Tried(NamedTuple):
    """An algorithm's best tree, and how it did in cross-validation."""

    algorithm: Algorithm
    leaves: int
    score: float
    auc: float | None  # if that decided among trees that accuracy could not tell apart


class GoodTree(NamedTuple):
    model: TreeModel  # grown and pruned
    metric: MetricName
    tried: list[Tried]  # none if there are too few rows to cross-validate


def good_tree(given: dict[str, Any], task_of: Callable[[dict[str, Any]], Task], job: Job) -> GoodTree:
    """`task_of` makes a task from settings, which are those `given` and this search's own for the rest."""
    if given.get("ensemble") or given.get("pruning", "auto") != "auto":
        raise Refusal("A good tree is one tree, pruned by auto. Leave ensemble and pruning out.")
    task = task_of(given | {"pruning": "auto"})
    algorithms, tried, best = _algorithms(task, given), list[Tried](), None
    for number, algorithm in enumerate(algorithms):
        try:
            rival = TreeModel.planted(task_of(_settings(task, algorithm) | given))
        except Refusal:
            if number:  # the settings that were given do not go with this algorithm
                continue
            raise
        with job.stage(f"Trying {ALGORITHM_NAMES[algorithm]}: algorithm", number, len(algorithms), task.cells) as inner:
            found = tuning(rival.task, rival.tree, inner)
        if found is None:
            return GoodTree(rival.stepped(job=job), task.metric, [])
        own, at = found.standings, found.chosen
        tried.append(Tried(algorithm, int(own.leaves[at]), own.score[at], None if own.auc is None else own.auc[at]))
        if best is None or _beats(found, best[1]):
            best = rival, found
        task = best[0].task  # so that no more than two are held
    assert best
    return GoodTree(best[0].stepped(job=job), best[1].standings.metric, tried)


def _algorithms(task: Task, given: dict[str, Any]) -> list[Algorithm]:
    if given.keys() & {"algorithm", "convention"}:
        assert task.settings.algorithm
        return [task.settings.algorithm]
    can_merge = all(len(column.labels) <= MOST_MERGED for column in task.attributes)
    applies = {"c45": not task.regression, "chaid": can_merge}
    return [algorithm for algorithm in ALGORITHMS if applies.get(algorithm, True)]


def _settings(task: Task, algorithm: Algorithm) -> dict[str, Any]:
    """A missing value takes a branch of the test, so that the tree reads only the columns that it shows."""
    if algorithm == "optimal":  # it takes no limit but its depth
        return {"pruning": "auto"}
    data, leaves = task.training.data, max(READABLE, 2 * len(task.classes))
    usual = {"algorithm": algorithm, "pruning": "auto", "missing": "own_branch", "max_leaves": leaves}
    classes = np.bincount(data.target.astype(np.int64), data.sizes) if data.n_classes else np.array([data.n])
    rows = min(rate_rows(data.n), int(classes[classes > 0].min()) // LEAVES_FOR_RAREST)
    if algorithm == "cart" and data.n_classes:  # Gini would spend few leaves where a class is rare
        usual["criterion"] = "entropy"
    return usual | ({"min_leaf": rows} if algorithm != "chaid" and rows > 2 else {})


def _beats(rival: Tuning, holder: Tuning) -> bool:
    """Their chosen trials, by the rule that chose each."""

    def both(field: str) -> Floats:
        return np.array([getattr(each.standings, field)[each.chosen] for each in (holder, rival)])

    ours, price = holder.standings, max(holder.standings.price, rival.standings.price)
    auc = None if ours.auc is None else both("auc")
    return bool(Standings(ours.metric, both("leaves"), both("score"), both("standard_error"), auc, price).ranking[0])
