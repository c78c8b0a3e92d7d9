"""One step of a tree's log, with the search at its node, which is made again when it is asked for."""

from dataclasses import dataclass

from engine.arrays import Floats
from engine.data.task import Task
from engine.growth.growing import grow
from engine.growth.splitter import Splitter
from engine.memo import cached_property
from engine.tree.codes import Action, Reason, State
from engine.tree.log import Tree
from engine.tree.node import Node, node_at


@dataclass(frozen=True, eq=False)
class Step:
    number: int | None  # None at an undecided node: this is then what growth would do there
    node: int
    action: Action
    reason: Reason
    figures: Floats  # the numbers behind a cut: see the pruner that `reason` names
    other: int
    _task: Task
    _tree: Tree
    _after: int  # the step after which `result` and `splitter` see the tree

    @cached_property
    def result(self) -> Node:
        """Its node as the step left it."""
        tree = self._tree if self._after == self._tree.step else self._tree.at(self._after)
        return node_at(self._task, tree, self.node)

    @cached_property
    def splitter(self) -> Splitter:
        return Splitter(self.result.tree, self._task.training, self.node)


def step_at(task: Task, tree: Tree, number: int) -> Step:
    """On the tree as it then was."""
    return _step(task, tree, number, number, number)


def step_of(task: Task, tree: Tree, node: int) -> Step:
    """The latest at a node."""
    if tree.nodes[node]["state"] == State.OPEN:
        ahead = tree.copy()
        for _ in grow(ahead, task.training, limit=1, under=node):
            pass
        return _step(task, ahead, ahead.step, None, ahead.step)
    steps = tree.steps
    number = int(((steps["node"] == node) & (steps["action"] != Action.DROP)).nonzero()[0][-1])
    if tree.nodes[node]["step"] == number:
        return _step(task, tree, number, number, tree.step)
    renewed = tree.nodes[node]  # since then it was raised with a subtree, and has other rows
    action = Action.SPLIT if renewed["state"] == State.SPLIT else Action.LEAF
    figures = steps[0]["figures"]
    return Step(int(renewed["step"]), node, action, Reason.PESSIMISTIC, figures, 0, task, tree, tree.step)


def _step(task: Task, tree: Tree, at: int, number: int | None, after: int) -> Step:
    taken = tree.steps[at]
    what = int(taken["node"]), Action(taken["action"]), Reason(taken["reason"]), taken["figures"], int(taken["other"])
    return Step(number, *what, task, tree, after)
