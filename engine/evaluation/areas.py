"""The area under the ROC curve, without the curve."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.jit import kernel

TIED = 1 + 1e-12  # scores within this ratio are equal but for rounding, as in a blend or under class weights


def areas(probabilities: Floats, actual: Ints, size: Floats, labels: Ints) -> Floats:
    """Of each label against the rest: the share of the pairs that are ranked rightly, with a tie as half."""
    scores = np.ascontiguousarray(probabilities.T[labels])
    return _areas(scores, scores.argsort(axis=1), actual, np.array(size), labels)  # numpy sorts faster than numba


@kernel
def _areas(scores: Floats, order: Ints, actual: Ints, size: Floats, labels: Ints) -> Floats:
    found = np.empty(len(labels))
    for at, label in enumerate(labels):
        won = positives = negatives = below = 0.0
        tied, level = 0.0, -np.inf  # the positives that have the score now reached
        for row in order[at]:
            if scores[at, row] > level * TIED:
                won, tied, below = won + tied * (below + negatives) / 2, 0.0, negatives
            level = scores[at, row]
            if actual[row] == label:
                tied, positives = tied + size[row], positives + size[row]
            else:
                negatives += size[row]
        found[at] = (won + tied * (below + negatives) / 2) / (positives * negatives)
    return found
