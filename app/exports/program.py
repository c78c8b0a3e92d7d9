"""What a tree does to a new row, as flat tables. The Python, SQL and JSON exports are three spellings of this."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from app.errors import TooLarge
from engine.data.column import Column
from engine.jobs import Job
from engine.memo import cached_property
from engine.model import Model
from engine.tree.codes import SHARE, STAY, State
from engine.tree.subtrees import preorder

Key = str | float

MOST_PROBABILITIES = 3_000_000


@dataclass(frozen=True)
class Test:
    """Sends a value to a node: that of its own key if `exact`, and otherwise that of the first key not below it.

    The keys of a nominal column are its labels, and those of an ordinal one their ranks from 0.
    """

    attribute: int
    exact: bool
    routes: dict[Key, int]


@dataclass(frozen=True)
class Split:
    """A row that no test places goes to `missing` or `unseen`: a child, STAY or SHARE."""

    tests: list[Test]  # its own, then its surrogates
    missing: int
    unseen: int
    shares: dict[int, float]  # of each child

    @property
    def fallbacks(self) -> set[int]:
        """Those that a row can meet: a test of thresholds has a place for every value."""
        return {self.missing, self.unseen} if self.tests[0].exact else {self.missing}


class Program:
    def __init__(self, model: Model, job: Job) -> None:
        self.task, self.tree = model.task, model.tree
        self.order: list[int] = preorder(model.tree.nodes, ~model.live).tolist()
        self.predictions = [self.task.target.label(value) for value in model.tree.nodes["prediction"].tolist()]
        self.splits = dict(job.through(self._splits(), "Reading the tree"))
        used = {test.attribute for split in self.splits.values() for test in split.tests}
        self.columns = {attribute: self.task.attributes[attribute] for attribute in sorted(used)}
        self.blends = any(SHARE in split.fallbacks for split in self.splits.values())

    @cached_property
    def answering(self) -> list[int]:
        """The nodes at which a row can end: leaves, and splits at which some rows stay."""
        return [node for node in self.order if node not in self.splits or STAY in self.splits[node].fallbacks]

    @cached_property
    def distributions(self) -> dict[int, dict[int, float]]:
        """At each answering node, the probabilities that are above 0, by class. An empty leaf repeats its parent's."""
        rows = self.tree.nodes["answer"][self.answering]
        if np.count_nonzero(self.tree.stats, axis=1)[rows].sum() > MOST_PROBABILITIES:
            raise TooLarge(f"This code would list over {MOST_PROBABILITIES:,} probabilities. Prune the tree first.")
        found = {}
        for node, row in zip(self.answering, rows.tolist(), strict=True):
            classes = self.tree.stats[row].nonzero()[0]
            weights = self.tree.stats[row, classes].tolist()
            total = sum(weights)
            found[node] = {label: weight / total for label, weight in zip(classes.tolist(), weights, strict=True)}
        return found

    def probabilities(self, node: int) -> list[float]:
        weights: list[float] = self.tree.stats[self.tree.nodes["answer"][node]].tolist()
        total = sum(weights)
        return [weight / total for weight in weights]

    def _splits(self) -> Iterator[tuple[int, Split]]:
        nodes, shares = self.tree.nodes, self.tree.nodes["share"].tolist()
        routes = self.tree.routes[["attribute", "exact", "length", "value", "branch"]].tolist()
        fields = ["state", "first_child", "n_children", "first_route", "n_routes", "missing", "unseen"]
        for node, record in zip(self.order, nodes.take(self.order)[fields].tolist(), strict=True):
            state, first, children, at, n_routes, *fallbacks = record
            if state != State.SPLIT:
                continue
            tests, end = [], at + n_routes
            while at < end:
                attribute, exact, length = routes[at][:3]
                if attribute < len(self.task.attributes):  # a test on the target is for training rows only
                    found = [(value, first + branch) for *_, value, branch in routes[at : at + length]]
                    tests.append(_test(self.task.attributes[attribute], attribute, bool(exact), found))
                at += length
            missing, unseen = (first + branch if branch >= 0 else branch for branch in fallbacks)
            yield (
                node,
                Split(tests, missing, unseen, {child: shares[child] for child in range(first, first + children)}),
            )


def _test(column: Column, attribute: int, exact: bool, routes: list[tuple[float, int]]) -> Test:
    if column.kind == "nominal":
        return Test(attribute, True, {column.labels[int(code)]: child for code, child in routes})
    if not exact:
        routes = [list(run)[-1] for _, run in groupby(routes, lambda route: route[1])]
        routes[-1] = math.inf, routes[-1][1]
    return Test(attribute, exact, {value: child for value, child in routes})  # noqa: C416


def missing_texts(column: Column) -> list[str]:
    return ["", *column.form.markers]
