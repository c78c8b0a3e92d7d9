"""One step of a tree's log, with the search at its node, which is made again when it is asked for."""

from dataclasses import dataclass

from engine.arrays import Floats
from engine.growth.growing import grow
from engine.growth.splitter import Splitter
from engine.growth.training import Training
from engine.memo import cached_property
from engine.tree.codes import Action, Reason, State
from engine.tree.log import Tree


@dataclass(frozen=True, eq=False)
class Step:
    number: int | None  # None at an undecided node: this is then what growth would do there
    node: int
    action: Action
    reason: Reason
    figures: Floats  # the numbers behind a cut: see the pruner that `reason` names
    other: int
    _tree: Tree
    _training: Training
    _after: int  # the step after which `splitter` sees the tree

    @cached_property
    def splitter(self) -> Splitter:
        tree = self._tree if self._after == self._tree.step else self._tree.at(self._after)
        return Splitter(tree, self._training, self.node)


def step_at(tree: Tree, training: Training, number: int) -> Step:
    """On the tree as it then was."""
    return _step(tree, training, number, number, number)


def step_of(tree: Tree, training: Training, node: int) -> Step:
    """The latest at a node."""
    if tree.nodes[node]["state"] == State.OPEN:
        ahead = tree.copy()
        for _ in grow(ahead, training, limit=1, under=node):
            pass
        return _step(ahead, training, ahead.step, None, ahead.step)
    steps = tree.steps
    number = int(((steps["node"] == node) & (steps["action"] != Action.DROP)).nonzero()[0][-1])
    if tree.nodes[node]["step"] == number:
        return _step(tree, training, number, number, tree.step)
    renewed = tree.nodes[node]  # since then it was raised with a subtree, and has other rows
    action = Action.SPLIT if renewed["state"] == State.SPLIT else Action.LEAF
    figures = steps[0]["figures"]
    return Step(int(renewed["step"]), node, action, Reason.PESSIMISTIC, figures, 0, tree, training, tree.step)


def _step(tree: Tree, training: Training, at: int, number: int | None, after: int) -> Step:
    taken = tree.steps[at]
    what = int(taken["node"]), Action(taken["action"]), Reason(taken["reason"]), taken["figures"], int(taken["other"])
    return Step(number, *what, tree, training, after)
