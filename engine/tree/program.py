"""What a model does to a new row, as flat tables. The exports of code are spellings of this."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from operator import add

import numpy as np

from engine.arrays import Floats
from engine.data.column import Column
from engine.errors import TooLarge
from engine.jobs import Job
from engine.memo import cached_property
from engine.tree.codes import SHARE, STAY, State
from engine.tree.deciding import MAJORITY
from engine.tree_model import TreeModel

Key = str | float

MOST_PROBABILITIES = MOST_CONDITIONS = 3_000_000


@dataclass(frozen=True)
class RoutingTest:
    """Sends a value to a node: that of its own key if `exact`, and otherwise that of the first key not below it.

    The keys of a nominal column are its labels, and those of an ordinal one their ranks from 0.
    """

    attribute: int
    exact: bool
    routes: dict[Key, int]


@dataclass(frozen=True)
class Routing:
    """A row that no test places goes to `missing` or `unseen`: a child, STAY or SHARE."""

    tests: list[RoutingTest]  # its own, then its surrogates
    missing: int
    unseen: int
    shares: dict[int, float]  # of each child

    @property
    def fallbacks(self) -> set[int]:
        """Those that a row can meet: a test of thresholds has a place for every value."""
        return {self.missing, self.unseen} if self.tests[0].exact else {self.missing}


class Program:
    """`splits` are those that a row can meet, and `answering` the nodes at which it can end.

    A tree has no `rules`. A rule list's are by leaf, as they are tried: each holds the splits that must send a row to
    certain children, and those children. The root answers for a row that meets none.
    """

    def __init__(self, model: TreeModel, job: Job) -> None:
        self.task, self.model, self._tree = model.task, model, model.tree
        self._rule = MAJORITY if self.task.settings.ensemble else self.task.rule  # the ensemble applies its own
        self.predictions = [self.task.target.label(value) for value in model.tree.nodes["prediction"].tolist()]
        read: list[int] = model.predictor.attributes_read().tolist()
        self.columns = {attribute: self.task.attributes[attribute] for attribute in read}
        self._stats, self._rows = self._tree.stats, self._tree.nodes["answer"]  # and each node's row of them
        self.rules = dict(job.through(_rules(model), "Reading the rules")) if model.kind == "rules" else {}
        if self.rules:
            tested = sorted({split for conditions in self.rules.values() for split, _ in conditions})
            self.splits = dict(self._splits(tested))
            self.answering = [*self.rules, 0]
            self._stats, self._rows = model.rules.stats, np.arange(len(self._tree.nodes))
        else:
            order: list[int] = model.preorder().tolist()
            self.splits = dict(job.through(self._splits(order), "Reading the tree"))
            self.answering = [node for node in order if node not in self.splits or STAY in self.splits[node].fallbacks]
        self.blends = any(SHARE in split.fallbacks for split in self.splits.values())
        self.is_sum = self.blends
        """Whether a row's answer may be added up from several nodes'."""
        self.branches = sum(len(test.routes) for split in self.splits.values() for test in split.tests)
        self.branches += sum(map(len, self.rules.values()))
        self.depth = int(model.tree.nodes["depth"][model.live].max())

    @cached_property
    def distributions(self) -> dict[int, dict[int, float]]:
        """At each answering node, the probabilities that are above 0, by class. An empty leaf repeats its parent's."""
        return self._shares(self._counts)

    @cached_property
    def deciding(self) -> dict[int, dict[int, float]]:
        """What the class of a shared row is blended from: the `distributions`, unless class weights decide."""
        rule = self._rule
        return self._shares(self._stats) if rule.is_majority and rule.weights is not None else self.distributions

    def probabilities(self, node: int) -> dict[str, float]:
        """For any node, without the cost of making a Node."""
        weights: list[float] = self._counts[self._rows[node]].tolist()
        total = _plain_sum(weights)
        return {label: weight / total for label, weight in zip(self.task.classes, weights, strict=True)}

    @cached_property
    def _counts(self) -> Floats:
        return self._rule.counts(self._stats)

    def _shares(self, stats: Floats) -> dict[int, dict[int, float]]:
        rows = self._rows[self.answering]
        if np.count_nonzero(stats, axis=1)[rows].sum() > MOST_PROBABILITIES:
            raise TooLarge(f"This code would list over {MOST_PROBABILITIES:,} probabilities. Prune the tree first.")
        found = {}
        for node, row in zip(self.answering, rows.tolist(), strict=True):
            classes = stats[row].nonzero()[0]
            weights = stats[row, classes].tolist()
            total = _plain_sum(weights)
            found[node] = {label: weight / total for label, weight in zip(classes.tolist(), weights, strict=True)}
        return found

    def _splits(self, ids: list[int]) -> Iterator[tuple[int, Routing]]:
        nodes, shares = self._tree.nodes, self._tree.nodes["share"].tolist()
        routes = self._tree.routes[["attribute", "exact", "length", "value", "branch"]].tolist()
        fields = ["state", "first_child", "n_children", "first_route", "n_routes", "tests_missing", "missing", "unseen"]
        for node, record in zip(ids, nodes.take(ids)[fields].tolist(), strict=True):
            state, first, children, at, n_routes, tests_missing, missing, unseen = record
            if state != State.SPLIT:
                continue
            if self.rules:  # a row meets a condition by its own value alone
                n_routes, missing, unseen = routes[at][2], missing if tests_missing else STAY, STAY
            tests, end = [], at + n_routes
            while at < end:
                attribute, exact, length = routes[at][:3]
                if attribute < len(self.task.attributes):  # a test on the target is for training rows only
                    found = [(value, first + branch) for *_, value, branch in routes[at : at + length]]
                    tests.append(_test(self.task.attributes[attribute], attribute, bool(exact), found))
                at += length
            missing, unseen = (first + branch if branch >= 0 else branch for branch in (missing, unseen))
            parts = {child: shares[child] for child in range(first, first + children)}
            yield node, Routing(tests, missing, unseen, parts)


def _rules(model: TreeModel) -> Iterator[tuple[int, list[tuple[int, int]]]]:
    rules, parents, count = model.rules, model.tree.nodes["parent"].tolist(), 0
    for leaf in rules.leaves:
        kept = rules.kept(leaf)
        if (count := count + len(kept)) > MOST_CONDITIONS:
            raise TooLarge(f"This code would list over {MOST_CONDITIONS:,} conditions. Prune the tree, then its rules.")
        yield leaf, [(parents[node], node) for node in kept]


def _test(column: Column, attribute: int, exact: bool, routes: list[tuple[float, int]]) -> RoutingTest:
    if column.kind == "nominal":
        return RoutingTest(attribute, True, {column.labels[int(code)]: child for code, child in routes})
    if not exact:
        routes = [list(run)[-1] for _, run in groupby(routes, lambda route: route[1])]
        routes[-1] = math.inf, routes[-1][1]
    return RoutingTest(attribute, exact, {value: child for value, child in routes})  # noqa: C416


def _plain_sum(weights: list[float]) -> float:
    """To the last digit as a prediction has it. Since Python 3.12, `sum` corrects its own rounding."""
    return reduce(add, weights, 0.0)
