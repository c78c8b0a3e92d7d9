"""The part of a Model that answers for rows: a tree, the rule list that was pruned from it, or an ensemble's members.

Scores, the confusion matrix, importance and scored files ask only this of a Model.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, Protocol

import numpy as np

from engine.arrays import Floats, Ints, Ints32, stretches
from engine.data.task import Task
from engine.evaluation.grid import Grid, grid
from engine.text import quoted
from engine.tree.codes import State
from engine.tree.detours import Detour, detours
from engine.tree.log import Tree
from engine.tree.routing import Predictions, arrivals, predict

Using = Literal["tree", "rules"]
ModelKind = Literal["tree", "rules", "ensemble"]


class Fallbacks(NamedTuple):
    """Where rows could not be answered in the plain way. In row order, and a row may be there more than once."""

    row: Ints
    note: Ints  # its place in `notes`
    notes: list[str]


class Predictor(Protocol):
    """`values` are encoded rows, by attribute and row."""

    kind: ClassVar[ModelKind]

    def attributes_read(self) -> Ints:
        """Those that a prediction may look at."""

    def predict(self, values: Floats, probabilities: bool = False) -> Predictions: ...

    def fallbacks(self, values: Floats, reached: Ints32) -> Fallbacks:
        """`reached` holds the nodes that `predict` gave."""


class NodePredictor(Predictor, Protocol):
    """One whose every answer is that of a node of one tree."""

    def remarks(self, node: int) -> list[str]:
        """On any row that this node answers for."""

    def dropped(self, node: int) -> list[int]:
        """The nodes on the way to this one whose conditions its rows need not meet."""

    def passed(self, values: Floats) -> list[int]:
        """The nodes that have a part in these rows' answers."""

    def grid(self, x: int, xs: Floats, y: int, ys: Floats) -> Grid:
        """See `engine.evaluation.grid`."""


@dataclass(frozen=True, eq=False)
class TreePredictor:
    kind: ClassVar[ModelKind] = "tree"
    task: Task
    tree: Tree

    def attributes_read(self) -> Ints:
        """For a split or a surrogate."""
        tree, count, splits = self.tree, len(self.task.attributes), self.tree.having(State.SPLIT)
        routes = stretches(tree.nodes["first_route"][splits], tree.nodes["n_routes"][splits])
        return np.flatnonzero(np.bincount(tree.routes["attribute"][routes], minlength=count)[:count])

    def predict(self, values: Floats, probabilities: bool = False) -> Predictions:
        return predict(self.tree, values, len(self.task.classes), probabilities, self.task.rule)

    def fallbacks(self, values: Floats, reached: Ints32) -> Fallbacks:
        row, node, detour, stand_in = detours(self.tree, values).T
        missing = np.isnan(values[self.tree.nodes["attribute"][node], row])
        causes = np.column_stack((node, detour, stand_in, missing))
        keys = np.ravel_multi_index(causes.T, causes.max(axis=0, initial=0) + 1)  # far quicker to sort than rows are
        _, distinct, note = np.unique(keys, return_index=True, return_inverse=True)
        return Fallbacks(row, note, [self._note(*cause) for cause in causes[distinct].tolist()])

    def remarks(self, node: int) -> list[str]:
        return []

    def dropped(self, node: int) -> list[int]:
        return []

    def passed(self, values: Floats) -> list[int]:
        return list(arrivals(self.tree, values, np.flatnonzero(self.tree.live())).node.tolist())

    def grid(self, x: int, xs: Floats, y: int, ys: Floats) -> Grid:
        return grid(self.tree, len(self.task.attributes), len(self.task.classes), x, xs, y, ys)

    def _note(self, node: int, detour: int, stand_in: int, missing: bool) -> str:
        attributes, record = self.task.attributes, self.tree.nodes[node]
        if int(record["state"]) != State.SPLIT:
            return f"No training row took the branch to node {node}, so its parent's answer is given."
        name = quoted(attributes[record["attribute"]].name)
        cause = f"{name} is missing at node {node}" if missing else f"No training row at node {node} had this {name}"
        common = str(self.task.settings.missing).startswith("most_common")
        effect = {
            Detour.SURROGATE: f"the surrogate split on {quoted(attributes[stand_in].name)} chose the branch",
            Detour.DEFAULT: f"the row took the {'branch of the most common value' if common else 'largest branch'}",
            Detour.SHARED: "the answers of all branches were blended, by their shares of the training rows",
            Detour.STAYED: "that node's own answer is given",
        }[Detour(detour)]
        return f"{cause}, so {effect}."
