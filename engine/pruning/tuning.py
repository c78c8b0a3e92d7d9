"""How each of Auto's trials does in cross-validation inside the training rows, and which is chosen."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.matrix import Matrix
from engine.data.task import Task
from engine.evaluation.metrics import LOWER_IS_BETTER, Answers, measure
from engine.growth.edits import Split, hand_splits
from engine.jobs import Job
from engine.pruning.folds import DOING, FOLDS, Estimates, Fold, costs, grown, held_parts, judged_folds
from engine.pruning.nested import LEAVES, score_stages
from engine.pruning.trials import FEW_ROWS, MILD, Stages, Trial, error_trials, size_trials, stages_of
from engine.settings import OF_PROBABILITIES, MetricName
from engine.tree.codes import State
from engine.tree.log import Tree
from engine.tree.routing import predict

REPEATS = 3  # on few rows, one division into folds is too much a matter of luck
FEW_ROWS_BY_SIZE = 2000  # trials by size are more work than the others
ENOUGH_HELD, FEWEST_FOLDS = 100_000, 3  # once so many rows and folds have judged, more would tell little
MOST_PROBABILITIES = 200_000  # of a fold, for each trial
RARER_ROWS, UNBALANCED, MANY_ROWS = 100, 1 / 3, 1000  # see `_ranks`
LEAF_PRICE = 0.002  # as a share of what the best trial gains over the smallest


class Standings(NamedTuple):
    """Cross-validated trees, to choose among."""

    metric: MetricName
    leaves: Floats
    score: Floats
    standard_error: Floats
    auc: Floats | None = None  # where it decides among trees that accuracy cannot tell apart
    price: float = 0.0  # of a leaf, in AUC if that decides and otherwise in the metric

    @property
    def loss(self) -> Floats:
        return self.score if self.metric in LOWER_IS_BETTER else -self.score

    @property
    def best(self) -> int:
        return int(self._sorted(self.loss)[0])

    @property
    def is_close(self) -> Bools:
        """Within one standard error of the best or, if leaves have no price, as good as it."""
        slack = self.standard_error[self.best] if self.price else 0
        return self.loss <= float(self.loss[self.best] + slack + 1e-12 * abs(self.loss).max())

    @property
    def ranking(self) -> Ints:
        """The close ones first, each charged for its leaves. Then the others."""
        charged = self._sorted((self.loss if self.auc is None else -self.auc) + self.price * self.leaves)
        others = self._sorted(self.loss)
        return np.append(charged[self.is_close[charged]], others[~self.is_close[others]])

    def priced(self) -> "Standings":
        deciding = self.loss if self.auc is None else -self.auc
        return self._replace(
            price=LEAF_PRICE * float(deciding[self.leaves == self.leaves.min()].max() - deciding.min())
        )

    def _sorted(self, loss: Floats) -> Ints:
        """Among equals, the fewest leaves and then the first tried."""
        return np.lexsort((self.leaves, np.round(loss / (abs(loss).max() or 1), 12)))


class Tuning(NamedTuple):
    trials: list[Trial]
    standings: Standings  # its leaves are of the tree that each trial gives on all the training rows
    estimates: Estimates  # of the errors, whatever the metric
    folds: int  # that were grown, of each repeat
    repeats: int

    @property
    def chosen(self) -> int:
        return int(self.standings.ranking[0])

    @property
    def first_confidence(self) -> float | None:
        """Of the pessimistic pruning that comes before a limit or a cp."""
        return None if self.trials[0].setting == "max_leaves" else MILD


def tuning(task: Task, tree: Tree, job: Job) -> Tuning | None:
    """The trials, and how each did. None if there are too few rows for folds."""
    splits = hand_splits(tree)  # all that folds owe the tree, so the result is kept with the task
    return task.memo.fetch(("tuning", splits), lambda: _tune(task, splits, job))


def _tune(task: Task, splits: tuple[Split, ...], job: Job) -> Tuning | None:
    training, measured, cost = task.training, _measured(task), costs(task.training)
    by_size = bool(measured) or task.regression
    repeats = REPEATS if training.data.n <= (FEW_ROWS_BY_SIZE if by_size else FEW_ROWS) else 1
    if not (held := list(_enough(held_parts(task, repeats)))):
        return None

    def judge(fold: Fold, job: Job) -> tuple[Floats, Floats, float]:
        stages = list(stages_of(fold.tree, fold.training, trials, job))
        values = np.vstack([_measures(task, measured, each, fold.held, job) for each in stages])
        return _errors(stages, fold, cost), values, fold.held.n

    with job.turn(task.cells, FOLDS):
        job.report(DOING, 0)
        tree = grown(task, training, splits, job)
        trials = (size_trials if by_size else error_trials)(tree, training)
        errors, values, rows = zip(*judged_folds(judge, task, splits, held, job), strict=True)
        whole = Fold(tree, training, training.data.take(np.arange(1)))
        leaves = _errors(list(stages_of(tree, training, trials, job)), whole, cost)[:, LEAVES]
    estimates = Estimates.of(np.array(errors), sum(rows) / repeats, repeats)
    known = np.array([fold for fold in values if not np.isnan(fold).any()])  # AUC needs both classes
    if task.metric in measured and len(known) > 1:
        spread = known[..., 0].std(axis=0, ddof=1) / np.sqrt(len(known) / repeats)
        standings = Standings(task.metric, leaves, known[..., 0].mean(axis=0), spread)
    else:
        score = task.target.score(estimates.error)
        spread = abs(task.target.score(estimates.error + estimates.standard_error) - score)
        standings = Standings("rmse" if task.regression else "accuracy", leaves, score, spread)
    if _ranks(task) and len(known):
        standings = standings._replace(auc=known[..., -1].mean(axis=0))
    return Tuning(trials, standings.priced() if by_size else standings, estimates, len(errors) // repeats or 1, repeats)


def _enough(parts: Iterator[Floats]) -> Iterator[Floats]:
    rows = 0.0
    for count, held in enumerate(parts, 1):
        yield held
        if (rows := rows + held.sum()) >= ENOUGH_HELD and count >= FEWEST_FOLDS:
            return


def _measured(task: Task) -> list[MetricName]:
    """What does not follow from the errors, which are counted anyway."""
    follows = task.metric == "rmse" or (task.metric == "accuracy" and task.costs is None)
    metrics: list[MetricName] = [] if follows else [task.metric]
    return [*metrics, "auc"] if _ranks(task) else metrics


def _ranks(task: Task) -> bool:
    """Whether AUC decides among trees of like accuracy. A small, balanced table is better served by a smaller tree."""
    data = task.training.data
    if task.metric != "accuracy" or data.n_classes != 2:
        return False
    rarer = min(ones := data.total(data.target), data.n - ones)
    return rarer >= RARER_ROWS and (rarer < UNBALANCED * data.n or data.n >= MANY_ROWS)


def _errors(stages: list[Stages], fold: Fold, cost: Floats) -> Floats:
    return np.vstack([score_stages(*each, fold.held, cost, fold.training.rule.without_cutoff) for each in stages])


def _measures(task: Task, metrics: list[MetricName], stages: Stages, held: Matrix, job: Job) -> Floats:
    """[stage, metric], on the fold's held-out rows."""
    found = np.empty((stages.stages, len(metrics)))
    if not metrics:
        return found
    tree, classes, rule = stages.tree.copy(), len(task.classes), task.rule
    if probabilities := any(metric in OF_PROBABILITIES for metric in metrics):
        held = held.take(np.arange(0, len(held), 1 + len(held) * classes // MOST_PROBABILITIES))
    if task.metric == "accuracy" and rule.cutoff is not None:
        rule = rule.without_cutoff  # it gives up accuracy on purpose, so trees that never reach it would win
        tree.nodes["prediction"] = rule.predictions(tree.stats[tree.nodes["answer"]])
    for stage in range(stages.stages):
        job.report(job.progress.doing, job.progress.share)
        cut = (tree.nodes["state"] == State.SPLIT) & (stages.cut_at <= stage)
        if stage and not cut.any():
            found[stage] = found[stage - 1]
            continue
        tree.nodes["state"][cut] = State.PRUNED  # not as steps: the copy is only for predicting
        answers = Answers.of(held, predict(tree, held.attributes, classes, probabilities, rule))
        found[stage] = [measure(task, metric, answers) for metric in metrics]
    return found
