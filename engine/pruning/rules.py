"""A model's rules: one for each leaf or, once they have been pruned, a sorted list with a default."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from engine.arrays import Floats, Ints, Ints32
from engine.data.task import Part, Task
from engine.evaluation.grid import Grid, rule_grid
from engine.evaluation.losses import losses
from engine.memo import cached_property
from engine.predictors import Fallbacks, ModelKind
from engine.pruning.rule_list import RuleList, judge_of_rules
from engine.tree.codes import Action
from engine.tree.conditions import Condition, interval, split_conditions
from engine.tree.log import Tree
from engine.tree.routing import Predictions


def losses_by_step(task: Task, tree: Tree, part: Part, known: Floats | None) -> Floats:
    """The tree's after each step, but the rule list's after a drop. `known` holds those of the first steps."""
    data, done = task.parts[part], 0 if known is None else len(known)
    drops = tree.steps["action"] == Action.DROP
    if done > tree.step or not drops[max(done - 1, 0) :].any():
        return losses(tree, data, known, task.training.rule)
    if known is not None and done == tree.step and drops[-2:].all():  # only the rows of the widened rule matter
        rules = RuleList(tree, judge_of_rules(task))
        covered = rules.covers(int(tree.steps["node"][-1]), data.attributes)
        before, after = rules.losses(data.take(np.flatnonzero(covered)))[-2:]
        return np.append(known, max(known[-1] + after - before, 0))
    found = losses(tree, data, rule=task.training.rule)
    for end in np.flatnonzero(drops & ~np.append(drops[1:], False)).tolist():
        if end >= done:
            rules = RuleList(tree.at(end), judge_of_rules(task))
            found[rules.start + 1 : end + 1] = rules.losses(data)
    return found if known is None else np.append(known, found[done:])


@dataclass(frozen=True, eq=False, slots=True)
class Clause:
    attribute: int
    condition: Condition
    node: int  # the deepest of those whose incoming conditions it stands for
    earlier: "Clause | None" = field(default=None, repr=False)  # the clause on this attribute that it narrows

    @property
    def nodes(self) -> list[int]:
        """All that it stands for, from the root down."""
        nodes, clause = [self.node], self
        while clause.earlier:
            clause = clause.earlier
            nodes.append(clause.node)
        return nodes[::-1]


class Paths:
    """The clauses that lead to nodes. A path extends its parent's, so a deep tree costs no more than a wide one."""

    def __init__(self, task: Task, tree: Tree) -> None:
        self._task, self._tree, self._parents = task, tree, tree.nodes["parent"]
        self._branches: dict[int, Clause] = {}
        self._paths: dict[int, tuple[Clause, ...]] = {0: ()}

    def to(self, node: int, without: Collection[int] = ()) -> list[Clause]:
        """One clause for each attribute, leaving out the incoming conditions of the nodes `without`.

        Paths share their Clause objects, so what is worked out from one, such as its text, can be cached.
        """
        below, first_left_out = [], min(without, default=math.inf)  # ids rise along a path
        while node not in self._paths or node >= first_left_out:
            below.append(node)
            node = self._parents.item(node)
        clauses = self._paths[node]
        for node in reversed(below):
            if node not in without:
                clauses = _narrowed(clauses, self.branch(node))
            if node < first_left_out:
                self._paths[node] = clauses
        return list(clauses)

    def branch(self, node: int) -> Clause:
        """A node's incoming condition alone."""
        if node not in self._branches:
            split = self._tree.nodes[self._parents[node]]
            attribute, tests = int(split["attribute"]), split_conditions(self._task, split, self._tree.routes)
            for child, test in enumerate(tests, int(split["first_child"])):
                self._branches[child] = Clause(attribute, test, child)
        return self._branches[node]


def _narrowed(clauses: tuple[Clause, ...], by: Clause) -> tuple[Clause, ...]:
    for at, earlier in enumerate(clauses):
        if earlier.attribute == by.attribute:
            merged = Clause(by.attribute, both(earlier.condition, by.condition), by.node, earlier)
            return *clauses[:at], merged, *clauses[at + 1 :]
    return *clauses, by


@dataclass(frozen=True)
class Rule:
    number: int  # its place in the list, from 1
    leaf: int
    clauses: list[Clause]  # one for each attribute; none if the rule always applies
    dropped: list[Clause]
    prediction: str | float
    rows: float  # that it covers, of those that it is judged on
    errors: float  # wrong rows among them, or the sum of squared errors
    estimate: float  # its accuracy, or its RMSE


class RulePredictor:
    """The first rule whose clauses a row meets answers for it, and `default` if none does.

    A row ends at the leaf that its rule came from, or else at the root.
    """

    kind: ClassVar[ModelKind] = "rules"

    def __init__(self, task: Task, tree: Tree) -> None:
        self._task, self._tree = task, tree
        self._list = found = RuleList(tree, judge_of_rules(task))
        self.start, self.is_pruned, self.kept, self.dropped = found.start, found.is_pruned, found.kept, found.dropped
        self.covers = found.covers
        self.default = task.target.label(tree.nodes[0]["prediction"])
        self.nbytes = tree.nodes.nbytes + tree.stats.nbytes * found.is_pruned  # about what the list's arrays come to
        self.nbytes += task.training.data.target.nbytes  # and `_trained`

    @property
    def leaves(self) -> list[int]:
        """Of the rules, as they are tried."""
        leaves: list[int] = self._list.order.tolist()
        return leaves

    def __len__(self) -> int:
        return len(self._list.order)

    def __iter__(self) -> Iterator[Rule]:
        return self.page(0, len(self))

    def page(self, offset: int, limit: int) -> Iterator[Rule]:
        found, paths = self._list, Paths(self._task, self._tree)
        for number, leaf in enumerate(found.order[offset : offset + limit].tolist(), offset + 1):
            dropped = found.dropped(leaf)
            rows, errors = found.coverage[leaf].tolist()
            yield Rule(
                number=number,
                leaf=leaf,
                clauses=paths.to(leaf, without=set(dropped)),
                dropped=[paths.branch(node) for node in dropped],
                prediction=self._task.target.label(self._tree.nodes[leaf]["prediction"]),
                rows=rows,
                errors=errors,
                estimate=float(found.judge.score(found.error[leaf])),
            )

    def place_of(self, leaf: int) -> int | None:
        """From 0. None for an inner node, and for a rule that repeats an earlier one."""
        places = np.flatnonzero(self._list.order == leaf)
        return int(places[0]) if len(places) else None

    def twin_of(self, leaf: int) -> int:
        """The leaf of the rule in the list that says the same as this leaf's."""
        if leaf in self._kept:
            return leaf
        kept, answers = self.kept(leaf), self._tree.nodes["prediction"]
        return next(other for other, its in self._kept.items() if its == kept and answers[other] == answers[leaf])

    @cached_property
    def _kept(self) -> dict[int, list[int]]:
        return {leaf: self.kept(leaf) for leaf in self.leaves}

    @cached_property
    def conditions(self) -> Ints:
        """The nodes whose conditions some rule has kept."""
        return np.array(sorted({node for kept in self._kept.values() for node in kept}), np.int64)

    def attributes_read(self) -> Ints:
        nodes = self._tree.nodes
        return np.unique(nodes["attribute"][nodes["parent"][self.conditions]]).astype(np.int64)

    @cached_property
    def stats(self) -> Floats:
        """By node id: what probabilities come from. A pruned rule's are the training rows that it answers for.

        It keeps its leaf's if there are none, or if they would give another answer: a prediction always follows from
        its probabilities.
        """
        nodes, training = self._tree.nodes, self._task.training
        stats: Floats = self._tree.stats[nodes["answer"]]
        data, rule = training.data, training.rule
        if not self.is_pruned or not data.n_classes:
            return stats
        own, reached = np.zeros_like(stats), self._reached(data.attributes)
        np.add.at(own, (reached, data.target.astype(np.int64)), data.sizes)
        own *= training.class_weight
        fits = own.any(axis=1) & (rule.predictions(own) == nodes["prediction"])
        stats[fits] = own[fits]
        return stats

    def predict(self, values: Floats, probabilities: bool = False) -> Predictions:
        reached, nodes = self._reached(values), self._tree.nodes
        is_wanted = probabilities and self._task.classes
        shares = self._task.rule.probabilities(self.stats[reached]) if is_wanted else np.zeros((len(reached), 0))
        return Predictions(nodes["prediction"][reached], reached.astype(np.int32), shares)

    def _reached(self, values: Floats) -> Ints:
        """The training rows are matched once, for their own score and for `stats`."""
        is_training = values is self._task.training.data.attributes
        return self._trained if is_training else self._list.first_match(values).clip(min=0)

    @cached_property
    def _trained(self) -> Ints:
        return self._list.first_match(self._task.training.data.attributes).clip(min=0)

    def fallbacks(self, values: Floats, reached: Ints32) -> Fallbacks:
        rows = np.flatnonzero((reached == 0) & (self.place_of(0) is None))
        return Fallbacks(rows, np.zeros_like(rows), ["No rule covers this row, so the default answers."])

    def remarks(self, node: int) -> list[str]:
        place = self.place_of(node)
        return [] if place is None else [f"Rule {place + 1:,} is the first that covers this row."]

    def passed(self, values: Floats) -> list[int]:
        return [node for leaf in self.predict(values).node.tolist() for node in (*self.kept(leaf), leaf)]

    def grid(self, x: int, xs: Floats, y: int, ys: Floats) -> Grid:
        return rule_grid(self._tree, self._kept, len(self._task.classes), x, xs, y, ys)


def both(one: Condition, other: Condition) -> Condition:
    """The condition on one attribute that holds where these two do."""
    if one["op"] == other["op"] == "in":
        allowed = set(other["values"])
        return {"op": "in", "values": [value for value in one["values"] if value in allowed]}
    lows, highs, missings = zip(bounds(one), bounds(other), strict=True)
    if max(lows) >= min(highs):
        return {"op": "in", "values": [None] if all(missings) else []}
    merged = interval(max(lows), min(highs))
    if all(missings):
        merged["missing"] = True
    return merged


def bounds(condition: Condition) -> tuple[float, float, bool]:
    """Of a condition on numbers: above what and up to what, and whether a missing value meets it."""
    missing, value = condition.get("missing", False), condition.get("value", math.inf)
    if condition["op"] == "in":
        return math.inf, -math.inf, None in condition["values"]
    return (value, math.inf, missing) if condition["op"] == ">" else (condition.get("low", -math.inf), value, missing)
