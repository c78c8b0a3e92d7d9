"""The chi-square test, the F-test, and CHAID's Bonferroni adjustment."""

import math

import numpy as np

from app.explanations.arithmetic.expressions import (
    ONE,
    TWO,
    Choose,
    Equation,
    Expression,
    Fraction,
    Name,
    Number,
    Power,
    Sum,
    count,
    figure,
    minus,
    plain,
    plus,
    squared,
    times,
    total,
)
from engine import Branching, CandidateSplit, Criterion, Settings, centre_of, total_impurity

MOST_CATEGORIES = 15  # beyond, the terms of a Stirling number are too long to write


def expected_count(branching: Branching) -> Equation:
    """Of the first cell that has one, as an example for the rest."""
    branch, label = np.argwhere(branching.expected > 0)[0]
    margins = times(count(branching.weights[branch]), count(branching.placed[label]))
    working = Fraction(margins, count(branching.weights.sum()))
    return Equation(Name("E", f"{branch + 1},{label + 1}"), working, count(branching.expected[branch, label]))


def chi_square(branching: Branching) -> list[Equation]:
    expected, test = branching.expected, branching.significance
    present = expected > 0
    cells = zip(map(count, branching.table[present]), map(count, expected[present]), strict=True)
    terms = total(Fraction(squared(minus(seen, due)), due) for seen, due in cells)
    freedom = times(*(minus(count(present.any(axis=axis).sum()), ONE) for axis in (1, 0)))
    return [Equation(Name("χ²"), terms, figure(test.statistic)), Equation(Name("df"), freedom, count(test.df))]


def f_test(branching: Branching) -> list[Equation]:
    reached, test = branching.weights > 0, branching.significance
    table, weights = branching.table[reached], branching.weights[reached]
    mean, *means = (plain(centre_of(stats, Criterion.VARIANCE)) for stats in (branching.placed, *table))
    groups = count(len(table))
    squares = np.array([total_impurity(stats, int(Criterion.VARIANCE)) for stats in table])
    within = figure(squares.sum())
    between = figure(branching.fall(Criterion.VARIANCE).gain * (branching.weights.sum() + branching.unplaced))
    apart = total(times(count(n), squared(minus(own, mean))) for n, own in zip(weights, means, strict=True))
    ratio = Fraction(Fraction(between, count(test.df)), Fraction(within, count(test.df_within)))
    freedom = minus(count(weights.sum()), groups) if test.df_within else None
    defined = within.value > 0 and test.df > 0 and test.df_within > 0
    return [
        Equation(Name("SS", "between"), apart, between),
        Equation(Name("SS", "within"), total(map(figure, squares)), within),
        Equation(Name("df", "1"), minus(groups, ONE), count(test.df)),
        Equation(Name("df", "2"), freedom, count(test.df_within)),
        Equation(Name("F"), ratio if defined else None, figure(test.statistic)),
    ]


def p_value(branching: Branching) -> Equation:
    return Equation(Name("p"), None, Number(branching.significance.log_p, "log"))


def multiplier(candidate: CandidateSplit, c: int, ordered: bool, floating: bool, settings: Settings) -> Equation:
    """For reducing c categories to the candidate's branches."""
    assert candidate.branching
    ways = _ways(c, len(candidate.branching.sizes), ordered, floating, settings)
    return Equation(Name("B"), ways, _multiplier(candidate))


def adjusted_p(candidate: CandidateSplit) -> Equation:
    assert candidate.branching
    log_p = candidate.branching.significance.log_p
    product, adjusted = times(_multiplier(candidate), Number(log_p, "log")), log_p + candidate.log_multiplier
    caption = "Times the Bonferroni multiplier" + " (above 1, it counts as 1)" * (adjusted > 0)
    return Equation(Name("p", "adj"), product, Number(adjusted, "log"), caption)


def _multiplier(candidate: CandidateSplit) -> Number:
    exact = candidate.multiplier
    return Number(candidate.log_multiplier, "log") if exact is None else count(exact)


def _ways(c: int, r: int, ordered: bool, floating: bool, settings: Settings) -> Expression | None:
    if settings.bonferroni == "none":
        return None
    if settings.bonferroni == "pairs":
        neighbours = minus(times(TWO, count(c)), count(3)) if floating else minus(count(c), ONE)
        return neighbours if ordered else Choose(c, 2)
    if settings.exhaustive:
        return Choose(c, 2) if ordered else Fraction(times(count(c), minus(squared(count(c)), ONE)), TWO)
    if ordered:
        return plus(Choose(c - 2, r - 2), times(count(r), Choose(c - 2, r - 1))) if floating else Choose(c - 1, r - 1)
    if c > MOST_CATEGORIES:
        return None
    terms = (
        Fraction(Power(count(r - i), count(c)), count(math.factorial(i) * math.factorial(r - i))) for i in range(r)
    )
    return Sum(tuple(((-1) ** i, term) for i, term in enumerate(terms)))
