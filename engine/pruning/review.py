"""What pruning makes of a node that is still in the tree: the cut to come, or why it is kept.

The verdict is read from the plan, so it is the pruner's own. It is given as a Step:

- one with a `number` is a cut to come, at this node or at one above that takes this one with it;
- one without has the `figures` by which the method of its `reason` keeps the node, in the tree that all the cuts leave
  or, if the method goes level by level, in the tree as it is at the node's turn.

Rule pruning keeps every split. Its steps are at leaves, and a split stands for the rules that pass through it.
"""

from dataclasses import replace

import numpy as np

from engine.jobs import Job
from engine.pruning.cuts import Context, PruningMethod
from engine.pruning.methods import METHODS
from engine.pruning.plan import Pruner, after_growth, is_due
from engine.pruning.rule_list import RULES
from engine.steps import Step
from engine.tree.codes import Action, State
from engine.tree.log import Tree
from engine.tree_model import TreeModel


def review(model: TreeModel, pruner: Pruner, node: int, job: Job) -> Step | None:
    """None at a node that the method has no say about."""
    return _review(model, model.pruned((pruner,), job=job), pruner, node, job)


def is_pruned_by_settings(model: TreeModel) -> bool:
    """Whether growth is over, and no other edits have overtaken the pruning that follows it."""
    settings = model.task.settings
    return settings.pruning != "none" and is_due(model.tree, after_growth(settings))


def review_by_settings(model: TreeModel, node: int, job: Job) -> Step | None:
    if not is_pruned_by_settings(model):
        return None
    pruners = after_growth(model.task.settings)
    return _review(model, model if model.is_done(job) else model.pruned(pruners, job=job), pruners[-1], node, job)


def nearest_kept(model: TreeModel, pruner: Pruner, job: Job) -> int | None:
    """The node that the method came nearest to cutting. None while it has cuts to make."""
    context = Context(model.task, pruner, job)
    tree, method = model.tree, METHODS[pruner.method].variant(context)
    if model.nodes == 1 or model.plan((pruner,), job).step > model.step:
        return None
    nodes = tree.leaves() if method is RULES else tree.having(State.SPLIT)
    kept = method.keeps(_at_turn(tree, method, 0), context, nodes)
    return kept.node if kept else None


def _review(model: TreeModel, pruned: TreeModel, pruner: Pruner, node: int, job: Job) -> Step | None:
    context = Context(model.task, pruner, job)
    method, is_split = METHODS[pruner.method].variant(context), model.node(node).is_split
    if not (is_split or (method is RULES and node)):
        return None
    while method is RULES and pruned.live[node] and (split := pruned.node(node)).is_split:
        node = split.children[0]
    if (number := _cut_to_come(model.tree, pruned.tree, node)) is not None:
        return pruned.step_at(number)
    tree = _at_turn(pruned.tree, method, node)
    if not (kept := method.keeps(tree, context, np.array([node]))):
        return None
    action = Action.LEAF if method is RULES else Action.SPLIT
    last = TreeModel(model.task, tree).step_at(tree.step)  # which sees that tree
    return replace(last, number=None, node=node, action=action, reason=kept.method.reason, figures=kept.figures)


def _at_turn(pruned: Tree, method: PruningMethod, node: int) -> Tree:
    """Without the method's last cuts, if it made them after judging the node."""
    if not method.direction:
        return pruned
    steps, turns = pruned.steps, method.turns(pruned)
    is_later = (steps["reason"] == method.reason) & (turns[steps["node"]] > turns[node])
    step = int(np.flatnonzero(~is_later)[-1])
    return pruned if step == pruned.step else pruned.at(step)


def _cut_to_come(tree: Tree, pruned: Tree, node: int) -> int | None:
    """The first of the further steps that changes the node or removes it."""
    path, steps = tree.path(node), pruned.steps[tree.step + 1 :]
    moves_up = (steps["action"] == Action.RAISE) & np.isin(steps["other"], path[:-1])
    found = np.flatnonzero(np.isin(steps["node"], path) & ~moves_up & (steps["action"] != Action.SMOOTH))
    return tree.step + 1 + int(found[0]) if len(found) else None
