"""An ensemble's answers for any rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from engine.arrays import Floats, Ints, Ints32
from engine.ensembles.member import Member
from engine.ensembles.method import Method, Sums
from engine.memo import cached_property
from engine.predictors import Fallbacks, ModelKind, TreePredictor
from engine.text import quoted
from engine.tree.routing import Predictions

READ = "attributes read"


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
        return self.answer(self.sums(values), probabilities)

    def answer(self, sums: Sums, probabilities: bool = False) -> Predictions:
        rows, wanted = len(sums.votes), probabilities and self.method.data.n_classes
        shares = self.method.probabilities(sums) if wanted else np.zeros((rows, 0))
        return Predictions(self.method.predicted(sums), np.zeros(rows, np.int32), shares)

    def fallbacks(self, values: Floats, reached: Ints32) -> Fallbacks:
        """Which trees met the gap, and what each did about it, would be too much to list."""
        if not self.members:
            rows = np.arange(values.shape[1])
            return Fallbacks(rows, 0 * rows, ["No round is complete yet, so the ensemble's starting answer is given."])
        columns, read = [self.method.task.attributes[at] for at in self._read.tolist()], values[self._read]
        is_new = np.array([bool(column.labels) for column in columns], np.bool_)[:, None] & (read < 0)
        row, note = np.concatenate((np.isnan(read), is_new)).T.nonzero()
        causes = "{} is missing", "No training row had this {}"
        effect = ", so any tree that tests it used its fallback."
        return Fallbacks(row, note, [cause.format(quoted(each.name)) + effect for cause in causes for each in columns])

    @cached_property
    def _read(self) -> Ints:
        """It is kept with the last member, so that a step reads only the newest tree."""
        task, read = self.method.task, np.zeros(0, np.int64)
        for member in reversed(self.members):
            if READ in member.known or len(read) == len(task.attributes):
                read = np.union1d(read, member.known.get(READ, read))
                break
            read = np.union1d(read, TreePredictor(task, member.tree).attributes_read())
        if self.members:
            self.members[-1].known[READ] = read
        return read
