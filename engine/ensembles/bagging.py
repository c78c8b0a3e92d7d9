"""Bagging (Breiman 1996) and random forests (Breiman 2001), whose trees also draw attributes: see growth/draws.py."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.task import Task
from engine.data.units import Units
from engine.ensembles.member import Member, write_step
from engine.ensembles.method import Method, Sums
from engine.growth.training import Training
from engine.memo import cached_property
from engine.tree.codes import Action
from engine.tree.deciding import DecisionRule
from engine.tree.log import Tree


class Bag(NamedTuple):
    """A bootstrap sample, by training row. A row with a frequency may be partly in it."""

    counts: Floats  # how often it was drawn
    inside: Floats  # how much of it was drawn at all


class Bagging(Method):
    is_boosting = False

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        if self.is_sklearn and not task.regression:
            self.vote = "probabilities"

    def counts(self, number: int) -> Floats:
        """How often each training row is in a member's bootstrap sample."""
        return self.bag(number).counts

    def bag(self, number: int) -> Bag:
        units = self.units
        if samples := self.settings.samples:
            times = np.bincount(np.array(samples[number]) - 1, minlength=len(self.data))
            return Bag(units.tally(times), units.tally(times > 0))
        weight, random = self.task.training.weight, self._random(number)
        odds = weight[units.first] if self.is_sklearn and len(weight) else None
        if units.owner is None:
            summed = units.count * (1.0 if odds is None else odds)
            times = random.multinomial(self._sample_size(units.total), summed / summed.sum())
            met = units.count * (1 - (1 - 1 / units.count) ** times)  # as many as are expected
            return Bag(units.sizes(times), units.sizes(met.round()))
        chances = None if odds is None else odds[units.owner] / odds[units.owner].sum()
        times = np.bincount(random.choice(units.total, self._sample_size(units.total), p=chances), None, units.total)
        return Bag(units.tally(times), units.tally(times > 0))

    def training(self, number: int, sums: Sums | None = None) -> Training:
        """For scikit-learn's size limits, a row that was drawn three times is one row."""
        counts, inside = self.bag(number)
        if self.is_sklearn:
            return self._unweighted.varied(size=inside, row_weight=counts / np.where(inside, inside, 1), member=number)
        rule = DecisionRule(weights=self.rule.weights)
        return self.task.training.varied(size=counts, seed=self.settings.seed or 0, member=number, rule=rule)

    def join(self, tree: Tree, training: Training, sums: Sums | None) -> None:
        write_step(tree, Action.JOIN, [1.0])

    def start(self, rows: int, is_training: bool = False) -> Sums:
        sums = super().start(rows)
        sums.out_of_bag = super().start(rows) if is_training else None
        return sums

    def add(self, sums: Sums, member: Member, answers: Floats, weights: Floats | None = None) -> None:
        super().add(sums, member, answers, weights)
        if sums.out_of_bag:  # a member votes on a row with the share of it that it left out
            super().add(sums.out_of_bag, member, answers, 1 - self.bag(member.number).inside / self.data.sizes)

    @cached_property
    def units(self) -> Units:
        """Copies of a row are drawn as one, so that none is out of the bag while another is in it."""
        if self.settings.samples:  # they name rows
            rows = np.arange(len(self.data))
            return Units(rows, np.ones_like(rows), rows, self.data.sizes)
        return self.task.units(self.task.rows["train"])
