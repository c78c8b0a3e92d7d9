"""The figures behind a split, each with what the known slips would make of it."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Literal

import numpy as np

from app.practice.marking import HALF_DIGIT, PLACES, Diagnosis, Figure, Slips
from engine import Branching, CandidateSplit, Criterion, Floats, centre_of, impurity, weight_of

Quantity = Literal["after", "gain", "split_info", "gain_ratio"]

BASES = {"natural_log": math.log(2), "log_base_10": math.log10(2)}
RELATIVE = 0.001  # what rounding does to a figure about a numeric target, however large
DIAGNOSES = {
    "natural_log": Diagnosis(
        "Natural logarithm",
        "That is what the natural logarithm gives. Entropy is in bits: log₂ x = ln x / ln 2.",
    ),
    "log_base_10": Diagnosis(
        "Logarithm to base 10",
        "That is what base 10 gives, a calculator's log key. Entropy is in bits: log₂ x = log x / log 2.",
    ),
    "lost_sign": Diagnosis(
        "Lost sign", "A sign is wrong. {Impurity} is never negative, and a gain is before minus after."
    ),
    "gini_for_entropy": Diagnosis("Gini for entropy", "That is what Gini gives. This tree uses entropy, −Σ p log₂ p."),
    "entropy_for_gini": Diagnosis("Entropy for Gini", "That is what entropy gives. This tree uses Gini, 1 − Σ p²."),
    "no_complement": Diagnosis("Gini without 1 −", "That is the sum of the squared shares. Gini is 1 minus that sum."),
    "accuracy_for_error": Diagnosis(
        "Accuracy for error", "That is the share that is right. The error is 1 minus that."
    ),
    "not_divided": Diagnosis("Total for mean", "That is the total. Divide it by the number of rows."),
    "sample_variance": Diagnosis("Divided by n − 1", "That divides by n − 1, as for a sample. A tree divides by n."),
    "deviation_for_variance": Diagnosis(
        "Deviation for variance", "That uses standard deviations. Take no square root."
    ),
    "variance_for_deviation": Diagnosis("Variance for deviation", "That uses variances. Take the square root of each."),
    "other_centre": Diagnosis("Median for mean, or the reverse", "That mixes up the mean and the median."),
    "single_term": Diagnosis(
        "One term of a sum",
        "That uses only one term of a sum. Every class, and every branch, has a term.",
    ),
    "unweighted": Diagnosis(
        "Branches not weighted",
        "That treats the branches as equally large. Weight each by its share of the rows.",
    ),
    "remaining_as_gain": Diagnosis(
        "What is left, for the gain",
        "That uses the {impurity} left after the split. The gain is the fall: before minus after.",
    ),
    "gain_as_remaining": Diagnosis(
        "The gain, for what is left",
        "That is the gain. This asks what is left: the branches' {impurity}, weighted by size.",
    ),
    "wrong_denominator": Diagnosis(
        "Wrong denominator",
        (
            "A denominator is wrong. A class's share is out of its own group's rows, "
            "and a branch's weight is out of this node's {rows}."
        ),
    ),
    "root_impurity": Diagnosis(
        "The root's impurity",
        "That uses the root's {impurity}. This node has only {rows}, and its own {impurity}.",
    ),
    "gain_for_ratio": Diagnosis("Gain for ratio", "That is the gain. Divide it by the split information."),
    "ratio_for_gain": Diagnosis("Ratio for gain", "That is the gain ratio. The gain is not divided by anything."),
    "ratio_over_entropy": Diagnosis(
        "Ratio over the entropy",
        "That divides by the node's entropy. Divide by the split information.",
    ),
    "ratio_inverted": Diagnosis("Ratio upside down", "That is upside down. The ratio is gain over split information."),
    "class_entropy": Diagnosis(
        "Classes for branch sizes",
        "That is the entropy of the classes. Split information is the entropy of the branches' sizes.",
    ),
    "no_penalty": Diagnosis(
        "No threshold penalty",
        "That is the gain before C4.5's threshold penalty. Take off log₂(number of cuts) / rows.",
    ),
    "no_known_fraction": Diagnosis(
        "No known fraction",
        "That is the gain among the rows that have a value. Multiply it by their share of the node.",
    ),
    "other_split": Diagnosis(
        "Worked on another split",
        "That is right for the split that you picked, but the attribute has a better one.",
    ),
    "not_the_best_split": Diagnosis(
        "Not the best cut or grouping", "Another split of this attribute has a higher {gain}."
    ),
    "not_the_best": Diagnosis("Not the best attribute", "Another attribute has a higher {score}."),
    "the_worst": Diagnosis(
        "The worst attribute",
        "That one has the lowest {score}. The highest wins: it is the one that leaves the least {impurity}.",
    ),
    "highest_gain": Diagnosis("Chose by gain", "That one has the highest gain, but this tree chooses by gain ratio."),
    "cannot_compete": Diagnosis("An attribute that is kept out", "The rules keep that attribute out."),
    "should_split": Diagnosis("Stopped too soon", "Not yet. The node is mixed, and the rules allow a split."),
    "should_stop": Diagnosis("Split too far", "The rules allow no split here, or none that is good enough."),
    "minority_class": Diagnosis("Minority class", "It is a leaf, but a leaf predicts its most common class."),
}


def gain_of(candidate: CandidateSplit) -> float:
    """Before any penalty."""
    return candidate.gain + candidate.penalty


def centre_figure(stats: Floats, targets: Floats, measure: Criterion) -> Figure:
    value = centre_of(stats, measure)
    slips = [("not_divided", value * weight_of(stats, int(measure)))]
    slips += [("other_centre", float(other)) for other in (np.median(targets), targets.mean())]
    return Figure(value, slips, max(HALF_DIGIT, abs(value) * RELATIVE / 10))


def node_figure(stats: Floats, root: Floats, measure: Criterion) -> Figure:
    value = impurity(stats, measure)
    slips = [*_of_any_figure(value, stats, measure), *((slip, of(stats)) for slip, of in _mistaken(measure).items())]
    slips.append(("root_impurity", impurity(root, measure)))
    if measure in (Criterion.ENTROPY, Criterion.GINI):
        shares = stats[stats > 0] / stats.sum()
        terms = [*shares**2, *(1 - shares**2), *shares * (1 - shares)] if measure == Criterion.GINI else _bits(shares)
        slips += [("wrong_denominator", _mixture(stats / root.sum(), measure)), *_single(terms)]
    return Figure(value, slips, _tolerance(stats, measure))


def split_figure(
    quantity: Quantity, candidate: CandidateSplit, stats: Floats, root: Floats, measure: Criterion
) -> Figure:
    split = candidate.branching
    assert split
    if quantity == "split_info":
        return _split_information(split, stats, root)
    fall, tolerance = split.fall(measure), _tolerance_of_gain(split, measure)
    if quantity == "gain_ratio":
        return _ratio(candidate, impurity(stats, measure), tolerance)

    gain, afters = fall.gain - candidate.penalty, list(_slips_in_the_remainder(split, root, measure))
    mistaken = {
        slip: (of(split.placed), float(split.weights @ [*map(of, split.table)] / split.weights.sum()))
        for slip, of in _mistaken(measure).items()
    }
    if quantity == "after":
        slips = [("gain_as_remaining", gain), *((slip, after) for slip, (_, after) in mistaken.items()), *afters]
        return Figure(fall.after, [*slips, *_of_any_figure(fall.after, stats, measure)], tolerance)

    as_ratio: Slips = [("ratio_for_gain", candidate.gain_ratio)] if measure == Criterion.ENTROPY else []

    def gained(before: float, after: float) -> float:
        return fall.known * (before - after) - candidate.penalty

    return Figure(
        gain,
        [
            ("remaining_as_gain", fall.after),
            ("no_penalty", fall.gain),
            ("no_known_fraction", fall.before - fall.after - candidate.penalty),
            *_of_any_figure(gain, stats, measure),
            *((slip, gained(*both)) for slip, both in mistaken.items()),
            *((slip, gained(fall.before, after)) for slip, after in afters),
            *((slip, after) for slip, after in afters if slip == "single_term"),
            ("root_impurity", gained(impurity(root, measure), fall.after)),
            ("lost_sign", gained(fall.before, -fall.after)),
            *as_ratio,
        ],
        tolerance,
    )


def _mistaken(measure: Criterion) -> dict[str, Callable[[Floats], float]]:
    """What a student may work out in place of the measure."""

    def by(other: Criterion) -> Callable[[Floats], float]:
        return partial(impurity, criterion=other)

    def complement(stats: Floats) -> float:
        return 1 - impurity(stats, measure)

    def of_a_sample(stats: Floats) -> float:
        rows, power = weight_of(stats, int(measure)), 1 if measure == Criterion.VARIANCE else 0.5
        return impurity(stats, measure) * math.pow(rows / (rows - 1), power) if rows > 1 else 0.0

    mistaken: dict[Criterion, dict[str, Callable[[Floats], float]]] = {
        Criterion.ENTROPY: {"gini_for_entropy": by(Criterion.GINI)},
        Criterion.GINI: {"entropy_for_gini": by(Criterion.ENTROPY), "no_complement": complement},
        Criterion.ERROR: {"accuracy_for_error": complement},
        Criterion.VARIANCE: {
            "sample_variance": of_a_sample,
            "deviation_for_variance": by(Criterion.STANDARD_DEVIATION),
        },
        Criterion.STANDARD_DEVIATION: {
            "sample_variance": of_a_sample,
            "variance_for_deviation": by(Criterion.VARIANCE),
        },
    }
    return mistaken.get(measure, {})


def _slips_in_the_remainder(split: Branching, root: Floats, measure: Criterion) -> Iterator[tuple[str, float]]:
    reached = split.weights > 0
    weights, mixed, whole = split.weights[reached], split.fall(measure).branches[reached], split.weights.sum()
    yield "unweighted", mixed.mean()
    yield "unweighted", mixed.sum()
    yield "wrong_denominator", float(weights @ mixed) / weight_of(root, int(measure))
    if measure in (Criterion.ENTROPY, Criterion.GINI):
        yield "wrong_denominator", weights @ [_mixture(each / whole, measure) for each in split.table[reached]] / whole
    yield from _single(weights * mixed / whole)


def _split_information(split: Branching, stats: Floats, root: Floats) -> Figure:
    parts, measure = np.append(split.weights, split.unplaced), Criterion.ENTROPY
    parts, value = parts[parts > 0], split.split_information
    slips = [
        *_of_any_figure(value, stats, measure),
        ("class_entropy", impurity(stats, measure)),
        ("unweighted", math.log2(len(parts))),
        ("wrong_denominator", _mixture(parts / root.sum(), measure)),
        *_single(_bits(parts / parts.sum())),
    ]
    return Figure(value, slips, _tolerance(parts, measure))


def _ratio(candidate: CandidateSplit, entropy: float, gain_tolerance: float) -> Figure:
    assert candidate.branching
    gain, ratio, information = candidate.information_gain, candidate.gain_ratio, candidate.branching.split_information
    slips: list[tuple[str, float]] = [("gain_for_ratio", gain), ("lost_sign", -ratio)]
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
    if measure >= Criterion.VARIANCE:  # the mean of the squares less a rounded mean's square loses the most
        spread = impurity(counts, measure)
        return spread and RELATIVE * (spread + min(abs(centre_of(counts, measure)), 10 * spread))
    shares = counts[counts > 0] / counts.sum()
    slopes = np.maximum(-np.log2(shares), math.log2(math.e)) if measure == Criterion.ENTROPY else 2 * shares
    return float(abs(shares.round(PLACES) - shares) @ slopes)


def _of_any_figure(value: float, stats: Floats, measure: Criterion) -> Slips:
    factors = BASES if measure == Criterion.ENTROPY else {"not_divided": weight_of(stats, int(measure))}
    return [("lost_sign", -value), *((slip, value * factor) for slip, factor in factors.items())]


def _single(terms: Iterable[float]) -> Slips:
    return [("single_term", term) for term in terms if term]


def _mixture(shares: Floats, measure: Criterion) -> float:
    """The formula applied to shares that need not add up to 1."""
    return float(1 - shares @ shares if measure == Criterion.GINI else _bits(shares[shares > 0]).sum())


def _bits(shares: Floats) -> Floats:
    terms: Floats = -shares * np.log2(shares)
    return terms
