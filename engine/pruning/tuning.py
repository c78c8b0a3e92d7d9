"""Choosing how to prune by cross-validation: each trial is one strength of one pruner, or one limit on size.

Every trial on classes starts from mild pessimistic pruning. That uses the counts in the tree itself, which on
few rows say more than cross-validation can. The limits are those that can be applied as cuts to a grown tree.
"""

from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.matrix import Matrix
from engine.growth.search.cuts import SIZE_TOLERANCE
from engine.growth.training import Training
from engine.pruning import Tick, unwatched
from engine.pruning.collapse import collapse
from engine.pruning.complexity import Links, cut_links, weakest_links
from engine.pruning.nested import LEAVES, score_stages
from engine.pruning.pessimistic import prune_pessimistically
from engine.pruning.validating import FOLDS, Estimates, Folding, Path, costs, grown, grown_folds
from engine.tree.codes import Reason
from engine.tree.log import Tree
from engine.tree.subtrees import topmost

MILD = 0.5
CONFIDENCES = MILD, 0.25, 0.1, 0.05, 0.01, 0.001
DEEPEST_LIMIT = 20
REPEATS, FEW_ROWS = 3, 5000  # on few rows, one division into folds is too much a matter of luck

Setting = Literal["confidence", "cp", "max_depth", "min_split"]


class Trial(NamedTuple):
    setting: Setting
    value: float


class Tuning(NamedTuple):
    trials: list[Trial]
    leaves: Floats  # of the tree that each gives on all the training rows
    estimates: Estimates
    repeats: int

    @property
    def ranking(self) -> Ints:
        """The least error first and, among equals, the fewest leaves."""
        error = self.estimates.error
        return np.lexsort((self.leaves, np.round(error / (error.max() or 1), 12)))

    @property
    def chosen(self) -> int:
        return int(self.ranking[0])


def tune(training: Training, folding: Folding, tick: Tick) -> Tuning | None:
    """None if there are too few rows for folds."""
    tree, cost = grown(training, folding.splits, lambda: tick(0)), costs(training)
    trials, repeats = _trials(tree, training), REPEATS if len(training.data) <= FEW_ROWS else 1
    scores: list[Floats] = []
    rows = 0

    def within_fold(_: float) -> None:
        tick(len(scores) / (FOLDS * repeats))

    for fold in grown_folds(training, folding, tick, repeats):
        scores.append(_scores(fold.tree, fold.training, trials, fold.held, cost, within_fold))
        rows += len(fold.held)
    if not scores:
        return None
    leaves = _scores(tree, training, trials, training.data.take(np.arange(1)), cost, within_fold)[:, LEAVES]
    return Tuning(trials, leaves, Estimates.of(np.array(scores), rows // repeats, repeats), repeats)


def prune_as_tried(tree: Tree, training: Training, trial: Trial, tick: Tick = unwatched) -> None:
    """Each cut has the reason and the figures of the pruner that makes it.

    A cut for a limit has the reason AUTO. Its figures are max_depth and min_split, of which one is NaN.
    """
    _begin(tree, training, trial.value if trial.setting == "confidence" else MILD, tick)
    if trial.setting == "cp":
        links = weakest_links(tree, training.params, by_impurity=False)
        cut_links(tree, links, _cuts(links, trial))
    elif trial.setting != "confidence":
        nodes = topmost(tree.nodes, _past_limit(tree, trial))
        figures = [trial.value if trial.setting == limit else np.nan for limit in ("max_depth", "min_split")]
        tree.prune(nodes, Reason.AUTO, np.tile(figures, (len(nodes), 1)))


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


def _begin(tree: Tree, training: Training, confidence: float, tick: Tick) -> Tree:
    if training.data.n_classes:
        collapse(tree)
        prune_pessimistically(tree, training, confidence, tick=tick)
    return tree


def _cuts(links: Links, trial: Trial) -> int:
    return links.up_to(trial.value * links.root_risk)


def _past_limit(tree: Tree, trial: Trial) -> Bools:
    nodes = tree.nodes
    return nodes["depth"] >= trial.value if trial.setting == "max_depth" else nodes["n"] < trial.value - SIZE_TOLERANCE


def _scores(tree: Tree, training: Training, trials: list[Trial], data: Matrix, cost: Floats, tick: Tick) -> Floats:
    """What `prune_as_tried` would give for each trial. Those of one limit, or of cp, are nested and scored at once."""
    mild, scores = _begin(tree.copy(), training, MILD, tick), []
    for setting, group in groupby(trials, key=lambda trial: trial.setting):
        ladder = list(group)
        if setting == "confidence":
            for trial in ladder:
                pruned = mild if trial.value == MILD else _begin(tree.copy(), training, trial.value, tick)
                scores.append(score_stages(pruned, np.ones(len(pruned.nodes), np.int64), 1, data, cost))
        elif setting == "cp":
            links = weakest_links(mild, training.params, by_impurity=False)
            cuts = np.array([_cuts(links, trial) for trial in ladder])
            scores.append(Path(links, np.zeros(len(cuts)), cuts).scores(mild, data, cost))
        else:
            cut_at = np.sum([~_past_limit(mild, trial) for trial in ladder], axis=0)
            scores.append(score_stages(mild, cut_at, len(ladder), data, cost))
    return np.vstack(scores)
