"""Every way in which the rules let one attribute split a node."""

from dataclasses import replace

import numpy as np

from engine.growth.candidates import Candidate
from engine.growth.dividing import branches
from engine.growth.parameters import Search
from engine.growth.splitter import Splitter

MOST_SPLITS = 31  # six values divide in two in so many ways


def gain_of(candidate: Candidate) -> float:
    """What one attribute's splits compete on, under gain ratio too."""
    assert candidate.branching
    return candidate.branching.fall(candidate.branching.criterion).gain


def splits_of(splitter: Splitter, best: Candidate) -> list[Candidate]:
    """`best` and its rivals: thresholds in ascending order, or groupings. Only `best` if they are too many."""
    attribute, params, training = best.attribute, splitter.params, splitter.training
    values, search = training.data.values[attribute, splitter.rows.row], training.columns.search[attribute]
    if search == Search.CUT:
        curve = splitter.curve(attribute)
        thresholds = curve.thresholds[curve.allowed | (params.boundaries_only and params.min_leaf <= 1)].tolist()
        if len(thresholds) > MOST_SPLITS:
            return [best]
        tried = [splitter.trial(attribute, threshold) for threshold in thresholds]
    elif search == Search.SUBSETS and not (best.branching and best.branching.split["tests_missing"]):
        present = np.unique(values[~np.isnan(values)]).tolist()
        if 2 ** (len(present) - 1) - 1 > MOST_SPLITS:
            return [best]
        groups = (
            [value for at, value in enumerate(present) if mask >> at & 1] for mask in range(1, 2 ** (len(present) - 1))
        )
        tried = [splitter.trial(attribute, groups=[group]) for group in groups]
        tried = [split for split in tried if split.branching and split.branching.sizes.min() >= params.min_leaf]
    else:
        return [best]
    splits = [
        best if _divide_alike(splitter, split, best) else replace(split, penalty=best.penalty, cuts=best.cuts)
        for split in tried
    ]
    # Fine print, such as where missing values go, can make the search differ from a split made by hand.
    agrees = splits.count(best) == 1 and max(map(gain_of, splits)) <= gain_of(best) + params.tolerance
    return splits if agrees else [best]


def _divide_alike(splitter: Splitter, one: Candidate, other: Candidate) -> bool:
    """Whether two splits make the same groups of the node's rows, in whichever order."""
    first, second = (_branch_of_each_row(splitter, candidate) for candidate in (one, other))
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


def _branch_of_each_row(splitter: Splitter, candidate: Candidate) -> list[int]:
    assert candidate.branching
    split, values = np.array([candidate.branching.split]), splitter.training.data.values
    taken: list[int] = branches(splitter.rows, split, candidate.branching.routes, values).tolist()
    return taken
