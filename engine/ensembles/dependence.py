"""What an ensemble answers over a grid of two attributes: its members' partial dependence, combined by its own rule.

It is exact in each cell where no member meets a split on another attribute.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.ensembles.member import Member
from engine.ensembles.method import Method
from engine.evaluation.grid import Blocks, Grid, blocks
from engine.evaluation.scatter import Axis


@dataclass(frozen=True, eq=False)
class Dependence:
    x: Axis
    y: Axis
    sums: Floats  # [y, x, column]: what the members add to the scores; a last column counts answers that are in doubt
    votes: float = 0

    @classmethod
    def none(cls, method: Method, x: Axis, y: Axis) -> "Dependence":
        return cls(x, y, np.zeros((len(y.probes), len(x.probes), max(method.data.n_classes, 1) + 1)))

    def plus(self, method: Method, members: Iterable[Member], x: Axis, y: Axis) -> "Dependence":
        """On axes that may be cut anew. Exact cells hold what is known of any others, so nothing is done again.

        A block changes only its four corners, and one running sum each way then fills them all in.
        """
        before = self.sums[np.ix_(self.y.probes.searchsorted(y.probes), self.x.probes.searchsorted(x.probes))]
        height, width, columns = before.shape
        corners, votes = np.zeros((height + 1, width + 1, columns)), self.votes
        for member in members:
            found = blocks(member.tree, len(method.task.attributes), x.attribute, x.probes, y.attribute, y.probes)
            block, column, amount = _answers(method, member, found)
            doubted = np.flatnonzero((found.part < 1) | found.is_cut_short)
            _spread(corners, found, block, column, member.weight * found.part[block] * amount)
            _spread(corners, found, doubted, columns - 1, np.ones(len(doubted)))
            votes += member.weight
        return Dependence(x, y, before + corners.cumsum(axis=0).cumsum(axis=1)[:-1, :-1], votes)

    def grid(self, method: Method) -> Grid:
        """Its `shares` are of the vote or, in gradient boosting, probabilities."""
        shape = self.sums.shape[:2]
        sums = method.start(shape[0] * shape[1])
        sums.scores += self.sums[..., :-1].reshape(sums.scores.shape)
        sums.votes += self.votes
        shares = None
        if method.data.n_classes:
            shares = (method.probabilities if method.on_residuals else method.scores)(sums).clip(0, 1)
            shares = shares.reshape(*shape, -1)
        return Grid(method.predicted(sums).reshape(shape), self.sums[..., -1] == 0, np.zeros(shape, np.int64), shares)


def _answers(method: Method, member: Member, found: Blocks) -> tuple[Ints, Ints | int, Floats | float]:
    """Which blocks add how much to which column of the scores."""
    nodes, each = member.tree.nodes, np.arange(len(found.node))
    if method.vote == "value":
        return each, method.column_of(member.number), nodes["prediction"][found.node]
    if method.vote == "class":
        return each, nodes["prediction"][found.node].astype(np.int64), 1.0
    stats = member.tree.stats[nodes["answer"][found.node]]
    block, label = stats.nonzero()
    return block, label, stats[block, label] / stats.sum(axis=1)[block]


def _spread(corners: Floats, found: Blocks, block: Ints, column: Ints | int, amount: Floats) -> None:
    left, right, bottom, top = found.edges[block].T
    places = np.ravel_multi_index(([bottom, top, bottom, top], [left, right, right, left], column), corners.shape)
    np.add.at(corners.ravel(), places.ravel(), np.concatenate((amount, amount, -amount, -amount)))
