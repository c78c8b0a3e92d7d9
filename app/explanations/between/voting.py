"""How answers add up where the trees vote or are averaged: in bagging, forests and AdaBoost."""

from abc import ABC

import numpy as np

from app.explanations import deciding
from app.explanations.arithmetic.expressions import (
    Equation,
    Expression,
    Fraction,
    Name,
    Number,
    count,
    plain,
    plus,
    times,
    total,
)
from app.explanations.between.steps import MOST_TREES, Column, Steps, Working, clipped
from app.explanations.blocks import Block, Grid
from engine import Bools, Floats, Ints, Member, Sums, cached_property


class VotingSteps(Steps, ABC):
    """One figure stands for a row's votes: a mean, a sum of signs, or the votes for the class that leads."""

    def combined(self) -> Working:
        trees, after = self.trees, self.listed(self.after)
        blocks: list[Block] = []
        columns = self.standing(after)
        if len(trees) <= MOST_TREES:
            columns[:0] = [self.says(tree) for tree in trees]
            terms = total(self._term(tree) for tree in trees)
            blocks.append(self._worked(Fraction(terms, count(len(trees))) if self._is_mean else terms))
        return Working(self.rule, blocks, [self.table("All the trees together", columns)])

    @property
    def rule(self) -> str:
        if self.task.regression:
            return "The ensemble answers with the mean of its trees' answers."
        if self.task.rule.is_majority:
            return self._majority_rule + deciding.of_ensemble(self.fmt)
        vote = (
            f"Each tree has one vote{', times its α' * self.method.is_boosting}, and the votes give the probabilities."
        )
        return ("The trees' class probabilities are averaged." if self._is_mean else vote) + deciding.of_ensemble(
            self.fmt
        )

    @property
    def _majority_rule(self) -> str:
        classes, order = self.task.classes, self.method.tie_order
        first = f"the class that comes first in {'sorted order' if self.method.is_sklearn else 'the data'}"
        tie = f"A tie goes to {classes[order[0]] if len(classes) == 2 else first}."
        if self._is_mean:
            return f"The trees' class probabilities are averaged, and the highest wins. {tie}"
        weighed = ", times its α" * self.method.is_boosting
        if not self._is_signed:
            return f"Each tree has one vote{weighed}, and the class with the most wins. {tie}"
        low, high = (classes[at] for at in self.method.sorted_classes)
        vote = "votes 1 or −1" if (low, high) == ("-1", "1") else f"votes 1 for {high} or −1 for {low}"
        return f"Each tree {vote}{weighed}, and the sign of the sum decides. {tie}"

    def says(self, member: Member) -> Column:
        """What a tree answers for each listed row."""
        head, answers = f"Tree {member.number + 1:,}", self.answers(member)
        if self.method.vote == "probabilities":
            return self.column(head, self._parts(answers), self.fmt.figure)
        return self.column(head, answers, self.label)

    def standing(self, sums: Sums) -> list[Column]:
        """The figure and the answer of the listed rows, for those that have a vote."""
        tally, spell = self._tally(sums, self._followed(sums)).tolist(), self.fmt.number
        figures = [spell(self._number(each)) for each in tally]
        if not self._is_mean and not self._is_signed:
            figures = [f"{own} of {spell(self._number(whole))}" for own, whole in zip(figures, sums.votes, strict=True)]
        columns = [Column(self._head, figures)]
        if not self.task.regression:
            columns.append(self.column("Answer", self.method.predicted(sums), self.label))
        return [Column(head, np.where(sums.votes > 0, list(cells), "–").tolist()) for head, cells, _ in columns]

    def added_vote(self) -> list[Block]:
        """The rule, and the first listed row's figure with this tree in it."""
        if not self.number:
            return [self.rule]
        old, term = self._number(self._tally(self.listed(self.before), self._leading)[0]), self._term(self.member)
        added = Fraction(plus(times(count(self.number), old), term), count(self.number + 1))
        return [
            self.rule,
            self._worked(added if self._is_mean else plus(old, term), ": the earlier trees, and this one"),
        ]

    def vote_table(self, caption: str, marked: Bools | None = None) -> Grid:
        return self.table(caption, [self.says(self.member), *self.standing(self.listed(self.after))], marked)

    @property
    def _is_mean(self) -> bool:
        return self.method.vote != "class"

    @cached_property
    def _is_signed(self) -> bool:
        """Books add up two classes as 1 and −1: in AdaBoost always, and in bagging where those are the labels."""
        classes = self.task.classes
        is_usual = self.method.is_boosting or set(classes) == {"1", "-1"}
        return len(classes) == 2 and is_usual and not self._is_mean

    @property
    def _head(self) -> str:
        if self.method.vote == "probabilities":
            classes = self.task.classes
            return f"P({clipped(classes[self.method.sorted_classes[1]]) if len(classes) == 2 else 'answer'})"
        return "Mean" if self._is_mean else "Sum" if self._is_signed else "Votes"

    @cached_property
    def _leading(self) -> Ints:
        return self._followed(self.listed(self.after))

    def _followed(self, sums: Sums) -> Ints:
        """For each row, the column of the scores that its figure is about."""
        if self.task.regression:
            return np.zeros(len(sums.votes), np.int64)
        if len(self.task.classes) == 2 and (self._is_mean or self._is_signed):
            return np.full(len(sums.votes), self.method.sorted_classes[1])
        return self.method.predicted(sums).astype(np.int64)

    def _tally(self, sums: Sums, followed: Ints) -> Floats:
        scores = self.method.scores(sums) if self._is_mean else sums.scores
        rows = np.arange(len(followed))
        tally: Floats = scores[rows, followed] - (scores[rows, 1 - followed] if self._is_signed else 0)
        return tally

    def _parts(self, answers: Floats) -> Floats:
        """What a tree's answers add to the rows' figures, before its weight."""
        if self.method.vote == "class":
            return np.where(answers == self._leading, 1.0, -1.0 * self._is_signed)
        return answers if self.task.regression else answers[np.arange(len(answers)), self._leading]

    def _term(self, member: Member) -> Expression:
        part = self._parts(self.answers(member))[0]
        return times(plain(member.weight), count(part)) if self.method.is_boosting else self._number(part)

    def _number(self, value: float) -> Number:
        return plain(value) if self._is_mean or self.method.is_boosting else count(value)

    def _worked(self, working: Expression, what: str = "") -> Equation:
        result = self._number(self._tally(self.listed(self.after), self._leading)[0])
        of = "" if self.task.regression or self._is_signed else f", for {self.label(self._leading[0])}"
        name = Name(self._head.partition("(")[0])
        return Equation(name, working, result, f"Row {self.numbers(self.rows[:1])[0]}{of}{what}")
