"""An ensemble's answers for any rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from engine.arrays import Floats, Ints, Ints32
from engine.ensembles.member import Member
from engine.ensembles.method import Method, Sums
from engine.evaluation.grid import Grid
from engine.memo import cached_property
from engine.predictors import Fallbacks, ModelKind, TreePredictor
from engine.text import quoted
from engine.tree.routing import Predictions


@dataclass(frozen=True, eq=False)
class EnsemblePredictor:
    """No one node answers for a row, so `Predictions.node` is 0."""

    kind: ClassVar[ModelKind] = "ensemble"
    method: Method
    members: Sequence[Member]  # those of the rounds that are complete

    def attributes_read(self) -> Ints:
        return self._read

    def sums(self, values: Floats) -> Sums:
        sums = self.method.start(values.shape[1])
        for member in self.members:
            self.method.add(sums, member, self.method.answers(member, values))
        return sums

    def predict(self, values: Floats, probabilities: bool = False) -> Predictions:
        sums, rows = self.sums(values), values.shape[1]
        wanted = probabilities and self.method.data.n_classes
        shares = self.method.probabilities(sums) if wanted else np.zeros((rows, 0))
        return Predictions(self.method.predicted(sums), np.zeros(rows, np.int32), shares)

    def fallbacks(self, values: Floats, reached: Ints32) -> Fallbacks:
        """Which trees met the gap, and what each did about it, would be too much to list."""
        columns, read = [self.method.task.attributes[at] for at in self._read.tolist()], values[self._read]
        is_new = np.array([bool(column.labels) for column in columns], np.bool_)[:, None] & (read < 0)
        row, note = np.concatenate((np.isnan(read), is_new)).T.nonzero()
        causes = "{} is missing", "No training row had this {}"
        effect = ", so any tree that tests it used its fallback."
        return Fallbacks(row, note, [cause.format(quoted(each.name)) + effect for cause in causes for each in columns])

    def grid(self, x: int, xs: Floats, y: int, ys: Floats) -> Grid:
        """The other attributes are taken as missing."""
        values = np.full((len(self.method.task.attributes), len(ys), len(xs)), np.nan)
        values[x] = xs
        if y >= 0:
            values[y] = ys[:, None]
        predicted = self.predict(values.reshape(len(values), -1)).value.reshape(len(ys), len(xs))
        return Grid(predicted, np.full(predicted.shape, set(self._read) <= {x, y}), np.zeros(predicted.shape, np.int64))

    @cached_property
    def _read(self) -> Ints:
        read: set[int] = set()
        for member in self.members:
            if len(read) < len(self.method.task.attributes):
                read.update(TreePredictor(self.method.task, member.tree).attributes_read().tolist())
        return np.array(sorted(read), np.int64)
