"""What Auto tries, and what each trial makes of a tree: as cuts, and for a fold, as stages that are scored at once."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.growth.nodes import risk_measure
from engine.growth.parameters import Criterion, Parameters
from engine.growth.rows import SIZE_TOLERANCE
from engine.growth.training import Training
from engine.jobs import Job
from engine.pruning.collapse import collapse
from engine.pruning.cuts import Cuts, make_cuts
from engine.pruning.pessimistic import pessimistic_cuts
from engine.pruning.smoothing import predictions_from, smoothed
from engine.pruning.weakest_links import Links, NestedTrees, weakest_links
from engine.tree.log import Log, Tree

MILD = 0.5
CONFIDENCES = MILD, 0.25, 0.1, 0.05, 0.01, 0.001
DEEPEST_LIMIT = 20
FEW_ROWS = 5000
SIZES = [1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, *(size << power for power in range(26) for size in (32, 48))]
SMOOTHINGS = 0, 5, 50
MOST_SMOOTHED_CLASSES = 50  # smoothing gives every leaf a probability of every class

TrialSetting = Literal["confidence", "cp", "max_depth", "min_split", "max_leaves"]


class Trial(NamedTuple):
    setting: TrialSetting
    value: float
    smoothing: float = 0  # m


class Stages(NamedTuple):
    """Nested prunings of one tree, from the largest. From stage `cut_at[node]` on, the node is a leaf."""

    tree: Tree
    cut_at: Ints
    stages: int


def size_trials(tree: Tree, training: Training) -> list[Trial]:
    """Sizes along the weakest links by entropy, which unlike errors sees a split that only sharpens probabilities."""
    sizes = SIZES[: np.searchsorted(SIZES, len(tree.leaves())) + 1][::-1]
    smoothings = SMOOTHINGS if training.data.n_classes <= MOST_SMOOTHED_CLASSES else (0,)
    return [Trial("max_leaves", size, m) for m in smoothings for size in sizes if size > 1 or not m]


def error_trials(tree: Tree, training: Training) -> list[Trial]:
    """Setting by setting, each from mild to harsh. All start from mild pessimistic pruning: that uses the counts in
    the tree itself, which on few rows say more than cross-validation can.
    """
    rows, depth = training.data.n, min(int(tree.nodes["depth"].max()), DEEPEST_LIMIT)
    cps = [float(f"{digits}e{power}") for power in range(-9, 0) for digits in (1, 1.5, 2, 3, 5, 7)]
    factors = CONFIDENCES if rows <= FEW_ROWS else CONFIDENCES[:2]  # each costs as much as growing the tree
    sizes = [digit * 10**power for power in range(9) for digit in (1, 2, 5)]
    return [
        *(Trial("confidence", factor) for factor in factors),
        *(Trial("cp", cp) for cp in (0.0, *cps, 1.0) if not 0 < cp * rows < 1),
        *(Trial("max_depth", limit) for limit in range(depth - 1, 0, -1)),
        *(Trial("min_split", size) for size in sizes if 2 < size < rows),
    ]


def stages_of(tree: Tree, training: Training, trials: list[Trial], job: Job) -> Iterator[Stages]:
    """What `trial_cuts` would give for each trial, in order."""

    def pruned(confidence: float) -> Tree:
        copy = tree.copy()
        return make_cuts(copy, as_in_c45(copy, training, confidence), job)

    if trials[0].setting == "max_leaves":
        links = entropy_links(tree, training)
        for m, group in groupby(trials, key=lambda trial: trial.smoothing):
            alpha = alpha_for(links, np.array([trial.value for trial in group]))
            yield _along(_smoothed(tree, m, training) if m else tree, NestedTrees(links, alpha, links.up_to(alpha)))
        return
    mild = pruned(MILD)
    for setting, group in groupby(trials, key=lambda trial: trial.setting):
        ladder = list(group)
        if setting == "confidence":
            for trial in ladder:
                own = mild if trial.value == MILD else pruned(trial.value)
                yield Stages(own, np.ones(len(own.nodes), np.int64), 1)
        elif setting == "cp":
            links = error_links(mild, training)
            alpha = np.array([trial.value for trial in ladder]) * links.root_risk
            yield _along(mild, NestedTrees(links, alpha, links.up_to(alpha)))
        else:
            yield Stages(mild, np.sum([~past_limit(mild, trial) for trial in ladder], axis=0), len(ladder))


def as_in_c45(tree: Tree, training: Training, confidence: float) -> Iterator[Cuts]:
    yield from collapse(tree, training.stakes)
    yield from pessimistic_cuts(tree, training, confidence)


def error_links(tree: Tree, training: Training) -> Links:
    return weakest_links(tree, training.params, False, training.stakes)


def entropy_links(tree: Tree, training: Training) -> Links:
    return weakest_links(tree, by_entropy(training), by_impurity=True)


def by_entropy(training: Training) -> Parameters:
    """Under which impurity is entropy or, for a numeric target, its errors."""
    params = training.params
    criterion = Criterion.ENTROPY if training.data.n_classes else risk_measure(params.criterion)
    return params._replace(criterion=criterion).plain()


def alpha_for(links: Links, most_leaves: Floats) -> Floats:
    """The least strength that leaves no more than each of these."""
    left = 1 + np.append(np.cumsum(links.leaves[::-1] - 1)[::-1], 0)  # before each cut, and after the last
    return np.append(0, links.alpha)[np.searchsorted(-left, -most_leaves)]


def past_limit(tree: Tree, trial: Trial) -> Bools:
    nodes = tree.nodes
    return nodes["depth"] >= trial.value if trial.setting == "max_depth" else nodes["n"] < trial.value - SIZE_TOLERANCE


def _smoothed(tree: Tree, m: float, training: Training) -> Tree:
    """Only for predicting: it has no history, which would take longer to copy than the tree to score."""
    nodes = tree.nodes.copy()
    rows = smoothed(nodes, tree.stats[nodes["stats"]], m, training)
    nodes["answer"], nodes["prediction"] = nodes["id"], predictions_from(rows, training)
    return Tree(Log(tree.steps[:1], nodes, rows, tree.routes))


def _along(tree: Tree, trees: NestedTrees) -> Stages:
    return Stages(tree, trees.cut_at(tree), len(trees.cuts))
