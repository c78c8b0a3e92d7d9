"""A decision, losers included: a view on the tree, made when it is asked for."""

from dataclasses import dataclass

from engine.arrays import Floats
from engine.codes import Action, Reason, State
from engine.growing import grow
from engine.training import Training
from engine.tree import Tree
from engine.working import Working


@dataclass(frozen=True, eq=False)
class Decision:
    step: int | None  # None at an undecided node: this is then what growth would do there
    action: Action
    reason: Reason
    figures: Floats  # the numbers behind a cut: see the pruner that `reason` names
    other: int
    working: Working

    @property
    def node(self) -> int:
        return self.working.node


def explain(tree: Tree, training: Training, step: int) -> Decision:
    """The decision of one step, on the tree as it then was."""
    return _decision(tree if step == tree.step else tree.at(step), training, step, step)


def explain_node(tree: Tree, training: Training, node: int) -> Decision:
    """The latest decision at a node."""
    if tree.nodes[node]["state"] == State.OPEN:
        ahead = tree.copy()
        for _ in grow(ahead, training, limit=1, under=node):
            pass
        return _decision(ahead, training, ahead.step, None)
    steps = tree.steps
    step = int(((steps["node"] == node) & (steps["action"] != Action.DROP)).nonzero()[0][-1])
    if tree.nodes[node]["step"] == step:
        return _decision(tree, training, step, step)
    renewed = tree.nodes[node]  # since then it was raised with a subtree, and has other rows
    action = Action.SPLIT if renewed["state"] == State.SPLIT else Action.LEAF
    return Decision(
        int(renewed["step"]), action, Reason.PESSIMISTIC, steps[0]["figures"], 0, Working(tree, training, node)
    )


def _decision(tree: Tree, training: Training, step: int, number: int | None) -> Decision:
    taken = tree.steps[step]
    working = Working(tree, training, int(taken["node"]))
    return Decision(
        number, Action(taken["action"]), Reason(taken["reason"]), taken["figures"], int(taken["other"]), working
    )
