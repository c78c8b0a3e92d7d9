"""A round of gradient boosting: for two rows, the residual, the value of the leaf, and the new prediction."""

from collections.abc import Iterator

import numpy as np

from app.explanations.between.gradient_boosting import GradientBoostingSteps
from app.explanations.between.steps import Column
from app.explanations.blocks import Grid
from app.practice.exercises import Exercise
from app.practice.marking import HALF_DIGIT, PLACES, ROUNDING, Diagnosis, Figure
from app.practice.quiz import MOST_ROWS, Calculation, Part, Question, Rule, Sheet
from app.practice.themes import Draw
from app.practice.topics.boosting import WORKED, Round, written
from engine import Ensemble

RATES = 0.2, 0.3, 0.4, 0.6
LEAST = 0.3  # of an exercise's residuals and leaf values, and between them
DIAGNOSES = {
    "residual_sign": Diagnosis("Residuals reversed", "The sign is wrong. A residual is the truth less the prediction."),
    "target_for_residual": Diagnosis("Targets for residuals", "That uses the targets. The tree learns residuals."),
    "plain_mean": Diagnosis("A plain mean", "That is the residuals' plain mean. See how a leaf gets its value here."),
    "rate_too_soon": Diagnosis("Learning rate in the leaf", "That has the learning rate in it, which comes later."),
    "no_rate": Diagnosis("No learning rate", "That adds the whole leaf value. Multiply it by the learning rate."),
    "step_alone": Diagnosis("The step alone", "That is only the step. Add it to what the row had before."),
    "added_to_target": Diagnosis("Added to the target", "That moves the row's target. Move its prediction."),
}


class GradientBoostingRound(Round):
    method = "gradient_boosting"
    diagnoses = DIAGNOSES

    def __init__(self, ensemble: Ensemble) -> None:
        super().__init__(ensemble)
        self.steps = steps = GradientBoostingSteps(ensemble, self.number, PLACES, range(MOST_ROWS))
        task, column = ensemble.task, steps.method.column_of(self.number)
        self.old, self.values, self.rate = (
            steps.before.scores[:, column],
            steps.answers(steps.member),
            steps.member.weight,
        )
        self.leaf = self.tree.route(steps.data.attributes).node
        self.asked = np.sort(np.unique(self.leaf[steps.rows], return_index=True)[1])[:2]
        """The first row of each of two leaves."""
        self.is_plain = task.regression and not steps.method.is_absolute and not task.settings.l2
        self.asks_start = task.regression and not self.number and task.settings.initial_prediction is None
        self.score = "prediction" if task.regression else "score"
        self.drift = 2 * HALF_DIGIT + 1e-5 * float(abs(self.old).max())
        if not task.regression:
            self.title += f", for {task.classes[column]}"
        self.advice = f"The tree of this round is grown. {self._formulas(column)} {ROUNDING}"

    @classmethod
    def drawn(cls, draw: Draw) -> Exercise:
        while True:
            quiz = cls.of(drawn := cls.stumps(draw, rounds=0, learning_rate=draw.one_of(RATES)))
            residuals, values = quiz.steps.gradients.residuals[quiz.asked], quiz.values[quiz.asked]
            is_even = len(quiz.asked) == 2 and min(leaf.n for leaf in quiz.branches.values()) > draw.size.rows / 4
            if is_even and abs(np.array([residuals, values, residuals - values])).min() >= LEAST:
                return drawn

    @classmethod
    def on_paper(cls, exercise: Exercise) -> Sheet:
        quiz = cls.of(exercise)
        said = [
            f"Gradient boosting learns to predict {exercise.columns[-1]}, under squared error. Do its first round.",
            f"The stump has two leaves: {', and '.join(f'one where {test}' for test in quiz.branches)}.",
            quiz._formulas(0),
            f"For {quiz.steps.named(quiz.asked, False)}, give the residual, the leaf's value and the new prediction.",
            ROUNDING,
        ]
        return Sheet(said, [quiz])

    def _formulas(self, column: int) -> str:
        task, is_absolute = self.ensemble.task, self.steps.method.is_absolute
        start = f"Every row starts from the {'median' if is_absolute else 'mean'}. " * self.asks_start
        l2, classes = f" plus λ = {task.settings.l2:g}" if task.settings.l2 else "", len(task.classes)
        if classes:
            residual = f"1 for {task.classes[column]} and otherwise 0, less p"
            leaf = f"its residuals' sum, over the sum of p(1 − p){f' × {classes}/{classes - 1}' * (classes > 2)}{l2}"
        elif is_absolute:
            residual, leaf = "−1 for a target under the prediction, and otherwise 1", "its rows' lower median error"
        else:
            residual = "the target less the prediction"
            leaf = f"its residuals' sum, over their number{l2}" if l2 else "its residuals' mean"
        return (
            f"{start}A residual is {residual}. A leaf's value is {leaf}. "
            f"That, times the learning rate of {self.rate:g}, is added to the {self.score}."
        )

    def shown_rows(self) -> Grid:
        steps, rows = self.steps, self.steps.rows
        columns = [] if self.asks_start else [steps.column(self.score.capitalize(), self.old[rows])]
        if steps.gradients.hessians is not None:
            columns.append(steps.column("p", steps.gradients.predicted[rows], self.fmt.small))
        return steps.table("The rows", [*columns, Column("Leaf", map(str, self.leaf[rows].tolist()))])

    def ask(self) -> Iterator[Part]:
        worked, target = GradientBoostingSteps(self.ensemble, self.number, PLACES, WORKED), self.steps.data.target
        slips = [("other_centre", float(each)) for each in (np.median(target), target.mean())]
        first: list[Question] = [
            Calculation.of("start", "First prediction", Figure(self.old.item(0), slips, self.drift))
        ]
        asked = [self._about(at, row) for at, row in enumerate(self.asked.tolist(), 1)]
        residuals, leaves, updates = zip(*asked, strict=True)
        first = [*first * self.asks_start, *residuals]
        yield Part("residuals", "The residuals", first, lambda _: written(worked.start()))
        yield Part("update", "The update", [*leaves, *updates], lambda _: written(worked.join()), counts=self._counts)

    def _about(self, at: int, row: int) -> tuple[Question, Question, Question]:
        steps, rate, drift, here = self.steps, self.rate, self.drift, self.leaf == self.leaf[row]
        old, value, target = self.old.item(row), self.values.item(row), steps.data.target.item(row)
        residuals, hessians, sizes = steps.gradients.residuals, steps.gradients.hessians, steps.data.sizes[here]
        residual, whole, [number] = residuals.item(row), float(sizes @ residuals[here]), steps.numbers(np.array([row]))
        leaf = f"leaf-{at}"
        of_leaf = [
            ("residual_sign", -value),
            ("not_divided", whole),
            ("plain_mean", whole / sizes.sum()),
            ("rate_too_soon", rate * value),
            ("target_for_residual", float(sizes @ steps.data.target[here]) / sizes.sum()),
        ]
        of_update = [
            ("no_rate", old + value),
            ("step_alone", rate * value),
            ("residual_sign", old - rate * value),
            ("added_to_target", target + rate * value),
        ]
        wider = (
            2 * drift
            if hessians is None
            else drift * (2 + (1 + abs(value)) * sizes.sum() / (sizes @ hessians[here] + drift))
        )
        return (
            Calculation.of(
                f"residual-{at}",
                f"Residual of row {number}",
                Figure(residual, [("residual_sign", -residual), ("target_for_residual", target)], drift),
                *[Rule(["start"], lambda start: target - start)] * self.is_plain,
            ),
            Calculation.of(
                leaf,
                f"Value of row {number}'s leaf",
                Figure(value, of_leaf, wider),
                *[Rule(["start"], lambda start: value + old - start)] * self.is_plain,
            ),
            Calculation.of(
                f"new-{at}",
                f"New {self.score} of row {number}",
                Figure(old + rate * value, of_update, drift + rate * wider),
                Rule([leaf], lambda own: old + rate * own),
                Rule(["start", leaf], lambda start, own: start + rate * own),
            ),
        )

    def _counts(self, _: object) -> Grid:
        fmt, (_, residuals, hessians), sizes = self.fmt, self.steps.gradients, self.steps.data.sizes
        sums = {"Rows": sizes, "Sum of residuals": sizes * residuals}
        sums |= {} if hessians is None else {"Divisor": sizes * hessians}
        leaves = self.leaf[self.asked].tolist()
        lines = [[str(leaf), *(fmt.count(each[self.leaf == leaf].sum()) for each in sums.values())] for leaf in leaves]
        return Grid("The two leaves", ["Leaf", *sums], lines)
