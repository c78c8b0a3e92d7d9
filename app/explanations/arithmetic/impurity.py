"""How mixed a group of rows is, and how far a split lowers that."""

from collections.abc import Sequence

from app.explanations.arithmetic.expressions import (
    ONE,
    Call,
    Equation,
    Expression,
    Fraction,
    Name,
    count,
    figure,
    given,
    minus,
    share,
    squared,
    times,
    total,
)
from engine.arrays import Floats
from engine.growth.candidates import Branching, Candidate, HalfSpace
from engine.growth.impurity import CENTRE, impurity, mean_of, total_impurity, weight_of
from engine.growth.parameters import Criterion

NODE, KNOWN = Name("S"), Name("S", "known")
MOST_TARGETS = 16  # written out one by one
SYMBOLS = {  # of each measure, and of the fall in it
    Criterion.ENTROPY: ("H", "Gain"),
    Criterion.GINI: ("Gini", "GiniGain"),
    Criterion.ERROR: ("Error", "ErrorFall"),
    Criterion.VARIANCE: ("Var", "Reduction"),
    Criterion.ABSOLUTE_ERROR: ("MAE", "Reduction"),
    Criterion.STANDARD_DEVIATION: ("SD", "Reduction"),
}


def measure_of(criterion: int) -> Criterion:
    """Gain ratio and chi-square have no impurity of their own, and use entropy."""
    return Criterion(criterion) if criterion in SYMBOLS else Criterion.ENTROPY


def branch_name(branch: int) -> Name:
    return Name("S", str(branch + 1))


def impurity_of(stats: Floats, measure: Criterion, rows: Name = NODE, caption: str = "") -> Equation:
    weight, present = weight_of(stats, int(measure)), stats[stats > 0].tolist()
    splitter: Expression
    if measure == Criterion.ENTROPY:
        splitter = _entropy(present, weight)
    elif measure == Criterion.GINI:
        splitter = total((squared(share(part, weight)) for part in present), -1, ONE)
    elif measure == Criterion.ERROR:
        splitter = minus(ONE, share(max(present), weight))
    else:
        splitter = Fraction(figure(_deviations(stats, measure)), count(weight))
        splitter = Call("sqrt", splitter) if measure == Criterion.STANDARD_DEVIATION else splitter
    return Equation(Name(SYMBOLS[measure][0], of=rows), splitter, figure(impurity(stats, measure)), caption)


def deviations_of(
    stats: Floats, measure: Criterion, targets: Floats, sizes: Floats, rows: Name, caption: str
) -> list[Equation]:
    """A regression's centre and the deviations from it, row by row if the rows are few."""
    absolute, few = measure == Criterion.ABSOLUTE_ERROR, 0 < len(targets) <= MOST_TARGETS
    centre = figure(stats[CENTRE] if absolute else mean_of(stats))

    def weighted(terms: Sequence[Expression]) -> Expression:
        return total(term if size == 1 else times(count(size), term) for size, term in zip(sizes, terms, strict=True))

    mean = spread = None
    if few:
        apart = [minus(given(target), centre) for target in targets]
        spread = weighted([Call("abs", each) if absolute else squared(each) for each in apart])
    if few and not absolute:
        mean = times(share(1, weight_of(stats, int(measure))), weighted([given(target) for target in targets]))
    return [
        Equation(Name("Median" if absolute else "Mean", of=rows), mean, centre, caption),
        Equation(Name("SAD" if absolute else "SS", of=rows), spread, figure(_deviations(stats, measure))),
    ]


def remainder(branching: Branching, measure: Criterion) -> Equation:
    after = figure(branching.fall(measure).after)
    return Equation(Name(SYMBOLS[measure][0], "after"), total(_weighted(branching, measure)), after)


def gain(branching: Branching, measure: Criterion) -> Equation:
    """Scaled by the known fraction, if some rows take no part."""
    fall, known = branching.fall(measure), float(branching.weights.sum())
    splitter: Expression = total(_weighted(branching, measure), -1, figure(fall.before))
    if branching.unplaced:
        splitter = times(share(known, known + branching.unplaced), splitter)
    return Equation(Name(SYMBOLS[measure][1]), splitter, figure(fall.gain))


def known_fraction(branching: Branching) -> Equation:
    known, fall = float(branching.weights.sum()), branching.fall(branching.criterion)
    return Equation(Name("Known"), share(known, known + branching.unplaced), figure(fall.known))


def fractional_weight(branching: Branching, branch: int, caption: str) -> Equation:
    part, whole = branching.sizes[branch], branching.sizes.sum()
    return Equation(Name("w", str(branch + 1)), share(part, whole), figure(part / whole), caption)


def class_weight(weight: float, rows: float, weighted: float, label: int, caption: str) -> Equation:
    return Equation(Name("n", str(label + 1)), times(count(rows), figure(weight)), count(weighted), caption)


def penalty(candidate: Candidate) -> list[Equation]:
    assert candidate.branching
    branching, charge = candidate.branching, figure(candidate.penalty)
    weight, plain = branching.weights.sum() + branching.unplaced, figure(branching.fall(Criterion.ENTROPY).gain)
    return [
        Equation(Name("Penalty"), Fraction(Call("log2", count(candidate.cuts)), count(weight)), charge),
        Equation(Name("Gain", "net"), minus(plain, charge), figure(candidate.information_gain)),
    ]


def gain_ratio(candidate: Candidate) -> list[Equation]:
    assert candidate.branching
    parts = [part for part in (*candidate.branching.weights.tolist(), candidate.branching.unplaced) if part > 0]
    information = figure(candidate.branching.split_information)
    ratio = Fraction(figure(candidate.information_gain), information) if information.value else None
    return [
        Equation(Name("SplitInfo"), _entropy(parts, sum(parts)), information),
        Equation(Name("GainRatio"), ratio, figure(candidate.gain_ratio)),
    ]


def average_gain(gains: Sequence[float], average: float) -> Equation:
    return Equation(Name("Average"), times(share(1, len(gains)), total(map(figure, gains))), figure(average))


def errors(branching: Branching) -> Equation:
    """Each branch's rows, less its majority."""
    wrong = (minus(count(stats.sum()), count(stats.max())) for stats in branching.table if stats.any())
    return Equation(Name("Errors"), total(wrong), count(branching.errors))


def half_space(plane: HalfSpace) -> Equation:
    line = total([given(abs(plane.b))], 1 if plane.b >= 0 else -1, times(given(plane.v), Name("x")))
    return Equation(Name("h", of=Name("x")), Call("sign", line), None)


def _entropy(parts: Sequence[float], whole: float) -> Expression:
    return total((times(share(part, whole), Call("log2", share(part, whole))) for part in parts), -1)


def _deviations(stats: Floats, measure: Criterion) -> float:
    return total_impurity(stats, int(measure if measure == Criterion.ABSOLUTE_ERROR else Criterion.VARIANCE))


def _weighted(branching: Branching, measure: Criterion) -> list[Expression]:
    weights = branching.weights.tolist()
    whole, mixed = sum(weights), branching.fall(measure).branches
    return [times(share(part, whole), figure(each)) for part, each in zip(weights, mixed, strict=True) if part > 0]
