"""How mixed a group of rows is, and how far a split lowers that."""

from collections.abc import Sequence

import numpy as np

from app.explanations.arithmetic.expressions import (
    MOST_TARGETS,
    Call,
    Equation,
    Expression,
    Fraction,
    Name,
    Sum,
    count,
    figure,
    given,
    minus,
    plain,
    residual,
    share,
    squared,
    summed,
    times,
    total,
)
from app.explanations.criteria import Wording, entropy
from app.explanations.formatter import Formatter
from engine import Branching, CandidateSplit, Criterion, Floats, total_impurity, weight_of

NODE, KNOWN = Name("S"), Name("S", "known")


def branch_name(branch: int) -> Name:
    return Name("S", str(branch + 1))


def impurity_of(stats: Floats, by: Wording, rows: Name = NODE, caption: str = "") -> Equation:
    working = by.formula(stats, weight_of(stats, int(by.measure)))
    return Equation(Name(by.symbols[0], of=rows), working, figure(by.of(stats)), caption)


def deviations_of(
    fmt: Formatter, stats: Floats, targets: Floats, sizes: Floats, rows: Name, caption: str = ""
) -> list[Equation]:
    """A regression's centre and the deviations from it, row by row if the rows are few."""
    by, written = fmt.criterion, residual if fmt.task.residuals_of else given
    absolute, few = by.centre == "median", 0 < len(targets) <= MOST_TARGETS
    centre, weight = plain(fmt.centre(stats)), weight_of(stats, int(by.measure))

    def weighted(terms: Sequence[Expression]) -> Expression:
        return total(term if size == 1 else times(count(size), term) for size, term in zip(sizes, terms, strict=True))

    deviations = total_impurity(stats, int(by.measure if absolute else Criterion.VARIANCE))
    mean = spread = None
    if few:
        apart = [minus(written(target), centre) for target in targets]
        spread = weighted([Call("abs", each) if absolute else squared(each) for each in apart])
    if few and not absolute:
        mean = times(share(1, weight), weighted([written(target) for target in targets]))
    return [
        Equation(Name(by.centre.capitalize(), of=rows), mean, centre, caption),
        Equation(Name("SAD" if absolute else "SS", of=rows), spread, summed(deviations, weight)),
    ]


def remainder(branching: Branching, by: Wording) -> Equation:
    fall = branching.fall(by.measure)
    return Equation(Name(by.symbols[0], "after"), total(_terms(branching, by)), figure(fall.after))


def gain(branching: Branching, by: Wording) -> Equation:
    """Scaled by the known fraction, if some rows take no part."""
    fall = branching.fall(by.measure)
    if by.rises:
        terms = (*total(_terms(branching, by)).terms, (-1, figure(fall.before)))
        return Equation(Name(by.symbols[1]), Sum(terms), figure(fall.gain))
    working = minus(figure(fall.before), *_terms(branching, by))
    scaled = times(_known(branching), working) if branching.unplaced else working
    return Equation(Name(by.symbols[1]), scaled, figure(fall.gain))


def known_fraction(branching: Branching) -> Equation:
    return Equation(Name("Known"), _known(branching), figure(branching.fall(branching.criterion).known))


def fractional_weight(branching: Branching, branch: int, caption: str) -> Equation:
    part, whole = branching.sizes[branch], branching.sizes.sum()
    return Equation(Name("w", str(branch + 1)), share(part, whole), figure(part / whole), caption)


def class_weight(weight: float, rows: float, weighted: float, label: int, caption: str) -> Equation:
    return Equation(Name("n", str(label + 1)), times(count(rows), figure(weight)), count(weighted), caption)


def class_total(weights: Floats, weight: float, label: int, caption: str) -> Equation:
    """From those of its rows, with equal ones taken together."""
    _, first, rows = np.unique(weights.astype(np.float32), return_index=True, return_counts=True)
    terms = (times(count(n), count(each)) for n, each in zip(rows.tolist(), weights[first].tolist(), strict=True))
    working = total(terms) if len(rows) <= MOST_TARGETS else None
    return Equation(Name("w", str(label + 1)), working, count(weight), caption)


def penalty(candidate: CandidateSplit, row: float) -> list[Equation]:
    """`row` is the weight that counts as one."""
    assert candidate.branching
    branching, charge = candidate.branching, figure(candidate.penalty)
    weight, gross = branching.weights.sum() + branching.unplaced, figure(branching.fall(Criterion.ENTROPY).gain)
    return [
        Equation(Name("Penalty"), Fraction(Call("log2", count(candidate.n_thresholds)), count(weight / row)), charge),
        Equation(Name("Gain", "net"), minus(gross, charge), figure(candidate.information_gain)),
    ]


def gain_ratio(candidate: CandidateSplit) -> list[Equation]:
    assert candidate.branching
    parts = np.append(candidate.branching.weights, candidate.branching.unplaced)
    information = figure(candidate.branching.split_information)
    ratio = Fraction(figure(candidate.information_gain), information) if information.value else None
    return [
        Equation(Name("SplitInfo"), entropy(parts, parts.sum()), information),
        Equation(Name("GainRatio"), ratio, figure(candidate.gain_ratio)),
    ]


def average_gain(gains: Sequence[float], average: float) -> Equation:
    return Equation(Name("Average"), times(share(1, len(gains)), total(map(figure, gains))), figure(average))


def errors(branching: Branching) -> Equation:
    """Each branch's rows, less its majority."""
    wrong = (minus(count(stats.sum()), count(stats.max())) for stats in branching.table if stats.any())
    return Equation(Name("Errors"), total(wrong), count(branching.errors))


def half_space(v: int, b: float) -> Equation:
    line = total([given(abs(b))], 1 if b >= 0 else -1, times(given(v), Name("x")))
    return Equation(Name("h", of=Name("x")), Call("sign", line), None)


def _known(branching: Branching) -> Expression:
    known = float(branching.weights.sum())
    return share(known, known + branching.unplaced)


def _terms(branching: Branching, by: Wording) -> list[Expression]:
    """What the branches add up to: each one's impurity times its share, or its similarity as it is."""
    weights, figures = branching.weights.tolist(), map(figure, branching.fall(by.measure).branches)
    whole, pairs = sum(weights), zip(weights, figures, strict=True)
    return [each if by.rises else times(share(part, whole), each) for part, each in pairs if part > 0]
