"""What is selected, which every view lights in its own way: a node, and perhaps one row.

`node=5` selects a node, as a step does. While a pruned rule list predicts, a leaf stands for its rule, unless
`node_leaf=1` says that the leaf itself is meant. `node_row=train.16` adds a row, until the node or the tree changes.
"""

from dataclasses import dataclass

import numpy as np

from app.runs.query import ViewQuery
from app.runs.rows import reaching, table_of
from app.runs.view import View
from engine import PARTS, Clause, Floats, Ints, Part, Paths, Task, cached_property, leaves_below

ROW = "node_row"


def shows_test(view: View) -> bool:
    """The test rows are shown on request, and put away again as soon as the tree or the selection changes."""
    return bool(view.query.get("node_test") and len(view.task.parts["test"]))


def row_name(view: View) -> str:
    """What the size of a node on view is counted in."""
    ensemble = view.ensemble
    is_sample = ensemble and (not ensemble.method.is_boosting or (view.task.settings.subsample or 1) < 1)
    return "drawn row" if is_sample else "training row"


@dataclass(frozen=True)
class PartRow:
    task: Task
    part: Part
    index: int  # in the part

    @classmethod
    def named(cls, view: View, parameter: str) -> "PartRow | None":
        name, _, digits = view.query.get(parameter).partition(".")
        part = next((part for part in PARTS if part == name and (part != "test" or shows_test(view))), None)
        index = ViewQuery({name: digits}).number(name)
        if part is None or index is None or index >= len(view.task.parts[part]):
            return None
        return cls(view.task, part, index)

    def __str__(self) -> str:
        return f"{self.part}.{self.index}"

    @property
    def number(self) -> int:
        """Where it is in its file, counting from 1."""
        return int(table_of(self.task, self.part).shown_numbers[self.task.rows[self.part][self.index]])

    @property
    def name(self) -> str:
        return f"{'Row' if self.part == 'train' else f'{self.part.capitalize()} row'} {self.number:,}"

    @property
    def values(self) -> Floats:
        """By attribute, as a table of one row."""
        return self.task.parts[self.part].attributes[:, self.index : self.index + 1].copy()


class Selection:
    def __init__(self, view: View) -> None:
        self.model, self.node, self.row = view.tree, view.node, PartRow.named(view, ROW)
        may_be_rule = self.model.kind == "rules" and not view.query.get("node_leaf")
        self.is_rule = may_be_rule and not self.model.node(self.node).is_split

    @cached_property
    def clauses(self) -> list[Clause]:
        """What a row must meet: one condition for each attribute."""
        dropped = self.model.rules.dropped(self.node) if self.is_rule else ()
        return Paths(self.model.task, self.model.tree).to(self.node, without=set(dropped))

    def rows(self, part: Part, among: Ints | None = None) -> tuple[Ints, Floats]:
        """Those that reach the node or meet the rule, and what share of each."""
        if not self.is_rule:
            return reaching(self.model.node(self.node), part, among)
        data = self.model.task.parts[part]
        covered = self.model.rules.covers(self.node, (data if among is None else data.take(among)).attributes)
        return np.flatnonzero(covered), np.ones(covered.sum())

    def leaves(self, of_rules: bool = False) -> set[int]:
        """To light: those that the row ends in, or else those under the node. The root lights none."""
        if self.row:
            passed = self.model.predictor.passed(self.row.values)
            leaves = [node.id for node in self.model.walk(passed) if not node.is_split]
        else:
            leaves = leaves_below(self.model, self.node).tolist() if self.node else []
        return set(map(self.model.rules.twin_of, leaves) if of_rules and self.model.kind == "rules" else leaves)
