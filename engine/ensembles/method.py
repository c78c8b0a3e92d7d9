"""What tells one kind of ensemble from another: what the next tree learns from, and how the answers add up."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.task import Task
from engine.ensembles.member import Member
from engine.ensembles.votes import add_shares, add_votes, means, winners
from engine.growth.training import Training
from engine.memo import cached_property
from engine.tree.log import Tree
from engine.tree.routing import predict

Vote = Literal["class", "probabilities", "value"]


@dataclass
class Sums:
    """What the members so far have said of some rows."""

    scores: Floats  # [row, class], or one column for a number
    votes: Floats  # [row]: the weight of the members that have answered
    weights: Floats | None = None  # of AdaBoost's training rows, for the next member
    out_of_bag: "Sums | None" = None  # of bagging's training rows, from the members that did not draw them

    def copy(self) -> "Sums":
        out_of_bag = self.out_of_bag and self.out_of_bag.copy()
        return replace(self, scores=self.scores.copy(), votes=self.votes.copy(), out_of_bag=out_of_bag)

    @property
    def nbytes(self) -> int:
        return self.scores.nbytes + 2 * self.votes.nbytes + (self.out_of_bag.nbytes if self.out_of_bag else 0)


class Method(ABC):
    """Unless a subclass says otherwise, the ensemble answers with the weighted mean of its members' answers."""

    is_boosting: ClassVar[bool]  # each round depends on those before it
    on_residuals: ClassVar[bool] = False

    def __init__(self, task: Task) -> None:
        self.task, self.settings, self.data = task, task.settings, task.training.data
        self.rule = task.training.rule
        """The ensemble's own. Its members answer with their majorities."""
        self.is_sklearn = task.settings.convention == "sklearn"
        self.vote: Vote = "value" if task.regression else "class"
        """What a member adds to a row's scores, times its weight: 1 for its class, its probabilities, or its value."""
        self.columns = [0]
        """A round has a member for each. One that answers with a value adds it to that column of the scores."""

    @abstractmethod
    def training(self, number: int, sums: Sums | None) -> Training:
        """For a member. In boosting, `sums` are those of the training rows before its round."""

    @abstractmethod
    def join(self, tree: Tree, training: Training, sums: Sums | None) -> None:
        """Write a grown member's last step."""

    def start(self, rows: int, is_training: bool = False) -> Sums:
        return Sums(np.zeros((rows, max(self.data.n_classes, 1))), np.zeros(rows))

    def answers(self, member: Member, values: Floats) -> Floats:
        """What it says of each row: see `vote`."""
        n_classes = 0 if self.vote == "value" else self.data.n_classes
        found = predict(member.tree, values, n_classes, self.vote == "probabilities")
        return found.probabilities if self.vote == "probabilities" else found.value

    def add(self, sums: Sums, member: Member, answers: Floats, weights: Floats | None = None) -> None:
        """`weights` are by row, in place of the member's own."""
        weights = np.full(len(answers), member.weight) if weights is None else weights
        if self.vote == "class":
            add_votes(sums.scores, answers, weights)
        elif self.vote == "probabilities":
            add_shares(sums.scores, answers, weights)
        else:
            sums.scores[:, self.column_of(member.number)] += weights * answers
        sums.votes += weights

    def scores(self, sums: Sums) -> Floats:
        """[row, column]: what the ensemble goes by. Without a vote yet, that is the `prior`."""
        return means(sums.scores, sums.votes, self.prior)

    def predicted(self, sums: Sums) -> Floats:
        """A class or a number for each row."""
        if not self.rule.is_majority:
            return self.rule.chosen(self.probabilities(sums))
        scores = self.scores(sums)
        return winners(scores, self.tie_order) if self.data.n_classes else scores[:, 0].copy()

    def probabilities(self, sums: Sums) -> Floats:
        """Its `shares`, divided by any class weights that the rule takes out, and scaled to add up to 1 again."""
        shares = self.shares(sums)
        return shares if self.rule.weights is None else self.rule.probabilities(shares)

    def shares(self, sums: Sums) -> Floats:
        """The probabilities among the weighted rows that the members learned from."""
        return self.scores(sums)

    def column_of(self, number: int) -> int:
        return self.columns[number % len(self.columns)]

    @cached_property
    def prior(self) -> Floats:
        """The training rows' class shares, or their mean."""
        data, weight = self.data, self.task.training.weight
        if not data.n_classes:
            return np.array([self.task.target.baseline(data.target, data.sizes)])
        counts = np.bincount(data.target.astype(np.int64), data.sizes * (weight if len(weight) else 1), data.n_classes)
        shares: Floats = counts / counts.sum()
        return shares

    @cached_property
    def sorted_classes(self) -> Ints:
        """As scikit-learn has them: by value if all are numbers, and otherwise as text."""
        labels = self.task.classes
        try:
            return np.argsort([float(label) for label in labels], kind="stable")
        except ValueError:
            return np.array(sorted(range(len(labels)), key=labels.__getitem__), np.int64)

    @property
    def tie_order(self) -> Ints:
        """Of tied classes, the first in this order wins."""
        return self.sorted_classes if self.is_sklearn else np.arange(self.data.n_classes)

    def _random(self, round_number: int) -> np.random.RandomState:
        """As scikit-learn seeds its members. Stored runs rely on it: numpy never changes RandomState's numbers."""
        return np.random.RandomState(self._seeds[round_number])

    @cached_property
    def _seeds(self) -> Ints:
        return np.random.RandomState(self.settings.seed or 0).randint(2**31 - 1, size=self.settings.trees or 1)

    def _sample_size(self, rows: int) -> int:
        return max(int((self.settings.subsample or 1) * rows), 1)

    @cached_property
    def _unweighted(self) -> Training:
        """What members' trainings are variations of, if they deal with the class weights themselves."""
        base = self.task.training
        return Training(base.data, base.params, seed=self.settings.seed or 0, attributes=base.attributes)
