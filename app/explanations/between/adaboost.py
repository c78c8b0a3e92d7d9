"""AdaBoost: the rows' weights, a tree's weighted error, its α, and the next weights."""

import math
from collections.abc import Sequence

import numpy as np

from app.explanations.arithmetic.expressions import (
    ONE,
    Call,
    Equation,
    Expression,
    Folded,
    Fraction,
    Name,
    count,
    given,
    minus,
    plain,
    plus,
    share,
    small,
    times,
    total,
)
from app.explanations.between.steps import Column, Working
from app.explanations.between.voting import VotingSteps
from app.explanations.blocks import Block, Grid
from engine import AdaBoost, Bools, Floats, Ints, Reason, Sums, cached_property

MOST_WEIGHTS = 8  # terms of the error
MOST_CLASSES = 4  # whose first weight is worked out
NEARLY_ALL = 0.9  # from this error, 1 − ε is given as a number, since a rounded ε could leave nothing of it
ALPHA, ERROR = Name("α"), Name("ε")


class AdaBoostSteps(VotingSteps):
    method: AdaBoost
    titles = "Weights", "Vote and new weights"

    def starts(self) -> str:
        first = "the class weights" if self.has_class_weights else "equal weights"
        return f"starts from {'the new weights' if self.number else first}"

    def joins(self) -> str:
        if self.member.stop:
            why = "makes no mistake" if self.member.stop == Reason.NO_ERROR else "is no better than chance"
            return f"{why}, so boosting stops"
        return f"joins with α = {self.fmt.plain(self.member.weight)}"

    def start(self) -> Working:
        fmt, weights, rows = self.fmt, self._weights, self.data.n
        column = self.column("Weight", weights[self.rows], fmt.small, "1")
        if not self.number:
            sentence = "Every row has a weight, and together they weigh 1. The tree counts each row by its weight."
            return Working(sentence, self._first_weights(), [self.table("The weights", [column])])
        was_wrong, error = self._wrong(self.number - 1), self.ensemble.members[self.number - 1].error
        sentence = (
            f"Tree {self.number:,} got {self.named(np.flatnonzero(was_wrong))} wrong. That raised their share of the "
            f"weight from {fmt.small(error)} to {fmt.small(weights[was_wrong].sum())}, so this tree attends to them."
        )
        each = weights / self.data.sizes
        heaviest = np.flatnonzero(each >= each.max() * (1 - 1e-12))
        spread = (
            f"The largest weight{' of a single row' * bool(self.task.weight_name)} is now {fmt.small(each.max())}, for "
            f"{self.named(heaviest)}, and the smallest is {fmt.small(each.min())}. "
            f"Equal weights would be {fmt.small(1 / rows)}."
        )
        caption = f"The rows that tree {self.number:,} got wrong are shaded"
        return Working(sentence, [spread], [self.table(caption, [column], was_wrong[self.rows])])

    def join(self) -> Working:
        fmt, member, wrong = self.fmt, self.member, self._wrong(self.number)
        columns = [self.says(member), self.column("Weight", self._weights[self.rows], fmt.small, "1")]
        sentence = f"It gets {fmt.count(self.data.sizes[wrong].sum())} of the {fmt.counted(self.data.n, 'row')} wrong, "
        sentence += f"a weighted error of {fmt.small(member.error)}. "
        blocks: list[Block] = [self._error(wrong)] if wrong.any() else []
        examples: list[Block] = []
        if member.stop == Reason.NO_ERROR:
            sentence = "Its weighted error is 0, so α would be infinite, and there is no wrong row to weigh more."
            blocks = [self._alpha_without_error()]
        elif member.stop:
            sentence += "That earns no vote: α is 0. The weights stay as they are, so a next tree would fare no better."
            classes = len(self.task.classes)
            caption = f"Guessing among {classes:,} classes"
            blocks.append(Equation(Name("ε", "chance"), minus(ONE, share(1, classes)), small(1 - 1 / classes), caption))
        else:
            assert self.after.weights is not None
            after = self.after.weights * self.data.sizes
            sentence += "The lower that is, the more its vote counts."
            factors, examples = self._reweighting(wrong, after)
            blocks += [self._alpha(), *factors]
            columns.append(self.column("New weight", after[self.rows], fmt.small, "1"))
        mistakes = self.ensemble.stages.loss(self.ensemble.members, self.round + 1, "train").total
        return Working(
            sentence,
            blocks,
            [
                self.table(
                    "The rows that it gets wrong are shaded" if wrong.any() else "The rows", columns, wrong[self.rows]
                ),
                *examples,
                *self.added_vote(),
                f"Together, the trees so far get {fmt.counted(mistakes, 'training row')} wrong.",
                self.vote_table("This tree, and all the trees so far"),
            ],
        )

    @cached_property
    def rows(self) -> Ints:
        """If not all are listed, the heaviest come first: most of the others soon weigh next to nothing."""
        return np.argsort(-self._weights, kind="stable")[self.span] if self._is_sorted else np.array(self.span)

    def table(self, caption: str, columns: Sequence[Column], marked: Bools | None = None) -> Grid:
        return super().table(caption + ". The heaviest rows come first" * self._is_sorted, columns, marked)

    @property
    def _is_sorted(self) -> bool:
        return self.number > 0 and len(self.span) < len(self.data)

    @property
    def rule(self) -> str:
        p = " As in scikit-learn, p = 1 / (1 + exp(−2 × Sum / Σα)) is the probability of the class that counts as 1."
        return super().rule + p * self._has_probability

    def standing(self, sums: Sums) -> list[Column]:
        if not self._has_probability:
            return super().standing(sums)
        p = self.method.shares(sums)[:, self.method.sorted_classes[1]]
        return [*super().standing(sums), self.column("p", p, self.fmt.figure)]

    @property
    def _has_probability(self) -> bool:
        return self.method.is_sklearn and len(self.task.classes) == 2

    @cached_property
    def _weights(self) -> Floats:
        """Of each row, with all that it stands for."""
        assert self.before.weights is not None
        return self.before.weights * self.data.sizes

    def _wrong(self, number: int) -> Bools:
        wrong: Bools = self.method.answers(self.ensemble.members[number], self.data.attributes) != self.data.target
        return wrong

    def _first_weights(self) -> list[Block]:
        each, name = self._weights / self.data.sizes, self.task.weight_name
        repeats = [f"In the table, that is multiplied by each row's {name}."] * bool(name)
        if not self.has_class_weights:
            return [Equation(Name("w"), share(1, self.data.n), small(each[0])), *repeats]
        own, whole = self.task.training.weight, self.data.total(self.task.training.weight)
        labels, first = np.unique(self.data.target, return_index=True)
        return [
            "A row starts with its class's weight, divided by the total for all the rows.",
            *(
                Equation(Name("w"), share(own[row], whole), small(each[row]), f"A row of {self.label(at)}")
                for at, row in zip(labels[:MOST_CLASSES], first, strict=False)
            ),
            *repeats,
        ]

    def _error(self, wrong: Bools) -> Equation:
        """Row by row if they are few, and otherwise by equal weights, the heaviest first."""
        weights = self._weights[wrong]
        terms: list[Expression] = list(map(small, weights[:MOST_WEIGHTS]))
        if len(weights) > MOST_WEIGHTS:
            each, rows = (found[::-1] for found in np.unique(weights, return_counts=True))
            terms = [
                times(count(size), small(weight)) if size > 1 else small(weight)
                for weight, size in zip(each[:MOST_WEIGHTS], rows, strict=False)
            ]
            if rest := int(rows[MOST_WEIGHTS:].sum()):
                terms.append(Folded(rest, small(float(each[MOST_WEIGHTS:] @ rows[MOST_WEIGHTS:]))))
        caption = f"The weight of the {self.fmt.counted(self.data.sizes[wrong].sum(), 'wrong row')}"
        return Equation(ERROR, total(terms) if len(weights) > 1 else None, small(self.member.error), caption)

    @property
    def _right(self) -> Expression:
        error = self.member.error
        return minus(ONE, small(error)) if error < NEARLY_ALL else small(1 - error)

    def _alpha(self) -> Equation:
        others, rate = len(self.task.classes) - 1, self.task.settings.learning_rate or 1
        odds: Expression = Call("ln", Fraction(self._right, small(self.member.error)))
        factors: list[Expression] = [] if self.method.is_sklearn else [share(1, 2)]
        caption = f"Its say in the vote: {'half ' * len(factors)}the log odds of being right"
        if others > 1:
            odds = plus(odds, Call("ln", minus(count(others + 1), ONE)))
            caption += f", with ln(K − 1) for the {others + 1:,} classes"
        if rate != 1:
            factors, caption = [given(rate), *factors], f"{caption}, times the learning rate"
        return Equation(ALPHA, times(*factors, odds) if factors else odds, plain(self.member.weight), caption)

    def _alpha_without_error(self) -> Equation:
        alpha = plain(self.member.weight)
        if self.method.is_sklearn or not self.number:
            return Equation(ALPHA, None, alpha, "It gets a vote of 1" + ", as in scikit-learn" * self.method.is_sklearn)
        caption = "It gets 1 more than all the earlier trees together, and so outvotes them"
        return Equation(ALPHA, plus(ONE, plain(self.before.votes[0])), alpha, caption)

    def _reweighting(self, wrong: Bools, after: Floats) -> tuple[list[Block], list[Block]]:
        """The factors, and then the heaviest wrong and right row as examples.

        The textbook lowers the right rows too. With its half α, and after the division, that comes to the same.
        """
        alpha, error, is_sklearn = self.member.weight, self.member.error, self.method.is_sklearn
        up, down = plain(math.exp(alpha)), ONE if is_sklearn else small(math.exp(-alpha))
        normaliser = plain(error * up.value + (1 - error) * down.value)
        caption = "The factor for a wrong row's weight" + (
            ", while a right one keeps its own" if is_sklearn else ", and for a right one's"
        )
        blocks: list[Block] = [Equation(Name("f", "wrong"), Call("exp", plain(alpha)), up, caption)]
        if not is_sklearn:
            blocks.append(Equation(Name("f", "right"), Call("exp", plain(-alpha)), down))
        whole = plus(times(small(error), up), self._right if is_sklearn else times(self._right, down))
        blocks.append(Equation(Name("Z"), whole, normaliser, "The normaliser: their new total, which divides them all"))
        examples: list[Block] = []
        for word, among, factor in (("wrong", wrong, up), ("right", ~wrong, down)):
            row = np.array([(self._weights * among).argmax()])
            old = small(self._weights[row[0]])
            working = Fraction(old if factor is ONE else times(old, factor), normaliser)
            [number] = self.numbers(row)
            examples.append(
                Equation(Name("w", number), working, small(after[row[0]]), f"Row {number}, which is {word}")
            )
        if (least := (after / self.data.sizes).min()) <= np.finfo(float).eps * (1 + 1e-12):
            examples.append(f"No weight may fall below {self.fmt.small(least)}, so that no row drops out for good.")
        return blocks, examples
