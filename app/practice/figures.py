"""The figures that a student works out, each with what the known slips would make of it."""

import math
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from engine import Branching, CandidateSplit, Criterion, Floats, impurity

Quantity = Literal["impurity", "after", "gain", "split_info", "gain_ratio"]
Slip = Literal[
    "natural_log",
    "log_base_10",
    "lost_sign",
    "gini_for_entropy",
    "entropy_for_gini",
    "no_complement",
    "single_term",
    "unweighted",
    "remaining_as_gain",
    "gain_as_remaining",
    "wrong_denominator",
    "root_impurity",
    "gain_for_ratio",
    "ratio_for_gain",
    "ratio_over_entropy",
    "ratio_inverted",
    "class_entropy",
    "no_penalty",
    "no_known_fraction",
    "other_split",
]
Slips = Iterable[tuple[Slip, float]]

PLACES = 3  # that a student keeps at every line
HALF_DIGIT = 0.0005
BASES: dict[Slip, float] = {"natural_log": math.log(2), "log_base_10": math.log10(2)}


class Figure(NamedTuple):
    value: float
    slips: list[tuple[Slip, float]]  # the likelier first
    tolerance: float  # how far rounding at every line can move it


def gain_of(candidate: CandidateSplit) -> float:
    """Before any penalty."""
    return candidate.gain + candidate.penalty


def node_figure(stats: Floats, root: Floats, measure: Criterion) -> Figure:
    value, shares = impurity(stats, measure), stats[stats > 0] / stats.sum()
    slips = [*_of_any_figure(value, measure), _mix_up(measure, impurity(stats, _other(measure)))]
    if measure == Criterion.GINI:
        slips.append(("no_complement", 1 - value))
        terms = [*shares**2, *(1 - shares**2), *shares * (1 - shares)]
    else:
        terms = [*_bits(shares)]
    slips += [("root_impurity", impurity(root, measure)), ("wrong_denominator", _mixture(stats / root.sum(), measure))]
    return Figure(value, [*slips, *_single(terms)], _tolerance(stats, measure))


def split_figure(
    quantity: Quantity, candidate: CandidateSplit, stats: Floats, root: Floats, measure: Criterion
) -> Figure:
    split = candidate.branching
    assert split
    fall = split.fall(measure)
    gain, afters = fall.gain - candidate.penalty, list(_slips_in_the_remainder(candidate, root, measure))
    tolerance = _tolerance_of_gain(split, measure)
    if quantity == "after":
        mixed_up = _mix_up(measure, split.fall(_other(measure)).after)
        slips: Slips = [("gain_as_remaining", gain), mixed_up, ("no_complement", 1 - fall.after), *afters]
        return Figure(fall.after, [*slips], tolerance)
    if quantity == "split_info":
        parts = np.append(split.weights, split.unplaced)
        parts, value = parts[parts > 0], split.split_information
        return Figure(
            value,
            [
                *_of_any_figure(value, measure),
                ("class_entropy", impurity(stats, measure)),
                ("unweighted", math.log2(len(parts))),
                ("wrong_denominator", _mixture(parts / root.sum(), measure)),
                *_single(_bits(parts / parts.sum())),
            ],
            _tolerance(parts, measure),
        )
    if quantity == "gain_ratio":
        return _ratio(candidate, impurity(stats, measure), tolerance)

    as_ratio: Slips = [("ratio_for_gain", candidate.gain_ratio)] if measure == Criterion.ENTROPY else []

    def gained(before: float, after: float) -> float:
        return fall.known * (before - after) - candidate.penalty

    return Figure(
        gain,
        [
            ("remaining_as_gain", fall.after),
            ("no_penalty", fall.gain),
            ("no_known_fraction", fall.before - fall.after - candidate.penalty),
            *_of_any_figure(gain, measure),
            _mix_up(measure, split.fall(_other(measure)).gain),
            *((slip, gained(fall.before, after)) for slip, after in afters),
            *((slip, after) for slip, after in afters if slip == "single_term"),
            ("root_impurity", gained(impurity(root, measure), fall.after)),
            ("lost_sign", gained(fall.before, -fall.after)),
            *as_ratio,
        ],
        tolerance,
    )


def _slips_in_the_remainder(
    candidate: CandidateSplit, root: Floats, measure: Criterion
) -> Iterator[tuple[Slip, float]]:
    assert candidate.branching
    split = candidate.branching
    reached = split.weights > 0
    weights, mixed, whole = split.weights[reached], split.fall(measure).branches[reached], split.weights.sum()
    yield "unweighted", mixed.mean()
    yield "unweighted", mixed.sum()
    yield "wrong_denominator", weights @ mixed / root.sum()
    yield "wrong_denominator", weights @ [_mixture(counts / whole, measure) for counts in split.table[reached]] / whole
    yield from _single(weights * mixed / whole)


def _ratio(candidate: CandidateSplit, entropy: float, gain_tolerance: float) -> Figure:
    assert candidate.branching
    gain, ratio, information = candidate.information_gain, candidate.gain_ratio, candidate.branching.split_information
    slips: list[tuple[Slip, float]] = [("gain_for_ratio", gain), ("lost_sign", -ratio)]
    if ratio:
        slips += [("ratio_over_entropy", gain / entropy), ("ratio_inverted", 1 / ratio)] if entropy else []
        slips += [("remaining_as_gain", candidate.branching.fall(Criterion.ENTROPY).after / information)]
        slips += [(slip, ratio * factor**power) for slip, factor in BASES.items() for power in (1, -1)]
    moved = gain_tolerance + abs(ratio) * _tolerance(candidate.branching.weights, Criterion.ENTROPY)
    return Figure(ratio, slips, HALF_DIGIT + moved / (information or 1))


def _tolerance(counts: Floats, measure: Criterion) -> float:
    """Of an impurity: half a digit for each term and for the sum, and what rounding the shares does."""
    return HALF_DIGIT * (max(int(np.count_nonzero(counts)), 2) + 1) + _drift(counts, measure)


def _tolerance_of_gain(split: Branching, measure: Criterion) -> float:
    shares = split.weights / split.weights.sum()
    branches = shares @ [_drift(counts, measure) for counts in split.table]
    weights = abs(shares.round(PLACES) - shares) @ split.fall(measure).branches
    terms = max(int(np.count_nonzero(shares)), int(np.count_nonzero(split.placed)), 2) + 1
    return HALF_DIGIT * terms + _drift(split.placed, measure) + float(branches + weights)


def _drift(counts: Floats, measure: Criterion) -> float:
    shares = counts[counts > 0] / counts.sum()
    slopes = 2 * shares if measure == Criterion.GINI else np.maximum(-np.log2(shares), math.log2(math.e))
    return float(abs(shares.round(PLACES) - shares) @ slopes)


def _of_any_figure(value: float, measure: Criterion) -> Slips:
    bases = BASES.items() if measure == Criterion.ENTROPY else ()
    return [("lost_sign", -value), *((slip, value * factor) for slip, factor in bases)]


def _single(terms: Iterable[float]) -> Slips:
    return [("single_term", term) for term in terms if term]


def _mix_up(measure: Criterion, value: float) -> tuple[Slip, float]:
    return "entropy_for_gini" if measure == Criterion.GINI else "gini_for_entropy", value


def _other(measure: Criterion) -> Criterion:
    return Criterion.ENTROPY if measure == Criterion.GINI else Criterion.GINI


def _mixture(shares: Floats, measure: Criterion) -> float:
    """The formula applied to shares that need not add up to 1."""
    return float(1 - shares @ shares if measure == Criterion.GINI else _bits(shares[shares > 0]).sum())


def _bits(shares: Floats) -> Floats:
    terms: Floats = -shares * np.log2(shares)
    return terms
