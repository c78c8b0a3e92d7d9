"""One node, as everything outside the engine reads it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from engine.arrays import Floats, Ints
from engine.data.task import Part, Task
from engine.tree.codes import State
from engine.tree.conditions import Condition, condition_of, conditions, split_conditions
from engine.tree.log import NODE, Tree, tests_of
from engine.tree.routing import arrivals

STATES = list(State)
FIELDS = ["id", "parent", "depth", "state", "n", "prediction", "attribute", "step", "first_child", "n_children"]
_fields = itemgetter(*map(list(NODE.fields or ()).index, FIELDS))  # of a record read whole, which is far quicker


@dataclass(frozen=True)
class Surrogate:
    attribute: str
    tests: Annotated[list[Condition], Field(description="One for each branch of the split.")]
    agreement: float


class Node(NamedTuple):
    task: Task
    tree: Tree
    id: int
    parent: int | None
    depth: int
    state: State
    n: float  # training rows, parts of rows included
    value: float  # its prediction as a number: a class's is its place in `task.classes`
    column: int | None  # its split's attribute, by place in `task.attributes`. A pruned node keeps its split.
    step: int  # that last changed it
    children: range  # their ids; a pruned node's too

    @property
    def is_split(self) -> bool:
        return self.state == State.SPLIT

    @property
    def is_open(self) -> bool:
        return self.state == State.OPEN

    @property
    def above(self) -> "Node | None":
        """Its parent."""
        return None if self.parent is None else node_at(self.task, self.tree, self.parent)

    @property
    def commonest(self) -> list[str]:
        return self.task.target.commonest(self.stats)

    @property
    def prediction(self) -> str | float:
        return self.task.target.label(self.value)

    @property
    def attribute(self) -> str | None:
        return None if self.column is None else self.task.attributes[self.column].name

    @property
    def stats(self) -> Floats:
        """What its training rows add up to: see `engine.growth.impurity`."""
        return self.tree.stats_of(self.id)

    @property
    def counts(self) -> dict[str, float] | None:
        return self.task.target.counts(self.stats)

    @property
    def mean(self) -> float | None:
        return self.task.target.mean(self.stats)

    @property
    def probabilities(self) -> dict[str, float] | None:
        """An empty node answers as its parent does."""
        return self.task.target.probabilities(
            self.task.rule.counts(self.tree.stats[self.tree.nodes[self.id]["answer"]])
        )

    @property
    def test(self) -> Condition | None:
        """The parent's condition that leads here."""
        return condition_of(self.task, self.tree, self.id) if self.id else None

    @property
    def tests(self) -> list[Condition]:
        """The condition on each of its branches."""
        return split_conditions(self.task, self.tree.nodes[self.id], self.tree.routes) if self.children else []

    @property
    def surrogates(self) -> list[Surrogate]:
        return [
            Surrogate(column.name, conditions(column, test, 2), float(test[0]["agreement"]))
            for test in tests_of(self.tree.nodes[self.id], self.tree.routes)[1:]
            for column in self.task.attributes[test[0]["attribute"] :][:1]  # not those on the target
        ]

    @property
    def path(self) -> list[int]:
        """The ids from the root to here."""
        return self.tree.path(self.id)

    @property
    def conditions(self) -> list[tuple[str, Condition]]:
        """Each attribute and test on the way from the root."""
        names = [self.task.attributes[column].name for column in self.tree.nodes["attribute"][self.path[:-1]]]
        return list(zip(names, (condition_of(self.task, self.tree, node) for node in self.path[1:]), strict=True))

    def rows(self, part: Part = "train", among: Ints | None = None) -> tuple[Ints, Floats]:
        """Which of a part's rows reach it, and what share of each. A training row's target may help to place it."""
        data = self.task.parts[part] if among is None else self.task.parts[part].take(among)
        if self.id == 0:
            return np.arange(len(data)), np.ones(len(data))
        target = data.target if part == "train" else data.target[:0]
        row, _, share = arrivals(self.tree, data.attributes, np.array([self.id]), target)
        return row, share

    def __repr__(self) -> str:
        what = f"split on {self.attribute!r}" if self.is_split else f"predicts {self.prediction!r}"
        return f"<Node {self.id}: {self.n:g} rows, {what}>"


def node_at(task: Task, tree: Tree, node: int) -> Node:
    return _node(task, tree, tree.nodes.item(node))


def nodes_at(task: Task, tree: Tree, ids: Sequence[int] | Ints) -> Iterator[Node]:
    nodes = tree.nodes
    for node in ids:
        yield _node(task, tree, nodes.item(node))


def _node(task: Task, tree: Tree, record: tuple[Any, ...]) -> Node:
    node, parent, depth, state, n, value, column, step, first, children = _fields(record)
    above, split = parent if node else None, column if children else None
    return Node(task, tree, node, above, depth, STATES[state], n, value, split, step, range(first, first + children))
