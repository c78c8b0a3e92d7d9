"""The sums of a group's residuals and hessians, and what gradient boosting makes of them."""

from typing import NamedTuple

from app.explanations.arithmetic.expressions import (
    MOST_TARGETS,
    Equation,
    Expression,
    Fraction,
    Name,
    count,
    figure,
    given,
    plain,
    plus,
    residual,
    share,
    squared,
    times,
    total,
)
from engine import Floats

MOST_IN_FRACTION = 4  # residuals that are written out there, since a fraction cannot wrap


class Sums(NamedTuple):
    """Of some rows, with the terms if they are few."""

    residual: float
    cover: float
    residuals: Floats
    hessians: Floats


def similarity(residuals: Expression, cover: float, l2: float) -> Fraction:
    return Fraction(squared(residuals), plus(count(cover), given(l2)))


def similarity_of(sums: Sums, l2: float, result: float, rows: Name, caption: str = "") -> Equation:
    above = (
        total(map(residual, sums.residuals)) if 1 < len(sums.residuals) <= MOST_IN_FRACTION else residual(sums.residual)
    )
    return Equation(Name("Sim", of=rows), similarity(above, sums.cover, l2), figure(result), caption)


def sum_of(sums: Sums, rows: Name, caption: str = "") -> Equation:
    return Equation(Name("Sum", of=rows), _terms(sums.residuals), residual(sums.residual), caption)


def cover_of(sums: Sums, rows: Name, caption: str = "") -> Equation:
    return Equation(Name("Cover", of=rows), _terms(sums.hessians), count(sums.cover), caption)


def output_value(sums: Sums, l2: float, rows: Name) -> Equation:
    working = Fraction(residual(sums.residual), plus(count(sums.cover), given(l2)))
    return Equation(Name("Output", of=rows), working, plain(sums.residual / (sums.cover + l2)))


def newton_step(sums: Sums, classes: int, result: float, rows: Name) -> Equation:
    step = Fraction(residual(sums.residual), count(sums.cover))
    working = times(share(classes - 1, classes), step) if classes > 2 else step
    return Equation(Name("Output", of=rows), working if sums.cover else None, plain(result))


def _terms(values: Floats) -> Expression | None:
    return total(map(residual, values)) if 1 < len(values) <= MOST_TARGETS else None
