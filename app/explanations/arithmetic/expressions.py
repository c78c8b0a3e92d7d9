"""A small expression tree. It holds no text of the user's: branches are numbered, and named in captions."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, SupportsFloat, TypeAlias

MOST_TERMS = 48  # of a sum; the rest are shown as one
Style = Literal["figure", "count", "given", "log"]
Function = Literal["log2", "sqrt", "abs", "sign"]


@dataclass(frozen=True)
class Number:
    """A `figure` is rounded, a `count` only if it is not whole, and a `given` never. A `log` holds its logarithm."""

    value: float
    style: Style = "figure"


@dataclass(frozen=True)
class Name:
    """Such as Gain, z, S with the index 1, or H of S."""

    text: str
    index: str = ""
    of: "Name | None" = None


@dataclass(frozen=True)
class Sum:
    terms: tuple[tuple[int, "Expression"], ...]  # each with its sign


@dataclass(frozen=True)
class Product:
    factors: tuple["Expression", ...]


@dataclass(frozen=True)
class Fraction:
    above: "Expression"
    below: "Expression"


@dataclass(frozen=True)
class Power:
    base: "Expression"
    exponent: "Expression"


@dataclass(frozen=True)
class Call:
    function: Function
    argument: "Expression"


@dataclass(frozen=True)
class Choose:
    n: int
    k: int


@dataclass(frozen=True)
class Folded:
    """The tail of a long sum."""

    count: int
    value: float


Expression: TypeAlias = Number | Name | Sum | Product | Fraction | Power | Call | Choose | Folded


@dataclass(frozen=True)
class Equation:
    """name = working = result. The result is the engine's own, and the working shows how to get it by hand."""

    name: Expression
    working: Expression | None
    result: Number | None
    caption: str = ""

    @property
    def sides(self) -> list[Expression]:
        return [side for side in (self.name, self.working, self.result) if side is not None]


def count(value: float) -> Number:
    return Number(float(value), "count")


def given(value: float) -> Number:
    return Number(float(value), "given")


def figure(value: SupportsFloat) -> Number:
    return Number(float(value))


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
        listed[MOST_TERMS // 4 :] = [Folded(len(rest), math.fsum(map(evaluate, rest)))]
    return Sum((*([(1, first)] if first else []), *((sign, term) for term in listed)))


def plus(*terms: Expression) -> Sum:
    return total(terms)


def minus(first: Expression, *terms: Expression) -> Sum:
    return total(terms, -1, first)


def evaluate(expression: Expression) -> float:
    """At full precision. A name has no value."""
    match expression:
        case Number(value, "log"):
            return math.exp(value)
        case Number(value) | Folded(_, value):
            return value
        case Sum(terms):
            return math.fsum(sign * evaluate(term) for sign, term in terms)
        case Product(factors):
            return math.prod(map(evaluate, factors))
        case Fraction(above, below):
            return evaluate(above) / evaluate(below)
        case Power(base, exponent):
            return math.pow(evaluate(base), evaluate(exponent))
        case Choose(n, k):
            return math.comb(n, k)
        case Call("sign", argument):
            return 1.0 if evaluate(argument) > 0 else -1.0
        case Call("abs", argument):
            return abs(evaluate(argument))
        case Call(function, argument):
            return (math.log2 if function == "log2" else math.sqrt)(evaluate(argument))
    raise ValueError(f"{expression} has no value")
