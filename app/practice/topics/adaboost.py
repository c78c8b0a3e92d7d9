"""A round of AdaBoost: the tree's weighted error, its α, and two rows' new weights."""

import math
from collections.abc import Iterator

import numpy as np

from app.explanations.between import steps_of
from app.explanations.blocks import Grid
from app.explanations.tables import MOST_BRANCHES
from app.practice.exercises import Exercise
from app.practice.marking import HALF_DIGIT, ROUNDING, SMALL, Diagnosis, Figure
from app.practice.quiz import MOST_ROWS, Calculation, Part, Question, Rule, Sheet, rows_grid
from app.practice.themes import Draw
from app.practice.topics.boosting import WORKED, Round, written
from engine import Ensemble, cached_property

MARGIN = 0.03  # between an exercise's weighted error and the plain one, or chance
DIAGNOSES = {
    "unweighted_error": Diagnosis("Rows not weighted", "That is the share of wrong rows. Add up their weights."),
    "other_alpha": Diagnosis("α with or without ½", "That is the other convention's α. Check for the factor ½."),
    "alpha_base": Diagnosis("α by another logarithm", "That uses base 2 or 10. α takes the natural logarithm."),
    "alpha_inverted": Diagnosis("Odds upside down", "The odds are upside down: they are (1 − ε) / ε."),
    "not_normalised": Diagnosis("Weights not normalised", "Now divide by the new weights' total, so that it is 1."),
    "wrong_way": Diagnosis("Weight moved the wrong way", "A wrong row gains weight, and a right one loses it."),
}


class AdaBoostRound(Round):
    method = "adaboost"
    diagnoses = DIAGNOSES

    def __init__(self, ensemble: Ensemble) -> None:
        super().__init__(ensemble)
        self.steps = steps = steps_of(ensemble, self.number, rows=range(MOST_ROWS))
        assert steps.before.weights is not None
        assert steps.after.weights is not None
        self.weights, self.new_weights = steps.before.weights * steps.data.sizes, steps.after.weights * steps.data.sizes
        self.said = steps.method.answers(steps.member, steps.data.attributes)
        self.is_wrong, self.error = self.said != steps.data.target, steps.member.error
        listed = steps.rows[np.argsort(-self.weights[steps.rows], kind="stable")]
        self.asked = np.sort([row for among in (self.is_wrong, ~self.is_wrong) for row in listed[among[listed]][:1]])
        """The heaviest wrong row and the heaviest right one."""
        self.scale, self.rate = 1 if steps.method.is_sklearn else 0.5, ensemble.task.settings.learning_rate or 1
        self.others = len(ensemble.task.classes) - 1
        odds = "ln((1 − ε) / ε)" if self.others == 1 else f"(ln((1 − ε) / ε) + ln {self.others:,})"
        self.formulas = (
            f"α = {f'{self.rate:g} × ' * (self.rate != 1)}{'½ ' * (self.scale < 1)}{odds}. Multiply the weight of "
            f"each wrong row by exp(α){' and that of each right row by exp(−α)' * (self.scale < 1)}, "
            "and scale the weights to add up to 1."
        )
        self.advice = f"The tree of this round is grown. {self.formulas} {ROUNDING}"

    @classmethod
    def drawn(cls, draw: Draw) -> Exercise:
        """A later round, by which the weights differ enough. Its stump gets 3, 4 or 5 rows wrong, by size."""
        while True:
            quiz = cls.of(drawn := cls.stumps(draw, rounds=2 if draw.kind.size == "small" else 3))
            is_plain = abs(quiz.error - quiz.is_wrong.mean()) < MARGIN or quiz.error > 0.5 - MARGIN
            wrong = quiz.weights[quiz.is_wrong].round(9)  # if these were equal, every paper would have one new weight
            is_fit = len(wrong) == draw.size.rows // 4 + 1 and len(set(wrong)) > 1 and len(set(quiz.said)) > 1
            if quiz.number == drawn.rounds and is_fit and not is_plain:
                return drawn

    @classmethod
    def on_paper(cls, exercise: Exercise) -> Sheet:
        quiz = cls.of(exercise)
        stump = ", and ".join(f"“{leaf.prediction}” if {test}" for test, leaf in quiz.branches.items())
        said = [
            f"AdaBoost predicts {exercise.columns[-1]}. The table has the weights after round {exercise.rounds}.",
            f"The next stump predicts {stump}.",
            f"Work out its weighted error ε, its α, and the new weights of {quiz.steps.named(quiz.asked, False)}.",
            quiz.formulas,
            ROUNDING,
        ]
        rows = [[*row, quiz.fmt.small(weight)] for row, weight in zip(exercise.rows, quiz.weights, strict=True)]
        return Sheet(said, [quiz], [rows_grid("The rows", [*exercise.columns, "Weight"], rows)])

    def shown_rows(self) -> Grid:
        steps, rows = self.steps, self.steps.rows
        said = steps.column("Tree says", self.said[rows], steps.label)
        return steps.table("The rows", [said, steps.column("Weight", self.weights[rows], self.fmt.small)])

    def ask(self) -> Iterator[Part]:
        slips = [("unweighted_error", float(np.average(self.is_wrong, weights=self.steps.data.sizes)))]
        error = Figure(self.error, [*slips, ("accuracy_for_error", 1 - self.error)], self._drift)
        asked: list[Question] = [Calculation.of("error", "Weighted error ε", error)]
        if not self.steps.member.stop:
            asked += [self._alpha(), *(self._weight(at, row) for at, row in enumerate(self.asked.tolist(), 1))]
        working = steps_of(self.ensemble, self.number, rows=WORKED).join
        yield Part("round", "The vote and the new weights", asked, lambda _: written(working()), counts=self._counts)

    @cached_property
    def _drift(self) -> float:
        """Of the error: a rounding for each weight in it."""
        return sum(map(_rounding, [self.error, *self.weights[self.is_wrong].tolist()]))

    def _alpha(self) -> Calculation:
        alpha, error, factor = self.steps.member.weight, self.error, self.rate * self.scale
        slips = [("other_alpha", alpha * (2 if self.scale < 1 else 0.5)), ("alpha_inverted", -alpha)]
        slips += [("alpha_base", alpha / math.log(base)) for base in (2, 10)]
        drift = 4 * HALF_DIGIT + (factor * self._drift / (error * (1 - error)))
        return Calculation.of("alpha", "α", Figure(alpha, slips, drift), Rule(["error"], self._alpha_of))

    def _alpha_of(self, error: float) -> float:
        return self.rate * self.scale * math.log(self.others * (1 - error) / error)

    def _weight(self, at: int, row: int) -> Calculation:
        old, new, is_wrong, alpha = (
            self.weights.item(row),
            self.new_weights.item(row),
            self.is_wrong[row],
            self.steps.member.weight,
        )

        def raised(alpha: float, is_wrong: bool) -> float:
            return math.exp(alpha if is_wrong else -alpha * (self.scale < 1))

        def gives(alpha: float, error: float = self.error, is_wrong: bool = is_wrong) -> float:
            return old * raised(alpha, is_wrong) / (error * raised(alpha, True) + (1 - error) * raised(alpha, False))

        slips = [("not_normalised", old * raised(alpha, is_wrong))]
        slips += [("wrong_way", gives(-alpha)), ("wrong_way", gives(alpha, is_wrong=not is_wrong))]
        drift = 3 * _rounding(new) + new * (_rounding(old) / old + self._drift / min(self.error, 1 - self.error))
        [number] = self.steps.numbers(np.array([row]))
        return Calculation.of(
            f"weight-{at}",
            f"New weight of row {number}",
            Figure(new, slips, drift),
            Rule(["alpha"], gives),
            Rule(["alpha", "error"], gives),
            Rule(["error"], lambda error: gives(self._alpha_of(error), error)),
        )

    def _counts(self, _: object) -> Grid | None:
        weights, rows = np.unique(self.weights[self.is_wrong], return_counts=True)
        lines = [[self.fmt.small(weight), f"{count:,}"] for weight, count in zip(weights, rows, strict=True)]
        return Grid("The wrong rows", ["Weight", "Rows"], lines) if 0 < len(lines) <= MOST_BRANCHES else None


def _rounding(weight: float) -> float:
    """To three decimals, or a small one to three digits."""
    return HALF_DIGIT if weight >= SMALL else weight / 200
