"""A model's rules: one for each leaf or, once they have been pruned, a sorted list with a default."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Floats
from engine.data.task import Part, Task
from engine.evaluation.losses import row_losses
from engine.evaluation.predicting import Prediction
from engine.evaluation.scores import Metric, baseline_loss, metric_of
from engine.model import Model
from engine.pruning.plan import judge_of_rules
from engine.pruning.rule_list import DEFAULT, RuleList
from engine.tree.conditions import Condition, interval, split_conditions
from engine.tree.log import Tree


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
            node = int(self._parents[node])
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
            tree, parent = self._tree, int(self._parents[node])
            split = tree.nodes[parent]
            branches = zip(tree.children(parent), split_conditions(self._task, split, tree.routes), strict=True)
            self._branches |= {child: Clause(int(split["attribute"]), test, child) for child, test in branches}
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


class RuleModel:
    """The first rule whose clauses a row meets answers for it, and `default` if none does."""

    def __init__(self, model: Model) -> None:
        self._task, self._tree = model.task, model.tree
        self._list = RuleList(model.tree, judge_of_rules(model.task))
        self.nbytes = model.tree.nodes.nbytes  # about what the list's arrays come to
        self.is_pruned = self._list.is_pruned
        self.judged_on = model.task.judged_on
        self.default = model.task.target.label(model.tree.nodes[0]["prediction"])

    def __len__(self) -> int:
        return len(self._list.order)

    def __iter__(self) -> Iterator[Rule]:
        return self._rules(range(len(self)))

    def page(self, offset: int, limit: int) -> list[Rule]:
        return list(self._rules(range(len(self))[offset : offset + limit]))

    def place_of(self, leaf: int) -> int | None:
        """From 0. None for an inner node, and for a rule that repeats an earlier one."""
        places = np.flatnonzero(self._list.order == leaf)
        return int(places[0]) if len(places) else None

    def metric(self, part: Part) -> Metric | None:
        data = self._task.parts[part]
        if not len(data):
            return None
        return metric_of(self._task, data.target, self.losses(part), baseline_loss(self._task, part))

    def losses(self, part: Part) -> Floats:
        """Of each row."""
        data = self._task.parts[part]
        return row_losses(self._list.answers(self._list.first_match(data.attributes)), data.target, data.n_classes)

    def predictions_of(self, values: Floats) -> list[Prediction]:
        """A path leads to the leaf that the rule came from, whose training rows give the probabilities."""
        leaves = self._list.first_match(values).tolist()
        made = {leaf: self._prediction(leaf) for leaf in set(leaves)}
        return [made[leaf] for leaf in leaves]

    def _prediction(self, leaf: int) -> Prediction:
        task, node = self._task, self._tree.nodes[max(leaf, 0)]
        stats = self._tree.stats[node["answer"]]
        return Prediction(
            task.target.label(node["prediction"]),
            None if task.regression else dict(zip(task.classes, (stats / stats.sum()).tolist(), strict=True)),
            self._tree.path(int(node["id"])),
            [
                "No rule covers this row, so the default answers."
                if leaf == DEFAULT
                else f"Rule {(self.place_of(leaf) or 0) + 1:,} is the first that covers this row."
            ],
        )

    def _rules(self, places: Iterable[int]) -> Iterator[Rule]:
        paths = Paths(self._task, self._tree)
        return (self._rule(place, paths) for place in places)

    def _rule(self, place: int, paths: Paths) -> Rule:
        found, leaf = self._list, int(self._list.order[place])
        dropped = found.dropped(leaf)
        rows, errors = found.coverage[leaf].tolist()
        return Rule(
            number=place + 1,
            leaf=leaf,
            clauses=paths.to(leaf, without=set(dropped)),
            dropped=[paths.branch(node) for node in dropped],
            prediction=self._task.target.label(self._tree.nodes[leaf]["prediction"]),
            rows=rows,
            errors=errors,
            estimate=float(found.judge.score(found.error[leaf])),
        )


def rules_of(model: Model) -> RuleModel:
    return model.remembered("rules", lambda: RuleModel(model))


def both(one: Condition, other: Condition) -> Condition:
    """The condition on one attribute that holds where these two do."""
    if one["op"] == other["op"] == "in":
        allowed = set(other["values"])
        return {"op": "in", "values": [value for value in one["values"] if value in allowed]}
    lows, highs, missings = zip(_extent(one), _extent(other), strict=True)
    if max(lows) >= min(highs):
        return {"op": "in", "values": [None] if all(missings) else []}
    merged = interval(max(lows), min(highs))
    if all(missings):
        merged["missing"] = True
    return merged


def _extent(condition: Condition) -> tuple[float, float, bool]:
    """Of a condition on numbers: above what and up to what, and whether a missing value meets it."""
    missing, value = condition.get("missing", False), condition.get("value", math.inf)
    if condition["op"] == "in":
        return math.inf, -math.inf, None in condition["values"]
    return (value, math.inf, missing) if condition["op"] == ">" else (condition.get("low", -math.inf), value, missing)
