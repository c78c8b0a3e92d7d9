"""The cuts that are on offer: what each would do to the validation rows, and the trees of the cost-complexity path."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.arrays import Floats
from engine.data.task import Part
from engine.errors import NotFound
from engine.growth.edits import FROM_PATH
from engine.jobs import Job
from engine.model import Model
from engine.pruning import selection as complexity
from engine.pruning.complexity import cut_links
from engine.pruning.nested import ERRORS, LEAVES
from engine.pruning.reduced_error import tallies
from engine.pruning.validating import Estimates, Path, costs
from engine.settings import Strength
from engine.tree.codes import Action, Reason, State
from engine.tree.log import Tree, new_steps

Risk = Literal["errors", "impurity"]
TRAIN: Part = "train"


def validation_tallies(model: Model) -> Floats:
    """By node: see `engine.pruning.reduced_error.tallies`."""
    return model.remembered("tallies", lambda: tallies(model.tree, model.task.part("validation")))


@dataclass(frozen=True, eq=False)
class Candidates:
    """The trees on the path, the largest first. It starts from the tree as it was before any cuts along it."""

    model: Model
    risk: Risk
    start: int  # that tree's step
    path: Path
    leaves: list[int]
    errors: dict[Part, Floats]  # error rates or mean squared errors; never on the test rows

    @classmethod
    def of(cls, model: Model, risk: Risk | None = None) -> "Candidates":
        task, steps = model.task, model.tree.steps
        risk = risk or ("impurity" if complexity.by_impurity(task, task.settings) else "errors")
        picked = (steps["reason"] == Reason.BY_HAND) & (steps["other"] == FROM_PATH)
        start = int(np.flatnonzero(~picked & ~np.isin(steps["reason"], (Reason.COST_COMPLEXITY, Reason.RULES)))[-1])
        tree = model.tree.at(start)
        path = complexity.path_of(task, tree, risk == "impurity", Strength())
        cost, shown = costs(task.training), {task.judged_on, TRAIN}
        parts = {part: path.scores(tree, task.parts[part], cost) for part in shown}
        errors = {part: scores[:, ERRORS] / len(task.parts[part]) for part, scores in parts.items()}
        return cls(model, risk, start, path, parts["train"][:, LEAVES].astype(np.int64).tolist(), errors)

    @property
    def full_risk(self) -> float:
        """Of the tree that the path starts from."""
        links = self.path.links
        return max(links.root_risk - float((links.as_leaf - links.as_subtree).sum()), 0)

    @property
    def current(self) -> int | None:
        """Which of them the model's tree is, if any."""
        if self.model.leaves not in self.leaves:
            return None
        index = self.leaves.index(self.model.leaves)
        return index if np.array_equal(self._tree(index).live(), self.model.live) else None

    def cross_validated(self, job: Job) -> Estimates | None:
        tree = self.model.tree.at(self.start)
        return complexity.estimates(self.model.task, tree, self.path, self.risk == "impurity", job)

    def shown(self, index: int) -> Model:
        """One of them as the weakest-link cuts make it. It is for looking at: its log need not continue the model's.

        Past the end of the path, as in a link that has outlived its tree, it is the root.
        """
        return self.model.at(self.start).becoming(self._tree(min(index, len(self.leaves) - 1)), done=True)

    def kept(self, index: int) -> Model:
        """The model with its tree restored and pruned, by hand, to one of them."""
        goal, tree = self._tree(index), self.model.tree.copy()
        nodes = np.flatnonzero(goal.live() & (goal.nodes["state"] != tree.nodes["state"]))
        if not len(nodes):
            return self.model
        records = goal.nodes.take(nodes)
        steps = new_steps(
            nodes, np.where(records["state"] == State.SPLIT, Action.RESTORE, Action.PRUNE), Reason.BY_HAND
        )
        steps["other"], steps["records_end"] = FROM_PATH, 1
        tree.write(steps, records)
        return self.model.becoming(tree)

    def _tree(self, index: int) -> Tree:
        if not 0 <= index < len(self.leaves):
            raise NotFound(f"The path has trees 0 to {len(self.leaves) - 1}, not {index}.")
        tree = self.model.tree.at(self.start)
        cut_links(tree, self.path.links, self.path.cuts[index])
        return tree
