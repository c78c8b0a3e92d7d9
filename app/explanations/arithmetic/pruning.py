"""The sums behind a cut."""

import math
from collections.abc import Sequence

from app.explanations.arithmetic.expressions import (
    ONE,
    TWO,
    Call,
    Equation,
    Expression,
    Folded,
    Fraction,
    Name,
    Number,
    Power,
    count,
    evaluate,
    figure,
    given,
    minus,
    plus,
    share,
    small,
    squared,
    times,
    total,
)
from engine import HALF_A_LEAF, Charges, Confidence, Floats, Judge

HALF = given(0.5)
ROUNDING = 1e-6

Line = tuple[Name, Expression | None, Number]


def pessimistic_estimate(stats: Floats, confidence: Confidence, name: Name, caption: str = "") -> list[Equation]:
    """The rows times the upper confidence limit U on a leaf's error rate."""
    n, wrong = float(stats.sum()), float(stats.sum() - stats.max())
    result = figure(confidence.estimate(stats))
    rows, limit = count(n), figure(result.value / n)
    none = minus(ONE, Power(given(confidence.factor), share(1, n)))
    if confidence.is_plain:
        steps = _upper_limit(share(wrong, n), n, confidence, limit)
    elif wrong == 0:
        steps = [(Name("U"), none, limit)]
    elif wrong < 1:  # between the limits for no errors and for one
        low, high = (confidence.extra_errors(n, e) for e in (0.0, 1.0))
        between = plus(figure(low), times(count(wrong), minus(figure(high), figure(low))))
        steps = [(Name("X", "0"), times(rows, none), figure(low)), (Name("X", "1"), None, figure(high))]
        steps += [(Name("U"), Fraction(plus(count(wrong), *(term for _, term in between.terms)), rows), limit)]
    elif wrong + 0.5 >= n:
        steps = [(Name("U"), None, limit)]
    else:
        steps = _upper_limit(Fraction(plus(count(wrong), HALF), rows), n, confidence, limit)
    shown = [Equation(*step, "" if at else caption) for at, step in enumerate(steps)]
    return [*shown, Equation(name, times(rows, limit), result)]


def _upper_limit(seen: Fraction, n: float, confidence: Confidence, limit: Number) -> list[Line]:
    """From the error rate that was seen, by the normal approximation."""
    f, z, rows = figure(evaluate(seen)), figure(confidence.z), count(n)
    spread = plus(Fraction(times(f, minus(ONE, f)), rows), Fraction(squared(z), times(count(4), squared(rows))))
    root = Call("sqrt", spread)  # on a line of its own, or U would be wider than a phone
    above = plus(f, Fraction(squared(z), times(TWO, rows)), times(z, s := small(evaluate(root))))
    upper = Fraction(above, plus(ONE, Fraction(squared(z), rows)))
    return [(Name("f"), seen, f), (Name("s"), root, s), (Name("U"), upper, limit)]


def rate(name: Name, part: Number, rows: float, caption: str = "") -> Equation:
    return Equation(name, Fraction(part, count(rows)), figure(part.value / rows), caption)


def penalised(index: str, errors: float, leaves: float, estimate: float) -> Equation:
    return Equation(
        Name("E", index), plus(count(errors), times(count(leaves), given(HALF_A_LEAF.leaf))), count(estimate)
    )


def standard_error(estimate: float, rows: float, spread: float) -> list[Equation]:
    """And the most errors that a leaf may have."""
    errors, n = count(estimate), count(rows)
    root = Call("sqrt", Fraction(times(errors, minus(n, errors)), n)) if estimate < rows else None
    return [
        Equation(Name("SE"), root, figure(spread), "" if root else "The estimate is not below the number of rows"),
        Equation(Name("Limit"), plus(errors, figure(spread)), figure(estimate + spread)),
    ]


def bits(index: str, charges: Charges, tests: float, leaves: float, errors: float, rows: float) -> Equation:
    parts = [times(count(tests), count(charges.test))] * bool(tests) + [times(count(leaves), count(charges.leaf))]
    working = plus(*parts, times(count(errors), Call("log2", count(max(rows, 1)))))
    return Equation(Name("Bits", index), working, figure(charges.total(errors, leaves, tests)))


def summed(name: Name, parts: Sequence[float], more: int, whole: float, counts: bool = False) -> Equation:
    """A subtree's figure from its leaves'. The rest is that of so many `more`, or of rows that stay at a split."""
    number, rest = count if counts else figure, whole - sum(parts)
    last: list[Expression] = (
        [Folded(more, number(rest * (rest > ROUNDING)))] if more else [number(rest)] * (rest > ROUNDING)
    )
    return Equation(name, total([*map(number, parts), *last]), number(whole))


def leaf_errors(stats: Floats, errors: float) -> Equation:
    return Equation(Name("Errors", "leaf"), minus(count(stats.sum()), count(stats.max())), count(errors))


def risk(index: str, value: float, weight: float) -> Equation:
    """Per unit of the root's weight."""
    return Equation(Name("R", index), _per_row(value, weight), small(value))


def link_strength(alpha: float, leaf_risk: float, subtree_risk: float, leaves: float, weight: float) -> list[Equation]:
    """rpart's shortcut does not always give the exact strength, and then both are shown."""
    working = Fraction(minus(_per_row(leaf_risk, weight), _per_row(subtree_risk, weight)), minus(count(leaves), ONE))
    exact = (leaf_risk - subtree_risk) / (leaves - 1)
    if abs(exact - alpha) <= 1e-9 * leaf_risk:
        return [Equation(Name("α"), working, small(alpha))]
    return [
        Equation(Name("α", "exact"), working, small(exact)),
        Equation(Name("α"), None, small(alpha), "The strength by which it was ranked"),
    ]


def strength_limit(limit: float, cp: float, weight: float) -> Equation:
    working = times(given(cp), _per_row(limit / cp, weight))
    return Equation(Name("α", "limit"), working, small(limit), "The complexity parameter times the root's risk")


def _per_row(risk: float, weight: float) -> Fraction:
    """From the summed risk, which is mostly a whole number, so that a difference of two loses no digits."""
    summed = risk * weight
    return Fraction(
        Number(summed, "count" if math.isclose(summed, round(summed), rel_tol=1e-13) else "small"), count(weight)
    )


def saving(before: float, after: float, by: str) -> Equation:
    working = minus(count(before), count(after))
    return Equation(Name("Saved"), working, count(before - after), f"Errors that {by} saves")


def rule_score(judge: Judge, rows: float, errors: float, score: float, index: str = "") -> Equation:
    """A rule's estimated accuracy or RMSE, from the rows that it covers."""
    n, wrong = count(rows), count(errors)
    if not judge.data.n_classes:
        root = Call("sqrt", Fraction(plus(wrong, figure(judge.variance)), plus(n, ONE)))
        return Equation(
            Name("RMSE", index), root, figure(score), "With one more row, whose error is the target's variance"
        )
    rate, caption = Fraction(plus(wrong, ONE), plus(n, TWO)), "With one more row right, and one more wrong"
    if judge.confidence and not rows:
        return Equation(Name("Accuracy", index), None, figure(score), "It covers no rows")
    if judge.confidence:
        extra = figure(judge.confidence.extra_errors(rows, errors))
        rate, caption = Fraction(plus(wrong, extra), n), "Its errors, and those that C4.5's pessimism adds"
    return Equation(Name("Accuracy", index), minus(ONE, rate), figure(score), caption)
