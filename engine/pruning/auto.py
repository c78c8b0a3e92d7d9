"""Auto chooses how to prune by cross-validation: each trial is one strength of one pruner, or one limit on size.

Every trial on classes starts from mild pessimistic pruning. That uses the counts in the tree itself, which on
few rows say more than cross-validation can. The limits are those that can be applied as cuts to a grown tree.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.task import Task
from engine.growth.edits import Split, hand_splits
from engine.growth.rows import SIZE_TOLERANCE
from engine.growth.training import Training
from engine.jobs import Job
from engine.pruning.collapse import COLLAPSE, collapse
from engine.pruning.cost_complexity import COST_COMPLEXITY, first_cuts, links_kept
from engine.pruning.cuts import Context, Cuts, Kept, PruningMethod, make_cuts
from engine.pruning.folds import FOLDS, Estimates, Fold, costs, grown, grown_folds
from engine.pruning.nested import LEAVES, score_stages
from engine.pruning.pessimistic import PESSIMISTIC, pessimistic_cuts, pessimistic_keeps
from engine.pruning.weakest_links import NestedTrees, weakest_links
from engine.tree.codes import Reason
from engine.tree.log import Tree
from engine.tree.subtrees import topmost

MILD = 0.5
CONFIDENCES = MILD, 0.25, 0.1, 0.05, 0.01, 0.001
DEEPEST_LIMIT = 20
REPEATS, FEW_ROWS = 3, 5000  # on few rows, one division into folds is too much a matter of luck

TrialSetting = Literal["confidence", "cp", "max_depth", "min_split"]


class Trial(NamedTuple):
    setting: TrialSetting
    value: float


class Tuning(NamedTuple):
    trials: list[Trial]
    leaves: Floats  # of the tree that each gives on all the training rows
    estimates: Estimates
    folds: int
    repeats: int
    first_confidence: float | None  # of the pessimistic pruning that comes before a limit or a cp

    @property
    def ranking(self) -> Ints:
        """The least error first and, among equals, the fewest leaves."""
        error = self.estimates.error
        return np.lexsort((self.leaves, np.round(error / (error.max() or 1), 12)))

    @property
    def chosen(self) -> int:
        return int(self.ranking[0])


def _best_trial(tree: Tree, context: Context) -> Iterator[Cuts]:
    task, _, job = context
    if found := tuning(task, tree, job):
        job.report("Pruning")
        yield from trial_cuts(tree, task.training, found.trials[found.chosen])


def _keeps(tree: Tree, context: Context, nodes: Ints) -> Kept | None:
    """By the last of the chosen trial's tests."""
    task, strength, job = context
    if not (found := tuning(task, tree, job)):
        return None
    setting, value = trial = found.trials[found.chosen]
    if setting == "confidence":
        return pessimistic_keeps(tree, task.training, nodes, value)
    if setting == "cp":
        return links_kept(task, tree, strength.model_copy(update={"cp": value, "cross_validation": None}), nodes)
    margins = -tree.nodes["depth"] if setting == "max_depth" else tree.nodes["n"]
    return Kept.nearest(AUTO, nodes, margins[nodes], **_limits(trial))


AUTO: PruningMethod = PruningMethod(
    Reason.AUTO,
    _best_trial,
    figures=("max_depth", "min_split"),  # of a cut for a limit; the other of the two is NaN
    keeps=_keeps,
    uses=(COLLAPSE, PESSIMISTIC, COST_COMPLEXITY),
)


def tuning(task: Task, tree: Tree, job: Job) -> Tuning | None:
    """The trials, and how each did. None if there are too few rows for folds."""
    splits = hand_splits(tree)  # all that folds owe the tree, so the result is kept with the task
    return task.memo.fetch(("tuning", splits), lambda: _tune(task, splits, job))


def trial_cuts(tree: Tree, training: Training, trial: Trial) -> Iterator[Cuts]:
    setting, value = trial
    yield from _as_in_c45(tree, training, value if setting == "confidence" else MILD)
    if setting == "cp":
        links = weakest_links(tree, training.params, by_impurity=False)
        yield first_cuts(links, int(links.up_to(value * links.root_risk)))
    elif setting != "confidence":
        nodes = topmost(tree.nodes, _past_limit(tree, trial))
        yield Cuts(AUTO, nodes, {**_limits(trial)})


def _limits(trial: Trial) -> dict[str, float]:
    return {"max_depth": np.nan, "min_split": np.nan, trial.setting: trial.value}


def _tune(task: Task, splits: tuple[Split, ...], job: Job) -> Tuning | None:
    training, cost, scores, rows = task.training, costs(task.training), [], 0
    with job.turn(task.cells, FOLDS):
        tree = grown(training, splits, job, share=0)
        trials, repeats = _trials(tree, training), REPEATS if len(training.data) <= FEW_ROWS else 1
        for fold in grown_folds(task, splits, job, repeats):
            scores.append(_scores(fold, trials, cost, job))
            rows += len(fold.held)
        if not scores:
            return None
        leaves = _scores(Fold(tree, training, training.data.take(np.arange(1))), trials, cost, job)[:, LEAVES]
    estimates, folds = Estimates.of(np.array(scores), rows // repeats, repeats), min(FOLDS, len(training.data))
    return Tuning(trials, leaves, estimates, folds, repeats, None if task.regression else MILD)


def _trials(tree: Tree, training: Training) -> list[Trial]:
    """Setting by setting, each from mild to harsh."""
    rows, depth = len(training.data), min(int(tree.nodes["depth"].max()), DEEPEST_LIMIT)
    cps = [float(f"{digits}e{power}") for power in range(-9, 0) for digits in (1, 1.5, 2, 3, 5, 7)]
    factors = CONFIDENCES if rows <= FEW_ROWS else CONFIDENCES[:2]  # each costs as much as growing the tree
    sizes = [digit * 10**power for power in range(9) for digit in (1, 2, 5)]
    return [
        *(Trial("confidence", factor) for factor in factors if training.data.n_classes),
        *(Trial("cp", cp) for cp in (0.0, *cps, 1.0) if not 0 < cp * rows < 1),
        *(Trial("max_depth", limit) for limit in range(depth - 1, 0, -1)),
        *(Trial("min_split", size) for size in sizes if 2 < size < rows),
    ]


def _as_in_c45(tree: Tree, training: Training, confidence: float) -> Iterator[Cuts]:
    if training.data.n_classes:
        yield from collapse(tree)
        yield from pessimistic_cuts(tree, training, confidence)


def _past_limit(tree: Tree, trial: Trial) -> Bools:
    nodes = tree.nodes
    return nodes["depth"] >= trial.value if trial.setting == "max_depth" else nodes["n"] < trial.value - SIZE_TOLERANCE


def _scores(fold: Fold, trials: list[Trial], cost: Floats, job: Job) -> Floats:
    """What `trial_cuts` would give for each trial. Those of one limit, or of cp, are nested and scored at once."""

    def pruned(confidence: float) -> Tree:
        tree = fold.tree.copy()
        return make_cuts(tree, _as_in_c45(tree, fold.training, confidence), job)

    mild, scores = pruned(MILD), []
    for setting, group in groupby(trials, key=lambda trial: trial.setting):
        ladder = list(group)
        if setting == "confidence":
            for trial in ladder:
                tree = mild if trial.value == MILD else pruned(trial.value)
                scores.append(score_stages(tree, np.ones(len(tree.nodes), np.int64), 1, fold.held, cost))
        elif setting == "cp":
            links = weakest_links(mild, fold.training.params, by_impurity=False)
            alpha = np.array([trial.value for trial in ladder]) * links.root_risk
            scores.append(NestedTrees(links, alpha, links.up_to(alpha)).scores(mild, fold.held, cost))
        else:
            cut_at = np.sum([~_past_limit(mild, trial) for trial in ladder], axis=0)
            scores.append(score_stages(mild, cut_at, len(ladder), fold.held, cost))
    return np.vstack(scores)
