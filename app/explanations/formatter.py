"""A run's names and numbers as an explanation says them, to a chosen number of decimal places."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from app.explanations.arithmetic.digits import MOST_PLACES, PLACES, PLAIN, digits, spelled
from app.explanations.arithmetic.expressions import Equation, Expression, Name, Number, count, figure, minus, total
from app.explanations.conditions import MOST_LABELS, condition_text
from app.explanations.criteria import Wording, wording_of
from app.explanations.nodes import RESIDUE, prediction_text
from app.explanations.weights import CLASS_WEIGHTS, ROW_WEIGHTS, Weighing, weighing_of
from engine import (
    Branching,
    CandidateSplit,
    Criterion,
    Floats,
    Parameters,
    Search,
    Task,
    cached_property,
    centre_of,
    impurity,
    total_impurity,
)

MOST_ADDED = 3  # decimal places, for a small spread
FEW_ROWS = 50


class TargetWords(NamedTuple):
    """Those that differ between a target of classes and one of numbers."""

    value: str
    statistic: str  # of a significance test
    tables: str  # that the test is made from


FOR_CLASSES = TargetWords("class", "Chi-square", "observed and expected")
FOR_NUMBERS = TargetWords("value", "F", "the groups")


@dataclass(frozen=True)
class Formatter:
    task: Task
    places: int = PLACES

    @cached_property
    def params(self) -> Parameters:
        return self.task.training.params

    @cached_property
    def criterion(self) -> Wording:
        return wording_of(self.task)

    @property
    def words(self) -> TargetWords:
        return FOR_NUMBERS if self.task.regression else FOR_CLASSES

    @cached_property
    def chaid(self) -> bool:
        return self.params.nominal_search == Search.MERGE

    @cached_property
    def by_ratio(self) -> bool:
        return self.params.criterion == Criterion.GAIN_RATIO

    @cached_property
    def weighing(self) -> Weighing:
        return weighing_of(self.task)

    @property
    def weighted(self) -> bool:
        return self.weighing is CLASS_WEIGHTS

    @cached_property
    def measure(self) -> Criterion:
        return self.criterion.measure

    @property
    def impurity_name(self) -> str:
        return self.criterion.impurity

    @property
    def score_name(self) -> str:
        """What attributes compete on."""
        return "adjusted p" if self.chaid else self.criterion.score or self.criterion.fall

    def score_of(self, candidate: CandidateSplit) -> Number:
        """From its branches, so that a split made by hand has one too."""
        if self.chaid:
            return Number(candidate.adjusted_log_p, "log")
        return figure(candidate.gain_ratio if self.by_ratio else candidate.gain)

    def score(self, candidate: CandidateSplit) -> str:
        return self.number(self.score_of(candidate))

    def number(self, number: Number) -> str:
        return spelled(*number, self.places)

    def shown(self, number: Number) -> float:
        """The value that a reader takes it to have."""
        return digits(*number, self.places).value

    def finer(self, holds: Callable[["Formatter"], bool]) -> "Formatter":
        """With enough places for something to hold of the figures as they are shown, if any are enough."""
        if holds(self):
            return self
        finer = (replace(self, places=places) for places in range(self.places + 1, MOST_PLACES + 1))
        return next(filter(holds, finer), self)

    def for_spread(self, stats: Floats) -> "Formatter":
        """With more places if a numeric target varies so little that its variances would be left one digit.

        So would AdaBoost's gains on all but small tables, since each round evens the classes out.
        """
        if self.weighing is ROW_WEIGHTS and len(self.task.parts["train"]) > FEW_ROWS:
            return replace(self, places=min(self.places + 1, MOST_PLACES))
        spread = impurity(stats, self.measure) if self.task.regression else 0
        if not PLAIN[0] <= spread < 0.01:
            return self
        zeros = min(-math.floor(math.log10(spread)) - 1, MOST_ADDED)
        return replace(self, places=min(self.places + zeros, MOST_PLACES))

    def power(self, stats: Floats) -> int:
        """The power of ten that a node's tables take out of their figures: that of its impurity, if it has one."""
        if not self.task.regression or self.chaid or (self.criterion.rises and self.task.training.weight.size):
            return 0
        size = total_impurity(stats, int(self.measure)) if self.criterion.rises else impurity(stats, self.measure)
        return digits(float(size), "figure", self.places).exponent or 0

    def apart(self, number: Number, other: float) -> "Formatter":
        """With enough places to tell two numbers apart, so that rounding cannot belie a comparison of them."""
        rival = Number(other, number.style)
        return self.finer(lambda fmt: digits(*number, fmt.places)[:2] != digits(*rival, fmt.places)[:2])

    def aside(self, before: float, after: float, difference: float) -> str:
        """To follow three figures, if the first two as shown do not differ by the third as shown."""
        return self._aside(minus(figure(before), figure(after)), figure(difference))

    def aside_of_counts(self, counts: Floats) -> str:
        """To follow parts of rows that, as they are shown, do not add up to their total."""
        parts = counts.tolist()
        return self._aside(total(map(count, parts)), count(sum(parts))) if any(part % 1 for part in parts) else ""

    def _aside(self, working: Expression, result: Number) -> str:
        redone = Equation(Name(""), working, result).redone(self.places)
        return f" (the rounded figures give {redone})" if redone else ""

    def difference(self, before: float, after: float) -> str:
        return self.figure(before - after) + self.aside(before, after, before - after)

    def p_against(self, log_p: float, level: float) -> str:
        return self.apart(Number(log_p, "log"), math.log(level)).p(log_p)

    def figure(self, value: float) -> str:
        return spelled(float(value), "figure", self.places)

    def plain(self, value: float) -> str:
        return spelled(float(value), "plain", self.places)

    def small(self, value: float) -> str:
        return spelled(float(value), "small", self.places)

    def count(self, value: float) -> str:
        return spelled(float(value), "count", self.places)

    def counted(self, value: float, noun: str, plural: str = "") -> str:
        number = self.count(value)
        return f"{number} {noun if number == '1' else plural or noun + 's'}"

    def rows(self, size: float) -> str:
        """A node's size."""
        return self.counted(size, self.weighing.rows) + self.weighing.aside * (size > 1)

    def centre(self, stats: Floats) -> float:
        """Of residuals that cancel, it is 0. However small they all are, it is otherwise what it is."""
        centre = centre_of(stats, self.measure)
        cancel = self.task.residuals_of and abs(centre) < RESIDUE * impurity(stats, Criterion.STANDARD_DEVIATION)
        return 0.0 if cancel else centre

    def given(self, value: float) -> str:
        return spelled(float(value), "given", self.places)

    def p(self, log_p: float) -> str:
        return spelled(float(log_p), "log", self.places)

    def name(self, attribute: int) -> str:
        return self.task.attributes[attribute].name

    def answer(self, prediction: float) -> str:
        return prediction_text(self.task, prediction, self.plain)

    def tally(self, stats: Floats, most: int = MOST_LABELS) -> str:
        """The classes present, such as "9 Yes and 5 No", or "0.643 for Yes and 0.357 for No"."""
        counts, classes = stats.tolist(), self.task.classes
        present = sorted((label for label, rows in enumerate(counts) if rows > 0), key=lambda label: -counts[label])
        of = " for " if self.weighing is ROW_WEIGHTS else " "
        return joined((f"{self.count(counts[label])}{of}{classes[label]}" for label in present), most, "other classes")

    def is_cut(self, attribute: int) -> bool:
        return int(self.task.training.columns.search[attribute]) == Search.THRESHOLD

    def is_binned(self, attribute: int) -> bool:
        return self.task.attributes[attribute].kind == "numeric" and not self.is_cut(attribute)

    def branches(self, branching: Branching, most: int | None = None) -> list[str]:
        """The condition on each, or on the first so many."""
        tests = branching.tests(self.task)[:most]
        return [condition_text(self.task, branching.attribute, test, MOST_LABELS) for test in tests]

    def test(self, branching: Branching) -> str:
        """A split in a few words."""
        ways = len(branching.sizes)
        if ways > 4:
            return f"{ways:,} branches"
        return " | ".join(self.branches(branching, 1 if ways == 2 and branching.threshold is not None else None))


def joined(names: Iterable[str], most: int = 4, rest: str = "more") -> str:
    *first, last = all_names = list(names) or [""]
    if len(all_names) > most:
        first, last = first[: most - 1], f"{len(all_names) - most + 1:,} {rest}"
    return f"{', '.join(first)} and {last}" if first else last


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
