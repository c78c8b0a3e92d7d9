"""The best subtree on a node's rows: begin with greedy's, improve it from the bottom up, then search."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from engine.growth.edits import Test
from engine.optimal.clock import Clock
from engine.optimal.orders import entries_by, test_between
from engine.optimal.problem import Problem
from engine.optimal.search import EXACT_DEPTH, MOST_CELLS, Found, search
from engine.optimal.solution import Solution, Subtree
from engine.optimal.subsets import ROW, Subset, part


class Solver:
    def __init__(self, problem: Problem, clock: Clock) -> None:
        self._problem, self._clock = problem, clock
        self._greedy = problem.greedy(clock.is_running)
        self._attributes: list[int] = []  # of each order

    def solved(self) -> Solution:
        problem, keys, orders = self._problem, self._problem.keys(), []
        self._tell(problem.cost(self._greedy))
        for attribute, key in islice(keys, max(MOST_CELLS // len(problem.rows), len(problem.kinds))):
            if not self._clock.is_running():
                return Solution(problem=problem.digest, proven=False, tree=self._greedy)
            orders.append((attribute, entries_by(key)))
        orders.sort(key=lambda order: order[0])
        self._attributes = [attribute for attribute, _ in orders]
        entries = np.array([entries for _, entries in orders], np.int32).reshape(-1, len(problem.rows))
        orders.clear()
        tree = self._explained(problem.subset(entries), problem.depth, self._greedy)
        is_whole = next(keys, None) is None
        return Solution(problem=problem.digest, proven=is_whole and not self._clock.halted[0], tree=tree)

    def _explained(self, subset: Subset, depth: int, greedy: Subtree, best: Subtree | None = None) -> Subtree:
        """The `best` tree, which is searched for unless it is given, with what greedy's split costs at each node.

        The rival is the best tree that begins with greedy's split. It wins a tie.
        """
        problem, is_running = self._problem, self._clock.is_running
        rival = best if best and best.test == greedy.test else greedy
        for height in range(1, 1 if rival is best else depth):
            if height <= EXACT_DEPTH or rival.errors:
                rival = self._improved_below(subset, depth, rival, height)
            if best is None:
                self._tell(problem.cost(rival))
        is_known = rival.test is not None and is_running()
        if best is None:
            best = rival
            for height in range(min(depth, EXACT_DEPTH), depth + 1):
                if height <= EXACT_DEPTH or best.errors:
                    best = self._searched(subset, height, best, is_root=True)
        best = min(rival, best, key=problem.cost)
        if best.test and depth > 1 and is_running():
            branches = [
                self._explained(own, depth - 1, problem.greedy_on(own.origin, depth - 1, is_running), branch)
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
        members, bar = self._problem.rows[: len(subset.label)], self._problem.cost(tree)
        found = search(subset, members, depth, bar, self._clock, self._tell if is_root else lambda _: None)
        return self._written(subset, found, depth) if found.cost < bar else tree

    def _written(self, subset: Subset, found: Found, depth: int) -> Subtree:
        problem, branches = self._problem, []
        if found.order < 0:
            return problem.leaf(subset.origin)
        entries, attribute = subset.entries[found.order], self._attributes[found.order]
        for at, members in enumerate((entries[: found.position], entries[found.position :])):
            if depth == 1:
                branches.append(problem.leaf(subset.origin[members & ROW]))
            else:
                below = found.below[at] if found.below else search(subset, members, 1, found.cost, self._clock)
                branches.append(self._written(part(subset, members), below, depth - 1))
        values, is_low = problem.values(attribute, subset.origin[entries & ROW]), problem.rows < found.position
        test, is_second = test_between(attribute, problem.kinds[attribute], values, is_low[: len(values)])
        return Subtree.joined(test, branches[::-1] if is_second else branches)

    def _parts(self, subset: Subset, test: Test) -> Iterator[Subset]:
        taken = self._problem.branches(test, subset.origin)
        return (part(subset, np.flatnonzero(taken == branch).astype(np.int32)) for branch in range(2))

    def _tell(self, cost: int) -> None:
        errors = self._problem.errors_in(cost)
        self._clock.doing = f"Searching: {errors:,.0f} errors so far, to greedy's {self._greedy.errors:,.0f}"
