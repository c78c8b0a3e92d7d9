"""The cost-complexity path of a model: the trees within it, to compare, look at and keep."""

from typing import TYPE_CHECKING, Literal

import numpy as np

from engine.arrays import Floats
from engine.commands import Command
from engine.data.task import Part
from engine.errors import NotFound
from engine.growth.edits import FROM_PATH
from engine.jobs import Job
from engine.memo import cached_property
from engine.pruning.cost_complexity import by_impurity, cross_validated, first_cuts, nested_trees
from engine.pruning.folds import Estimates, costs
from engine.pruning.nested import ERRORS
from engine.pruning.plan import Pruner
from engine.settings import Strength
from engine.tree.codes import Action, Reason, State
from engine.tree.log import Tree, new_steps

if TYPE_CHECKING:
    from engine.tree_model import TreeModel

Risk = Literal["errors", "impurity"]


class ComplexityPath:
    """Its trees are numbered from the largest. It starts from the model's tree as it was before any cuts along it."""

    def __init__(self, model: "TreeModel", risk: Risk | None = None) -> None:
        task, steps = model.task, model.tree.steps
        self.risk: Risk = risk or ("impurity" if by_impurity(task, task.settings) else "errors")
        kept = (steps["reason"] == Reason.BY_HAND) & (steps["other"] == FROM_PATH)
        along = kept | np.isin(steps["reason"], (Reason.COST_COMPLEXITY, Reason.RULES))
        self._model, self._start = model, model.at(int(np.flatnonzero(~along)[-1]))
        self._trees = nested_trees(task, self._start.tree, Strength(), self.risk == "impurity")
        self.links, self.alpha = self._trees.links, self._trees.alpha

    @cached_property
    def leaves(self) -> list[int]:
        """Of each tree."""
        gone = np.append(0, np.cumsum(self.links.leaves - 1))[self._trees.cuts]
        return list((self._start.leaves - gone).astype(np.int64).tolist())

    @cached_property
    def errors(self) -> dict[Part, Floats]:
        """Each tree's error rate or mean squared error: on the training rows, then on any validation rows."""
        task, cost = self._model.task, costs(self._model.task.training)
        return {
            part: self._trees.scores(self._start.tree, data, cost, task.training.rule.without_cutoff)[:, ERRORS]
            / data.n
            for part, data in task.parts.items()
            if part != "test" and len(data)
        }

    @property
    def risks(self) -> Floats:
        """Of the tree that the path starts from, and then after each of the links' cuts."""
        added = self.links.leaf_risk - self.links.subtree_risk
        risks: Floats = max(self.links.root_risk - float(added.sum()), 0) + np.append(0, np.cumsum(added))
        return risks

    @property
    def current(self) -> int | None:
        """Which of the trees the model has, if any."""
        if self._model.leaves not in self.leaves:
            return None
        index = self.leaves.index(self._model.leaves)
        return index if np.array_equal(self._tree(index).live(), self._model.live) else None

    def cross_validated(self, job: Job) -> Estimates | None:
        return cross_validated(self._model.task, self._start.tree, self._trees, job)

    def shown(self, index: int) -> "TreeModel":
        """A tree as the weakest-link cuts make it. It is for looking at: its log need not continue the model's.

        Past the end of the path, as in a link that has outlived its tree, it is the root.
        """
        index = min(index, len(self.alpha) - 1)
        return self._start.after(Command("keep", pruners=(self.pruner(index),)), self._tree(index), done=True)

    def kept(self, index: int) -> "TreeModel":
        """The model, restored and pruned by hand to one of the trees."""
        goal, tree = self._tree(index), self._model.tree.copy()
        nodes = np.flatnonzero(goal.live() & (goal.nodes["state"] != tree.nodes["state"]))
        if not len(nodes):
            return self._model
        records = goal.nodes.take(nodes)
        actions = np.where(records["state"] == State.SPLIT, Action.RESTORE, Action.PRUNE)
        steps = new_steps(nodes, actions, Reason.BY_HAND)
        steps["other"], steps["records_end"] = FROM_PATH, 1
        tree.write(steps, records)
        return self._model.after(Command("keep", pruners=(self.pruner(index),)), tree)

    def pruner(self, index: int) -> Pruner:
        """A strength that gives a tree. Unlike the tree's number, it means the same on other rows."""
        alpha = float(self._trees.typical_alpha(rpart=True)[index])  # rpart's is finite at the root too
        if self.risk == "impurity":
            return Pruner(method="cost_complexity", ccp_alpha=alpha)
        return Pruner(method="cost_complexity", cp=min(alpha / (self.links.root_risk or 1), 1))

    def _tree(self, index: int) -> Tree:
        if not 0 <= index < len(self.alpha):
            raise NotFound(f"The path has trees 0 to {len(self.alpha) - 1}, not {index}.")
        tree = self._start.tree.copy()
        first_cuts(self.links, self._trees.cuts[index]).write(tree)
        return tree


def kept_again(model: "TreeModel", pruner: Pruner) -> "TreeModel":
    """Repeat a command `keep`, from any rows: keep the tree of this model's path that its strength gives."""
    path = ComplexityPath(model, "errors" if pruner.ccp_alpha is None else "impurity")
    alpha = (pruner.cp or 0) * path.links.root_risk if pruner.ccp_alpha is None else pruner.ccp_alpha
    return path.kept(int(np.searchsorted(path.alpha[1:], alpha + path.links.rounding, "right")))
