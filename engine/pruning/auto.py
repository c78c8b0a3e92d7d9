"""Auto prunes, and may smooth, as the trial that cross-validation chooses: see trials.py and tuning.py."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Ints
from engine.growth.training import Training
from engine.pruning.collapse import COLLAPSE
from engine.pruning.cost_complexity import COST_COMPLEXITY, first_cuts, links_kept
from engine.pruning.cuts import Context, Cuts, Kept, PruningMethod
from engine.pruning.pessimistic import PESSIMISTIC, pessimistic_keeps
from engine.pruning.smoothing import smooth
from engine.pruning.trials import (
    MILD,
    Trial,
    alpha_for,
    as_in_c45,
    by_entropy,
    entropy_links,
    error_links,
    past_limit,
)
from engine.tree.codes import Action, Reason
from engine.tree.log import Tree
from engine.tree.subtrees import topmost


def _chosen(tree: Tree, context: Context) -> Trial | None:
    from engine.pruning.tuning import tuning  # the metrics import the settings, which import this

    found = tuning(context.task, tree, context.job)
    return found.trials[found.chosen] if found else None


def _best_trial(tree: Tree, context: Context) -> Iterator[Cuts]:
    if trial := _chosen(tree, context):
        context.job.report("Pruning")
        yield from trial_cuts(tree, context.task.training, trial)


def _keeps(tree: Tree, context: Context, nodes: Ints) -> Kept | None:
    """By the last of the chosen trial's tests."""
    if not (trial := _chosen(tree, context)):
        return None
    (task, strength, _), (setting, value, _) = context, trial
    if setting == "confidence":
        return pessimistic_keeps(tree, task.training, nodes, value)
    if setting == "cp":
        return links_kept(task, tree, strength.model_copy(update={"cp": value, "cross_validation": None}), nodes)
    if setting == "max_leaves":
        unsmoothed = tree.at(tree.step - 1) if tree.steps["action"][-1] == Action.SMOOTH else tree
        chosen = strength.model_copy(update={"cp": None, "ccp_alpha": 0.0, "cross_validation": "best"})
        return links_kept(task, unsmoothed, chosen, nodes, by_entropy(task.training))
    margins = -tree.nodes["depth"] if setting == "max_depth" else tree.nodes["n"]
    return Kept.nearest(AUTO, nodes, margins[nodes], **_limits(trial))


AUTO: PruningMethod = PruningMethod(
    Reason.AUTO,
    _best_trial,
    figures=("max_depth", "min_split", "smoothing"),  # of a cut for a limit, or of smoothing. Other limits are NaN.
    keeps=_keeps,
    uses=(COLLAPSE, PESSIMISTIC, COST_COMPLEXITY),
)


def trial_cuts(tree: Tree, training: Training, trial: Trial) -> Iterator[Cuts]:
    """Once they are made, it smooths what they leave."""
    setting, value, m = trial
    if setting == "max_leaves":
        links = entropy_links(tree, training)
        yield first_cuts(links, int(links.up_to(alpha_for(links, np.array(value)))))
        smooth(tree, m, training)
        return
    yield from as_in_c45(tree, training, value if setting == "confidence" else MILD)
    if setting == "cp":
        links = error_links(tree, training)
        yield first_cuts(links, int(links.up_to(value * links.root_risk)))
    elif setting != "confidence":
        yield Cuts(AUTO, topmost(tree.nodes, past_limit(tree, trial)), {**_limits(trial)})


def _limits(trial: Trial) -> dict[str, float]:
    return {"max_depth": np.nan, "min_split": np.nan, "smoothing": 0, trial.setting: trial.value}
