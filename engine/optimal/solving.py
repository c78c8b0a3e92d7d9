"""The best subtree on a node's rows: begin with greedy's, improve it from the bottom up, then search."""

import math
from collections.abc import Callable, Iterator
from hashlib import sha256
from itertools import islice

import numpy as np

from engine.arrays import Floats, Ints, Ints32
from engine.growth.edits import Test
from engine.growth.growing import grow
from engine.growth.nodes import plant
from engine.growth.rows import rows_at
from engine.growth.training import Training
from engine.memo import cached_property
from engine.optimal.clock import Clock
from engine.optimal.orders import entries_by, keys_of, test_between
from engine.optimal.search import EXACT_DEPTH, MOST_CELLS, MOST_LEAVES, Found, search
from engine.optimal.solution import Solution, Subtree
from engine.optimal.subsets import ROW, Subset, part
from engine.tree.log import Tree

WEIGHT_BITS = 52
QUICK_CELLS, QUICK_WORK, CELLS_PER_TRIAL = 25_000, 5e8, 2_000


class Problem:
    """Weights become whole numbers of a `grain`, so that sums are exact in any order. Rows are numbered from 0."""

    def __init__(self, training: Training, rows: Ints, depth: int) -> None:
        self._training, self._rows, self._depth = training, rows, depth
        weight = training.size[rows] * (training.weight[rows] if len(training.weight) else 1)
        if (weight == weight.round()).all() and weight.sum() * MOST_LEAVES < 2**62:
            self._grain, self._per_error, self._per_leaf = 1.0, MOST_LEAVES, 1
        else:  # a leaf then costs more than all the rounding, which is still next to nothing
            self._grain, self._per_error, self._per_leaf = (
                2 ** (math.frexp(weight.sum())[1] - WEIGHT_BITS),
                1,
                len(rows),
            )
        self._weight = np.maximum(weight / self._grain, 1).round().astype(np.int64)
        self._label = np.unique(training.data.target[rows], return_inverse=True)[1].astype(np.int32)
        self._all = np.arange(len(rows), dtype=np.int32)

    @cached_property
    def digest(self) -> str:
        digest = sha256(
            repr((self._depth, self._grain, self._training.data.kinds, self._training.params.criterion)).encode()
        )
        for values in (*self._training.data.attributes, self._training.data.target):
            digest.update(values[self._rows].data)
        digest.update(self._weight.data)
        return digest.hexdigest()[:32]

    @property
    def is_quick(self) -> bool:
        """Whether the search takes but a moment, even if its bounds rule out nothing."""
        if len(self._rows) * len(self._training.data.kinds) > QUICK_CELLS:
            return False
        cuts = [len(np.unique(key)) - 1 for _, key in self._keys()]
        return bool(sum(cuts) ** (self._depth - 1) * (len(cuts) * len(self._rows) + CELLS_PER_TRIAL) <= QUICK_WORK)

    def greedy(self) -> Subtree:
        return self._grown(self._all, self._depth, lambda: None)

    def _grown(self, rows: Ints32, depth: int, report: Callable[[], object]) -> Subtree:
        size = np.zeros(len(self._training.size))
        size[self._rows[rows]] = self._training.size[self._rows[rows]]
        params = self._training.params._replace(max_depth=depth)
        tree = plant(training := self._training.varied(params=params, size=size))
        for _ in grow(tree, training, at_once=True):
            report()
        return self._copied(tree, 0, rows)

    def solved(self, clock: Clock) -> Solution:
        self._clock, greedy = clock, self._grown(self._all, self._depth, clock.is_running)
        self._greedy_errors = greedy.errors
        self._tell(self._cost(greedy))
        keys, entries, self._attributes = self._keys(), [], []
        for attribute, key in islice(keys, max(MOST_CELLS // len(self._rows), len(self._training.data.kinds))):
            if not clock.is_running():
                return Solution(problem=self.digest, proven=False, tree=greedy)
            entries.append(entries_by(key))
            self._attributes.append(attribute)
        by_column = np.argsort(self._attributes, kind="stable").tolist()
        self._attributes.sort()
        classes = int(self._label.max()) + 1
        stacked = np.array([entries[at] for at in by_column], np.int32).reshape(-1, len(self._rows))
        entries.clear()
        subset = Subset(stacked, self._label, self._weight, self._all, classes, self._per_error, self._per_leaf)
        tree = self._explained(subset, self._depth, greedy)
        return Solution(problem=self.digest, proven=not clock.halted[0] and next(keys, None) is None, tree=tree)

    def _keys(self) -> Iterator[tuple[int, Floats]]:
        """Every attribute's first order, then the others, for which a huge table may have no room."""
        data = self._training.data
        for start, end in ((0, 1), (1, None)):
            for attribute, kind in enumerate(data.kinds):
                keys = keys_of(data.attributes[attribute, self._rows], kind, self._label, self._weight)
                yield from ((attribute, key) for key in islice(keys, start, end))

    def _explained(self, subset: Subset, depth: int, greedy: Subtree, best: Subtree | None = None) -> Subtree:
        """The `best` tree, which is searched for unless it is given, with what greedy's split costs at each node.

        Greedy's split wins a tie.
        """
        is_greedy = best is not None and best.test == greedy.test
        rival = best if best and is_greedy else greedy
        for height in range(1, 1 if is_greedy else depth):
            if height <= EXACT_DEPTH or rival.errors:
                rival = self._improved_below(subset, depth, rival, height)
            if best is None:
                self._tell(self._cost(rival))
        is_known = rival.test is not None and self._clock.is_running()
        if best is None:
            best = rival
            for height in range(min(depth, EXACT_DEPTH), depth + 1):
                if height <= EXACT_DEPTH or best.errors:
                    best = self._searched(subset, height, best, is_root=True)
        best = min(rival, best, key=self._cost)
        if best.test and depth > 1 and self._clock.is_running():
            branches = [
                self._explained(own, depth - 1, self._grown(own.origin, depth - 1, self._clock.is_running), branch)
                for own, branch in zip(self._parts(subset, best.test), best.branches, strict=True)
            ]
            best = Subtree.joined(best.test, branches)
        under_greedy = (best if best.test == greedy.test else rival).errors
        return best.model_copy(update={"under_greedy": under_greedy if is_known else None})

    def _improved_below(self, subset: Subset, depth: int, tree: Subtree, height: int) -> Subtree:
        """Each subtree under the root gives way to the best of this height, if that is better."""
        if tree.test is None or not self._clock.is_running():
            return tree
        branches = []
        for own, branch in zip(self._parts(subset, tree.test), tree.branches, strict=True):
            below = self._improved_below(own, depth - 1, branch, height) if depth - 1 > height else branch
            branches.append(self._searched(own, height, below))
        return Subtree.joined(tree.test, branches)

    def _searched(self, subset: Subset, depth: int, tree: Subtree, is_root: bool = False) -> Subtree:
        if not (subset.entries.size and self._clock.is_running()):
            return tree
        members, bar = self._all[: len(subset.label)], self._cost(tree)
        found = search(subset, members, depth, bar, self._clock, self._tell if is_root else lambda _: None)
        return self._written(subset, found, depth) if found.cost < bar else tree

    def _written(self, subset: Subset, found: Found, depth: int) -> Subtree:
        if found.order < 0:
            return self._leaf(subset.origin)
        entries, attribute, data = subset.entries[found.order], self._attributes[found.order], self._training.data
        branches = []
        for at, members in enumerate((entries[: found.position], entries[found.position :])):
            if depth == 1:
                branches.append(self._leaf(subset.origin[members & ROW]))
            else:
                below = found.below[at] if found.below else search(subset, members, 1, found.cost, self._clock)
                branches.append(self._written(part(subset, members), below, depth - 1))
        values = data.attributes[attribute, self._rows[subset.origin[entries & ROW]]]
        test, is_second = test_between(
            attribute, data.kinds[attribute], values, self._all[: len(values)] < found.position
        )
        return Subtree.joined(test, branches[::-1] if is_second else branches)

    def _copied(self, tree: Tree, node: int, rows: Ints32) -> Subtree:
        if not (children := tree.children(node)):
            return self._leaf(rows)
        taken = self._taken(test := Test.at(tree, node), rows)
        return Subtree.joined(test, [self._copied(tree, child, rows[taken == at]) for at, child in enumerate(children)])

    def _parts(self, subset: Subset, test: Test) -> Iterator[Subset]:
        taken = self._taken(test, subset.origin)
        return (part(subset, np.flatnonzero(taken == branch).astype(np.int32)) for branch in range(2))

    def _taken(self, test: Test, rows: Ints32) -> Ints:
        return test._replace(attribute=0).apply(self._training.data.attributes[test.attribute, self._rows[rows]][None])

    def _leaf(self, rows: Ints32) -> Subtree:
        weights = np.bincount(self._label[rows], self._weight[rows])
        return Subtree(errors=(weights.sum() - weights.max()) * self._grain)

    def _cost(self, tree: Subtree) -> int:
        return round(tree.errors / self._grain) * self._per_error + tree.leaves * self._per_leaf

    def _tell(self, cost: int) -> None:
        errors = cost // self._per_error * self._grain
        self._clock.doing = f"Searching: {errors:,.0f} errors so far, to greedy's {self._greedy_errors:,.0f}"


def problem_at(tree: Tree, training: Training, node: int) -> Problem:
    rows = rows_at(tree, training, np.array([node]))
    return Problem(training, rows.row, training.params.max_depth - int(tree.nodes["depth"][node]))
