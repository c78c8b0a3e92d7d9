"""A task's rows in the codes of another task, so that a model from elsewhere can be scored on them."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.data.column import Column
from engine.data.copies import overlaps, row_hashes
from engine.data.table import Table
from engine.data.task import Part, Task
from engine.errors import Refusal
from engine.evaluation.metrics import Answers
from engine.evaluation.scores import Metric, lists_probabilities, metric_of
from engine.model import Model
from engine.text import listed, quoted

SCORED: tuple[Part, ...] = "train", "validation"


class Translation:
    """Columns and labels are matched by name."""

    def __init__(self, ours: Task, theirs: Task) -> None:
        self.ours, target = ours, ours.target
        if ours.table.match(*theirs.target.names) != target.name:
            raise Refusal(f"It predicts {quoted(theirs.target.name)}, and this run {quoted(target.name)}.")
        if theirs.regression != ours.regression:
            kinds = "classes", "a number"
            raise Refusal(f"It predicts {kinds[theirs.regression]}, and this run {kinds[ours.regression]}.")
        self._classes = replace(target, kind="nominal").encode(theirs.classes).astype(np.int64)
        if unknown := [label for label, code in zip(theirs.classes, self._classes, strict=True) if code < 0]:
            raise Refusal(f"It has classes that this run lacks: {listed(unknown)}.")

        self._values, self._lacking = dict[Part, Floats](), set[int]()
        for part in SCORED:
            table, rows = ours.files.get(part, ours.table), ours.rows[part]
            self._values[part] = values = np.full((len(theirs.attributes), len(rows)), np.nan)
            for at, column in enumerate(theirs.attributes):
                if (found := _values_of(column, table, theirs)) is None:
                    self._lacking.add(at)
                else:
                    values[at] = found[rows]
        self.seen = {part: self._seen(theirs, part) for part in SCORED}
        """How many of our validation rows are among each part of theirs."""

    @property
    def nbytes(self) -> int:
        return sum(values.nbytes for values in self._values.values())

    def check(self, model: Model) -> None:
        if lacking := sorted(self._lacking.intersection(model.predictor.attributes_read().tolist())):
            names = listed(model.task.attributes[at].name for at in lacking)
            raise Refusal(f"It reads {names}, which this run's rows lack, or hold in another form.")

    def metric(self, model: Model, part: Part) -> Metric | None:
        """Of a model on their task, by our rows, our metric and our costs."""
        task, data = self.ours, self.ours.parts[part]
        if not len(data):
            return None
        answers = Answers.of(data, model.route(self._values[part], lists_probabilities(task, len(data))))
        if not task.regression:
            shares = np.zeros((len(data), len(task.classes) * bool(answers.probabilities.size)))
            if shares.size:
                shares[:, self._classes] = answers.probabilities
            predicted = self._classes[answers.predicted.astype(np.int64)].astype(np.float64)
            answers = answers._replace(predicted=predicted, probabilities=shares)
        return metric_of(task, answers, task.baseline_losses[part])

    def _seen(self, theirs: Task, part: Part) -> int:
        """In one table rows are known by their place, and otherwise by their values, allowing for chance."""
        ours, data, shared = self.ours, theirs.parts[part], sorted({*range(len(theirs.attributes))} - self._lacking)
        if not len(data) or not len(rows := ours.rows["validation"]):
            return 0
        held = row_hashes([*self._values["validation"][shared], ours.parts["validation"].target])
        own = row_hashes([*data.attributes[shared], self._as_ours(data.target)])
        if "validation" not in ours.files and part not in theirs.files and len(ours.table) == len(theirs.table):
            at_the_same_place = [theirs.values[at][rows] for at in shared] + [self._as_ours(theirs.values[-1][rows])]
            if np.array_equal(row_hashes(at_the_same_place), held):
                is_other = part != "validation" and np.array_equal(ours.roles, theirs.roles)  # a row may be parted
                return 0 if is_other else int(np.isin(rows, theirs.rows[part]).sum())
        is_beyond_chance = len(np.unique(own)) == len(own) or overlaps(own, held)
        return int(np.isin(held, own).sum()) * is_beyond_chance

    def _as_ours(self, target: Floats) -> Floats:
        if self.ours.regression:
            return target
        return np.append(self._classes, -1.0)[np.nan_to_num(target, nan=-1).astype(np.int64)]


def _values_of(column: Column, table: Table, theirs: Task) -> Floats | None:
    if table is theirs.table:
        return column.values
    with suppress(Refusal):
        return table.encoded(column).values
    return None
