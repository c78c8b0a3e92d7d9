"""What each cut-off would do, for one class against the rest. A row is called positive from the cut-off up."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.task import Part
from engine.ensembles.ensemble import Ensemble
from engine.errors import Refusal
from engine.evaluation.metrics import Roc
from engine.growth.impurity import CLASS_TOLERANCE
from engine.model import Model
from engine.tree.events import event_of, model_of
from engine.tree.log import Tree
from engine.tree.subtrees import leaf_sums
from engine.tree_model import TreeModel

BINS = 10  # of calibration


class Calls(NamedTuple):
    """Confusion matrices of two classes, one for each element. A rate that divides by no rows is NaN."""

    true_positives: Floats
    false_positives: Floats
    positives: float
    negatives: float

    @property
    def called(self) -> Floats:
        return self.true_positives + self.false_positives

    @property
    def cells(self) -> Floats:
        """[actual, called, element], with the positive class first."""
        hits, alarms = self.true_positives, self.false_positives
        return np.array([[hits, self.positives - hits], [alarms, self.negatives - alarms]])

    @property
    def recall(self) -> Floats:
        return ratio(self.true_positives, self.positives)

    @property
    def false_positive_rate(self) -> Floats:
        return ratio(self.false_positives, self.negatives)

    @property
    def precision(self) -> Floats:
        return ratio(self.true_positives, self.called)

    @property
    def share(self) -> Floats:
        """Of all rows, those called positive."""
        return self.called / (self.positives + self.negatives)

    @property
    def lift(self) -> Floats:
        return ratio(self.recall, self.share)

    def cost(self, costs: Floats) -> Floats:
        """In all. `costs` are laid out as `cells` are."""
        return np.tensordot(costs, self.cells)


class Calibration(NamedTuple):
    """The rows in each tenth of the probabilities that has any."""

    predicted: Floats  # their mean probability
    actual: Floats  # their share of positives
    n: Floats


class Cutoffs(NamedTuple):
    """A `place` is an index into `roc`."""

    roc: Roc
    own: Calls  # the model's own predictions, which with many classes need not be those of any cut-off

    def calls(self, places: Ints | slice = slice(None)) -> Calls:
        return self.own._replace(
            true_positives=self.roc.true_positives[places], false_positives=self.roc.false_positives[places]
        )

    def at(self, cutoffs: list[float]) -> Calls:
        return self.calls(np.array(list(map(self.place_of, cutoffs)), np.int64))

    def between(self, shares: Floats) -> Calls:
        """If just these shares of the rows are called, and ties are broken at random."""
        known = self.calls()
        hits, alarms = (np.interp(shares, known.share, each) for each in known[:2])
        return known._replace(true_positives=hits, false_positives=alarms)

    def by_chance(self, shares: Floats) -> Calls:
        positives, negatives = self.own.positives, self.own.negatives
        return Calls(shares * positives, shares * negatives, positives, negatives)

    def place_of(self, cutoff: float) -> int:
        return len(self.roc.cutoff) - 1 - int(self.roc.cutoff[::-1].searchsorted(_least(cutoff)))

    def spread(self, most: int) -> Ints:
        """All places or, if there are too many, both ends and others evenly along the ROC curve."""
        if len(self.roc.cutoff) <= most:
            return np.arange(len(self.roc.cutoff))
        calls = self.calls()
        way = np.nan_to_num(calls.recall) + np.nan_to_num(calls.false_positive_rate)
        return np.union1d(way.searchsorted(np.linspace(0, way[-1], most)[:-1]), len(way) - 1)

    @property
    def calibration(self) -> Calibration:
        """A bin includes its upper edge, as in scikit-learn."""
        scores, hits, rows = self.roc.cutoff[1:], np.diff(self.roc.true_positives), np.diff(self.calls().called)
        bins = np.linspace(0, 1, BINS + 1)[1:-1].searchsorted(scores)
        expected, found, n = (np.bincount(bins, each).astype(np.float64) for each in (scores * rows, hits, rows))
        return Calibration(expected[n > 0] / n[n > 0], found[n > 0] / n[n > 0], n[n > 0])


def cutoffs(model: Model, part: Part, label: int) -> Cutoffs:
    def made() -> Cutoffs:
        answers = model.answers(part)
        roc, called = answers.roc(label), answers.size * (answers.predicted == label)
        hits, alarms = (called[kind].sum(keepdims=True) for kind in (answers.actual == label, answers.actual != label))
        return Cutoffs(roc, Calls(hits, alarms, roc.true_positives.item(-1), roc.false_positives.item(-1)))

    if model.task.regression:
        raise Refusal("A numeric target has no probabilities to cut off. Ask for predicted against actual values.")
    return model.remembered(("cutoffs", part, label), made)


def nodes_called(model: TreeModel, label: int, cutoff: float) -> set[int]:
    """The leaves that a cut-off calls positive, and all above them."""
    tree, leaves = model.tree, model.tree.leaves()
    is_called = np.zeros(len(tree.nodes))
    probabilities = model.task.rule.probabilities(tree.stats[tree.nodes["answer"][leaves]])
    is_called[leaves] = probabilities[:, label] >= _least(cutoff)
    return set(np.flatnonzero(leaf_sums(tree.nodes, is_called)).tolist())


def with_cutoff(model: Model, cutoff: float) -> Model:
    """The very same trees and steps, under settings that have this cut-off. Nothing is grown or pruned again."""
    task = model.task
    if len(task.classes) != 2 or task.positive is None or not 0 <= cutoff <= 1:
        raise Refusal("A cut-off is a probability from 0 to 1, and chooses between two classes.")
    settings = task.settings.model_copy(update={"cutoff": cutoff, "positive": task.classes[task.positive]})
    task = task.with_settings(settings)
    if isinstance(model, Ensemble):  # whose members answer with their majorities, whatever its cut-off
        return model_of([event_of(model)], task)
    log = model.member().tree.log()
    records = log.records.copy()
    records["prediction"] = task.rule.predictions(log.stats)[records["answer"]]
    return TreeModel(task, Tree(log._replace(records=records)), model.member().commands)


def ratio(parts: Floats, wholes: Floats | float) -> Floats:
    """NaN unless the whole is above 0."""
    return parts / np.where(np.greater(wholes, 0), wholes, np.nan)


def _least(cutoff: float) -> float:
    """The least probability that counts as reaching it, since a `DecisionRule` allows for rounding."""
    return cutoff - CLASS_TOLERANCE * (min(cutoff, 1 - cutoff) or 1)
