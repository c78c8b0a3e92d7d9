"""Bagging (Breiman 1996) and random forests (Breiman 2001), whose trees also draw attributes: see growth/draws.py."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.sampling import grouped
from engine.data.task import Task
from engine.ensembles.member import Member, write_step
from engine.ensembles.method import Method, Sums
from engine.growth.training import Training
from engine.memo import cached_property
from engine.tree.codes import Action
from engine.tree.log import Tree


class Bagging(Method):
    is_boosting = False

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        if self.is_sklearn and not task.regression:
            self.vote = "probabilities"

    def counts(self, number: int) -> Floats:
        """How often each training row is in a member's bootstrap sample."""
        if samples := self.settings.samples:
            return np.bincount(np.array(samples[number]) - 1, minlength=len(self.data)).astype(np.float64)
        (first, group), weight = self._groups, self.task.training.weight
        chances = weight[first] / weight[first].sum() if self.is_sklearn and len(weight) else None
        drawn = self._random(number).choice(len(first), self._sample_size(len(first)), p=chances)
        return np.bincount(drawn, minlength=len(first)).astype(np.float64)[group]

    def training(self, number: int, sums: Sums | None = None) -> Training:
        """For scikit-learn's size limits, a row that was drawn three times is one row."""
        if self.is_sklearn:
            return self._unweighted.varied(row_weight=self.counts(number), member=number)
        return self.task.training.varied(size=self.counts(number), seed=self.settings.seed or 0, member=number)

    def join(self, tree: Tree, training: Training, sums: Sums | None) -> None:
        write_step(tree, Action.JOIN, [1.0])

    def start(self, rows: int, is_training: bool = False) -> Sums:
        sums = super().start(rows)
        sums.out_of_bag = super().start(rows) if is_training else None
        return sums

    def add(self, sums: Sums, member: Member, answers: Floats, weights: Floats | None = None) -> None:
        super().add(sums, member, answers, weights)
        if sums.out_of_bag:
            super().add(sums.out_of_bag, member, answers, 1.0 * (self.counts(member.number) == 0))

    @cached_property
    def _groups(self) -> tuple[Ints, Ints]:
        """Copies of a row are drawn as one, so that none is out of the bag while another is in it."""
        groups, rows = self.task.groups(self.task.rows["train"]), np.arange(len(self.data))
        return (rows, rows) if groups is None else grouped(groups)
