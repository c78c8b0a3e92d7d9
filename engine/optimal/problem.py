"""A node's training rows and the depth that is left: what a tree on them costs, and the one that greedy grows."""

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
from engine.optimal.orders import keys_of
from engine.optimal.search import MOST_LEAVES
from engine.optimal.solution import Subtree
from engine.optimal.subsets import Subset
from engine.tree.log import Tree

WEIGHT_BITS = 52
QUICK_CELLS, QUICK_WORK, CELLS_PER_TRIAL = 25_000, 5e8, 2_000


class Problem:
    """Weights become whole numbers of a grain, so that sums are exact in any order. Its rows are numbered from 0."""

    def __init__(self, tree: Tree, training: Training, node: int) -> None:
        self._training, self._origin = training, rows_at(tree, training, np.array([node])).row
        self.depth, self.kinds = training.params.max_depth - int(tree.nodes["depth"][node]), training.data.kinds
        self.rows = np.arange(len(self._origin), dtype=np.int32)
        weight = training.size[self._origin] * (training.weight[self._origin] if len(training.weight) else 1)
        self._grain, self._per_error, self._per_leaf = 1.0, MOST_LEAVES, 1
        if (weight != weight.round()).any() or weight.sum() >= 2**62 / MOST_LEAVES:
            self._grain = 2 ** (math.frexp(weight.sum())[1] - WEIGHT_BITS)
            self._per_error, self._per_leaf = 1, len(weight)  # more than all the rounding, and still next to nothing
        self._weight = np.maximum(weight / self._grain, 1).round().astype(np.int64)
        self._label = np.unique(training.data.target[self._origin], return_inverse=True)[1].astype(np.int32)

    @cached_property
    def digest(self) -> str:
        """Of all that its solution depends on."""
        digest = sha256(repr((self.depth, self.kinds, self._grain, self._training.params.criterion)).encode())
        for values in (*self._training.data.attributes, self._training.data.target):
            digest.update(values[self._origin].data)
        digest.update(self._weight.data)
        return digest.hexdigest()[:32]

    @property
    def is_quick(self) -> bool:
        """Whether the search takes but a moment, even if its bounds rule out nothing."""
        if len(self.rows) * len(self.kinds) > QUICK_CELLS:
            return False
        cuts = [len(np.unique(key)) - 1 for _, key in self.keys()]
        return bool(sum(cuts) ** (self.depth - 1) * (len(cuts) * len(self.rows) + CELLS_PER_TRIAL) <= QUICK_WORK)

    def keys(self) -> Iterator[tuple[int, Floats]]:
        """Each attribute with that of its first order. Then the others, for which a huge table may have no room."""
        for start, end in ((0, 1), (1, None)):
            for attribute, kind in enumerate(self.kinds):
                keys = keys_of(self.values(attribute, self.rows), kind, self._label, self._weight)
                yield from ((attribute, key) for key in islice(keys, start, end))

    def subset(self, entries: Ints32) -> Subset:
        classes = int(self._label.max()) + 1
        return Subset(entries, self._label, self._weight, self.rows, classes, self._per_error, self._per_leaf)

    def values(self, attribute: int, rows: Ints32) -> Floats:
        values: Floats = self._training.data.attributes[attribute, self._origin[rows]]
        return values

    def branches(self, test: Test, rows: Ints32) -> Ints:
        return test._replace(attribute=0).apply(self.values(test.attribute, rows)[None])

    def leaf(self, rows: Ints32) -> Subtree:
        weights = np.bincount(self._label[rows], self._weight[rows])
        return Subtree(errors=(weights.sum() - weights.max()) * self._grain)

    def cost(self, tree: Subtree) -> int:
        return round(tree.errors / self._grain) * self._per_error + tree.leaves * self._per_leaf

    def errors_in(self, cost: int) -> float:
        return cost // self._per_error * self._grain

    def greedy(self, report: Callable[[], object] = lambda: None) -> Subtree:
        return self.greedy_on(self.rows, self.depth, report)

    def greedy_on(self, rows: Ints32, depth: int, report: Callable[[], object]) -> Subtree:
        size, params = np.zeros(len(self._training.size)), self._training.params._replace(max_depth=depth)
        size[self._origin[rows]] = self._training.size[self._origin[rows]]
        tree = plant(training := self._training.varied(params=params, size=size))
        for _ in grow(tree, training, at_once=True):
            report()
        return self._copied(tree, 0, rows)

    def _copied(self, tree: Tree, node: int, rows: Ints32) -> Subtree:
        if not (children := tree.children(node)):
            return self.leaf(rows)
        taken = self.branches(test := Test.at(tree, node), rows)
        return Subtree.joined(test, [self._copied(tree, child, rows[taken == at]) for at, child in enumerate(children)])
