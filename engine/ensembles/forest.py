"""Bootstrap trees, and the votes of a random forest (Breiman 2001)."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.matrix import Matrix, row_losses
from engine.data.sampling import grouped
from engine.growth.parameters import NO_LIMIT
from engine.growth.training import Training
from engine.tree.log import Tree
from engine.tree.routing import predict


def bootstrap(
    training: Training, seed: int, member: int, attributes_per_node: int = NO_LIMIT, groups: Ints | None = None
) -> Training:
    """As many rows as there are, drawn with replacement. Each member has its own sample.

    The rows of one of the `groups` are drawn as one, so that none is out of the bag while another is in it.
    """
    random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(member,)))
    rows = np.arange(len(training.data))
    first, group = (rows, rows) if groups is None else grouped(groups)
    usable = np.flatnonzero(training.size[first])
    size = np.bincount(random.choice(usable, len(usable)), minlength=len(first))[group].astype(np.float64)
    params = training.params._replace(attributes_per_node=attributes_per_node)
    return training.varied(params=params, size=size, seed=seed, member=member)


class Votes:
    """The sum of the trees' class probabilities, or of their values, for some rows. No tree is kept."""

    def __init__(self, data: Matrix) -> None:
        self.data = data
        self._sums, self._trees = np.zeros((len(data), max(data.n_classes, 1))), np.zeros(len(data))

    def add(self, tree: Tree, rows: Ints | None = None) -> None:
        """Let a tree vote, on all the rows or on some."""
        data, where = (self.data, slice(None)) if rows is None else (self.data.take(rows), rows)
        found = predict(tree, data.attributes, data.n_classes, probabilities=data.n_classes > 0)
        self._sums[where] += found.probabilities if data.n_classes else found.value[:, None]
        self._trees[where] += 1

    def losses(self) -> Floats:
        """Of each row that has had a vote."""
        voted, classes = self._trees > 0, self.data.n_classes
        predicted = self._sums.argmax(axis=1)[voted] if classes else self._sums[voted, 0] / self._trees[voted]
        return row_losses(predicted, self.data.target[voted], classes)
