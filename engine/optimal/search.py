"""The cheapest tree on a subset, to any depth. Of equals, the one with the earliest order and then the lowest cut."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.arrays import Ints32
from engine.jit import THREADS
from engine.optimal.clock import Clock
from engine.optimal.shallow import depth_one, depth_two
from engine.optimal.spans import all_spans, next_trials, spans_left
from engine.optimal.subsets import Subset, part

EXACT_DEPTH = 3  # a deeper search ends at its first tree with no errors, whatever its leaves
MOST_LEAVES = 4096  # more than any tree has, so all its leaves cost less than one error
MOST_CELLS = 30_000_000  # rows times orders
CELLS_FOR_THREADS, CELLS_TO_WATCH = 1_500, 200_000

Tell = Callable[[int], None]


class Found(NamedTuple):
    """If no tree costs less than the bar, that is its cost."""

    cost: int
    order: int  # -1 if the root is a leaf
    position: int
    below: "tuple[Found, Found] | None" = None  # the kernels give only their root


def search(whole: Subset, members: Ints32, depth: int, bar: int, clock: Clock, tell: Tell = lambda _: None) -> Found:
    """If the clock halts, it is the best so far. `tell` gets the cost of each better tree."""
    if depth == 1:
        return Found(*depth_one(part(whole, members), bar))
    if depth > 2:
        return _Node(part(whole, members), depth, bar, clock, tell).searched()
    found = [Found(bar, -1, -1)]

    def work(_: int) -> None:
        found[0] = Found(*depth_two(whole, members, bar, clock.halted))

    clock.each(work, 1, threads=int(whole.entries.size > CELLS_TO_WATCH))
    return found[0]


class _Node:
    """Only the cuts at depth 3 are tried side by side, and their winner does not depend on which is done first."""

    def __init__(self, subset: Subset, depth: int, bar: int, clock: Clock, tell: Tell) -> None:
        self._subset, self._depth, self._clock, self._tell, self._lock = subset, depth, clock, tell, threading.Lock()
        self._cuts, self._spans, best = all_spans(subset, bar)
        self._best = Found(*best)
        cells = subset.entries.size
        self._threads = min(THREADS, 2 * MOST_CELLS // cells + 1) if depth == 3 and cells > CELLS_FOR_THREADS else 0

    def searched(self) -> Found:
        while self._clock.is_running():
            self._trials = next_trials(self._spans, self._cuts, self._best[:3], self._threads or 1)
            if not len(self._trials) or self._is_enough:
                break
            self._left, self._right = np.zeros((2, len(self._trials)), np.int64)
            self._clock.each(self._try, len(self._trials), self._threads)
            self._spans = spans_left(self._trials, self._left, self._right)
        return self._best

    @property
    def _is_enough(self) -> bool:
        has_no_errors = self._best.order >= 0 and self._best.cost < MOST_LEAVES * self._subset.per_leaf
        return self._depth > EXACT_DEPTH and has_no_errors

    def _try(self, at: int) -> None:
        """Each side is searched only as far as its cost could matter, to this cut or to those in its span."""
        order, first, _, least_left, least_right, tried = self._trials.item(at)
        best, entries, position = self._best, self._subset.entries[order], self._cuts.item(order, tried)
        bar = best.cost + ((order, self._cuts.item(order, first)) < best[1:3])
        if least_left + least_right >= bar or self._is_enough:
            return
        left = self._side(entries[:position], bar - least_right)
        self._left[at] = left.cost
        right_bar = bar - (left.cost if tried == first else least_left)
        if right_bar <= least_right:
            return
        right = self._side(entries[position:], right_bar)
        self._right[at] = right.cost
        found = Found(left.cost + right.cost, order, position, (left, right))
        with self._lock:
            if left.cost < bar - least_right and right.cost < right_bar and found[:3] < self._best[:3]:
                self._best = found
                self._tell(found.cost)

    def _side(self, members: Ints32, bar: int) -> Found:
        if self._depth == 3:  # perhaps on another thread
            return Found(*depth_two(self._subset, members, bar, self._clock.halted))
        return search(self._subset, members, self._depth - 1, bar, self._clock)
