"""Every way in which the rules let one attribute split a node."""

from dataclasses import replace

import numpy as np

from engine.growth.candidates import CandidateSplit
from engine.growth.parameters import Search
from engine.growth.splitter import Splitter

MOST_SPLITS = 31  # six values divide in two in so many ways


def every_split(splitter: Splitter, best: CandidateSplit) -> list[CandidateSplit]:
    """`best` and its rivals: thresholds in ascending order, or groupings. Only `best` if they are too many."""
    attribute, params = best.attribute, splitter.params
    values, search = splitter.values(attribute), splitter.training.columns.search[attribute]
    if search == Search.THRESHOLD:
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
        best
        if _divide_alike(splitter, split, best)
        else replace(split, penalty=best.penalty, n_thresholds=best.n_thresholds)
        for split in tried
    ]
    # Fine print, such as where missing values go, can make the search differ from a split made by hand.
    agrees = splits.count(best) == 1 and max(split.gain for split in splits) <= best.gain + splitter.tolerance(
        best.gain
    )
    return splits if agrees else [best]


def _divide_alike(splitter: Splitter, one: CandidateSplit, other: CandidateSplit) -> bool:
    """Whether two splits make the same groups of the node's rows, in whichever order."""
    first, second = (splitter.branches(each.branching).tolist() for each in (one, other) if each.branching)
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))
