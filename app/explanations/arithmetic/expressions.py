"""A small expression tree. It holds no text of the user's: branches are numbered, and named in captions.

A step builds and walks dozens of these, so they are not frozen and are told apart by `type`: either is far quicker.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, SupportsFloat, TypeAlias

from app.explanations.arithmetic.digits import HUGE, LARGE, Digits, Style, digits, rounded

MOST_TERMS = 48  # of a sum; the rest are shown as one
MOST_TARGETS = 16  # rows that are written out one by one
NOISE = 1e-14  # relative: what is left of terms that cancel
LARGEST_EXPONENT = 700  # of e, that a float can hold
Function = Literal["log2", "ln", "exp", "sqrt", "abs", "sign"]


class Number(NamedTuple):
    value: float
    style: Style = "figure"


@dataclass(slots=True)
class Name:
    """Such as Gain, z, S with the index 1, or H of S."""

    text: str
    index: str = ""
    of: "Name | None" = None


@dataclass(slots=True)
class Sum:
    terms: tuple[tuple[int, "Expression"], ...]  # each with its sign


@dataclass(slots=True)
class Product:
    factors: tuple["Expression", ...]


@dataclass(slots=True)
class Fraction:
    above: "Expression"
    below: "Expression"


@dataclass(slots=True)
class Power:
    base: "Expression"
    exponent: "Expression"


@dataclass(slots=True)
class Call:
    function: Function
    argument: "Expression"


@dataclass(slots=True)
class Choose:
    n: int
    k: int


@dataclass(slots=True)
class Folded:
    """The tail of a long sum."""

    count: int
    value: Number


Expression: TypeAlias = Number | Name | Sum | Product | Fraction | Power | Call | Choose | Folded


@dataclass(slots=True)
class Equation:
    """name = working = result. The result is the engine's own, and the working shows how to get it by hand."""

    name: Expression
    working: Expression | None
    result: Number | None
    caption: str = ""

    @property
    def sides(self) -> list[Expression]:
        return [side for side in (self.name, self.working, self.result) if side is not None]

    def redone(self, places: int) -> Digits | None:
        """What the working gives from its numbers as they are shown, if their rounding makes that another result."""
        if self.working is None or self.result is None:
            return None
        (value, style), working = self.result, self.working
        shown = digits(value, style, places)
        if style == "log":  # only a p-value times its multiplier has rounded numbers, which may be beyond a float
            if type(working) is not Product or not math.isfinite(value):
                return None
            again = digits(
                sum(digits(*each, places).log for each in working.factors if type(each) is Number), style, places
            )
            return None if again[:2] == shown[:2] else again
        value = evaluate(working, places)
        again = rounded(value, style, shown.places) if shown.exponent is None else digits(value, style, places)
        return None if again == shown or value == evaluate(working) else again


def count(value: float) -> Number:
    return Number(float(value), "count")


def given(value: float) -> Number:
    return Number(float(value), "given")


def figure(value: SupportsFloat) -> Number:
    return Number(float(value))


def plain(value: float) -> Number:
    return Number(float(value), "plain")


def summed(value: float, rows: float) -> Number:
    """Deviations added up. They are written out if their mean is, so that the one gives the other."""
    return plain(value) if value < HUGE * rows else figure(value)


def residual(value: float) -> Number:
    """Or a sum of them: −10.5 as it is, but without decimals in the millions."""
    return count(value) if abs(value) < LARGE else plain(value)


def small(value: float) -> Number:
    return Number(float(value), "small")


ONE, TWO = count(1), count(2)


def share(part: float, whole: float) -> Fraction:
    return Fraction(count(part), count(whole))


def times(*factors: Expression) -> Product:
    return Product(factors)


def squared(base: Expression) -> Power:
    return Power(base, TWO)


def total(terms: Iterable[Expression], sign: int = 1, first: Expression | None = None) -> Sum:
    """The terms added to `first`, or with a sign of -1 taken from it."""
    listed = list(terms)
    if len(listed) > MOST_TERMS:
        rest = listed[MOST_TERMS // 4 :]
        listed[MOST_TERMS // 4 :] = [Folded(len(rest), figure(math.fsum(map(evaluate, rest))))]
    signed = [(sign, term) for term in listed]
    return Sum(((1, first), *signed) if first else tuple(signed))


def plus(*terms: Expression) -> Sum:
    return total(terms)


def minus(first: Expression, *terms: Expression) -> Sum:
    return total(terms, -1, first)


def evaluate(expression: Expression, places: int | None = None) -> float:
    """At full precision, or else from the numbers as they are shown to so many places. A name has no value."""
    if type(expression) is Number:
        value, style = expression
        if places is not None and not (style == "count" and value % 1 == 0):
            return digits(value, style, places).value
        return math.exp(value) if style == "log" else value
    if type(expression) is Fraction:
        return evaluate(expression.above, places) / evaluate(expression.below, places)
    if type(expression) is Product:
        return math.prod([evaluate(factor, places) for factor in expression.factors])
    if type(expression) is Sum:
        terms = [sign * evaluate(term, places) for sign, term in expression.terms]
        added = math.fsum(terms)
        return added if abs(added) > NOISE * max(terms, default=0) else 0.0
    if type(expression) is Call:
        return _FUNCTIONS[expression.function](evaluate(expression.argument, places))
    if type(expression) is Power:
        return math.pow(evaluate(expression.base, places), evaluate(expression.exponent, places))
    if type(expression) is Choose:
        return math.comb(expression.n, expression.k)
    if type(expression) is Folded:
        return evaluate(expression.value, places)
    raise ValueError(f"{expression} has no value")


_FUNCTIONS: dict[Function, Callable[[float], float]] = {
    "log2": math.log2,
    "ln": math.log,
    "exp": lambda value: math.exp(min(value, LARGEST_EXPONENT)),
    "sqrt": math.sqrt,
    "abs": abs,
    "sign": lambda value: 1.0 if value > 0 else -1.0,
}
