"""One step of a tree's log, with the search at its node, which is made again if growth's own is no longer there."""

from dataclasses import dataclass, field

from engine.data.task import Task
from engine.growth.candidates import Branching, CandidateSplit
from engine.growth.growing import NodeSearch, Searches, grow
from engine.growth.moving import MOVED
from engine.growth.overrides import Override, trial
from engine.growth.splitter import Splitter
from engine.growth.validating import Validated
from engine.memo import cached_property
from engine.optimal.problem import Problem
from engine.optimal.solution import Optimum
from engine.optimal.writing import Solutions, optimum_at, reason_to_stop
from engine.pruning.methods import VARIANT_OF, named_figures
from engine.tree.codes import Action, Reason, State
from engine.tree.log import Tree
from engine.tree.node import Node, node_at

DECIDED = {State.SPLIT: Action.SPLIT, State.LEAF: Action.LEAF, State.PRUNED: Action.PRUNE}


@dataclass(frozen=True, eq=False)
class Step:
    number: int | None  # None at an undecided node: this is then what growth would do there
    node: int
    action: Action
    reason: Reason
    figures: dict[str, float]  # the numbers behind a cut, as its method names them
    other: int
    _task: Task
    _tree: Tree
    _after: int  # the step after which `result` and `splitter` see the tree
    _search: NodeSearch | None = None
    _solutions: Solutions = field(default_factory=dict)
    is_kept: bool = False  # decided on other rows, before this step moved a threshold above it

    @property
    def is_move(self) -> bool:
        """Whether it moved its node's thresholds, and kept the subtree."""
        return self.action == Action.SPLIT and self.other == MOVED

    @cached_property
    def result(self) -> Node:
        """Its node as the step left it."""
        tree = self._tree if self._after == self._tree.step else self._tree.at(self._after)
        return node_at(self._task, tree, self.node)

    @cached_property
    def splitter(self) -> Splitter:
        return Splitter(self.result.tree, self._task.training, self.node, self._search)

    @cached_property
    def tree(self) -> Tree:
        """As it was just after the step."""
        return self._tree.at(self._after if self.number is None else self.number)

    @property
    def leaves(self) -> int:
        """How many that has, undecided ones included."""
        return len(self.tree.leaves())

    @property
    def branching(self) -> Branching:
        """Its node's split, with all the rows that went down each branch."""
        tree, training = self.result.tree, self._task.training
        split, children = tree.nodes[self.node], tree.nodes[self.result.children]
        table, is_numeric = tree.stats[children["stats"]], self._task.attributes[split["attribute"]].kind == "numeric"
        counts = children["n"], table, table.sum(axis=0), 0.0, training.weight_per_row
        return Branching(training.params.criterion, is_numeric, split, tree.routes, *counts, training.params.l2)

    @cached_property
    def validated(self) -> Validated | None:
        """If the validation rows decided this step of growth, what the best split does on them."""
        is_judged = self.reason in (Reason.BEST, Reason.NO_VALIDATION_GAIN) and self._task.training.held
        return self.splitter.validated if is_judged else None

    @cached_property
    def optimum(self) -> Optimum | None:
        """In an optimal tree, the best subtree at its node, if that has been searched for."""
        return optimum_at(self.result.tree, self._solutions, self.node)

    @cached_property
    def greedy_errors(self) -> float | None:
        """In an optimal tree, those of greedy growth from its node on. None where nothing is left to search."""
        tree, training = self.result.tree, self._task.training
        if not self._task.settings.is_optimal or reason_to_stop(tree, training, self.node):
            return None
        return Problem(tree, training, self.node).greedy().errors

    def trial(self, override: Override) -> CandidateSplit:
        """What another split would do in its place."""
        return trial(self._task, self.splitter, override)


def step_at(task: Task, tree: Tree, number: int, searches: Searches) -> Step:
    """On the tree as it then was. `searches` are those of the tree's last step."""
    return _step(task, tree, number, number, number, searches if number == tree.step else {})


def step_of(task: Task, tree: Tree, node: int, searches: Searches) -> Step:
    """The latest at a node."""
    if int(tree.nodes["state"][node]) == State.OPEN:
        ahead, searches = tree.copy(), {}
        for _ in grow(ahead, task.training, limit=1, under=node, searches=searches):
            pass
        return _step(task, ahead, ahead.step, None, ahead.step, searches)
    steps, number = tree.steps, int(tree.nodes["step"][node])
    if steps["action"][number] >= int(Action.JOIN):  # joining an ensemble, or smoothing, decides nothing
        written = tree.records["step"][tree.records["id"] == node]
        number = int(written[steps["action"][written] < int(Action.JOIN)][-1])
    if steps["node"][number] == node:
        return _step(task, tree, number, number, tree.step, searches)
    # Since then it has other rows: it was raised with a subtree, or kept under a threshold that was moved.
    action, cause = DECIDED[State(tree.nodes["state"][node])], Reason(steps["reason"][number])
    cause = VARIANT_OF.get(cause, cause)
    return Step(number, node, action, cause, {}, 0, task, tree, tree.step, is_kept=cause == Reason.BY_HAND)


def _step(task: Task, tree: Tree, at: int, number: int | None, after: int, searches: Searches) -> Step:
    taken = tree.steps[at]
    node, action, reason = int(taken["node"]), Action(int(taken["action"])), Reason(int(taken["reason"]))
    figures = named_figures(reason, taken["figures"])
    if action == Action.SPLIT and taken["other"] == MOVED:
        figures = {"dropped_splits": float(taken["figures"][0])}
    return Step(number, node, action, reason, figures, int(taken["other"]), task, tree, after, searches.get(node))
